"""A spot that shows yet another value seconds later is noise, whatever its language."""

from collections.abc import Sequence

from lookout.compare.align import align, likeness
from lookout.compare.findings import Judged
from lookout.compare.rows import Rows
from lookout.compare.surroundings import SAME_SENTENCE
from lookout.compare.values import read_values
from lookout.compare.words import gaps, tokens
from lookout.model.detection import VITAL_KINDS
from lookout.model.page import Block


def changed_again(judged: Sequence[Judged], new: Sequence[Block], again: Sequence[Block]) -> list[Judged]:
    """The news that did not last from the new page to the one fetched just after it."""
    later = {
        change.old: None if change.new is None else again[change.new].text
        for change in align(Rows(new), Rows(again))
        if change.how == "edited" and change.old is not None
    }
    return [
        item
        for item in judged
        if item.noise is None and item.kind not in VITAL_KINDS and item.change.new in later
        if _is_all_gone(item, later[item.index])
    ]


def _is_all_gone(item: Judged, later: str | None) -> bool:
    """A real edit can share its block with noise, so every part of it must have changed again."""
    after = item.after or ""
    if later is None:
        return True
    was, now = read_values(after), read_values(later)
    if item.places and was.frame == now.frame:
        return all(was.values[place].text != now.values[place].text for place in item.places)
    if likeness(after, later) < SAME_SENTENCE and (item.before is None or item.is_replacement):
        return True
    if item.before is None:
        return False
    words = tokens(after)
    unsteady = {
        place for gap in gaps(words, tokens(later)) for place in range(gap.old.start - 1, gap.old.stop + 1)
    }
    return all(unsteady.issuperset(gap.new or [gap.new.start]) for gap in gaps(tokens(item.before), words))
