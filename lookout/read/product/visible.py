"""The price and stock that a person sees: the first that follow the product's title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from lookout.model.page import CONTENT, Block, Page
from lookout.read.product import words
from lookout.read.product.money import Money, amounts_in, prices_in

BLOCKS_AFTER, BLOCKS_BEFORE = 45, 12  # how far from the title the offer may stand
LONGEST_PRICE_BLOCK = 160
MOST_WORDS_IN_A_LABEL = 8
SHORT_PAGE = 1500  # characters
DEEPEST_CUT = Decimal("0.1")  # a sale price is at least this share of the former one

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w+")
_PIECES = re.compile(r"[^\W\d]{2,}")


@dataclass(frozen=True, slots=True)
class Shown:
    money: Money
    block: Block
    at: int  # the block's place in the offer
    is_former: bool


class Display:
    """The part of a page where its offer would stand. For a selection, that is all of it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        blocks = page.blocks
        at = None if page.selected else _title_at(page)
        self.headline = "" if at is None else blocks[at].text
        self._title_group = 0 if at is None else blocks[at].group
        start = 0 if at is None else at + 1
        if at is None and not page.selected:
            blocks = tuple(block for block in blocks if block.role == CONTENT)
        self._after = _near(blocks[start : start + BLOCKS_AFTER])
        self._before = _near(blocks[max(0, start - BLOCKS_BEFORE) : start])[::-1]

    @cached_property
    def prices(self) -> list[Shown]:
        return _shown(self._after) or _shown([block for block in self._before[:4] if block.role == CONTENT])

    def shows(self, amount: Decimal) -> bool:
        """Cents in small print run into the units, so 1999 may be 19.99."""
        return any(shown.money.amount in (amount, amount * 100) for shown in self.prices)

    @cached_property
    def price(self) -> Shown | None:
        """The first price, or the sale price beside it."""
        if not self.prices:
            return None
        marked = (each for each in self.prices[:3] if words.PRICE_NAME.search(each.block.marks.lower()))
        first = self.prices[0] if _is_bare(self.prices[0]) else next(marked, self.prices[0])
        for other in self.prices[:6]:
            is_cut = first.money.amount * DEEPEST_CUT <= other.money.amount < first.money.amount
            is_near = 0 <= other.at - first.at <= 3
            is_net = words.TAX_MARK.search(other.block.marks.lower())
            if is_cut and is_near and not is_net and (self.is_former(first) or _are_a_pair(first, other)):
                return self._with_small_cents(other)
        return self._with_small_cents(first)

    def is_former(self, shown: Shown) -> bool:
        return shown.is_former or shown.money.amount in self._struck

    @property
    def stock(self) -> bool | None:
        """What the first label about stock says."""
        return self._labels[0][1] if self._labels and not self.has_stock_per_row else None

    @property
    def has_stock_per_row(self) -> bool:
        """The first label belongs to one of several things, or sizes of a thing."""
        if not self._labels:
            return False
        first = self._labels[0][0]
        others = [block for block, _ in self._labels[1:]]
        namesakes = [
            block for block in self._after if first.group and first.marks and block.marks == first.marks
        ]
        return any(self._are_alike(first, other) for other in (*others, *namesakes))

    @cached_property
    def can_buy(self) -> bool:
        return any(words.offers_to_buy(block.text) for block in (*self._after, *self._before[:3]))

    @property
    def is_of_one_product(self) -> bool:
        """For a page with no markup to say so."""
        if self.price is None:
            return self.stock is not None and (bool(self.headline) or len(self._page.text) < SHORT_PAGE)
        if self.is_listing:
            return False
        if self.can_buy or self.stock is not None:
            return True
        block = self.price.block
        is_alone = len({shown.money.amount for shown in self.prices if not self.is_former(shown)}) <= 1
        is_named = bool(words.PRICE_NAME.search(block.marks.lower())) and self.price.at < BLOCKS_BEFORE
        is_label = len(_PIECES.findall(block.text)) <= MOST_WORDS_IN_A_LABEL
        return is_label and (is_named or (is_alone and len(self._page.text) < SHORT_PAGE))

    @property
    def is_listing(self) -> bool:
        """The first price stands in one of several like rows or cards."""
        first = self.price
        return first is not None and any(
            other.money.amount != first.money.amount
            and not self.is_former(other)
            and other.at != first.at
            and (self._are_alike(first.block, other.block) or _are_list_items(first.block, other.block))
            for other in self.prices
        )

    def _are_alike(self, first: Block, other: Block) -> bool:
        """Whether two blocks have the same place in two rows or cards."""
        if first.path != other.path or first.marks.split()[:1] != other.marks.split()[:1]:
            return False
        if first.section == self.headline != other.section or first.group == self._title_group != 0:
            return False  # the product itself, and a suggestion under it
        return first.section != other.section or (first.group != 0 and other.group not in (0, first.group))

    @cached_property
    def _labels(self) -> list[tuple[Block, bool]]:
        """A label in a link or a list of options is about something else."""
        near = (block for block in (*self._after, *self._before) if block.role == CONTENT)
        own = (block for block in near if block.tag != "option" and not (block.link_only and block.link))
        return [(block, said) for block in own if (said := words.stock_said(block.text)) is not None]

    @cached_property
    def _struck(self) -> set[Decimal]:
        tree = self._page.tree if self._page.kind == "html" else None
        struck = () if tree is None else tree.iter("del", "s", "strike")
        return {money.amount for each in struck for money in amounts_in(_text_of(each)[:LONGEST_PRICE_BLOCK])}

    def _with_small_cents(self, shown: Shown) -> Shown:
        """`19<sup>99</sup>` reads as 1999; the tree tells whether the last two digits stand apart."""
        money, tree = shown.money, self._page.tree if self._page.kind == "html" else None
        found = re.search(r"([\d.,]*\d)(\d\d)\D*$", shown.block.text[money.start : money.end])
        if found is None or tree is None:
            return shown
        for element in tree.iter("sup", "small", "span"):
            if (element.text or "").strip() == found[2] and found[1] + found[2] in _text_of(
                element.getparent()
            ):
                amount = Decimal(re.sub(r"\D", "", shown.block.text[money.start : money.end])) / 100
                return replace(shown, money=money._replace(amount=amount))
        return shown


def _text_of(element: Any) -> str:
    return "".join(element.itertext())


def _near(blocks: Sequence[Block]) -> list[Block]:
    """Shops often put the offer in a side column, so that counts too."""
    return [block for block in blocks if block.role in (CONTENT, "aside")]


def _title_at(page: Page) -> int | None:
    """The heading most like the page's title; failing that, the first `h1`."""
    title = set(_WORD.findall((page.title or "").casefold()))
    best, best_score = None, 0.0
    for at, block in enumerate(page.blocks):
        is_h1 = block.tag == "h1" or "/h1/" in block.path
        if is_h1 or block.tag == "h2":
            own = set(_WORD.findall(block.text.casefold()))
            shared = len(own & title)
            likeness = shared * shared / (len(own) * len(title)) if shared else 0
            score = likeness + (0.2 if is_h1 else -0.2) - (block.role != CONTENT) * 0.1
            if score > best_score:
                best, best_score = at, score
    return best


def _shown(blocks: Sequence[Block]) -> list[Shown]:
    found = []
    for at, block in enumerate(blocks):
        text = block.text
        if len(text) > LONGEST_PRICE_BLOCK or not _DIGIT.search(text):
            continue
        prices = prices_in(text)
        is_marked_former = len(prices) == 1 and bool(
            words.FORMER_MARK.search(block.marks.lower().replace("bold", ""))
        )
        for money in prices:
            before, after = text[: money.start].lower(), text[money.end :].lower()
            is_range = money is not prices[0] and before.rstrip().endswith("-")
            is_other = words.NOT_THE_PRICE_BEFORE.search(before) or words.NOT_THE_PRICE_AFTER.match(after)
            if money.amount and not is_other and not is_range:
                found.append(Shown(money, block, at, is_marked_former or bool(words.FORMER.search(before))))
    return found


def _is_bare(shown: Shown) -> bool:
    return len(_PIECES.findall(shown.block.text)) <= 2


def _are_a_pair(first: Shown, other: Shown) -> bool:
    """Two prices side by side with nothing between: the former one and today's."""
    between = first.block.text[first.money.end : other.money.start]
    return first.at == other.at and first.money.end <= other.money.start and not between.strip()


def _are_list_items(first: Block, other: Block) -> bool:
    return first.tag == "li" and (first.path, first.marks) == (other.path, other.marks)
