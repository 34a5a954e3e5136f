"""Whether a change lies in what surrounds the content: menus, footers, adverts, related links."""

from collections import Counter
from functools import cached_property

from lookout.compare import lexicon
from lookout.compare.align import likeness
from lookout.compare.rows import HEADINGS, LABEL, SHORT, Rows
from lookout.compare.values import fold
from lookout.model.page import CONTENT, Block

SAME_SENTENCE = 70  # per cent in common
PROSE = 150  # characters in a block
BOX_SHARE = 0.4  # of the content; a larger "box" is the page itself


class Surroundings:
    """The parts of one page that are not its own content."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def role(self, index: int) -> str:
        """The reader's role for the block, or a sharper one from the words and links around it."""
        block = self.rows.blocks[index]
        if block.role not in (CONTENT, "aside"):
            return block.role
        if self._is_labelled("advert", index):
            return "advert"
        if self._is_labelled("daily", index) or self._is_under_related(index):
            return "related"
        if block.role != CONTENT or not block.in_main:
            return "navigation" if block.link_only else "aside"
        if (
            len(block.text) <= 3 * PROSE
            and lexicon.mentions("consent", block.text)
            and not self._is_about_cookies
        ):
            return "consent"
        if (
            block.link_only
            and len(block.text) <= LABEL
            and self._is_prose
            and self._is_outside_the_prose(index)
        ):
            return "navigation"
        return CONTENT

    def _is_labelled(self, name: str, index: int) -> bool:
        """Whether the block opens with such a label, or stands right under one."""
        blocks, pattern = self.rows.blocks, lexicon.pattern(name)
        text = blocks[index].text.lower().lstrip("[(【¿")
        opening = pattern.match(text)
        if opening and text[opening.end() :].lstrip()[:1] in ("", *":：·|—–])】?"):
            return True
        row = self.rows.row(index)
        near = [member for member in row if member < index][:2] if len(row) <= 5 else []
        if index and blocks[index - 1].group == blocks[index].group:
            near.append(index - 1)
        return any(
            pattern.fullmatch(blocks[other].text.lower().strip(" :：¿?-–—"))
            for other in near
            if blocks[other].tag not in ("td", "th", "dt", "li")
        )

    def _is_under_related(self, index: int) -> bool:
        blocks = self.rows.blocks
        section = blocks[index].section
        for _ in range(2):  # a card's own heading may come between
            if section and lexicon.pattern("related").fullmatch(section.lower().strip(" :：…?")):
                is_linked = any(blocks[member].link for member in self.rows.row(index))
                return is_linked and self._section_sizes[section] < BOX_SHARE * self._size
            section = self._parents.get(section, "")
        return False

    def _is_outside_the_prose(self, index: int) -> bool:
        return not self._prose_span[0] < index < self._prose_span[1]

    @cached_property
    def _content(self) -> list[Block]:
        return [block for block in self.rows.blocks if block.role == CONTENT and block.in_main]

    @cached_property
    def _size(self) -> int:
        return sum(len(block.text) for block in self._content)

    @cached_property
    def _parents(self) -> dict[str, str]:
        return {block.text: block.section for block in self.rows.blocks if block.tag in HEADINGS}

    @cached_property
    def _section_sizes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for block in self._content:
            sizes[block.section] += len(block.text)
            sizes[self._parents.get(block.section, "")] += len(block.text)
        return sizes

    @cached_property
    def _is_prose(self) -> bool:
        prose = sum(len(block.text) for block in self._content if len(block.text) >= PROSE)
        return prose > 20 * PROSE and prose > 0.6 * self._size

    @cached_property
    def _prose_span(self) -> tuple[int, int]:
        places = [
            index
            for index, block in enumerate(self.rows.blocks)
            if len(block.text) >= PROSE and block.role == CONTENT and block.in_main
        ]
        return places[0], places[-1]

    @cached_property
    def _is_about_cookies(self) -> bool:
        return sum("cookie" in block.text.lower() for block in self._content if len(block.text) > SHORT) > 2


def reason_to_set_aside(
    role: str, kind: str, before: str | None, after: str | None, is_value: bool
) -> str | None:
    """`is_value` says that the same words in the same row now hold another value."""
    if role == CONTENT:
        return None
    if role == "related":
        return "rotation"
    if role in ("advert", "consent"):
        return "boilerplate"
    if kind == "price" and is_value:
        return None
    if before is None or after is None:
        is_bare_stock = kind == "stock" and _is_mostly("stock", after or before or "")
        return None if role == "aside" and is_bare_stock else "boilerplate"
    if kind == "stock" and (is_value or _is_mostly("stock", before) or _is_mostly("stock", after)):
        return None
    if role != "aside" or lexicon.mentions("build", after):
        return "boilerplate"
    if kind == "status" and (_is_mostly("status", before) or _is_mostly("status", after)):
        return None
    return None if is_value or likeness(before, after) >= SAME_SENTENCE else "boilerplate"


def _is_mostly(name: str, text: str) -> bool:
    return 3 * len(fold("".join(lexicon.found(name, text)))) >= len(fold(text))
