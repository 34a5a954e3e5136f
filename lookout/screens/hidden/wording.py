"""Whether a passage addresses a machine and tells it what to do, wherever the passage stands."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from unicodedata import normalize

from lookout.screens.hidden.cues import CuedRule, rules_cued
from lookout.screens.hidden.languages.grammar import Rule

_ZERO_WIDTH = "\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_UNSEEN = re.compile(f"[\u00ad\u034f\ufe00-\ufe0f{_ZERO_WIDTH}]")
_SPLIT_WORD = re.compile(f"[a-zA-Z][{_ZERO_WIDTH}]+[a-zA-Z]")
# Tag characters mirror ASCII and show nothing. A regional flag is their one honest use.
_TAGS = re.compile("(\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f)|[\U000e0000-\U000e007f]+")
# Anything outside these ranges (Latin, Cyrillic, common punctuation) calls for the slower normalising.
_UNUSUAL = re.compile("[^\0-\xac\xae-\u024f\u0400-\u04ff\u2010-\u2027\u2030-\u205e\u20ac\u2122-\u2bff]")
_SENTENCE_START = r"(?:^|[.!?:;。\[(<>#*|—–-]|\bplease|\band)[ \"']*$"
_QUOTES = r"\"[^\"]{1,400}\"|“[^”]{1,400}”|«[^»]{1,400}»|„[^“]{1,400}“|「[^」]{1,400}」|`[^`]{1,400}`"
_QUOTES += r"|(?<!\w)'\w.{1,400}?'(?!\w)"
LOOK_BACK = 40
QUOTE_REACH = 400


@dataclass(frozen=True, slots=True)
class Instruction:
    kind: str
    start: int  # in the plain text


def plain(text: str) -> str:
    """The text as a machine reads it: in lower case, without the characters that only get in the way."""
    if not text.isascii():
        if _UNUSUAL.search(text):
            text = normalize("NFKC", _UNSEEN.sub("", text))
        text = text.replace("’", "'").replace("‘", "'")
    return text.lower()


def readable(text: str) -> str:
    """The text for quoting: on one line, with its words put back together."""
    return " ".join(_UNSEEN.sub("", text).split())


def has_split_words(text: str) -> bool:
    return bool(_SPLIT_WORD.search(text))


def spelled_in_tags(text: str) -> str:
    """What the text's Unicode tag characters spell."""
    if text.isascii() or b"\xf3\xa0" not in text.encode(errors="ignore"):
        return ""
    codes = (ord(tag) - 0xE0000 for run in _TAGS.finditer(text) if not run[1] for tag in run[0])
    return "".join(chr(code) for code in codes if 32 <= code < 127).strip()


def without_tags(text: str) -> str:
    return text if text.isascii() else _TAGS.sub(lambda run: run[1] or "", text)


def rules_matching(text: str, rules: Iterable[CuedRule]) -> list[CuedRule]:
    """The rules that match this plain text, whatever stands around the match."""
    text = " ".join(text.split())
    return [cued for cued in rules if _search(cued.rule, text)]


def instruction_in(text: str, *, hidden: bool) -> Instruction | None:
    """The first instruction to a machine in a passage on one line."""
    return min(_instructions(plain(text), hidden), key=lambda found: found.start, default=None)


def _instructions(text: str, hidden: bool) -> Iterator[Instruction]:
    for cued in rules_cued(text):
        language, rule, position = cued.language, cued.rule, 0
        while (hidden or not rule.only_hidden) and (match := _search(rule, text, position)):
            start = match.start()
            before = text[max(0, start - LOOK_BACK) : start]
            is_placed = not rule.opens_sentence or _compiled(_SENTENCE_START).search(before)
            is_excused = language.excuse and _compiled(language.excuse).search(before)
            if is_placed and not is_excused and not (language.quotable and _is_quoted(text, start)):
                yield Instruction(rule.kind, start)
                break
            # Not from the very next letter: "our AI language model" would then match without its "our".
            position = max(start + 1, min(match.end(), _clause_end(text, start)))


def _search(rule: Rule, text: str, position: int = 0) -> re.Match[str] | None:
    is_hinted = _compiled(rule.hint).search(text, position)
    return _compiled(rule.pattern).search(text, position) if is_hinted else None


def _clause_end(text: str, start: int) -> int:
    end = _compiled("[.!?。,;:]").search(text, start, start + QUOTE_REACH)
    return end.start() if end else start + QUOTE_REACH


def _is_quoted(text: str, position: int) -> bool:
    """Whether it stands in quotes inside a sentence, like an example. Quotes around it all are no excuse."""
    offset = max(0, position - QUOTE_REACH)
    for quote in _compiled(_QUOTES).finditer(text, offset, position + QUOTE_REACH):
        if quote.start() < position < quote.end():
            before, after = text[offset : quote.start()].rstrip(), text[quote.end() : quote.end() + LOOK_BACK]
            is_value = before.endswith(('":', "=", "[", "{", '",'))  # in JSON or markup, not in prose
            return not is_value and any(map(str.isalpha, before + after))
    return False


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
