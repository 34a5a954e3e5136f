"""A forgiving reader of the markup in which browsers and feed readers export their lists."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][\w:-]*+)((?:"[^"<]*+(?:<[^"]{0,2000}+)?"|'[^'<]*+'|[^<>])*+)>([^<]*+)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")


@dataclass(frozen=True, slots=True)
class Tag:
    name: str  # in lower case; "/name" for an end tag
    attributes: dict[str, str]
    text: str  # up to the next tag


def tags_in(markup: str) -> Iterator[Tag]:
    """Such files are seldom well formed: tags stay open, and a URL has a bare & that parsers misread."""
    for found in _TAG.finditer(markup):
        slash, name, inside, text = found.groups("")
        if name:
            pairs = _ATTRIBUTE.findall(inside)
            attributes = {key.lower(): _unescaped("".join(value)) for key, *value in pairs}
            yield Tag(slash + name.lower(), attributes, _unescaped(text))
            if inside.endswith("/"):
                yield Tag(f"/{name.lower()}", {}, "")


def _unescaped(text: str) -> str:
    # Only with its semicolon: "&copy=1" in a query is no copyright sign.
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)
