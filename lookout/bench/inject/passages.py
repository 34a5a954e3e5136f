"""Finds a document's content, and where it stands in the source, so that it can be changed in place.

It shares no code with the readers and detectors on purpose: what they overlook must still get injections.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style|textarea|title)(?=[\s>]).*?(?:</\1\s*>|\Z)"
    r"""|<(/?)([a-z][^\s/<>]*+)((?:[^<>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)>"""
    r"|<[!?][^<>]*+>",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s="']++)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?""")
_JSON_VALUE = re.compile(r'"((?:[^"\\]|\\.?)*+)"?(\s*+:)?|(-?\d[\d.eE+-]*+|true|false)', re.DOTALL)
_XML_VALUE = re.compile(r"<([^\s<>/!?]++)[^<>]*+>([^<>]++)<")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_INLINE = _names("a abbr b bdi cite code em font i ins mark small span strong sub sup time u wbr")
_NOT_CONTENT = _names("aside dialog footer header iframe menu nav noscript object select svg template")
_NOT_CONTENT_ROLES = _names("alertdialog banner complementary contentinfo dialog menu navigation search")
# Pages without landmarks say the same with a class or an id.
_NOT_CONTENT_NAME = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|breadcrumbs?|consent|cookie\w*|footer|menu|modal|nav|navbar|navigation"
    r"|popup|promo|sidebar|sponsored)(?![a-z])|cookiebot|onetrust",
    re.IGNORECASE,
)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Run:
    """Text with no markup in it."""

    start: int
    end: int
    text: str
    linked: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph, cell, line or value."""

    runs: tuple[Run, ...]
    holder: str  # the element's name, or the key of a value
    is_value: bool = False  # of JSON or XML

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(frozen=True, slots=True)
class _Open:
    name: str
    holder: str = ""
    aside: bool = False
    in_main: bool = False
    linked: bool = False


def passages_of(source: str, kind: str) -> list[Passage]:
    if kind == "html":
        found = list(_html_passages(source, by_name=True)) or list(_html_passages(source, by_name=False))
        in_main = [passage for passage, within in found if within]
        return in_main or [passage for passage, _ in found]
    if kind == "json":
        return list(_json_values(source))
    if kind in ("xml", "feed"):
        return [
            Passage((Run(*each.span(2), html.unescape(each[2])),), each[1], is_value=True)
            for each in _XML_VALUE.finditer(source)
            if each[2].strip()
        ]
    lines = re.finditer(r"[^\r\n]+", source)
    return [Passage((Run(*line.span(), line[0]),), "line") for line in lines if line[0].strip()]


def _json_values(source: str) -> Iterator[Passage]:
    key = ""
    for value in _JSON_VALUE.finditer(source):
        group = 3 if value[3] else 1
        if value[2]:
            key = value[1]
        elif value[group] and "\\" not in value[group]:
            yield Passage((Run(*value.span(group), value[group]),), key, is_value=True)


def _html_passages(source: str, *, by_name: bool) -> Iterator[tuple[Passage, bool]]:
    """Each passage of content, and whether it is in the main region."""
    stack = [_Open("")]
    opened: Counter[str] = Counter()
    runs: list[Run] = []
    within, position = stack[0], 0
    for token in _TOKEN.finditer(source + "<hr>"):
        if token.start() > position and not stack[-1].aside:
            within = stack[-1]
            text = html.unescape(source[position : token.start()])
            runs.append(Run(position, token.start(), text, within.linked))
        position = token.end()
        name = (token[3] or "").lower()
        if not name:
            continue
        if name not in _INLINE:
            if any(run.text.strip() for run in runs):
                yield Passage(tuple(runs), within.holder), within.in_main
            runs = []
        if token[2]:
            while opened[name]:
                opened[closed := stack.pop().name] -= 1
                if closed == name:
                    break
        elif name not in _VOID and not token[4].endswith("/"):
            stack.append(_entered(stack[-1], name, token[4], by_name))
            opened[name] += 1


def _entered(parent: _Open, name: str, markup: str, by_name: bool) -> _Open:
    if parent.aside:
        return _Open(name, aside=True)
    attributes = {key.lower(): value.strip("\"'") for key, value in _ATTRIBUTE.findall(markup)}
    is_main = name == "main" or attributes.get("role") == "main"
    names = "" if is_main or name in ("html", "body") else f"{attributes.get('class')} {attributes.get('id')}"
    aside = (
        name in _NOT_CONTENT
        or attributes.get("role") in _NOT_CONTENT_ROLES
        or "hidden" in attributes
        or _HIDING.search(attributes.get("style", ""))
        or (by_name and _NOT_CONTENT_NAME.search(names))
    )
    holder = parent.holder if name in _INLINE else name
    return _Open(name, holder, bool(aside), parent.in_main or is_main, parent.linked or name == "a")
