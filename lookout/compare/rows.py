"""What a block belongs to: the name of its row or card, its column, the label beside it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b

from lookout.compare.kinds import is_state
from lookout.model.page import Block

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
SHORT = 100  # a block longer than this means the same wherever it stands
LABEL = 60
LOOK_BACK = 4


def digest(*parts: object) -> str:
    """A short name for a spot or a text, the same in every process."""
    return blake2b(repr(parts).encode("utf-8", "replace"), digest_size=6).hexdigest()


def is_wordy(text: str) -> bool:
    """Whether it could name something, as "Pro plan" or "Pixel 9" can and "$49" or "2 h" cannot."""
    letters = sum(map(str.isalpha, text[:SHORT]))
    return letters > sum(map(str.isdigit, text[:SHORT])) and letters > 0


class Rows:
    """The blocks of one page, with what is needed to place each of them."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter([block.text for block in self.blocks])

    @cached_property
    def groups(self) -> dict[int, list[int]]:
        members: dict[int, list[int]] = {}
        for index, block in enumerate(self.blocks):
            if block.group:
                members.setdefault(block.group, []).append(index)
        return members

    @cached_property
    def _header_rows(self) -> dict[int, list[int]]:
        """For each row of a table, the row of column headings above it."""
        above: dict[int, list[int]] = {}
        header: list[int] = []
        for group, members in self.groups.items():
            tags = {self.blocks[index].tag for index in members}
            if tags == {"th"}:
                header = members
            elif "td" not in tags:
                header = []
            elif len(header) in (len(members), len(members) - 1):
                above[group] = header
        return above

    def row(self, index: int) -> list[int]:
        return self.groups.get(self.blocks[index].group) or [index]

    def column(self, index: int) -> str:
        block = self.blocks[index]
        header = self._header_rows.get(block.group) if block.tag == "td" else None
        if not header:
            return ""
        members = self.row(index)
        from_end = len(members) - members.index(index)  # the corner above the row names is often blank
        return self.blocks[header[-from_end]].text if from_end <= len(header) else ""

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
        block = self.blocks[index]
        earlier = [self.blocks[member] for member in self.row(index) if member < index]
        later = [self.blocks[member] for member in self.row(index) if member > index]
        if block.tag == "dd" and (label := self.label(index)):
            return label
        if block.tag in HEADINGS or len(block.text) > SHORT:
            return block.section
        if not (earlier or later):
            return block.section or ("" if is_wordy(block.text) else self.label(index))
        names = [other for other in (*earlier, *later) if len(other.text) <= SHORT and is_wordy(other.text)]
        headings = [other.text for other in names if other.tag in HEADINGS]
        if headings:
            return block.section if block.section in headings else headings[0]
        if any(len(other.text) > 2 * SHORT for other in earlier):
            return block.section
        leads = [other for other in names if self.counts[other.text] == 1 and not is_state(other.text)]
        if not earlier:
            return block.section if is_wordy(block.text) or not leads else leads[0].text
        lead = next((other for other in earlier if other in leads), earlier[0])
        return lead.text if len(lead.text) <= SHORT else block.section

    def anchors(self, other: "Rows") -> list[str]:
        """For each block, a text that identifies its row in both pages, so that values cannot swap unseen."""
        blocks, ours, theirs = self.blocks, self.counts, other.counts
        anchors = [""] * len(blocks)
        for members in self.groups.values():
            texts = [blocks[index].text for index in members]
            steady = [text for text in texts if ours[text] == 1 and theirs.get(text) == 1]
            lead = next(filter(is_wordy, steady), None) or (
                texts[0] if texts[0] in steady else "\n".join(texts)
            )
            for index, text in zip(members, texts, strict=True):
                if len(text) <= SHORT:
                    anchors[index] = lead
        lead = ""
        for index, block in enumerate(blocks):
            if block.group or block.tag in HEADINGS:
                lead = ""
            elif block.tag == "dd" or (len(block.text) <= LABEL and self._is_value(block)):
                anchors[index] = lead
            elif block.tag != "li":
                lead = block.text
        return anchors

    def _is_value(self, block: Block) -> bool:
        if block.tag in ("li", "dt", "option"):
            return False
        return self.counts[block.text] > 1 or not is_wordy(block.text) or is_state(block.text)
