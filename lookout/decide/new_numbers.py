"""A shortcut that skips parsing a page on which only a clock, a counter or a token has moved.

The new page is the baseline with the new digits written in. The detector judges it as usual, and if it finds
news, the page is parsed after all. So the reader must give a block the same role whatever its digits are.
Wherever this file is unsure of that, it gives up.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import unescape

from lookout.decide.evidence import TextChange
from lookout.diff import HEADINGS
from lookout.extract.html.purpose import FEW_BLOCKS
from lookout.extract.html.walk import tidy
from lookout.extract.source import decode
from lookout.model.page import CONTENT, Page, Product
from lookout.model.settings import Conditions, Watch
from lookout.model.state import WatchState
from lookout.values import amount, is_wordy, read_values

MOST_WORDS = 100  # in a text with new digits

_HEX_DIGIT = re.compile(b"[0-9a-fA-F]")
_WORD = re.compile(rb"[a-zA-Z\d]+")
_ENTITY = re.compile(rb"&#?\w+;?")
_BETWEEN_WORDS = rb"(?:<[^<>]*+>|&#?\w++;?|[^a-zA-Z\d<&]++|&){0,20}+"
_MORE_DIGITS = re.compile(r"[.,^]\d")


def may_skip_parsing(watch: Watch, state: WatchState) -> bool:
    """Patterns and conditions may turn on a digit. So may a screen, once it has found something."""
    has_findings = state.memory.get("hidden", {}).get("present") or "probe" in state.memory.get("site", {})
    has_patterns = watch.rules.ignore or watch.rules.keep or watch.conditions != Conditions()
    return not (has_findings or has_patterns or watch.request.screenshot or state.health.failures)


def with_new_numbers(before: Page, changes: Sequence[TextChange]) -> Page | None:
    """The page that differs from the baseline in these texts alone. None if unsure."""
    blocks = list(before.blocks)
    # A product's price may be any number on it. A tiny page's purpose goes by its share of digits.
    is_tiny = sum(block.role == CONTENT and block.in_main for block in blocks) <= FEW_BLOCKS
    if is_tiny or before.kind != "html" or before.product != Product() or before.product.variants:
        return None
    for change in changes:
        was, now = (tidy(unescape(decode(raw, override=before.encoding)[0])) for raw in change)
        holders = [at for at, block in enumerate(blocks) if was in block.text or now in block.text]
        # Only a text that stands once, in the markup and in the blocks, is surely that block's.
        if len(holders) != 1 or not _swaps_digits(change) or not _stands_once(change.was, before.body):
            return None
        block = blocks[at := holders[0]]
        text = block.text.replace(was, now)
        if block.text.count(was) != 1 or not (_stands_alone(before, at) and _are_alike(block.text, text)):
            return None
        # Raised digits are cents or a power, depending on the number before them.
        if _MORE_DIGITS.match(block.text.partition(was)[2]):
            return None
        blocks[at] = replace(block, text=text)
    return replace(before, blocks=tuple(blocks), load_product=lambda _: before.product)


def _swaps_digits(change: TextChange) -> bool:
    """In the bytes, since tidying would hide a space or an invisible character that has moved."""
    was, now = ((_HEX_DIGIT.sub(b"0", raw), _ENTITY.findall(raw)) for raw in change)
    return was == now


def _stands_once(text: bytes, body: bytes) -> bool:
    """However it is spaced or marked up: a hidden copy of a visible text may be spelled otherwise."""
    words = _WORD.findall(_ENTITY.sub(b" ", text))
    return 0 < len(words) <= MOST_WORDS and len(re.findall(_BETWEEN_WORDS.join(words), body)) == 1


def _stands_alone(page: Page, at: int) -> bool:
    """Whether the block's words are in no link, label, item or name of a section."""
    block = page.blocks[at]
    if block.tag in HEADINGS or block.link_only or block.link_text or block.link:
        return False
    return not (
        any(each.name != "title" for each in block.attributes)
        or any(other.section == block.text for other in page.blocks)
        or any(at in item.span for item in page.items)
    )


def _are_alike(was: str, now: str) -> bool:
    """With the same words around the same kinds of value, none of which is a price."""
    old, new = read_values(was), read_values(now)
    places = [[(value.kind, value.start, value.end) for value in each.values] for each in (old, new)]
    if old.frame != new.frame or places[0] != places[1] or is_wordy(was) != is_wordy(now):
        return False
    # Markup may declare any number a price, and one of zero is not taken for it.
    return all(each.kind != "price" and (each.kind != "figure" or amount(each.text)) for each in old.values)
