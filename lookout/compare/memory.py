"""What one watch has learned about its page: which spots churn, and which blocks come and go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from lookout.compare import lexicon
from lookout.compare.clocks import Times
from lookout.compare.findings import Judged, digest
from lookout.compare.rows import HEADINGS, SHORT
from lookout.compare.values import amount, fold, read_values
from lookout.model.detection import VITAL_KINDS, Memory
from lookout.model.page import CONTENT, Page

VERSION = 1
MOST_SPOTS = 100
MOST_BLOCKS = 300
SETTLED = 3  # comparisons without a change, after which a spot is forgotten
RESTLESS = 3  # changes in a row, after which a minor spot is held back
PROOF_LASTS = 24  # changes; then a second fetch must show again that the spot is noise
DRIFT = 0.25  # a figure that is held back for its history is told once it has moved this far
RETURNS = 2  # times that a block must have come or gone before it counts as rotating
FORGET_BLOCKS_AFTER = 30 * 86400


@dataclass
class Spot:
    streak: int = 0
    quiet: int = 0
    pace: int = 0  # seconds between its last two changes
    proof: int = 0  # changes for which a second fetch still vouches
    told: float | None = None  # the figure when it was last told


class History:
    def __init__(self, memory: Memory, times: Times) -> None:
        known = memory if memory.get("version") == VERSION else {}
        self._times = times
        self._now = int(times.now.timestamp())
        spots = {name: Spot(**fields) for name, fields in known.get("spots", {}).items()}
        # Checks that bring the same bytes never reach a detector, so a long calm shows only as time.
        self._spots = {
            name: spot for name, spot in spots.items() if times.elapsed <= 3 * SETTLED * max(spot.pace, 60)
        }
        self._blocks: dict[str, list[int]] = {
            name: entry
            for name, entry in known.get("blocks", {}).items()
            if self._now - entry[1] < FORGET_BLOCKS_AFTER
        }

    def hold_back(self, judged: Sequence[Judged], page: Page) -> None:
        """Mark as noise what this page's past shows to be noise."""
        news = [item for item in judged if item.noise is None]
        unbalanced = {item.spot for item in news if item.before is None or item.after is None}
        sharing = Counter(item.spot for item in news)
        for item in news:
            if item.kind in VITAL_KINDS:
                continue
            spot = self._spots.get(item.spot)
            if (
                spot
                and item.spot not in unbalanced
                and (spot.proof or _is_restless(item, spot, page, sharing))
            ):
                item.noise = churn_reason(item)
            elif not item.places and all(
                self._flips(text) >= RETURNS for text in (item.before, item.after) if text
            ):
                item.noise = "rotation" if len(item.block.text) > 20 else None

    def learn(self, judged: Sequence[Judged], proven: Sequence[Judged]) -> Memory:
        """The memory after this comparison. `proven` changed yet again in a second fetch."""
        learnable = [item for item in judged if item.is_open_to_doubt and item.kind not in VITAL_KINDS]
        changed = {item.spot: item for item in learnable if item.before and item.after}
        vouched = {item.spot for item in proven}
        for spot in self._spots.values():
            spot.quiet += 1
        for name, item in list(changed.items())[:MOST_SPOTS]:
            spot = self._spots.pop(name, Spot())
            spot.streak = spot.streak + 1 if spot.quiet <= 1 else 1
            spot.quiet, spot.pace = 0, int(self._times.elapsed)
            spot.proof = PROOF_LASTS if name in vouched else max(0, spot.proof - 1)
            spot.told = _figure(item) if item.noise is None else spot.told
            self._spots[name] = spot
        texts = {text for item in learnable if not item.places for text in (item.before, item.after) if text}
        for text in sorted(texts)[:MOST_BLOCKS]:
            flips = self._flips(text)
            self._blocks.pop(_name(text), None)
            self._blocks[_name(text)] = [flips + 1, self._now]
        return self._as_memory()

    def _flips(self, text: str) -> int:
        return self._blocks.get(_name(text), (0,))[0]

    def _as_memory(self) -> dict[str, Any]:
        live = [(name, spot) for name, spot in self._spots.items() if spot.quiet < SETTLED]
        live.sort(key=lambda entry: (entry[1].proof > 0, entry[1].streak))
        blocks = sorted(self._blocks.items(), key=lambda entry: entry[1][1])
        if not live and not blocks:
            return {}
        spots = {name: asdict(spot) for name, spot in live[-MOST_SPOTS:]}
        return {"version": VERSION, "spots": spots, "blocks": dict(blocks[-MOST_BLOCKS:])}


def churn_reason(item: Judged) -> str:
    if item.kind in ("figure", "date"):
        return "counter" if item.kind == "figure" else "clock"
    return "token" if item.places else "rotation"


def _name(text: str) -> str:
    return digest(fold(text))


def _figure(item: Judged) -> float | None:
    return amount(read_values(item.after or "").values[item.places[0]].text) if item.places else None


def _is_restless(item: Judged, spot: Spot, page: Page, sharing: Counter[str]) -> bool:
    """Changing all the time is not enough: a case total does that. The spot must be minor, too."""
    if spot.quiet or item.kind == "version":
        return False
    if item.role != CONTENT:
        return spot.streak >= RESTLESS - 1
    if spot.streak < RESTLESS or page.selected or page.kind != "html" or _is_prominent(item, page):
        return False
    if item.kind == "figure":
        figure = _figure(item)
        return (
            figure is not None and spot.told is not None and abs(figure - spot.told) < DRIFT * abs(spot.told)
        )
    has_values = bool(read_values(item.block.text).values)
    return item.is_replacement and not has_values and sharing[item.spot] <= 2 and not item.block.link


def _is_prominent(item: Judged, page: Page) -> bool:
    block = item.block
    if block.tag in (*HEADINGS, "td", "th", "dd", "li") or len(block.text) > 2 * SHORT or "%" in block.text:
        return True
    content = [other for other in item.rows.blocks if other.role == CONTENT and other.in_main]
    place = next((place for place, other in enumerate(content) if other is block), 0)
    if len(content) < 6 or place < 0.7 * len(content):
        return True
    words = f"{item.rows.label(item.index)} {block.text}".lower()
    title = f"{page.title or ''} {block.section}".lower()
    return lexicon.mentions("measure", words) or any(
        len(word) > 4 and word in title for word in block.text.lower().split()
    )
