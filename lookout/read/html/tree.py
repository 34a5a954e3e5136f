"""Parse HTML with lxml, guarding against the ways in which it drops text without a word."""

from typing import Any

from lxml import etree


class MarkupError(ValueError):
    """The parser gave up part of the way through."""


def parse_html(text: str) -> Any:
    """The root element. Empty input gives an empty document; input that would be cut short raises."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    root: Any = etree.fromstring(text.encode("utf-8", "replace") or b" ", parser)
    log: Any = parser.error_log
    for error in log.filter_from_fatals():
        if "depth" in error.message:
            raise MarkupError("nests its elements more than 2,000 deep, so it cannot be read to its end")
        if root is not None:
            raise MarkupError(f"cannot be read to its end: {error.message.strip()}")
    if root is None:
        return etree.fromstring(b"<html><body></body></html>", parser)
    # Browsers show what follows </html>; lxml puts it in further roots.
    for stray in list(root.itersiblings("*")):
        stray.tag = "div"
        body = root.find("body")
        (root if body is None else body).append(stray)
    return root
