"""Finds the menus, adverts, teasers and consent notices that no markup names, by their words and links."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lookout.diff import HEADINGS, LABEL, SHORT, Rows
from lookout.diff.rows import PROSE
from lookout.extract.html.roles import ADVERT, ASIDE, CONSENT, FOOTER, NAVIGATION, RELATED
from lookout.model.page import CONTENT, Block
from lookout.values import kind_of_block, lexicon

FOOT = 15  # blocks that may follow the line of copyright
BOX_SHARE = 0.4  # of the content; a larger "box" is the page itself
SHORTEST_NOTICE = 21  # characters
_LABEL_END = re.compile(r" ?(?:[:：·|—–\])】?]|- |$)")
_ONE_WORD_ANSWER = re.compile(r": (?:[a-z]{1,4}|\d+)\.?")  # "Ads: none"
_YEAR = re.compile(r"\b\d{4}\b")


def with_roles(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The blocks, each with its final role. Of the findings below, the first for a block counts."""
    page, found = _Page(blocks), dict[int, str]()
    for role, indexes in (
        (ADVERT, page.labelled("advert")),
        (RELATED, page.labelled("daily")),
        (RELATED, page.under_related_heading()),
        (CONSENT, page.consent_notices()),
        (NAVIGATION, page.controls()),
    ):
        for index in indexes:
            if blocks[index].role in (CONTENT, ASIDE):
                found.setdefault(index, role)
    roles = [found.get(index) or page.role_by_place(index) for index in range(len(blocks))]
    if CONTENT not in roles and CONSENT not in roles:
        return tuple(blocks)  # these are guesses, and must not leave the watch blind
    return tuple(
        block if role == block.role or block.always else replace(block, role=role)
        for block, role in zip(blocks, roles, strict=True)
    )


class _Page:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.rows = blocks, Rows(blocks)
        self.texts = [block.text.lower() if len(block.text) <= 4 * PROSE else "" for block in blocks]
        paragraphs = self.rows.paragraphs
        self.paragraph_paths = Counter(blocks[index].path for index in paragraphs)
        self.text = range(paragraphs[0], paragraphs[-1] + 1) if self.rows.is_prose else None
        self.text_paths = {blocks[index].path for index in self.text or ()}
        above = enumerate(blocks[: min(paragraphs, default=None)])
        self.title = next((index for index, block in above if block.tag == "h1" and block.role == CONTENT), 0)
        self.start = next((index for index, block in enumerate(blocks) if block.in_main), 0)
        self.foot = self._foot()

    def role_by_place(self, index: int) -> str:
        block = self.blocks[index]
        if block.role not in (CONTENT, ASIDE):
            # Within the main region, a box that is only named like a menu may hold text.
            is_guess = block.role == NAVIGATION and "/main/" in block.path and "/nav" not in block.path
            return CONTENT if is_guess and block.tag == "p" and _is_sentence(block) else block.role
        if index < self.title and _is_plain_link(block) and "/main" not in block.path:
            return NAVIGATION
        if block.role == CONTENT and block.in_main:
            return (
                FOOTER
                if index >= self.foot and len(block.text) <= SHORT
                else ASIDE
                if self._is_beside_text(index)
                else CONTENT
            )
        following = self.blocks[index + 1 : index + 2] if block.tag in HEADINGS else ()
        if block.link_only or any(other.link_only and other.role != CONTENT for other in following):
            return NAVIGATION
        is_note = "/aside" in block.path.partition("/main")[2]
        return CONTENT if is_note or (block.role == CONTENT and self._is_left_out_of_main(index)) else ASIDE

    def labelled(self, name: str) -> Iterator[int]:
        """The blocks that open with such a label, or stand right under one."""
        blocks, pattern = self.blocks, lexicon.pattern(name)
        for index in self._mentioning(name):
            text = self.texts[index].lstrip("[(【¿")
            opening = pattern.match(text)
            if opening and _LABEL_END.match(text, opening.end()):
                if not _ONE_WORD_ANSWER.fullmatch(text, opening.end()):
                    yield index
                is_alone = not text[opening.end() :].strip(" :：?-–—")
                if is_alone and blocks[index].tag not in ("td", "th", "dt", "li"):
                    row = self.rows.row(index)
                    below = (
                        [member for member in row if member > index]
                        if len(row) <= 5 and index in row[:2]
                        else []
                    )
                    below += [
                        i for i in (index + 1,) if i < len(blocks) and blocks[i].group == blocks[index].group
                    ]
                    # An advert is often left for a script to fill in, and then the text goes on.
                    yield from (member for member in below if not self._is_body_text(blocks[member]))

    def under_related_heading(self) -> Iterator[int]:
        blocks, names = self.blocks, lexicon.phrases("related")
        for start, heading in enumerate(blocks):
            if heading.tag not in HEADINGS or self.texts[start].strip(" :：….?") not in names:
                continue
            end, sections = start + 1, {heading.text}
            while end < len(blocks) and blocks[end].section in sections:
                sections |= {blocks[end].text} if blocks[end].tag in HEADINGS else set()
                end += 1
            is_box = sum(len(block.text) for block in blocks[start:end]) < BOX_SHARE * self.rows.content_size
            # However little a page says of its product, the box after its price is not the page.
            if is_box or any(_is_own_price(block) for block in blocks[:start]):
                yield from (
                    i for i in range(start, end) if blocks[i].tag == "li" or blocks[i].group or blocks[i].link
                )

    def consent_notices(self) -> Iterator[int]:
        blocks = self.blocks
        titles = " ".join(block.text for block in blocks if block.tag in HEADINGS and _is_main(block))
        cookies = sum(
            "cookie" in text and _is_main(block) for block, text in zip(blocks, self.texts, strict=True)
        )
        for index in self._mentioning("consent"):
            block = blocks[index]
            is_in_text = block.path.endswith(("/main/p", "/article/p")) or "cookie" not in self.texts[index]
            is_subject = is_in_text or cookies > 5 or lexicon.mentions("policy", titles)
            if block.tag == "button" or block.link_only or not block.in_main or not is_subject:
                yield index
        buttons = lexicon.phrases("consent_button")
        for index, block in enumerate(blocks):
            if (block.tag in ("button", "input") or block.link_only) and self.texts[index].strip(
                " !."
            ) in buttons:
                above = [
                    i
                    for i in range(max(0, index - 3), index)
                    if lexicon.mentions("consent_topic", blocks[i].text)
                ]
                yield from (index,) if above else ()
                yield from (
                    i for i in above if not self._is_body_text(blocks[i]) and "/main" not in blocks[i].path
                )

    def controls(self) -> Iterator[int]:
        """Those that any page may have, such as "Print", and the box that asks for an e-mail address."""
        blocks, names = self.blocks, lexicon.phrases("furniture") | lexicon.phrases("loading")
        for index, block in enumerate(blocks):
            is_value = block.tag in ("td", "th", "dd") or (block.tag == "li" and not block.link_only)
            if not is_value and self.texts[index].strip(" :?!.…↑›»") in names:
                yield index
        for index in self._mentioning("newsletter"):
            row = self.rows.row(index) if len(self.rows.row(index)) <= 4 else [index]
            yield from row if sum(len(blocks[member].text) for member in row) <= PROSE else ()

    def _mentioning(self, name: str) -> list[int]:
        """Few pages have any phrase of a list, and a search for plain strings finds that out quickly."""
        whole = "\n".join(self.texts)
        phrases = [phrase for phrase in lexicon.phrases(name) if phrase in whole]
        likely = {index for phrase in phrases for index, text in enumerate(self.texts) if phrase in text}
        return [index for index in sorted(likely) if lexicon.mentions(name, self.texts[index])]

    def _is_left_out_of_main(self, index: int) -> bool:
        """A notice above the main region, or a sentence in a section or under a long text's title."""
        block = self.blocks[index]
        if self.text:
            return _is_sentence(block) and index > 0 and self.blocks[index - 1].tag == "h1"
        is_notice = index < self.start and len(block.text) >= SHORTEST_NOTICE
        return is_notice or (_is_sentence(block) and "/section" in block.path)

    def _is_beside_text(self, index: int) -> bool:
        """A few words above or below a long text, in markup that the text itself does not use."""
        block = self.blocks[index]
        if self.text is None or index in self.text or len(block.text) > LABEL:
            return False
        near = self.blocks[max(0, index - 2) : index + 3]
        if _is_plain_link(block) and sum(other.link_only and other.path == block.path for other in near) >= 3:
            return True
        if block.path in self.text_paths or block.tag in (*HEADINGS, "td", "th", "li", "dd", "dt"):
            return False
        is_control = block.tag in ("option", "label", "input", "button") or _is_plain_link(block)
        return index < self.title or is_control

    def _is_body_text(self, block: Block) -> bool:
        return len(block.text) > LABEL and self.paragraph_paths[block.path] >= 3

    def _foot(self) -> int:
        """Where the footer starts on a page that marks none: after a last line of copyright."""
        blocks = self.blocks
        for index in reversed(range(max(FOOT // 3, len(blocks) - FOOT), len(blocks))):
            block = blocks[index]
            is_in_footer = "/footer" in block.path
            if block.tag in (*HEADINGS, "td") or ("/main" in block.path and not is_in_footer):
                break
            is_copyright = "©" in block.text or lexicon.pattern("copyright").match(self.texts[index])
            if is_copyright and len(block.text) <= SHORT and (is_in_footer or _YEAR.search(block.text)):
                return index + 1
        return len(blocks)


def _is_main(block: Block) -> bool:
    return block.role == CONTENT and block.in_main


def _is_own_price(block: Block) -> bool:
    return _is_main(block) and kind_of_block(block.text) == "price"


def _is_sentence(block: Block) -> bool:
    return block.text.endswith(".") and not block.link_only


def _is_plain_link(block: Block) -> bool:
    """As a menu's are. One with a number may be a release or a report."""
    return block.link_only and len(block.text) <= LABEL and not any(map(str.isdigit, block.text))
