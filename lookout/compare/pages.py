"""Compares two pages of text. Every edit is news unless there is a named reason to hold it back.

The reasons come from three places, in this order: the two pages themselves, what this watch remembers, and a
second fetch. The user's word comes before all three.
"""

from dataclasses import replace

from lookout.compare.align import differences
from lookout.compare.dates import Times
from lookout.compare.edits import edits_of
from lookout.compare.findings import judge_changes
from lookout.compare.memory import History, churn_reason
from lookout.compare.rows import digest, is_wordy
from lookout.compare.second_fetch import changed_again
from lookout.compare.summary import LINE, NAME, clip
from lookout.compare.wordless import wordless_edits
from lookout.model.detection import Comparison, Edit, Verdict
from lookout.model.page import Block, Page

LONE_VALUE = 40  # characters
MOST_IN_DOUBT = 500  # edits; more are no accident, and a second look would double the work


def compare_pages(comparison: Comparison) -> Verdict:
    seen, new = comparison.seen, comparison.new
    times = Times(comparison.seen_at, comparison.now)
    history = History(comparison.memory, times)
    old_blocks, new_blocks = _left_to_judge(seen), _left_to_judge(new)
    judged = judge_changes(old_blocks, new_blocks, new, times)
    if _is_only_values(new):
        for item in judged:
            item.noise = item.noise if item.noise in ("formatting", "reorder") else None
        return Verdict(_always(seen, new) + edits_of(judged))

    history.hold_back(judged, new)
    proven = changed_again(judged, new_blocks, _left_to_judge(comparison.again)) if comparison.again else []
    for item in proven:
        item.noise = churn_reason(item)

    insisted, wordless = _always(seen, new), wordless_edits(old_blocks, new_blocks)
    edits = sorted([*insisted, *edits_of(judged), *wordless], key=lambda edit: not edit.is_news)
    is_in_doubt = not insisted and 0 < sum(edit.is_news for edit in edits) <= MOST_IN_DOUBT
    return Verdict(edits, history.learn(judged, proven), wants_second_fetch=is_in_doubt)


def _left_to_judge(page: Page) -> list[Block]:
    return [block for block in page.blocks if not block.always]


def _always(seen: Page, new: Page) -> list[Edit]:
    old_blocks, new_blocks = ([block for block in page.blocks if block.always] for page in (seen, new))
    edits = _with_moves(differences(old_blocks, new_blocks), old_blocks, new_blocks)
    return [replace(edit, always=True, spot=digest(edit.context, "always")) for edit in edits]


def _with_moves(edits: list[Edit], old: list[Block], new: list[Block]) -> list[Edit]:
    """Where the same blocks only stand in another order, one edit that says so."""
    was, now = ([block.text for block in blocks] for blocks in (old, new))
    if not edits or sorted(was) != sorted(now):
        return edits
    places = [place for place, text in enumerate(now) if text != was[place]]
    before, after = ("\n".join(texts[places[0] : places[-1] + 1]) for texts in (was, now))
    moved = " · ".join(edit.after for edit in edits if edit.after is not None)
    name = new[places[0]].section
    headline = clip(f"Moved under {clip(name, NAME)}: {moved}" if name else f"Moved: {moved}", LINE)
    return [Edit(before, after, kind="order", context=name, headline=headline)]


def _is_only_values(page: Page) -> bool:
    """Whoever selects nothing but a number, or a date, wants to hear of it."""
    if not (page.selected or len(page.blocks) == 1):
        return False
    is_lone = page.selected and len(page.blocks) == 1 and len(page.blocks[0].text) <= LONE_VALUE
    return is_lone or not any(is_wordy(block.text) for block in page.blocks)
