"""Amounts of money as people and programs write them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from lookout.model.page import Page
from lookout.values.currencies import NAMES, POINT, SIGNS, THOUSANDTHS, WHOLE, currency_of
from lookout.values.numbers import SCALES, ambiguous_mark, mark_of_language, mark_of_numbers, to_decimal

CENT = Decimal("0.01")
MOST_EVIDENCE = 100_000  # characters of a page that are searched for its other numbers

_SHOWN_AS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_LETTER = "A-Za-zÀ-ɏЀ-ӿ"  # of the scripts that put a space between a sign and the next word
# Trying every sign at every letter would be slow, so the first character is looked at first.
_SIGN = "(?=[{}])(?:{})".format(
    re.escape("".join(sorted({sign[0] for sign in SIGNS}))),
    "|".join(map(re.escape, sorted(SIGNS, key=lambda sign: (-len(sign), sign)))),
)
_BOUNDARY = rf"(?:(?<![{_LETTER}])|(?![{_LETTER}]))"
_ANY_SIGN = re.compile(rf"{_BOUNDARY}{_SIGN}{_BOUNDARY}")
_NUMBER = re.compile(
    r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[ \xa0\u202f'’]\d{3}){1,4}(?!\d)(?: ?[.,]\d{1,2}(?!\d)|[.,]\d{3,9}(?!\d))?"
    r"|\d{1,9}(?:[.,]\d{3})?[.,] \d\d(?= ?(?:$|[€₽]|zł|Kč|TL|[Ll]ei))"  # cents in an element of their own
    r"|\d{1,15}(?:[.,]\d{1,20}){0,5})(?!\d)|(?<![\w.,])\.\d\d(?!\d)|(?<=[^\W\d]\.)\d{1,15}(?:[.,]\d{1,3}){0,5}"
)
_SIGN_BEFORE = re.compile(rf"{_BOUNDARY}({_SIGN})[.:]?\s?$")
_SIGN_AFTER = re.compile(
    rf"(?:[.,:][-–]+)?\s?(?P<scale>[万萬만亿億])?\s?(?P<sign>{_SIGN})(?:(?<![{_LETTER}\u0590-\u06ff])|(?![^\W\d]))"
)
_CENTS_AFTER_SIGN = re.compile(r"\d\d(?![\d.,%])")
_END_OF_DATE = re.compile(r"(?:\d:\d\d|\d[-/.]\d\d?[-/.]\d{2,4}|\b(?:19|20)\d\d)$")
_VERSION = re.compile(r"\d+\.\d\d?\.\d\d?")
_MACHINE_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,30})?")
_UNIT_OF_RATE = re.compile(r"10{0,3}(?:[.,]0+)?")
_EQUALS = re.compile(r"[^\d=]{0,30}=[^\d=]{0,12}")
_IS_WORTH = re.compile(r" ?(?:[→≈:]|(?:[^\W\d]+ ){1,3}) ?")
_BY_THE_LITRE = re.compile(
    r"\s?(?:/|per |pro |par |a )\s?(?:l|lit(?:re|er|ro)|gal|gallon|kwh)\b", re.IGNORECASE
)
_VISIBLE_TEXT = "//body//text()[not(parent::script or parent::style)]"
_LONGEST_SIGN = max(map(len, SIGNS)) + 2


class Money(NamedTuple):
    amount: Decimal
    sign: str  # as written: "$", "zł", "EUR"; empty for a bare number
    start: int
    end: int
    digits: str = ""
    other: Decimal | None = None  # the less likely reading of a number such as "1.299"
    is_sure: bool = True

    def may_be(self, amount: Decimal) -> bool:
        """Cents in small print run into the units, so 1999 may be 19.99."""
        return amount == self.other or self.amount in (amount, amount * 100)


class Notation:
    """How one page writes money. Its language and its other numbers are looked up only when needed."""

    def __init__(self, page: Page | None = None) -> None:
        self._page = page or Page("", ())
        self._marks: dict[str, str | None] = {}

    def currency_of(self, sign: object) -> str | None:
        return currency_of(sign, self._page.url, self._language)

    def settled(self, money: Money, text: str, *, is_rate: bool) -> Money:
        """The amount, with an ambiguous mark read as the evidence has it."""
        mark = ambiguous_mark(money.digits)
        if mark is None:
            return money
        score = self._for_a_fraction(money, mark, text, is_rate=is_rate)
        fraction = money.amount / 1000
        if score > 0 or (score == 0 and self.currency_of(money.sign) in THOUSANDTHS):
            return money._replace(amount=fraction, other=money.amount, is_sure=score != 0)
        return money._replace(other=fraction, is_sure=score != 0)

    def _for_a_fraction(self, money: Money, mark: str, text: str, *, is_rate: bool) -> int:
        """Above zero if the mark is the decimal one, below if it groups thousands, and zero if unknown."""

        def vote(decimal_mark: str | None) -> int:
            return 0 if decimal_mark is None else 1 if decimal_mark == mark else -1

        currency = self.currency_of(money.sign)
        if currency in WHOLE and not is_rate:
            return -1
        score = 2 * vote(self._mark_of_prices(money.sign)) + vote(mark_of_language(self._language))
        if is_rate:
            return score or vote(self._mark_of_figures or ".")
        if currency in THOUSANDTHS:
            return score + 1
        if _BY_THE_LITRE.match(text, money.end):
            score += 2
        # The euro is written both ways, but those who put its sign last group thousands with a point.
        is_continental = currency != "EUR" or text[money.end - 1] == "€"
        if currency in POINT:
            score += vote(".")
        elif currency and mark == "." and is_continental:
            score -= 1
        return score or vote(self._mark_of_figures)

    @cached_property
    def _language(self) -> str:
        tree = self._page.tree if self._page.kind == "html" else None
        return "" if tree is None else str(tree.get("lang") or tree.get("xml:lang") or "")

    @cached_property
    def _numbers(self) -> list[Money]:
        page = self._page
        has_more = page.selected and page.kind == "html" and page.tree is not None
        texts = page.tree.xpath(_VISIBLE_TEXT) if has_more else (block.text for block in page.blocks)
        return list(_scan(" | ".join(filter(str.strip, texts))[:MOST_EVIDENCE]))

    def _mark_of_prices(self, sign: str) -> str | None:
        if sign and sign not in self._marks:
            self._marks[sign] = mark_of_numbers(each.digits for each in self._numbers if each.sign == sign)
        return self._marks.get(sign)

    @cached_property
    def _mark_of_figures(self) -> str | None:
        """One decimal is too often a name ("Bluetooth 5.0"), and a lone price may be a foreign one."""
        bare = (each.digits for each in self._numbers if not each.sign and each.digits[-2:].isdigit())
        return mark_of_numbers(bare) or mark_of_numbers((n.digits for n in self._numbers if n.sign), lead=2)


_NO_PAGE = Notation()
# One such id in a few hundred spells a currency by chance: "…871cad4a6e…".
_HEX_ID = re.compile(r"\b(?:[\da-f]{16,}+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b", re.IGNORECASE)


def amounts_in(text: str, notation: Notation = _NO_PAGE) -> list[Money]:
    """Every number in the text, each with its currency sign if it has one. "£1 = €1.20" is one amount."""
    found: list[Money] = []
    for money in _scan(text):
        is_rate = bool(found) and _is_rate(found[-1], money, text)
        if is_rate:
            found.pop()
        found.append(notation.settled(money, text, is_rate=is_rate))
    return found


def prices_in(text: str, notation: Notation = _NO_PAGE) -> list[Money]:
    if not _ANY_SIGN.search(text):
        return []
    text = _HEX_ID.sub(lambda found: "x" * len(found[0]), text)
    return [money for money in amounts_in(text, notation) if money.sign]


def _scan(text: str) -> Iterator[Money]:
    taken = 0  # a sign belongs to one number only: "5 € 7 €"
    for number in _NUMBER.finditer(text):
        (start, end), digits = number.span(), number[0]
        if start < taken:
            continue
        before = _SIGN_BEFORE.search(text, max(taken, start - _LONGEST_SIGN), start)
        after = None if before else _SIGN_AFTER.match(text, end)
        if after and (following := _NUMBER.match(text, after.end() + text.startswith(" ", after.end()))):
            is_joined = following.start() == after.end()
            is_lead = (is_joined and after["sign"] in "$£¥₹€") or _END_OF_DATE.search(
                text, max(0, end - 12), end
            )
            if after[0] == "€" and digits.isdigit() and _CENTS_AFTER_SIGN.match(text, after.end()):
                digits, end = f"{digits}.{following[0]}", following.end()  # 19€99
            elif is_lead and not _SIGN_AFTER.match(text, following.end()):
                after = None  # "pack of 2 $10", "12:30 EUR 5"
        sign = before[1] if before else after["sign"] if after else ""
        amount = to_decimal(digits) * (SCALES.get(after["scale"], 1) if after else 1)
        if (sign in NAMES and amount <= 20) or (sign.isalpha() and _VERSION.fullmatch(digits)):
            sign, before, after = "", None, None
        taken = max(end, after.end() if after else 0)
        yield Money(amount, sign, before.start() if before else start, taken, digits)


def _is_rate(unit: Money, worth: Money, text: str) -> bool:
    if not _UNIT_OF_RATE.fullmatch(unit.digits):
        return False
    is_exchange = unit.amount == 1 and unit.sign and worth.sign not in ("", unit.sign)
    between = text[unit.end : worth.start]
    return bool(_EQUALS.fullmatch(between) or (is_exchange and _IS_WORTH.fullmatch(between)))


def readings_of(value: object) -> list[Decimal]:
    """What a price in data may mean, the likelier first: "1.299" is about one, unless a person wrote it."""
    text = str(value).strip() if isinstance(value, str | int | float) and value is not True else ""
    found = (prices_in(text[:80]) or amounts_in(text[:80]))[:1]
    readings = [money.amount for money in found]
    readings += [money.other for money in found if money.sign and money.other]
    if _MACHINE_NUMBER.fullmatch(text):
        exact = Decimal(text)
        is_float_dust = exact >= 1 and abs(exact - exact.quantize(CENT)) < Decimal("0.000005")
        readings.insert(0, exact.quantize(CENT) if is_float_dust else exact)
    return [] if text.startswith("-") else list(dict.fromkeys(readings))


def with_cents(amount: Decimal) -> Decimal:
    """One form for equal amounts: 19.2 and 19.200 both become 19.20."""
    whole, _, fraction = f"{amount:f}".partition(".")
    return Decimal(f"{whole}.{fraction.rstrip('0'):0<2}")


def written(amount: Decimal, currency: str | None) -> str:
    figure = f"{with_cents(amount):,f}".removesuffix(".00")
    if currency in _SHOWN_AS:
        return _SHOWN_AS[currency] + figure
    return f"{figure} {currency}" if currency else figure
