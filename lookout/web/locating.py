"""Finds the element behind each block of a page, and writes a selector for an element."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any
from unicodedata import normalize

from lxml import etree

from lookout.model.page import Block
from lookout.read.selectors import pick

Element = Any

OPENING = 24  # characters by which a block is found when hidden text interrupts it
MOST_FALSE_MATCHES = 20

_NO_TEXT = frozenset({"head", "script", "style", "textarea", "iframe", "title"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_UNSEEN_CHARACTERS = re.compile("[\\s\u00ad\u200b\u200e\u200f\u2060\ufeff]+")
# Words only. A name with digits or capitals at random is made by a build, and changes with the next one.
_LASTING_NAME = re.compile(r"(?!(?:css|sc|jsx|svelte)-)[A-Za-z][a-z]+(?:(?:[-_]{1,2}[A-Za-z]|[A-Z])[a-z]+)*")
_STATES = re.compile(r"(?:^|-)(?:is|has|active|selected|current|open|in|out|sold|available|sale)(?:-|$)")
_LANDMARKS = frozenset({"html", "body", "main", "nav", "aside", "header", "footer"})
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "role")


def holders(root: Element, blocks: Sequence[Block]) -> list[Element | None]:
    """For each block, the element that holds it. Both come in the document's order, so one pass does."""
    found = _holders(root, blocks, shown_only=True)
    # A page that hides all of its text until a script runs is read as if it were shown.
    return _holders(root, blocks, shown_only=False) if 2 * found.count(None) > len(found) else found


def _holders(root: Element, blocks: Sequence[Block], *, shown_only: bool) -> list[Element | None]:
    pieces = [(squeezed, owner) for text, owner in _texts(root) if (squeezed := _squeezed(text))]
    whole = "".join(text for text, _ in pieces)
    ends = list(accumulate(len(text) for text, _ in pieces))
    found: list[Element | None] = []
    cursor = 0
    for block in blocks:
        holder, wanted = None, _squeezed(block.text)
        for start, end in _occurrences(whole, wanted, cursor):
            owner = pieces[bisect_right(ends, start)][1]
            holder = next((each for each in (owner, *owner.iterancestors()) if each.tag == block.tag), None)
            if holder is not None and not (shown_only and _is_concealed(owner)):
                cursor = end
                break
            holder = None
        found.append(holder)
    return found


def _texts(root: Element) -> Iterator[tuple[str, Element]]:
    walker: Any = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walker:
        if event != "start":
            if element.tail and element is not root:
                yield element.tail, element.getparent()
        elif element.tag in _NO_TEXT:
            walker.skip_subtree()
        elif element.text:
            yield element.text, element


def _squeezed(text: str) -> str:
    return normalize("NFC", _UNSEEN_CHARACTERS.sub("", text))


def _occurrences(whole: str, wanted: str, cursor: int) -> Iterator[tuple[int, int]]:
    for needle in dict.fromkeys((wanted, wanted[:OPENING])):
        start = cursor - 1
        for _ in range(MOST_FALSE_MATCHES):
            if not needle or (start := whole.find(needle, start + 1)) < 0:
                break
            yield start, start + len(needle)


def _is_concealed(element: Element) -> bool:
    """A hidden copy of a menu or a price often stands before the one that is read."""
    return any(
        each.get("hidden") is not None
        or each.get("data-lookout-hidden") is not None
        or _HIDING_STYLE.search(each.get("style", ""))
        for each in (element, *element.iterancestors())
        if each.tag not in ("html", "body")
    )


def selector_for(root: Element, element: Element, *, strict: bool) -> str:
    """CSS that picks this element alone: by names where it can, as they outlast a change of position.

    `strict` takes no plain tag for a name: to remove the only paragraph must not hide those that come later.
    """
    below, own_names = "", _names(element, strict)
    for each in (element, *element.iterancestors()):
        names = _names(each, strict)
        for name in names:
            loose = [f"{name} {own}" for own in own_names] if below else []
            for selector in (*loose, f"{name}{below}"):
                if pick(root, selector) == [element]:
                    return selector
        below = f" > {_among_siblings(each, names)}{below}"
    return below.removeprefix(" > ")


def _tag(element: Element) -> str:
    return str(element.tag) if re.fullmatch(r"[a-z][a-z0-9-]*", element.tag) else "*"


def _names(element: Element, strict: bool) -> list[str]:
    tag = _tag(element)
    names = [f"#{name}" for name in [element.get("id", "")] if _LASTING_NAME.fullmatch(name)]
    names += [
        f'{tag}[{key}="{element.get(key)}"]'
        for key in _NAMING_ATTRIBUTES
        if _LASTING_NAME.fullmatch(element.get(key, ""))
    ]
    classes = filter(_LASTING_NAME.fullmatch, element.get("class", "").split())
    names += [f"{tag}.{name}" for name in classes if not _STATES.search(name)][:3]
    return names if strict and tag not in _LANDMARKS else [*names, tag]


def _among_siblings(element: Element, names: Sequence[str]) -> str:
    tag, parent = _tag(element), element.getparent()
    if parent is None:
        return tag
    for name in names:
        if [match for match in pick(parent, name) if match.getparent() is parent] == [element]:
            return name
    place = 1 + len(list(element.itersiblings(tag, preceding=True)))
    return f"{tag}:nth-{'child' if tag == '*' else 'of-type'}({place})"
