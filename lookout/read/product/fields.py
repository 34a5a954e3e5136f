"""Price and stock in data: the one field of a JSON, XML or CSV document that is named so."""

import re
from decimal import Decimal

from lookout.model.page import Block, Page, Product
from lookout.read.product.money import amounts_in, currency_of, prices_in, readings_of
from lookout.read.product.words import PRICE_NAME, stock_coded

_PRICE = re.compile(r"\b(?:current|sale|final)?_?price(?:\W+(?:amount|value))?\W*$")
_CURRENCY = re.compile(r"currency(?:_?code)?\W*$")
_STOCK = re.compile(r"(?<!un)(?<!not)(?<!not_)(?:in_?stock|availability|available)\W*$")
MOST_FIELDS = 2000  # a larger document is not about one product


def product_in_fields(page: Page) -> Product:
    blocks = page.blocks if len(page.blocks) <= MOST_FIELDS else ()
    is_one_field = page.selected and len(blocks) == 1
    price = _only(blocks, PRICE_NAME if is_one_field else _PRICE)
    if price is None and is_one_field and prices_in(value_of(blocks[0])):
        price = value_of(blocks[0])
    sign = _only(blocks, _CURRENCY) or next((money.sign for money in prices_in(price or "")), None)
    amount = next(iter(readings_of(price)), None)
    currency = None if amount is None else currency_of(sign, page.url)
    return Product(amount, currency, stock_coded(_only(blocks, _STOCK)))


def lone_number(page: Page) -> Decimal | None:
    """The number that is all of a document, or of what `select` picks."""
    if len(page.blocks) != 1 or not (page.selected or page.kind in ("text", "json")):
        return None
    value = value_of(page.blocks[0])
    numbers = amounts_in(value)
    if len(numbers) != 1:
        return None
    (number,) = numbers
    in_data = [] if page.kind == "html" else readings_of(value[number.start : number.end])
    amount = in_data[0] if in_data else number.amount
    return -amount if value[: number.start] in ("-", "−") else amount


def value_of(block: Block) -> str:
    return block.text.removeprefix(f"{block.path}: ").strip('"')


def _only(blocks: tuple[Block, ...], name: re.Pattern[str]) -> str | None:
    values = [value_of(block) for block in blocks if name.search(block.path[-40:].lower())]
    return values[0] if len(values) == 1 else None
