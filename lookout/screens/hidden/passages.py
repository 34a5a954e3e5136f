"""Every piece of text in a document, seen or not, with the element that holds it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from lxml import etree

BLOCKS = frozenset({
    "html", "head", "body", "title", "address", "article", "aside", "blockquote", "button", "caption", "dd",
    "details", "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2",
    "h3", "h4", "h5", "h6", "header", "iframe", "label", "legend", "li", "main", "nav", "noscript", "ol",
    "option", "p", "pre", "section", "select", "summary", "table", "td", "template", "textarea", "th", "tr",
    "ul",
})  # fmt: skip
_CODE = ("script", "style")  # structured data is honest self-presentation, and the rest is not prose
SHORTEST_ATTRIBUTE = 12
# Marks that the quick reading leaves where a block, or any other element, starts or ends.
BLOCK_EDGE, INLINE_EDGE = "\x7f", "\t"


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    element: Any
    mechanism: str | None = None  # set where the markup alone keeps it from people


def blocks_of(root: Any) -> Iterator[list[Piece]]:
    """The text of each block, in order."""
    pieces: list[Piece] = []
    for event, element in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if element.tag in BLOCKS and pieces:
            if any(piece.text.strip() for piece in pieces):
                yield pieces
            pieces = []
        if event != "start":
            if element.tail:
                pieces.append(Piece(element.tail, element.getparent()))
        elif element.tag == "br":
            pieces.append(Piece("\n", element))
        elif element.text and element.tag not in _CODE:
            pieces.append(Piece(element.text, element))


def asides_of(root: Any) -> Iterator[Piece]:
    """The comments and attribute values."""
    for comment in root.getroottree().xpath("//comment()"):
        parent = comment.getparent()
        yield Piece(comment.text or "", root if parent is None else parent, "markup_only")
    for element in root.iter("*"):
        for value in _prose_among(value for name, value in element.items() if name not in ("class", "style")):
            yield Piece(value, element, "attribute_only")


def quick_text(root: Any) -> str | None:
    """All that the two above yield, as one string, gathered without a loop in Python. None if that fails."""
    try:
        text = str(_flatten()(root))
    except etree.XSLTApplyError:
        return None
    values = dict.fromkeys(root.xpath("/descendant::*/@*", smart_strings=False))
    return BLOCK_EDGE.join((text, *_prose_among(values)))


def _prose_among(values: Iterable[str]) -> list[str]:
    return [
        each for each in values if (" " in each or not each.isascii()) and len(each) >= SHORTEST_ATTRIBUTE
    ]


@cache
def _flatten() -> Any:
    block, inline = (f"<text>&#{ord(edge)};</text>" for edge in (BLOCK_EDGE, INLINE_EDGE))
    sheet = f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
      <output method="text" encoding="utf-8"/>
      <template match="/">
        <apply-templates/><for-each select="/descendant::comment()">{block}<value-of select="."/></for-each>
      </template>
      <template match="{"|".join(_CODE)}"/>
      <template match="br"><text> </text></template>
      <template match="{"|".join(BLOCKS)}">{block}<apply-templates/>{block}</template>
      <template match="*">{inline}<apply-templates/>{inline}</template>
    </stylesheet>"""
    return etree.XSLT(etree.XML(sheet))
