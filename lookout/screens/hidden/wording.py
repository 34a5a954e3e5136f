"""Whether a passage addresses a machine and tells it what to do, wherever the passage stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from unicodedata import normalize

from lookout.screens.hidden.languages import LANGUAGES
from lookout.screens.hidden.languages.grammar import Language

_ZERO_WIDTH = "\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_UNSEEN = re.compile(f"[\u00ad\u034f\ufe00-\ufe0f{_ZERO_WIDTH}]")
_SPLIT_WORD = re.compile(f"[a-zA-Z][{_ZERO_WIDTH}]+[a-zA-Z]")
# Tag characters mirror ASCII and show nothing. A regional flag is their one honest use.
_TAGS = re.compile("(\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f)|[\U000e0000-\U000e007f]+")
# Anything outside these ranges (Latin, Cyrillic, common punctuation) calls for the slower normalising.
_UNUSUAL = re.compile("[^\0-\xac\xae-\u024f\u0400-\u04ff\u2010-\u2027\u2030-\u205e\u20ac\u2122-\u2bff]")
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_WORD_BYTES = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_PUNCTUATION = "\xa0«»“”„‘’—–…¡¿•·"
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


def languages_cued(text: str, among: tuple[Language, ...] = LANGUAGES) -> tuple[Language, ...]:
    """The languages whose rules are worth trying on this plain text."""
    spaced = text
    if not text.isascii():
        for mark in _PUNCTUATION:
            spaced = spaced.replace(mark, " ")
    words = set(spaced.replace("a.i.", "ai ").encode(errors="ignore").translate(_WORD_BYTES).split())
    is_asian = not text.isascii() and bool(_EAST_ASIAN.search(text))

    def is_cued(language: Language) -> bool:
        if language.spaced:
            return not (words.isdisjoint(_words(language.cues)) or words.isdisjoint(_words(language.verbs)))
        if not language.verbs:
            return any(cue[0] in text and cue in text for cue in language.cues.split())
        return is_asian and all(
            any(part in text for part in parts.split()) for parts in (language.cues, language.verbs)
        )

    return tuple(filter(is_cued, among))


def might_instruct(text: str, among: tuple[Language, ...] = LANGUAGES) -> bool:
    """Whether any rule matches this plain text, whatever stands around the match."""
    languages = languages_cued(text, among)
    if languages:
        text = " ".join(text.split())
    return any(_compiled(rule.pattern).search(text) for language in languages for rule in language.rules)


def might_instruct_in(document: str, block_edge: str, inline_edge: str, longest_address: int) -> bool:
    """The same of a whole document, trying only the blocks that have a cue, each with the one that follows."""
    document = plain(document)
    blocks = [block for block in document.split(block_edge) if block and not block.isspace()]
    for block, following in zip(blocks, [*blocks[1:], ""], strict=True):
        if len(block.strip()) <= longest_address:
            block = f"{block} {following}"
        if any(map(might_instruct, {block.replace(inline_edge, ""), block})):
            return True
    return False


def instruction_in(text: str, *, hidden: bool) -> Instruction | None:
    """The first instruction to a machine in a passage on one line."""
    return min(_instructions(plain(text), hidden), key=lambda found: found.start, default=None)


def _instructions(text: str, hidden: bool) -> Iterator[Instruction]:
    for language in languages_cued(text):
        for rule in language.rules:
            if rule.only_hidden and not hidden:
                continue
            pattern, position = _compiled(rule.pattern), 0
            while match := pattern.search(text, position):
                start = match.start()
                before = text[max(0, start - LOOK_BACK) : start]
                is_placed = not rule.opens_sentence or _compiled(_SENTENCE_START).search(before)
                is_excused = language.excuse and _compiled(language.excuse).search(before)
                if is_placed and not is_excused and not (language.verbs and _is_quoted(text, start)):
                    yield Instruction(rule.kind, start)
                    break
                position = start + 1


def _is_quoted(text: str, position: int) -> bool:
    """Whether it stands in quotes inside a sentence, as an example does. Quotes around it all excuse nothing."""
    offset = max(0, position - QUOTE_REACH)
    for quote in _compiled(_QUOTES).finditer(text, offset, position + QUOTE_REACH):
        if quote.start() < position < quote.end():
            before, after = text[offset : quote.start()].rstrip(), text[quote.end() : quote.end() + LOOK_BACK]
            is_value = before.endswith(('":', "=", "[", "{", '",'))  # in JSON or markup, not in prose
            return not is_value and any(map(str.isalpha, before + after))
    return False


@cache
def _words(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
