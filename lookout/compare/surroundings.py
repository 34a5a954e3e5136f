"""Whether a change lies in what surrounds the content: menus, footers, adverts, related links."""

from collections import Counter
from functools import cached_property

from lookout.compare import lexicon
from lookout.compare.align import likeness
from lookout.compare.rows import HEADINGS, LABEL, Rows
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
        if self._is_consent_notice(block):
            return "consent"
        if self._is_furniture(index):
            return "navigation"
        if block.role == CONTENT and block.in_main:
            return "aside" if block.link_only and self._is_menu_beside_prose(index) else CONTENT
        if block.link_only:
            return "navigation"
        if "/aside" in block.path.partition("/main")[2]:
            return CONTENT  # a note beside the text
        return "banner" if block.role == CONTENT and index < self._start and not self._is_prose else "aside"

    def _is_consent_notice(self, block: Block) -> bool:
        if len(block.text) > 4 * PROSE or not lexicon.mentions("consent", block.text):
            return False
        if block.tag == "button" or block.link_only or not block.in_main:
            return True
        return "cookie" in block.text.lower() and not self._is_about_cookies

    def _is_furniture(self, index: int) -> bool:
        """Controls that any page may have, and the box that asks for an e-mail address."""
        blocks = self.rows.blocks
        if lexicon.pattern("furniture").fullmatch(blocks[index].text.lower().strip(" :?!.…↑›»")):
            return blocks[index].tag not in ("td", "th", "dd") and (
                blocks[index].tag != "li" or blocks[index].link_only
            )
        row = self.rows.row(index)
        texts = [blocks[member].text for member in row] if len(row) <= 4 else [blocks[index].text]
        return sum(map(len, texts)) <= PROSE and any(lexicon.mentions("newsletter", text) for text in texts)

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

    def _is_menu_beside_prose(self, index: int) -> bool:
        blocks = self.rows.blocks
        if (
            len(blocks[index].text) > LABEL
            or not self._is_prose
            or self._prose_span[0] < index < self._prose_span[1]
        ):
            return False
        return (
            sum(
                block.link_only and block.path == blocks[index].path
                for block in blocks[max(0, index - 2) : index + 3]
            )
            >= 3
        )

    @cached_property
    def _start(self) -> int:
        return next((index for index, block in enumerate(self.rows.blocks) if block.in_main), 0)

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
        titles = " ".join(block.text for block in self._content if block.tag in HEADINGS)
        return (
            lexicon.mentions("policy", titles)
            or sum("cookie" in block.text.lower() for block in self._content) > 5
        )


def reason_to_set_aside(
    role: str, kind: str, before: str | None, after: str | None, is_value: bool
) -> str | None:
    """`is_value` says that the same words in the same row now hold another value."""
    if role == CONTENT:
        return None
    if role in ("related", "advert", "consent"):
        return "rotation" if role == "related" else "boilerplate"
    if kind == "price" and is_value:
        return None
    if role == "banner":
        # Words above the main region that nothing marks as a header: if they only come or go, they are a notice.
        if before is None or after is None:
            return None if len(before or after or "") > 20 else "boilerplate"
        role = "aside"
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
