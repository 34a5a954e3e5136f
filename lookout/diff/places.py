"""Give each block a place that means the same in both pages, so that values cannot swap unseen."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from lookout.diff.rows import HEADINGS, LABEL, SHORT, Rows
from lookout.values.reading import is_state, is_wordy

UNKNOWN = "\0"  # a section or a row that only one of the pages has
MARGIN = 80  # blocks around the changes, so that every row they touch is placed in both pages
_ITEMS = ("li", "option")
_NUMBER = re.compile(r"\d[\d.,]*")


class Place(NamedTuple):
    section: str
    row: str  # the text that identifies its row; empty for a block that stands for itself
    slot: str  # which value of the row it is
    text: str


class Layout:
    """One page, by the shapes of its blocks: their text without its numbers."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.shapes = [
            _NUMBER.sub("#", block.text) if len(block.text) <= SHORT else block.text for block in rows.blocks
        ]
        self.counts = Counter(self.shapes)
        self.sections = {block.section for block in rows.blocks}

    def anchors(self, other: "Layout", span: range) -> list[tuple[str, str]]:
        """Each block's row and slot. Rows outside the span need none."""
        anchors = [("", "")] * len(self.shapes)
        for members in self.rows.groups.values():
            if members[-1] < span.start or members[0] >= span.stop:
                continue
            lead, name = self._lead(members, other)
            seen: Counter[str] = Counter()
            for index in members:
                if index != lead and len(self.rows.blocks[index].text) <= SHORT:
                    anchors[index] = name, self._slot(index, seen)
        self._anchor_loose_values(anchors, other, span.stop)
        return anchors

    def _lead(self, members: list[int], other: "Layout") -> tuple[int | None, str]:
        """The first block that only this row has, in both pages. Failing that, all the row's text."""
        blocks = self.rows.blocks
        members = self._in_steady_order(members)
        for index in chain((index for index in members if is_wordy(blocks[index].text)), members[:1]):
            text, shape = blocks[index].text, self.shapes[index]
            if self.counts[shape] == 1 == other.counts.get(shape) and is_wordy(text):
                return index, shape
            if self.rows.counts[text] == 1 == other.rows.counts.get(text):
                return index, text
        return None, "\n".join(blocks[index].text for index in members)

    def _in_steady_order(self, members: list[int]) -> list[int]:
        """The items of a list within a row may come in any order, as may names on a paragraph's lines."""
        blocks = self.rows.blocks
        if all(
            blocks[index].tag == "p"
            and blocks[index].path == blocks[members[0]].path
            and self._is_name(index)
            for index in members
        ):
            return sorted(members, key=self.shapes.__getitem__)
        items = iter(
            sorted((index for index in members if blocks[index].tag in _ITEMS), key=self.shapes.__getitem__)
        )
        return [next(items) if blocks[index].tag in _ITEMS else index for index in members]

    def _is_name(self, index: int) -> bool:
        shape = self.shapes[index]
        return "#" not in shape and len(shape) <= LABEL and self.counts[shape] == 1 and not is_state(shape)

    def _slot(self, index: int, seen: Counter[str]) -> str:
        block, shape = self.rows.blocks[index], self.shapes[index]
        if block.tag in ("td", "th"):
            return self.rows.column(index) or str(block.column)
        if block.tag == "dd":
            return self.rows.label(index)
        if "#" not in shape or block.tag in _ITEMS:
            return ""
        seen[shape] += 1
        return str(seen[shape]) if seen[shape] > 1 else ""

    def _anchor_loose_values(self, anchors: list[tuple[str, str]], other: "Layout", stop: int) -> None:
        """Outside rows, a value belongs to the last block before it that is not one."""
        listed = {
            shape
            for page in (self, other)
            for shape, following in pairwise(page.shapes)
            if shape == following
        }
        lead = near = ""
        for index, block in enumerate(self.rows.blocks[:stop]):
            text, shape = block.text, self.shapes[index]
            if block.group or block.tag in _ITEMS:
                lead = near = ""
            elif block.tag in HEADINGS or block.tag == "dt" or (len(text) > LABEL and block.tag != "dd"):
                lead = near = text
            elif not is_wordy(text) or block.tag == "dd" or self.rows.counts[text] > 1 or is_state(text):
                anchors[index] = near, ""
            elif self.counts[shape] > 1 and shape not in listed:
                anchors[index] = lead, ""
                near = text if other.rows.counts.get(text) == 1 and text[0].isalpha() else near
            else:
                lead = near = text


def places_of(old: Layout, new: Layout) -> tuple[dict[int, Place], dict[int, Place]]:
    """By position. The start and the end that both pages share need no aligning, and are left out."""
    texts = [[(block.section, block.column, block.text) for block in page.rows.blocks] for page in (old, new)]
    head, tail = _shared_start(*texts), _shared_start(*(each[::-1] for each in texts))
    tail = min(tail, min(map(len, texts)) - head)
    ours, theirs = (range(max(0, head - MARGIN), len(each) - max(0, tail - MARGIN)) for each in texts)
    was, now = old.anchors(new, ours), new.anchors(old, theirs)
    return _places(old, ours, was, new, now), _places(new, theirs, now, old, was)


def _shared_start(old: Sequence[object], new: Sequence[object]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, old, new)))


def _places(
    page: Layout, span: range, anchors: list[tuple[str, str]], other: Layout, theirs: list[tuple[str, str]]
) -> dict[int, Place]:
    known, places = {"", *(row for row, _ in theirs)}, {}
    for index in span:
        block, (row, slot) = page.rows.blocks[index], anchors[index]
        section = block.section if block.section in other.sections else UNKNOWN
        places[index] = Place(section, row if row in known else UNKNOWN, slot, block.text)
    return places
