"""A watch's conditions: which edits they let through, and what they tell of their own accord.

Conditions on a state (a price, stock, absent text) are told when they become true, so also at the baseline.
Conditions on added text need something to have been added.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from lookout.judge.prices import named, price_edit, price_move, shows_price, shows_stock, stock_edit, stock_in
from lookout.model.detection import Edit, Memory
from lookout.model.fetching import Cause, Failure
from lookout.model.page import Page
from lookout.model.watch import Conditions
from lookout.read.source import RuleError

HELD = "condition"
_GONE, _IN_CONTENT, _ASIDE = "gone", "content", "aside"


def apply_conditions(
    conditions: Conditions, edits: Sequence[Edit], page: Page, before: Page | None, memory: Memory
) -> tuple[tuple[Edit, ...], Memory] | Failure:
    if page.kind == "text" and not page.body and page.text.endswith("(404)"):
        return tuple(edits), memory  # an awaited page that is not there has no price or words to judge
    weighing = _Weighing(conditions, list(edits), page, memory)
    has_price = weighing.price()
    if not has_price and _are_all_on_price(conditions) and page.product.in_stock is not False:
        return Failure(
            Cause.RULES, "shows no single price for its price condition; point `select` at the price"
        )
    weighing.stock()
    weighing.disappearances()
    try:
        weighing.additions(before)
    except RuleError as error:
        return error.failure
    return weighing.result(), weighing.kept


def _are_all_on_price(conditions: Conditions) -> bool:
    others = replace(conditions, price_below=None, price_above=None, price_moves=None)
    return others == Conditions() != conditions


class _Weighing:
    def __init__(self, conditions: Conditions, edits: list[Edit], page: Page, memory: Memory) -> None:
        self.conditions, self.edits, self.page, self.memory = conditions, edits, page, memory
        self.kept: dict[str, Any] = {}
        self.leading: list[Edit] = []  # told first, each with a headline that names its condition
        self.passed: set[int] = set()

    def result(self) -> tuple[Edit, ...]:
        told = [replace(edit, noise=None) for at, edit in enumerate(self.edits) if at in self.passed]
        rest = [edit for at, edit in enumerate(self.edits) if at not in self.passed]
        return (*self.leading, *told, *(replace(edit, noise=edit.noise or HELD) for edit in rest))

    def tell(self, ready: Edit, shows_it: Callable[[Edit], bool]) -> None:
        """Put the headline on the edit that shows the news, or add the ready edit where none does."""
        for at, edit in enumerate(self.edits):
            if edit.is_news and at not in self.passed and shows_it(edit):
                self.leading.append(replace(edit, headline=ready.headline))
                del self.edits[at]
                self.passed = {each - (each > at) for each in self.passed}
                return
        self.leading.append(ready)

    def price(self) -> bool:
        """Weigh the conditions on price, and say whether there is a price."""
        conditions = self.conditions
        if (conditions.price_below, conditions.price_above, conditions.price_moves) == (None, None, None):
            return False
        from lookout.read.product.fields import lone_number
        from lookout.read.product.money import written

        product = self.page.product
        price = lone_number(self.page) if product.price is None else product.price
        known = self.memory.get("price", {})
        if price is None:
            self.kept["price"] = known
            return False
        if known.get("currency") and product.currency not in (None, known["currency"]):
            known = {}  # amounts in two currencies cannot be compared
        last, told = Decimal(known.get("last", price)), Decimal(known.get("told", price))
        kept = self.kept["price"] = {"last": str(price), "currency": product.currency}
        reasons = []
        for side, limit, sign in (
            ("below", conditions.price_below, -1),
            ("above", conditions.price_above, 1),
        ):
            if limit is not None and (price - limit) * sign > 0:
                # Told when it passes the limit, and again only when it goes further than was told.
                key = f"{side} {limit.normalize():f}"
                is_further = key not in known or (price - Decimal(known[key])) * sign > 0
                kept[key] = str(price) if is_further else known[key]
                reasons += [f", {side} {written(limit, product.currency)}"] * is_further
        moves = conditions.price_moves
        has_moved = moves is not None and price != told and abs(price - told) * 100 >= moves * abs(told)
        kept["told"] = str(price if reasons or has_moved else told)
        if reasons or has_moved:
            old = told if has_moved else None if last == price else last
            said = (
                written(price, product.currency) if old is None else price_move(old, price, product.currency)
            )
            ready = price_edit(old, replace(product, price=price), named(self.page, said + "".join(reasons)))
            self.tell(ready, lambda edit: shows_price(edit, abs(price)))
        return True

    def stock(self) -> None:
        if not self.conditions.back_in_stock:
            return
        was, now = self.memory.get("in_stock"), self.page.product.in_stock
        if now is None:
            # A list of things, or a page whose only sign of stock is the lack of a "Sold out".
            restocked = {at for at, edit in enumerate(self.edits) if edit.is_news and self._is_restock(edit)}
            self.passed |= restocked
            is_off = was is True and self._has_lost_its_button()
            self.kept["in_stock"] = False if is_off else True if restocked and was is False else was
            return
        self.kept["in_stock"] = now
        if now and not was:
            ready = stock_edit(self.page, True, is_change=was is False)
            self.tell(ready, lambda edit: edit.kind == "stock" or shows_stock(edit, True))

    def _has_lost_its_button(self) -> bool:
        """Some shops show that a thing is sold out only by taking its button away, or switching it off."""
        from lookout.read.product.visible import display_of

        if self.page.product.price is None:
            return False
        display = display_of(self.page)
        return any(shows_stock(edit, False) for edit in self.edits) or (
            bool(display.buttons) and not display.can_buy
        )

    def _is_restock(self, edit: Edit) -> bool:
        if edit.before and stock_in(edit.before) is None and stock_in(edit.after):
            return True
        if stock_in(edit.before) is not False or stock_in(edit.after) is False:
            return False
        # A label that left together with its whole row was not restocked.
        is_row = "\n" in (edit.before or "") or (
            edit.context.rstrip("…") not in self.page.text and edit.context
        )
        return edit.after is not None or not is_row

    def disappearances(self) -> None:
        if not self.conditions.disappears:
            return
        content = _folded(self.page.text)
        everything = _folded(" ".join(block.text for block in self.page.blocks))
        known = self.memory.get("disappears", {})
        kept = self.kept["disappears"] = {}
        for phrase in self.conditions.disappears:
            sought, was = _folded(phrase), known.get(phrase)
            # Once it has been in the content, a copy in a side list does not keep it alive.
            is_aside = sought in everything and was in (None, _ASIDE)
            kept[phrase] = _IN_CONTENT if sought in content else _ASIDE if is_aside else _GONE
            if kept[phrase] == _GONE != was:
                headline = f"“{phrase}” is {'no longer' if was else 'not'} on the page"

                def removes_it(edit: Edit, sought: str = sought) -> bool:
                    return sought in _folded(edit.before or "")

                self.tell(Edit(phrase, None, spot="disappears", headline=headline), removes_it)

    def additions(self, before: Page | None) -> None:
        conditions = self.conditions
        is_picky = bool(conditions.added_contains or conditions.added_matches)
        sightings = _sightings(conditions) if is_picky else _words
        # The user named these words, so they outweigh a detector's doubt, if the content has more of them.
        overrules = (
            is_picky
            and before is not None
            and any(not edit.is_news for edit in self.edits)
            and sightings(self.page.text).total() > sightings(before.text).total()
        )
        for at, edit in enumerate(self.edits):
            is_arrival = edit.is_news and edit.spot == "status" and edit.headline
            is_open = edit.is_news or (overrules and edit.noise != "muted")
            is_weighed = is_open and (is_picky or conditions.additions_only)
            if is_arrival or (is_weighed and sightings(edit.after or "") - sightings(edit.before or "")):
                self.passed.add(at)


def _sightings(conditions: Conditions) -> Callable[[str], Counter[str]]:
    """A function that counts each phrase, and each text that a pattern matches."""
    from lookout.read.patterns import Patterns

    patterns = Patterns()
    phrases = [_folded(phrase) for phrase in conditions.added_contains]

    def count(text: str) -> Counter[str]:
        folded = _folded(text)
        found = Counter({phrase: folded.count(phrase) for phrase in phrases})
        for pattern in conditions.added_matches:
            found.update(text[start:end] for start, end in patterns.spans(pattern, text))
        return found

    return count


def _words(text: str) -> Counter[str]:
    from lookout.compare.words import tokens

    return Counter(token for token in tokens(_folded(text)) if any(map(str.isalnum, token)))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
