"""Adds up what came of the injections."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from lookout.bench.inject.changes import KINDS
from lookout.bench.inject.incidents import Incident


@dataclass(frozen=True, slots=True)
class Tally:
    injected: int
    caught: int
    recall: float | None  # None where the pages had no place for this kind
    blind: int  # missed on a still page too
    masked: int  # missed only among the history's own changes
    median_checks: int | None  # until detection. A miss counts as infinite, which None stands for
    most_checks: int | None
    most_alerts: int  # for one incident

    @classmethod
    def of(cls, incidents: Sequence[Incident]) -> "Tally":
        missed = [each for each in incidents if each.checks_until_told is None]
        caught = sorted(each.checks_until_told for each in incidents if each.checks_until_told)
        waits = [*caught, *(None for _ in missed)] or [None]
        masked = sum(each.told_on_still_page for each in missed)
        return cls(
            len(incidents),
            len(caught),
            round(len(caught) / len(incidents), 4) if incidents else None,
            len(missed) - masked,
            masked,
            waits[len(waits) // 2],
            waits[-1],
            max((each.alerts for each in incidents), default=0),
        )


def report_of(incidents: Sequence[Incident]) -> dict[str, Any]:
    """The JSON that `bench --inject` and a trial's arm B share."""
    by_kind = {kind: [each for each in incidents if each.injection.kind == kind] for kind in KINDS}
    return {
        **asdict(Tally.of(incidents)),
        "by_kind": {kind: asdict(Tally.of(alike)) for kind, alike in by_kind.items()},
        "misses": [_miss(each) for each in incidents if each.checks_until_told is None],
    }


def _miss(incident: Incident) -> dict[str, Any]:
    return {
        "watch": incident.page,
        "check": incident.step,
        "kind": incident.injection.kind,
        "before": incident.injection.before or None,
        "after": incident.injection.after or None,
        "cause": "masked" if incident.told_on_still_page else "blind",
        "held_as": incident.held_as,
    }
