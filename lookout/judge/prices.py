"""Names the old and new price in an edit, and tells of a price or stock that changed only in markup."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from lookout.model.detection import Edit
from lookout.model.page import Page, Product
from lookout.text import shorten

LONGEST_NAME = 60
MOST_HEADLINES = 50  # a summary shows only the first few

# The product reader is imported where it is needed: a round of unchanged pages never gets that far.


def with_product_edits(edits: Sequence[Edit], page: Page, before: Product) -> tuple[Edit, ...]:
    found = list(edits)
    now = page.product
    if _is_renamed(page, edits):
        return tuple(edits)
    if now != before and page.kind == "html":
        from lookout.read.product import declared_product

        declared = Product() if page.selected else declared_product(page)
        if before.price is not None and now.price not in (None, before.price):
            found = _with_price(found, page, before, is_declared=declared.price == now.price)
        if before.in_stock is not None and now.in_stock not in (None, before.in_stock):
            found = _with_stock(found, page, before, is_declared=declared.in_stock == now.in_stock)
    return (*map(_with_headline, found[:MOST_HEADLINES]), *found[MOST_HEADLINES:])


def price_move(old: Decimal, new: Decimal, currency: str | None) -> str:
    from lookout.read.product.money import written

    return f"{written(old, currency)} → {written(new, currency)}{_percentage(old, new)}"


def price_edit(old: Decimal | None, product: Product, headline: str) -> Edit:
    from lookout.read.product.money import written

    before, after = (
        None if price is None else f"Price: {written(price, product.currency)}"
        for price in (old, product.price)
    )
    return Edit(before, after, kind="price", spot="product-price", headline=headline)


def stock_edit(page: Page, in_stock: bool, *, is_change: bool = True) -> Edit:
    before, after = ("Out of stock", "In stock") if in_stock else ("In stock", "Out of stock")
    headline = named(page, "Back in stock" if in_stock and is_change else after)
    return Edit(before if is_change else None, after, kind="stock", spot="product-stock", headline=headline)


def named(page: Page, news: str) -> str:
    """The news, led by the name of the product where the page gives one."""
    name = _name_of(page)
    return f"{shorten(name, LONGEST_NAME)}: {news}" if name else news


def _name_of(page: Page) -> str | None:
    return next((block.text for block in page.blocks if block.tag == "h1"), page.title)


def _is_renamed(page: Page, edits: Sequence[Edit]) -> bool:
    """The price of another product is no move in price. The page is told of anyway."""
    name = _name_of(page) or ""
    words = set(name.lower().split())
    return any(
        edit.is_news and edit.after == name and words.isdisjoint((edit.before or "").lower().split())
        for edit in edits
    )


def shows_price(edit: Edit, price: Decimal) -> bool:
    """Whether the edit brings that price onto the page."""
    from lookout.read.product.money import amounts_in

    def count(text: str | None) -> int:
        return sum(money.amount in (price, price * 100) for money in amounts_in(text or ""))

    return count(edit.after) > count(edit.before)


def shows_stock(edit: Edit, in_stock: bool) -> bool:
    """Whether the edit brings that state of stock, or takes away the other."""
    before, after = stock_in(edit.before), stock_in(edit.after)
    return before != after and (after is in_stock or (after is None and before is not in_stock))


def stock_in(text: str | None) -> bool | None:
    from lookout.read.product.words import offers_to_buy, stock_said

    said = stock_said(text or "")
    return said if said is not None else offers_to_buy(text or "") or None


def _with_price(edits: list[Edit], page: Page, before: Product, *, is_declared: bool) -> list[Edit]:
    from lookout.read.product.visible import display_of

    old, new = before.price, page.product.price
    assert old is not None
    assert new is not None
    is_comparable = (
        None in (before.currency, page.product.currency) or before.currency == page.product.currency
    )
    if not is_comparable:
        return edits  # the same price for another country; if a person can see it, the detector has
    headline = named(page, price_move(old, new, page.product.currency))

    def is_the_move(edit: Edit) -> bool:
        return shows_price(edit, new) and shows_price(Edit(edit.after, edit.before), old)

    at = _first(edits, is_the_move)
    if at is not None and (edits[at].is_news or is_declared):
        told = _with_headline(replace(edits[at], noise=None, kind="price"))
        is_exact = _percentage(old, new) in (told.headline or "")
        return [told if is_exact else replace(told, headline=headline), *edits[:at], *edits[at + 1 :]]
    at = _first(edits, lambda edit: edit.is_news and shows_price(edit, new))
    if at is not None:
        return [replace(edits[at], kind="price", headline=headline), *edits[:at], *edits[at + 1 :]]
    shown = display_of(page).price
    is_catching_up = shown is not None and shown.amount == new  # the visible change was told before
    return [price_edit(old, page.product, headline), *edits] if is_declared and not is_catching_up else edits


def _with_stock(edits: list[Edit], page: Page, before: Product, *, is_declared: bool) -> list[Edit]:
    now = page.product
    in_stock = bool(now.in_stock)
    is_told = any(edit.is_news and (edit.kind == "stock" or shows_stock(edit, in_stock)) for edit in edits)
    if is_told or not is_declared:
        return edits
    edit = stock_edit(page, in_stock)
    if before.price and now.price and before.price != now.price and before.currency == now.currency:
        edit = replace(edit, headline=f"{edit.headline}, {price_move(before.price, now.price, now.currency)}")
    return [edit, *edits]


def _first(edits: list[Edit], test: Callable[[Edit], bool]) -> int | None:
    """The place of the first edit that passes, news before noise."""
    passing = [at for at, edit in enumerate(edits) if test(edit)]
    return min(passing, key=lambda at: not edits[at].is_news, default=None)


def _with_headline(edit: Edit) -> Edit:
    """For an edit in which one price became another: "Pro plan: $49 → $59 (+20%)"."""
    if edit.kind != "price" or edit.headline or not (edit.is_news and edit.before and edit.after):
        return edit
    was, now = _prices(edit.before), _prices(edit.after)
    gone, come = list(was - now), list(now - was)
    if len(gone) != 1 or len(come) != 1:
        return edit
    (old_text, old), (new_text, new) = gone[0], come[0]
    if _sign_of(old_text) != _sign_of(new_text):
        return edit
    name = shorten(edit.context or edit.after.partition(new_text)[0].strip(" :-–—|"), LONGEST_NAME)
    move = f"{old_text} → {new_text}{_percentage(old, new)}"
    return replace(edit, headline=f"{name}: {move}" if name else move)


def _prices(text: str) -> Counter[tuple[str, Decimal]]:
    """Each price as written and as a number. In data, a price has no sign."""
    from lookout.read.product.money import amounts_in, prices_in, readings_of

    if prices := prices_in(text):
        return Counter((text[money.start : money.end], money.amount) for money in prices)
    numbers = (text[money.start : money.end] for money in amounts_in(text))
    return Counter((number, readings_of(number)[0]) for number in numbers)


def _sign_of(price: str) -> str:
    return price.strip("0123456789.,-' ")


def _percentage(old: Decimal, new: Decimal) -> str:
    if old <= 0 or old == new:
        return ""
    change = (new - old) / old * 100
    return f" ({change:+,.0f}%)" if abs(change) >= 1 else f" ({float(change):+.1g}%)"
