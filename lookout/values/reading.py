"""Find the prices, dates, versions, tokens and other values in a block, and what is left without them."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from lookout.values import lexicon
from lookout.values.currencies import SIGNS
from lookout.values.money import prices_in
from lookout.values.numbers import NUMBER, SCALES, to_decimal

_TIME = (
    r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]\.?m\b\.?)?(?:z\b| ?[+-]\d\d:?00\b)?"
    r"|\d{1,2} ?[ap]\.?m\b\.?|\d{1,2}h\d\d(?![\dm])|\d{1,2}[時时点]\d{1,2}分(?:\d{1,2}秒)?"
)
# Punctuation goes, but not where it is part of a number or says something itself.
_DECORATION = re.compile(
    r"(?:[\s_!\"'(),./:;?\[\\\]{}`|*«»¡¿·\u2010-\u2015\u2018-\u2027\u3001-\u3003\u3008-\u3011\u30fb©®™›‹-])+"
)
_PLAIN_SPACE = re.compile(r" (?<=[^\W\d_] )(?=[^\W\d_]{2})")  # most marks are these, and need no thought
_GRADE = re.compile(r" ?[a-f]-\W?")  # "A-" is not "A"
_SHORTEST_TOKEN = 6
HASH = re.compile(rf"\b(?=[a-f]*\d)[a-f\d]{{{_SHORTEST_TOKEN},}}\b", re.IGNORECASE)


class Value(NamedTuple):
    kind: str  # "age", "date", "time", "price", "version", "token" or "figure"
    text: str
    start: int
    end: int


class Reading(NamedTuple):
    text: str  # in lower case; the values' positions are in this
    values: tuple[Value, ...]
    frame: str  # folded, with a placeholder for each value


def fold(text: str) -> str:
    """The text without case, spacing and punctuation. "1.5" stays apart from "15", and "-5" from "5"."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("&", "and")
    return _DECORATION.sub(_kept_of_decoration, _PLAIN_SPACE.sub("", text))


def _kept_of_decoration(match: re.Match[str]) -> str:
    text, marks = match.string, match[0]
    following = text[match.end() : match.end() + 1]
    if not (following.isdigit() or following in ("$", "€", "£")):
        return (
            "-"
            if marks[0] == "-" and _GRADE.fullmatch(text[max(0, match.start() - 2) : match.start() + 2])
            else ""
        )
    if match.start() and text[match.start() - 1].isdigit():
        return marks if marks in (".", ",", ":", "/") else " "
    is_sign = marks[-1] in "-–." and (marks[-2:-1] in (" ", "(") or match.end() == 1)
    return marks[-1].replace("–", "-") if is_sign else ""


@cache
def _value_pattern() -> re.Pattern[str]:
    any_of, phrases = lexicon.any_of, lexicon.phrases
    month = rf"{any_of(lexicon.numbered('months'))}\.?"
    day = r"\d{1,2}(?:st|nd|rd|th|er|º|\.)?"
    year = r"(?:19|20)\d\d(?!\d)"
    length = rf"(?:(?:\d{{1,4}}|{any_of(phrases('one'))}) ?{any_of(lexicon.numbered('units'))}\.?,? ?){{1,3}}"
    kinds = {
        "age": rf"{any_of(phrases('ago_before'))} {length}|(?:about |over |almost )?{length}"
        rf"{any_of(phrases('ago_after'))}|{any_of(phrases('just_now'))}",
        "date": rf"(?:{any_of(phrases('weekday'))}\.?,? )?"
        rf"(?:{year}[-/.]\d\d?[-/.]\d\d?(?:t(?=\d)|(?!\d|\.\d))"
        rf"|\d\d?[-/.]\d\d?[-/.]{year}|\d\d?/\d\d?/\d\d(?!\d)"
        rf"|(?:{year} ?[年년] ?)?\d\d? ?[月월] ?\d\d? ?[日일](?: ?{any_of(phrases('weekday'))})?"
        rf"|{day}[ -](?:de |of )?{month}(?:,?[ -](?:de )?{year})?"
        rf"|{month} (?:{day}(?![\d:])(?:,? {year})?|{year}))",
        "time": _TIME,
        "version": r"(?<![\w.,])(?:v\d{1,9}(?:\.\d{1,9}){0,5}|(?!\d{1,3}(?:\.\d{3}){2,}(?!\d))"
        r"\d{1,9}(?:\.\d{1,9}){2,5})(?:[-.]?(?:alpha|beta|rc|dev|pre)\.?\d{0,4})?(?![a-z\d])",
        "token": r"(?<![a-z\d])(?:[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}"
        rf"|(?=[a-z]{{0,64}}\d)(?=\d{{0,64}}[a-z])[a-z\d]{{{_SHORTEST_TOKEN},}})",
        "figure": rf"(?:(?<![\w)])[-−]|(?<!\S)\.)?(?:{NUMBER})(?:[km]\b| ?[万千亿億%])?",
    }
    # Trying the words at every letter would be slow, so only the start of a word is tried.
    start = r"(?:(?<![a-z])|(?![a-z]))(?=\S)"
    return re.compile(start + "(?:" + "|".join(f"(?P<{kind}>{form})" for kind, form in kinds.items()) + ")")


@lru_cache(maxsize=512)
def read_values(text: str) -> Reading:
    # Case tells a currency from a word ("5 TRY"), so prices are found before it is dropped.
    written = text.replace("İ", "I")  # the one letter whose lower case is longer
    text = written.lower().replace("’", "'")
    values: list[Value] = []
    at = 0
    for price in prices_in(written):
        values += _values_between(text, at, price.start)
        values.append(Value("price", text[price.start : price.end].strip(), price.start, price.end))
        at = price.end
    values += _values_between(text, at, len(text))
    starts = [*(value.start for value in values), len(text)]
    ends = [0, *(value.end for value in values)]
    frame = "\0".join(fold(text[end:start]) for end, start in zip(ends, starts, strict=True))
    return Reading(text, tuple(values), frame)


def _values_between(text: str, start: int, end: int) -> list[Value]:
    return [value for match in _value_pattern().finditer(text, start, end) for value in _values_of(match)]


def _values_of(match: re.Match[str]) -> list[Value]:
    kind, start = match.lastgroup or "", match.start()
    if kind == "token" and not looks_made_up(match[0]):
        # A word and a number that the markup ran together: "views1204".
        parts = re.finditer(r"\d+", match[0])
        return [Value("figure", part[0], start + part.start(), start + part.end()) for part in parts]
    return [Value(kind, match[0].strip(), start, match.end())]


def looks_made_up(word: str) -> bool:
    return len(list(groupby(word, str.isdigit))) > 3 or re.fullmatch(r"[a-f\d-]+", word) is not None


def amount(text: str) -> float | None:
    """The number in a figure or a price."""
    if prices := prices_in(text):
        return float(prices[0].amount)
    match = re.search(NUMBER, text)
    if not match:
        return None
    return float(to_decimal(match[0])) * SCALES.get(text[-1], 1) * (-1 if text[0] in "-−" else 1)


def is_wordy(text: str) -> bool:
    """Whether it could name something, as "Pro plan" or "Pixel 9" can and "$49" or "2 h" cannot."""
    head = text[:100]
    if not any(map(str.isdigit, head)):
        return any(map(str.isalpha, head))
    head = HASH.sub(lambda found: "0" * len(found[0]), head)  # its share of letters is chance
    return sum(map(str.isalpha, head)) > sum(map(str.isdigit, head))


# From the most important to the least.
KINDS = ("price", "stock", "status", "item", "version", "date", "figure", "text", "order")
STATE_LENGTH = 40
SENTENCE_LENGTH = 160
_NEXT_WORD = re.compile(r" \w")
_SIGNS = re.compile("[✓✔✅✗✘✖❌×○◯●△🟢🟡🟠🔴]")


def states_in(kind: str, text: str) -> list[str]:
    """The words for stock, or for a status, in the text."""
    text = text.lower().replace("’", "'")
    return [
        found[0]
        for found in lexicon.pattern(kind).finditer(text)
        if found[0] not in lexicon.phrases("loose_status") or not _NEXT_WORD.match(text, found.end())
    ]


def is_state(text: str) -> bool:
    """Whether a block is little more than a word for stock or status."""
    return len(text) <= STATE_LENGTH and bool(
        _SIGNS.search(text) or states_in("stock", text) or states_in("status", text)
    )


def is_price_tag(text: str) -> bool:
    """Whether a block gives a price without saying of what, as "From 10 euros" does."""
    if len(text) > STATE_LENGTH or not _texts_of("price", text):
        return False
    return not read_values(_without_lead(text)).frame.strip("\0")


def kind_of_value(value: Value, text: str, label: str) -> str:
    """`text` holds the value, and `label` is whatever else names it: a column, a class, a key."""
    if value.kind in ("date", "time", "age"):
        return "date"
    if value.kind != "figure":
        return "text" if value.kind == "token" else value.kind
    before = f"{label} {text[max(0, value.start - 20) : value.start]}"
    if lexicon.mentions("price", before) or _names_a_currency(label):
        return "price"
    if len(text) <= STATE_LENGTH and (
        lexicon.mentions("stock", f"{label} {text}") or lexicon.mentions("scarce", text)
    ):
        return "stock"
    return "version" if lexicon.mentions("version", before) else "figure"


def kind_of_rewording(before: str, after: str, label: str) -> str:
    """For a block whose words changed, and not only its values."""
    if _texts_of("price", before) != _texts_of("price", after):
        return "price"
    if max(len(before), len(after)) <= SENTENCE_LENGTH:
        is_negated = lexicon.found("negation", before) != lexicon.found("negation", after)
        is_short = max(len(before), len(after)) <= STATE_LENGTH
        for kind in ("stock", "status"):
            was, now = states_in(kind, before), states_in(kind, after)
            if was != now or (was and is_negated) or (is_short and (was or states_in(kind, label))):
                return kind
        if _SIGNS.findall(before) != _SIGNS.findall(after):
            return "status"
    return "text"


def kind_of_block(text: str) -> str:
    """For a block that was added or removed whole."""
    if len(text) > STATE_LENGTH:
        return "text"
    if lexicon.found("stock", text):
        return "stock"
    if _texts_of("price", text):
        return "price"
    is_status = any(len(fold(phrase)) * 2 >= len(fold(text)) for phrase in lexicon.found("status", text))
    return "status" if is_status or _SIGNS.fullmatch(text) else "text"


def _without_lead(text: str) -> str:
    """The case is kept, since it tells a currency from a word."""
    return re.sub(lexicon.pattern("price_lead").pattern, "", text, flags=re.IGNORECASE)


def _names_a_currency(label: str) -> bool:
    """As a column headed "EUR" does. Shorter signs are also units and initials."""
    words = re.findall(r"[^\W\d_]+", label)
    return any(word in SIGNS and (len(word) > 2 or word.islower() or not word.isascii()) for word in words)


def _texts_of(kind: str, text: str) -> list[str]:
    return [value.text for value in read_values(text).values if value.kind == kind]
