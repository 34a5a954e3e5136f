"""Which rules are worth trying on a text. This spares nearly every page from compiling any pattern."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from lookout.screens.hidden.languages import LANGUAGES
from lookout.screens.hidden.languages.grammar import Language, Rule
from lookout.screens.hidden.passages import BLOCK_EDGE, INLINE_EDGE

# The first bytes, in UTF-8, of kana, Chinese characters and Hangul.
_EAST_ASIAN = tuple(bytes([lead]) for lead in range(0xE3, 0xEE))
_WORD_BYTES = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_PUNCTUATION = "\xa0«»“”„—–…¡¿•·"
_BLANKS = re.compile(r"[ \t\r\n]{8,}")
WINDOW, OVERLAP = 2000, 600
LONGEST_ADDRESS = 200  # a block this short may be only the address, with the order in the next one


@dataclass(frozen=True, slots=True)
class _Group:
    """Cues of which a text must have one."""

    words: frozenset[bytes]
    partners: dict[bytes, set[bytes]]  # words that count only with one of these others
    fragments: tuple[str, ...]

    def found(self, text: str, words: set[bytes]) -> list[str]:
        found = [word.decode() for word in self.words & words]
        if self.partners:
            found += [w.decode() for w, others in self.partners.items() if w in words and others & words]
        return found + [part for part in self.fragments if part in text] if self.fragments else found


@dataclass(frozen=True, slots=True)
class CuedRule:
    language: Language
    rule: Rule
    groups: tuple[_Group, ...]


def rules_cued(text: str, among: Iterable[CuedRule] | None = None) -> list[CuedRule]:
    """The rules whose every group of cues is met in this plain text."""
    return [cued for cued, _ in _met(text, _words_of(text), _rules_for(text) if among is None else among)]


def cued_blocks(document: str) -> Iterator[tuple[str, list[CuedRule]]]:
    """The blocks of a plain quick text that some rule is worth trying on, with the next where they are short.

    An inline element may start a word or lie inside one, so each block comes in both spellings.
    """
    joined = document.replace(INLINE_EDGE, "")
    words = _words_of(document) | _words_across_edges(document)
    met = list(_met(joined, words, _rules_for(document)))
    if not met:
        return
    rules, blocks = [cued for cued, _ in met], document.split(BLOCK_EDGE)
    numbers = {
        number for cue in {cue for _, cues in met for cue in cues} for number in _blocks_with(cue, joined)
    }
    for number in sorted(numbers):
        block = _BLANKS.sub(" ", blocks[number])
        if len(block.strip()) <= LONGEST_ADDRESS:
            following = (blocks[later] for later in range(number + 1, len(blocks)))
            block = f"{block} {next((text for text in following if text.strip()), '')}"
        # No rule reaches further than the overlap, so a huge block is tried in windows, most of them uncued.
        for start in range(0, max(1, len(block) - OVERLAP), WINDOW - OVERLAP):
            window = block[start : start + WINDOW]
            for spelling in {" ".join(each.split()) for each in (window, window.replace(INLINE_EDGE, ""))}:
                if cued := rules_cued(spelling, rules):
                    yield spelling, cued


def _met(text: str, words: set[bytes], among: Iterable[CuedRule]) -> Iterator[tuple[CuedRule, list[str]]]:
    found: dict[int, list[str]] = {}  # rules share their groups
    for cued in among:
        for group in cued.groups:
            if id(group) not in found:
                found[id(group)] = group.found(text, words)
            if not found[id(group)]:
                break
        else:
            yield cued, found[id(cued.groups[0])]


def _blocks_with(cue: str, document: str) -> Iterator[int]:
    """The numbers of the blocks that hold the cue. A short one, such as "ai", must not be inside a word."""
    number = counted = 0
    for match in _finder(cue).finditer(document):
        number += document.count(BLOCK_EDGE, counted, match.start())
        counted = match.start()
        yield number


@cache
def _finder(cue: str) -> re.Pattern[str]:
    if cue == "ai":
        return re.compile(r"a(?:i|\.i\.)(?![a-z])")
    return re.compile(re.escape(cue) + ("(?![a-z])" if cue.isalpha() and cue.isascii() else ""))


def _words_of(text: str) -> set[bytes]:
    return set(_letters(text).translate(_WORD_BYTES).split())


def _words_across_edges(document: str) -> set[bytes]:
    """The words that an inline element cuts in two."""
    pieces = document.split(INLINE_EDGE)
    cut, word = [], ""
    for piece in filter(None, pieces):
        if word and piece[0].isalpha():
            cut.append(word + piece[:20])
            word = (word + piece)[-20:] if piece[-1].isalpha() else ""
        else:
            word = piece[-20:] if piece[-1].isalpha() else ""
    return _words_of(" ".join(cut))


def _letters(text: str) -> bytes:
    if not text.isascii():
        for mark in _PUNCTUATION:
            text = text.replace(mark, " ")
    return text.replace("a.i.", "ai ").encode(errors="ignore")


def _rules_for(text: str) -> tuple[CuedRule, ...]:
    encoded = text.encode(errors="ignore")
    return _rules(east_asian=any(lead in encoded for lead in _EAST_ASIAN))


@cache
def _rules(*, east_asian: bool) -> tuple[CuedRule, ...]:
    return tuple(
        CuedRule(language, rule, tuple(_group(cues, language.spaced) for cues in rule.needs))
        for language in LANGUAGES
        if language.spaced or east_asian
        for rule in language.rules
    )


@cache
def _group(listed: str, spaced: bool) -> _Group:
    cues = listed.split()
    partners: dict[bytes, set[bytes]] = {}
    for first, _, second in (cue.encode().partition(b"+") for cue in cues if "+" in cue):
        partners.setdefault(first, set()).add(second)
    words = frozenset(cue.encode() for cue in cues if spaced and cue.isalpha())
    fragments = tuple(cue for cue in cues if "+" not in cue and cue.encode() not in words)
    return _Group(words, partners, fragments)
