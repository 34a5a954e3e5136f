"""TOML text to data with a useful word on mistakes, and data to TOML text."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from lookout.config.plain import read_plain
from lookout.errors import ConfigError

# What a line that does not parse may look like, and the cure. The line is never shown: it may hold a secret.
_SLIPS = (
    (r"[“”‘’]", "Use straight quotes in place of curly ones."),
    (r"\xa0", "Replace the no-break space with a plain one."),
    (r"(?i)^\s*\[(watch|notify)\]", "Write [[watch]] and [[notify]] with double brackets."),
    (r'"[^"\\]*+\\', "Put a pattern or a Windows path in single quotes, where a backslash is plain text."),
    (r"=\s*(?!true|false)(?i:true|false|yes|no|on|off)\s*(#|$)", "Write true or false, in lower case."),
    (r"^\s*[\w-]+\s*:", "Write key = value, with = in place of the colon."),
    (r"=\s*(?!true|false)(?![0-9.]++\s*(#|$))[^\s\"'\[{]", 'Put the value in quotes: key = "value".'),
)
_TWICE = "That key or heading is there already. Keep one, or start another watch with [[watch]]."
_OTHERWISE = "Check the quotes, brackets and commas there and just above."
_DEEP_KEY = re.compile(r"\.(?:[ \t]*+(?:[\w-]++|\"[^\"\n]*+\"|'[^'\n]*+')[ \t]*+\.){100}")
_ESCAPED = re.compile('["\\\\\x00-\x1f\x7f-\x9f]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def parse(text: str, path: Path) -> dict[str, Any]:
    try:
        if _DEEP_KEY.search(text):  # tomllib's cost grows with the square of a key's depth
            raise RecursionError
        document = read_plain(text)
        return _read_any(text, path) if document is None else document
    except (RecursionError, ValueError):
        raise ConfigError(f"{path}: a value is nested too deeply, or is too long. Simplify it.") from None


def _read_any(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {_explain(str(error), text)}") from None


def _explain(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    fault, _, place = message.rpartition(" (at ")
    number = min(int(found[1]), len(lines)) if (found := re.match(r"line (\d+)", place)) else len(lines)
    line = lines[number - 1][:1000]
    fallback = _TWICE if re.search("overwrite|twice", fault) else _OTHERWISE
    cure = next((cure for slip, cure in _SLIPS if re.search(slip, line)), fallback)
    return f"{_watch_around(lines, number)}line {number} is not valid TOML ({fault}). {cure}"


def _watch_around(lines: list[str], number: int) -> str:
    headings = [index for index, line in enumerate(lines) if line.lstrip().startswith("[")]
    start = max((index for index in headings if index < number), default=None)
    if start is None or "[[watch]]" not in lines[start].lower():
        return ""
    end = min((index for index in headings if index > start), default=len(lines))
    name = re.search(r"""(?im)^[ \t]*name *= *["']([^"'\n]+)["']""", "\n".join(lines[start:end]))
    return f"watch '{name[1]}': " if name else ""


def table_text(heading: str, table: Mapping[str, Any]) -> str:
    return f"[[{heading}]]\n" + "".join(f"{_pair(key, value)}\n" for key, value in table.items())


def _pair(key: str, value: Any) -> str:
    return f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else value_text(key)} = {value_text(value)}"


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return str(value)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pair(key, item) for key, item in value.items()) + " }" if value else "{}"
    if isinstance(value, list | tuple):
        items = [value_text(item) for item in value]
        if sum(map(len, items)) > 90:
            return "[\n" + "".join(f"  {item},\n" for item in items) + "]"
        return f"[{', '.join(items)}]"
    return _string_text(str(value))


def _string_text(text: str) -> str:
    try:
        # An argument typed under an ASCII locale arrives with its other bytes as surrogates.
        text = text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        text = text.encode(errors="replace").decode()
    if ("\\" in text or '"' in text) and "'" not in text and text.isprintable():
        return f"'{text}'"
    return '"' + _ESCAPED.sub(lambda sign: _SHORT_ESCAPES.get(sign[0], f"\\u{ord(sign[0]):04X}"), text) + '"'
