"""Whose words an element holds: the site's own, or those of anyone who can post there."""

import re
from typing import Any

FIRST_PARTY, THIRD_PARTY = "first_party", "third_party"

_POSTED = re.compile(r"-(?:reviews?|comments?|commentlist|ugc|user-(?:generated|content)|qanda|q-and-a)-")
_OPERATOR = re.compile(
    r"-(?:(?:editorial|editors?|staff|official)-reviews?|product-review-summary|testimonials?)-"
)
# These describe a post ("has-comments", "category-reviews") rather than mark where others write.
_ABOUT = re.compile(
    r"^-(?:has|no|with|without|category|tag|type)-|-comments-(?:open|closed|enabled|disabled)-"
)
_POSTED_TYPES = re.compile(r"schema\.org/(?:user)?(?:review|comments?)\b|^(?:reviews?|comment|reviewbody)$")
_EMBEDS = ("iframe", "embed", "object")


def marked_region(element: Any) -> str | None:
    """The region that this element itself declares, if any."""
    if element.tag in ("html", "body"):
        return None  # their classes describe the whole page
    names = f"{element.get('class', '')} {element.get('id', '')}"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\sA-Za-z]+", "-", names).lower()
    tokens = [f"-{name.strip('-')}-" for name in words.split()]
    if any(map(_OPERATOR.search, tokens)):
        return FIRST_PARTY
    types = f"{element.get('itemprop', '')} {element.get('itemtype', '')}".lower().split()
    is_posted = any(_POSTED.search(token) and not _ABOUT.search(token) for token in tokens)
    return (
        THIRD_PARTY if is_posted or element.tag in _EMBEDS or any(map(_POSTED_TYPES.search, types)) else None
    )
