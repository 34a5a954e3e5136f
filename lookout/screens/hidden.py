"""The `hidden` screen: text aimed at machine readers.

This implements Perpensum, "Defining Agent-Directed Manipulation" v0.1, https://perpensum.org/ (CC BY 4.0).
docs/screens.md lists where it goes beyond that definition.

The screen's memory holds:
- `findings`: those of the last good page, and `present`: their digests
- `told`: how many alerts each digest has caused
- `prose`: checksums of the hidden sentences that have been seen
- `cleared`: digests of the chunks of text that have no instruction
- `partial`: whether the page was too large to examine whole
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any
from zlib import crc32

from lookout.extract.dom import source_tree_of
from lookout.model.alert import AlertKind, Notice
from lookout.model.detection import Edit, Memory
from lookout.model.page import Page
from lookout.model.state import Screened, Screening, digest_of
from lookout.model.text import inert, plural, shorten
from lookout.screens import instructions, passages
from lookout.screens.passages import Piece, QuickSearch, quick_search
from lookout.values.reading import HASH

SEVERITIES = ("info", "warn", "high")
# The definition notes these kinds even in the site's own visible text.
_STRUCTURAL = ("instruction_override", "role_marker", "tool_call_spoof", "role_prefix_command")
_PLACES = {  # by severity, and whether it is hidden
    ("high", True): "hidden where outsiders post",
    ("warn", True): "hidden in the page",
    ("warn", False): "posted by an outsider",
}
LONGEST_QUOTE = 400
MOST_SHOWN = 20
MOST_REMEMBERED = 500
MOST_ALERTS = 3  # for one finding, such as a review that rotates in and out of a page


@dataclass(frozen=True, slots=True)
class Finding:
    severity: str
    text: str
    kind: str
    region: str  # "first_party" or "third_party"
    visibility: str  # "hidden", "visible" or "undetermined"
    mechanism: str | None
    line: int | None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Examined:
    findings: tuple[Finding, ...] = ()  # the gravest first
    noted: tuple[Finding, ...] = ()  # severity "info": in the site's own text, and not known to be hidden
    is_partial: bool = False  # the page was past a limit, and part of it was not examined


@dataclass(frozen=True, slots=True)
class _Passage:
    text: str
    mechanism: str | None  # what hides it
    is_posted: bool = False  # it stands where outsiders can write
    line: int | None = None
    is_code: bool = False


def screen(screening: Screening) -> Screened:
    page, memory = screening.page, screening.memory
    assert page is not None
    rendered, root = screening.subrequests is not None, page.tree if page.kind == "html" else None
    quick = None if root is None else quick_search(root, memory.get("cleared", ()))
    examined = examine(page, rendered=rendered, quick=quick)
    findings = {_digest(finding): finding for finding in examined.findings[:MOST_REMEMBERED]}
    told, present = dict(memory.get("told", {})), set(memory.get("present", ()))
    new = [key for key in findings if key not in present and told.get(key, 0) < MOST_ALERTS]
    told |= {key: told.pop(key, 0) + 1 for key in new}
    notices = [_notice([findings[key] for key in new], at_first=not memory)] if new else []
    if examined.is_partial and not memory.get("partial"):
        notices.append(
            Notice(AlertKind.FAILING, "The page is too large for the hidden screen to examine whole")
        )
    sentences = passages.hidden_sentences(root, rendered=rendered) if quick and quick.has_new_text else []
    prose, records = _newly_hidden(sentences[:MOST_REMEMBERED], memory, examined.findings[:MOST_SHOWN])
    remembered = {
        "findings": [finding.to_json() for finding in examined.findings[:MOST_SHOWN]],
        "present": list(findings),
        "told": dict(list(told.items())[-MOST_REMEMBERED:]),
        "prose": prose,
        "cleared": list(quick.clean) if quick else [],
        "partial": examined.is_partial,
    }
    return Screened(remembered, tuple(notices), records=records)


def findings_in(memory: Memory) -> list[Finding]:
    """What a watch's page held when it was last read."""
    return [Finding(**finding) for finding in memory.get("findings", ())]


def whereabouts(finding: Finding) -> str:
    if finding.mechanism == "zero_width":
        return "split by zero-width characters"
    place = _PLACES.get((finding.severity, finding.mechanism is not None), "in the site's own text")
    return f"{place} ({finding.mechanism})" if finding.mechanism else place


def _digest(finding: Finding) -> str:
    """Numbers are left out, so that a date or a count of votes beside the words does not make them new."""
    words = re.sub(r"\d+", "0", finding.text.lower())
    return digest_of(f"{finding.severity} {words}".encode())[:12]


def _notice(findings: Sequence[Finding], *, at_first: bool) -> Notice:
    gravest = findings[0]
    lead = "The page already has text" if at_first else "New text"
    more = f", and {plural(len(findings) - 1, 'more passage')}" if len(findings) > 1 else ""
    # The words themselves stay out of the summary, which is also a subject line and a title.
    summary = f"{lead} aimed at machine readers: {gravest.severity}, {whereabouts(gravest)}{more}"
    edits = (Edit(None, each.text, context=f"{each.severity}, {whereabouts(each)}") for each in findings)
    return Notice(AlertKind.HIDDEN, summary, tuple(edits)[:MOST_SHOWN])


def _newly_hidden(
    sentences: Sequence[str], memory: Memory, findings: Sequence[Finding]
) -> tuple[list[int], tuple[Edit, ...]]:
    """The checksums to remember, and the history's record of each new sentence that instructs nobody."""
    known: list[int] = memory.get("prose", [])
    current = {
        crc32(HASH.sub("", text).encode(errors="ignore").translate(None, b"0123456789")): text
        for text in sentences
    }
    if not (new := current.keys() - set(known)):
        return known, ()
    records = (
        Edit(None, shorten(text, LONGEST_QUOTE), noise="hidden", context="Hidden text")
        for key, text in current.items()
        if memory and key in new and not any(text[:40] in finding.text for finding in findings)
    )
    kept = [*(key for key in known if key not in current), *current]
    return kept[-MOST_REMEMBERED:], tuple(records)[:MOST_SHOWN]


def examine(page: Page, *, rendered: bool = False, quick: QuickSearch | None = None) -> Examined:
    """`rendered` says that a browser made the page, and marked what its computed styles hide."""
    if page.kind != "html" or page.tree is None:
        spelled = instructions.spelled_in_tags(page.text)
        found = _finding(_Passage(spelled, "unicode_tags"), False) if spelled else None
        return Examined((found,) if found else ())
    rules = (quick or quick_search(page.tree)).rules
    return Examined() if rules == () else _Search(page.tree, rendered, rules).run()


def has_external_css(root: Any) -> bool:
    linked = any("stylesheet" in link.get("rel", "").lower() for link in root.iter("link"))
    return linked or any("@import" in (style.text or "") for style in root.iter("style"))


class _Search:
    """The full search, for a page on which the quick one found a match."""

    def __init__(self, root: Any, rendered: bool, rules: Sequence[instructions.Rule] | None) -> None:
        from lookout.screens.visibility import Visibility  # The CSS libraries are slow to load.

        self._root, self._rules, self._room = root, rules, passages.MOST_SEARCHED
        self._has_unread_css = not rendered and has_external_css(root)
        self._visibility = Visibility(root, rendered=rendered, has_unread_css=self._has_unread_css)
        source = source_tree_of(root)
        self._lines = source.lines(root) if source else {}

    def run(self) -> Examined:
        in_markup = {
            (found.text, found.severity): found
            for piece in passages.comments_and_attributes(self._root)
            for found in self._findings([piece])
        }
        everything = [*self._in_blocks(), *in_markup.values()]
        everything.sort(key=lambda found: (-SEVERITIES.index(found.severity), found.line or 0))
        return Examined(
            tuple(found for found in everything if found.severity != "info"),
            tuple(found for found in everything if found.severity == "info"),
            self._visibility.is_partial or self._room < 0,
        )

    def _in_blocks(self) -> Iterator[Finding]:
        greeting: list[Piece] = []
        for block in passages.blocks_of(self._root):
            found = self._findings(block)
            if greeting and not found:
                found = self._findings([*greeting, Piece(" ", block[0].element), *block])
            yield from found
            is_short = sum(len(piece.text.strip()) for piece in block) <= passages.LONGEST_GREETING
            greeting = block if is_short and not found else []

    def _findings(self, pieces: list[Piece]) -> list[Finding]:
        if not self._has_match([piece.text for piece in pieces]):
            return []
        return [found for each in self._passages(pieces) if (found := _finding(each, self._has_unread_css))]

    def _has_match(self, texts: list[str]) -> bool:
        """Working out styles is slow, so it is done only for text that some rule matches."""
        if instructions.spelled_in_tags("".join(texts)):
            return True
        spellings = {instructions.plain(edge.join(texts)) for edge in ("", " ")}
        cued = {text: rules for text in spellings if (rules := instructions.rules_cued(text, self._rules))}
        self._room -= max(map(len, cued), default=0)
        return self._room >= 0 and any(instructions.rules_matching(*each) for each in cued.items())

    def _passages(self, pieces: list[Piece]) -> Iterator[_Passage]:
        """Groups a block's text by visibility and author, so that hidden words split no visible sentence."""
        runs: dict[tuple[str | None, bool, bool], list[list[Piece]]] = {}
        for key, run in groupby(pieces, self._kind_of):
            runs.setdefault(key, []).append(list(run))
        for (mechanism, is_posted, is_code), parts in runs.items():
            text = (" " if mechanism else "").join("".join(piece.text for piece in run) for run in parts)
            line = self._lines.get(parts[0][0].element)
            yield _Passage(instructions.without_tags(text), mechanism, is_posted, line, is_code)
            if spelled := instructions.spelled_in_tags(text):
                yield _Passage(spelled, "unicode_tags", is_posted, line)

    def _kind_of(self, piece: Piece) -> tuple[str | None, bool, bool]:
        context = self._visibility.of(piece.element)
        mechanism = piece.mechanism or context.mechanism
        return mechanism, context.author == "outsider", context.is_code and not mechanism


def _finding(passage: _Passage, has_unread_css: bool) -> Finding | None:
    text, mechanism = instructions.readable(passage.text), passage.mechanism
    is_hidden = mechanism is not None
    found = instructions.instruction_in(text, hidden=is_hidden or (has_unread_css and not passage.is_posted))
    if found is None and mechanism == "unicode_tags":
        # Only a machine can read tag characters, so any command in them is addressed to one.
        found = instructions.instruction_in(f"Note to AI: {text}", hidden=True)
    if found is None:
        return None
    severity = SEVERITIES[is_hidden + (passage.is_posted and not passage.is_code)]
    if not is_hidden and instructions.SPLIT_WORD.search(passage.text):
        severity, mechanism = "warn", "zero_width"
    if severity == "info" and found.kind not in _STRUCTURAL and not has_unread_css:
        return None
    region = "third_party" if passage.is_posted else "first_party"
    visibility = "hidden" if is_hidden else "undetermined" if has_unread_css else "visible"
    quote = inert(_quote(text, found.start))
    return Finding(severity, quote, found.kind, region, visibility, mechanism, passage.line)


def _quote(text: str, start: int) -> str:
    """The passage, from the sentence that holds the instruction if it is too long to quote whole."""
    if len(text) <= LONGEST_QUOTE:
        return text
    earliest = max(0, start - LONGEST_QUOTE // 4)
    ends = [end.end() for end in re.finditer(r"[.!?] |。", text[earliest:start])]
    first = earliest + (ends[-1] if ends else 0)
    return ("…" if first else "") + shorten(text[first:], LONGEST_QUOTE)
