"""What a block belongs to: the name of its row or card, its column, the label beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b

from lookout.model.page import CONTENT, Block
from lookout.values.reading import is_price_tag, is_state, is_wordy

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
SHORT = 100  # a block longer than this means the same wherever it stands
LABEL = 60
PROSE = 150  # characters in a paragraph
LOOK_BACK = 4
# How a numbered title starts: "Article 12", "§ 3", "第5条" or "7. Fees".
_NUMBERED = re.compile(r"((?:§|[^\W\d]){1,15}\.? ?)\d|\d+\. ")


def digest(*parts: object) -> str:
    """A short name for a spot or a text, the same in every process."""
    return blake2b(repr(parts).encode("utf-8", "replace"), digest_size=6).hexdigest()


class Rows:
    """The blocks of one page, with what is needed to place each of them."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self._names: dict[int, str] = {}

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter([block.text for block in self.blocks])

    @cached_property
    def path_counts(self) -> Counter[str]:
        return Counter([block.path for block in self.blocks])

    @cached_property
    def groups(self) -> dict[int, list[int]]:
        members: dict[int, list[int]] = {}
        for index, block in enumerate(self.blocks):
            if block.group:
                members.setdefault(block.group, []).append(index)
        return members

    @cached_property
    def paragraphs(self) -> list[int]:
        """Where the running text of the main content stands."""
        return [
            index
            for index, block in enumerate(self.blocks)
            if len(block.text) >= PROSE and block.role == CONTENT and block.in_main
        ]

    @cached_property
    def content_size(self) -> int:
        return sum(len(block.text) for block in self.blocks if block.role == CONTENT and block.in_main)

    @cached_property
    def is_prose(self) -> bool:
        """Whether the page is one long text, such as an article or a policy."""
        size = sum(len(self.blocks[index].text) for index in self.paragraphs)
        return size > 20 * PROSE and size > 0.6 * self.content_size

    @cached_property
    def _headers(self) -> dict[int, dict[int, str]]:
        """For each row of a table, the headings of the columns."""
        above: dict[int, dict[int, str]] = {}
        header: dict[int, str] = {}
        last = -1
        for group, members in self.groups.items():
            cells = [self.blocks[index] for index in members]
            if all(cell.tag == "th" or "/thead" in cell.path for cell in cells):
                header = {cell.column: cell.text for cell in cells}
            elif not all(block.column for block in self.blocks[last + 1 : members[0] + 1]):
                header = {}
            elif header:
                above[group] = header
            last = max(last, members[-1])
        return above

    @cached_property
    def _titles(self) -> set[str]:
        return {block.text for block in self.blocks if block.tag == "h1"}

    def is_title(self, section: str) -> bool:
        """Whether the section is the whole page, and so says little about where a block stands."""
        return not section or section in self._titles

    def row(self, index: int) -> list[int]:
        return self.groups.get(self.blocks[index].group) or [index]

    def column(self, index: int) -> str:
        block = self.blocks[index]
        return self._headers.get(block.group, {}).get(block.column, "") if block.column else ""

    def label(self, index: int) -> str:
        """The few words just before a bare value, as a <dt> is to its <dd>."""
        block = self.blocks[index]
        for before in reversed(self.blocks[max(0, index - LOOK_BACK) : index]):
            if before.group != block.group or before.role != block.role:
                break
            if is_wordy(before.text):
                return before.text if len(before.text) <= LABEL else ""
        return ""

    def name(self, index: int) -> str:
        """What a person would call the row, card or section that the block is in."""
        if index not in self._names:
            self._names[index] = self._name(index)
        return self._names[index]

    def _name(self, index: int) -> str:
        block = self.blocks[index]
        earlier = [self.blocks[member] for member in self.row(index) if member < index]
        later = [self.blocks[member] for member in self.row(index) if member > index]
        if block.tag == "dd" and (label := self.label(index)):
            return label
        if block.tag in HEADINGS or len(block.text) > SHORT:
            return block.section
        if not (earlier or later):
            is_bare = not is_wordy(block.text) or is_state(block.text) or is_price_tag(block.text)
            label = self.label(index) if is_bare and block.tag not in ("li", "option") else ""
            is_name = label and not label.endswith((".", "。")) and not any(map(str.isdigit, label[:1]))
            return label if is_name and self.is_title(block.section) else block.section
        names = [other for other in (*earlier, *later) if len(other.text) <= SHORT and is_wordy(other.text)]
        headings = [other.text for other in names if other.tag in HEADINGS]
        if headings:
            is_under_one = any(other.tag in HEADINGS and other.text == block.section for other in earlier)
            return block.section if is_under_one or block.section in headings else headings[0]
        if any(len(other.text) > 2 * SHORT for other in earlier):
            return block.section
        leads = [other for other in names if self.counts[other.text] == 1 and not is_state(other.text)]
        if not earlier:
            return block.section if is_wordy(block.text) or not leads else leads[0].text
        lead = next((other for other in earlier if other in leads), earlier[0])
        if first := _NUMBERED.match(lead.text):
            # One box may hold several numbered parts. The block belongs to the nearest.
            alike = ((other, _NUMBERED.match(other.text)) for other in earlier if other.path == lead.path)
            lead = [other for other, start in alike if start and start[1] == first[1]][-1]
        return lead.text if len(lead.text) <= SHORT else block.section
