"""Prose that the markup hides from people, and that Lookout's reader therefore never sees."""

import re
from typing import Any

from lxml import etree

_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TEXTS = etree.XPath("descendant::text()[not(parent::script or parent::style)]", smart_strings=False)
FEWEST_WORDS = 6
MOST_ELEMENTS = 200


def concealed_prose(root: Any, *, rendered: bool) -> list[str]:
    """Each hidden run of text that is long enough to be a sentence. Menus and labels are not."""
    elements = [
        style.getparent() for style in root.xpath("/descendant::*/@style") if _HIDING_STYLE.search(style)
    ]
    for name in ("hidden", "data-lookout-hidden") if rendered else ("hidden",):
        elements += [mark.getparent() for mark in root.xpath(f"/descendant::*/@{name}")]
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
