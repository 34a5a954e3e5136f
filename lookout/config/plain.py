"""A quick reader for TOML with one heading or one key on each line, which is how most files are written.

tomllib looks at each character in Python, and takes half the time of loading a long list of watches.
"""

import re
from typing import Any

_LINE = re.compile(
    r'([A-Za-z0-9_-]+) = "([^"\\\x00-\x1f\x7f]*)"'  # most lines
    r"|\[\[([A-Za-z]+)\]\]"
    r"|\[([A-Za-z]+)\]"
    r"|[ \t]*(?:#[^\x00-\x08\x0a-\x1f\x7f]*)?"
    r"|(?P<other>[ \t]*[A-Za-z0-9_-]+[ \t]*=[^\r]*)"
)


def read_plain(text: str) -> dict[str, Any] | None:
    """What tomllib would give. None where the text is not that plain, or has a mistake."""
    document: dict[str, Any] = {}
    table: dict[str, Any] | None = None
    for line in filter(None, text.split("\n")):
        if not (parts := _LINE.fullmatch(line)):
            return None
        key, value, listed, single, other = parts.groups()
        if other:
            if not (pair := _pair(other)):
                return None
            key, value = pair
        if key:
            if table is None or key in table:
                return None
            table[key] = value
        elif listed:
            if not isinstance(tables := document.setdefault(listed, []), list):
                return None
            tables.append(table := {})
        elif single:
            if single in document:
                return None
            table = document[single] = {}
    return document


def _pair(line: str) -> tuple[str, Any] | None:
    import tomllib

    try:
        return tomllib.loads(line).popitem()
    except ValueError:  # a mistake, or a value that goes on in the next line
        return None
