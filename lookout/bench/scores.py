"""Turns a detector's runs into figures."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

from lookout.bench.run import Call, Run

RESAMPLES = 2000

Interval = tuple[float, float]


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part or rest else None


@dataclass(frozen=True, slots=True)
class Tally:
    """Scored pairs, by how they went. A share of nothing is None."""

    caught: int = 0
    false: int = 0
    missed: int = 0
    quiet: int = 0

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "Tally":
        return cls(**Counter(call.result for call in calls if call.pair.meaningful is not None))

    @property
    def pairs(self) -> int:
        return self.caught + self.false + self.missed + self.quiet

    @property
    def meaningful(self) -> int:
        return self.caught + self.missed

    @property
    def alerts(self) -> int:
        return self.caught + self.false

    @property
    def precision(self) -> float | None:
        return _share(self.caught, self.false)

    @property
    def recall(self) -> float | None:
        return _share(self.caught, self.missed)

    def to_json(self) -> dict[str, Any]:
        names = ("pairs", "meaningful", "alerts", "false", "missed", "precision", "recall")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Score:
    name: str
    runs: Sequence[Run]

    @cached_property
    def calls(self) -> list[Call]:
        return [call for run in self.runs for call in run.calls]

    @cached_property
    def total(self) -> Tally:
        return Tally.of(self.calls)

    @cached_property
    def precision_interval(self) -> Interval | None:
        return self._interval(lambda tally: tally.false)

    @cached_property
    def recall_interval(self) -> Interval | None:
        return self._interval(lambda tally: tally.missed)

    @cached_property
    def by_kind(self) -> dict[str, Tally]:
        kinds: dict[str, list[Call]] = {}
        for call in self.calls:
            if call.pair.meaningful is not None:
                kinds.setdefault(call.pair.kind, []).append(call)
        return {kind: Tally.of(kinds[kind]) for kind in sorted(kinds)}

    @cached_property
    def by_set(self) -> dict[str, "Score"]:
        """Empty unless the corpus has several sets."""
        sets: dict[str, list[Run]] = {}
        for run in self.runs:
            sets.setdefault(run.source.set_name or ".", []).append(run)
        return {name: Score(self.name, runs) for name, runs in sets.items()} if len(sets) > 1 else {}

    def negatives(self, *, text_changed: bool) -> Tally:
        return Tally.of(
            call for call in self.calls if call.pair.meaningful is False and call.text_changed == text_changed
        )

    @property
    def other_alerts(self) -> dict[str, int]:
        return dict(sorted(Counter(kind.value for run in self.runs for kind in run.other_alerts).items()))

    @property
    def unscored_alerts(self) -> int:
        return sum(call.alerted for call in self.calls if call.pair.meaningful is None)

    @property
    def errors(self) -> list[str]:
        return [error for run in self.runs for error in run.errors]

    @property
    def ms_per_page(self) -> float:
        """The median, which the imports paid for by the first few pages do not move."""
        return 1000 * median([each for run in self.runs for each in run.seconds] or [0])

    def _interval(self, wrong: Callable[[Tally], int]) -> Interval | None:
        """The 95% percentile bootstrap. Whole sources are drawn, since one page's pairs fail together."""
        counts = [(each.caught, wrong(each)) for run in self.runs if (each := Tally.of(run.calls)).pairs]
        if len(counts) < 2:
            return None
        draw = random.Random(0).choices
        totals = (map(sum, zip(*draw(counts, k=len(counts)), strict=True)) for _ in range(RESAMPLES))
        shares = sorted(share for total in totals if (share := _share(*total)) is not None)
        tail = len(shares) // 40
        return (shares[tail], shares[-1 - tail]) if shares else None

    def to_json(self, listed: Collection[str] = ()) -> dict[str, Any]:
        """`listed` names the results whose pairs are spelled out."""
        calls = [_call_json(call) for call in self.calls if call.result in listed]
        negatives = {
            "text_changed": self.negatives(text_changed=True),
            "markup_only": self.negatives(text_changed=False),
        }
        return {
            "name": self.name,
            **self._headline(),
            "by_kind": {kind: tally.to_json() for kind, tally in self.by_kind.items()},
            "by_set": {name: score._headline() for name, score in self.by_set.items()},
            "negatives": {
                name: {"pairs": each.pairs, "false": each.false} for name, each in negatives.items()
            },
            "other_alerts": self.other_alerts,
            "unscored_alerts": self.unscored_alerts,
            "errors": len(self.errors),
            "ms_per_page": round(self.ms_per_page, 2),
        } | ({"listed": calls} if listed else {})

    def _headline(self) -> dict[str, Any]:
        intervals = {"precision_interval": self.precision_interval, "recall_interval": self.recall_interval}
        return self.total.to_json() | intervals


def _call_json(call: Call) -> dict[str, Any]:
    pair, captures = call.pair, call.source.captures
    return {
        "result": call.result,
        "source": call.source.name,
        "before": captures[pair.before].path.name,
        "after": captures[pair.after].path.name,
        "kind": pair.kind,
        "why": pair.why,
        "said": call.said,
        "edits": [{"before": edit.before, "after": edit.after, "noise": edit.noise} for edit in call.edits],
    }
