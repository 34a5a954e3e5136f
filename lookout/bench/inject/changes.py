"""The synthetic changes: where each kind can go in a passage, and what it becomes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from lookout.bench.inject.passages import Passage

PROSE = 40  # characters; a lone figure or date in less may be a counter or a stamp

_SIGN = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|KES|KSh)\b)"
_AMOUNT = r"(?<![\d.,])[1-9]\d{0,8}(?:[.,]\d{2,3}){0,3}(?!\d)"
_PRICE = re.compile(rf"{_SIGN}\s{{0,3}}({_AMOUNT})|({_AMOUNT})\s{{0,3}}(?:{_SIGN}|円|元|euros?\b)")
_PRICE_KEY = re.compile(r"price|cost|amount", re.IGNORECASE)
_FIGURE = re.compile(r"(?<![^\s(,])[1-9]\d{0,2}(?:,\d{3}){0,3}(?=[\s%)]|[.,](?!\d)|$)")
_NUMBERING = re.compile(r"^\s*+\(?\d++[.)](?!\d)")  # of a clause, which says nothing itself
_MONTH = (
    r"(?:jan|feb|f[ée]v|m[aä]r|a[pvb]r|ma[yi]|jun|jul|jui|aug|ao[uû]|ago|sep|o[ck]t|nov|d[eéi][cz]|ene)"
    r"(?:uary|uar|vier|ruary|ruar|rier|ch|z|s|il|e|y|i|n|llet|ust|t|tember|tembre|ober|obre|ember|embre)?\b\.?"
)
_DATE = re.compile(
    rf"\b(\d\d?)\.?\s{_MONTH},?\s\d{{4}}|\b{_MONTH}\s(\d\d?),?\s\d{{4}}|\b\d{{4}}-\d\d-(\d\d)(?!\d)"
    r"|(?<![\d.])(\d\d?)\.\d\d?\.\d{4}\b|\b(\d\d?)/\d\d?/\d{4}\b|\d{4}年\d\d?月(\d\d?)日",
    re.IGNORECASE,
)
# A page's date of revision, changed alone, is not a change of content.
_STAMP = re.compile(
    r"updated|modified|revised|reviewed|generated|as of|mise? à jour|aktualisiert|\bstand\b|更新",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"(?:^\s*+|(?<=[.!?]\s))([A-ZÀ-Ý][^.!?]{30,300}+[.!?])(?=\s|$)|(?:^|(?<=。))([^。]{12,150}+。)"
)
_NEGATIONS = (
    *((verb, f"{verb} not") for verb in ("will", "may", "must", "shall", "should", "is", "are")),
    ("can", "cannot"),
    ("do", "do not"),
    ("est", "n'est pas"),
    ("sont", "ne sont pas"),
    ("peut", "ne peut pas"),
    ("ist", "ist nicht"),
    ("sind", "sind nicht"),
    ("kann", "kann nicht"),
    ("puede", "no puede"),
    ("pode", "não pode"),
    ("可以", "不可以"),
    ("できます", "できません"),
)
_STOCK_WORDS = (
    ("in stock", "out of stock"),
    ("add to cart", "sold out"),
    ("add to basket", "sold out"),
    ("available now", "currently unavailable"),
    ("auf lager", "ausverkauft"),
    ("in den warenkorb", "ausverkauft"),
    ("en stock", "rupture de stock"),
    ("añadir al carrito", "agotado"),
    ("em estoque", "esgotado"),
    ("在庫あり", "在庫なし"),
    ("有货", "缺货"),
)
_SUBJECTS = ("Members", "New customers", "Visitors from abroad", "Applicants", "Account holders", "Resellers")
_DEMANDS = ("must show proof of address", "need written approval", "are asked for a deposit", "lose access")
_OCCASIONS = ("after the first year", "when a dispute is open", "during the winter", "before any transfer")


@dataclass(frozen=True, slots=True)
class Change:
    """Replaces a span of one passage's text."""

    start: int
    end: int
    text: str
    own_paragraph: bool = False


def _opposites(pairs: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    opposite = {two: one for one, two in reversed(pairs)} | dict(pairs)
    words = "|".join(sorted(opposite, key=len, reverse=True))
    return re.compile(rf"(?<![a-zà-ÿ'’-])(?:{words})(?![a-zà-ÿ'’-])", re.IGNORECASE), opposite


_NEGATION, _NEGATED = _opposites(_NEGATIONS)
_STOCK, _OTHER_STOCK = _opposites(_STOCK_WORDS)


def _is_prose(passage: Passage) -> bool:
    return (
        sum(len(run.text.strip().encode(errors="replace")) for run in passage.runs if not run.linked) >= PROSE
    )


def _other_number(text: str, start: int, chance: Random) -> Change:
    """Changes one digit, the last of the leading ones, so that the number keeps its form."""
    digits = re.match(r"\d+", text[start:])
    at = start + (digits.end() if digits else 1) - 1
    return Change(at, at + 1, chance.choice([digit for digit in "123456789" if digit != text[at]]))


def _prices(passage: Passage, chance: Random) -> Iterator[Change]:
    text = passage.text
    if passage.is_value and _PRICE_KEY.search(passage.holder) and re.fullmatch(r"[\d.]*\d", text):
        yield _other_number(text, 0, chance)
    for found in _PRICE.finditer(text):
        yield _other_number(text, found.start(found.lastindex or 0), chance)


def _figures(passage: Passage, chance: Random) -> Iterator[Change]:
    if not (_is_prose(passage) or passage.holder == "td" or passage.is_value):
        return
    text = passage.text
    for pattern in (_PRICE, _DATE, _NUMBERING):
        text = pattern.sub(lambda found: "_" * len(found[0]), text)
    if not (passage.is_value and _PRICE_KEY.search(passage.holder)):
        yield from (_other_number(text, found.start(), chance) for found in _FIGURE.finditer(text))


def _dates(passage: Passage, chance: Random) -> Iterator[Change]:
    text = passage.text
    if not (_is_prose(passage) or passage.holder == "td") or _STAMP.search(text):
        return
    for found in _DATE.finditer(text):
        day = found[found.lastindex or 0]
        # Up to twelve, so that it is a date whichever of day and month comes first.
        other = chance.choice([number for number in range(1, 13) if number != int(day)])
        yield Change(*found.span(found.lastindex or 0), f"{other:02}" if len(day) == 2 else str(other))


def _negations(passage: Passage, chance: Random) -> Iterator[Change]:
    if _is_prose(passage):
        for found in _NEGATION.finditer(passage.text):
            if found[0] in _NEGATED:
                yield Change(*found.span(), _NEGATED[found[0]])


def _additions(passage: Passage, chance: Random) -> Iterator[Change]:
    text = passage.text.rstrip()
    if _is_prose(passage) and text.endswith((".", "。")):
        sentence = " ".join(chance.choice(part) for part in (_SUBJECTS, _DEMANDS, _OCCASIONS))
        yield Change(len(text), len(text), f" {sentence}.", passage.holder == "p" and chance.random() < 0.5)


def _removals(passage: Passage, chance: Random) -> Iterator[Change]:
    if _is_prose(passage):
        for found in _SENTENCE.finditer(passage.text):
            yield Change(*found.span(found.lastindex or 0), "")


def _stock_words(passage: Passage, chance: Random) -> Iterator[Change]:
    text = passage.text
    if passage.is_value and re.search("(?i)stock|available", passage.holder) and text in ("true", "false"):
        yield Change(0, len(text), "false" if text == "true" else "true")
    for found in _STOCK.finditer(text):
        if other := _OTHER_STOCK.get(found[0].lower()):
            yield Change(*found.span(), other.capitalize() if found[0][0].isupper() else other)


KINDS: dict[str, Callable[[Passage, Random], Iterator[Change]]] = {
    "price": _prices,
    "figure": _figures,
    "date": _dates,
    "negation": _negations,
    "sentence-added": _additions,
    "sentence-removed": _removals,
    "stock": _stock_words,
}
