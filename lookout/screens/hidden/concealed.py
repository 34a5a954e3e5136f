"""Prose that the markup hides from people, and that Lookout's reader therefore never sees."""

import re
from typing import Any

from lxml import etree

_MARKED = etree.XPath(
    "/descendant::*/@*[name()='hidden' or name()='data-lookout-hidden' or name()='style']", smart_strings=True
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TEXTS = etree.XPath("descendant::text()[not(parent::script or parent::style)]", smart_strings=False)
FEWEST_WORDS = 6
MOST_ELEMENTS = 200


def concealed_prose(root: Any) -> list[str]:
    """Each hidden run of text that is long enough to be a sentence. Menus and labels are not."""
    marks: Any = _MARKED(root)
    elements = [mark.getparent() for mark in marks if mark.attrname != "style" or _HIDING_STYLE.search(mark)]
    hidden = dict.fromkeys(elements[:MOST_ELEMENTS])
    prose: dict[str, None] = {}
    for element in hidden:
        if not any(outer in hidden for outer in element.iterancestors()):
            texts: Any = _TEXTS(element)
            prose |= dict.fromkeys(" ".join(text.split()) for text in texts if _is_sentence(text))
    return list(prose)


def _is_sentence(text: str) -> bool:
    return len(text) > 3 * FEWEST_WORDS and (
        len(text.split(maxsplit=FEWEST_WORDS)) >= FEWEST_WORDS or "。" in text
    )
