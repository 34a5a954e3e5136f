"""Finds the credentials among literal values.

Each one found is masked in all that Lookout shows, page text included. So a cookie such as
`currency=euro` must not count as one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote_plus

_SURE_NAME = re.compile(
    r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd?|pin|otp|auth|sid|jwt)(?![a-z])|secret|token"
    r"|authoriz|authentic|credential|(?:api|access|private|subscription)[-_]?key|sess(?:ion)?[-_]?id|[cx]srf",
    re.IGNORECASE,
)
_LIKELY_NAME = re.compile(r"key$|(?<![a-z])sig$|signature|sess|auth(?!or)|login|remember", re.IGNORECASE)
_SHORTEST_OPAQUE = 12
_PLAIN_VALUES = frozenset({"", "true", "false", "null", "none"})
_FORM_FIELD = re.compile(r"(?<![^?&;#])([^=?&;#]+)=([^&;#]*)")
_JSON_FIELD = re.compile(r'"([\w-]{1,64})"\s*:\s*"((?:[^"\\]|\\.)*+)"')


def is_credential(name: str, value: str) -> bool:
    if value.lower() in _PLAIN_VALUES:
        return False
    return bool(_SURE_NAME.search(name) or (len(value) >= _SHORTEST_OPAQUE and _LIKELY_NAME.search(name)))


def in_cookie(name: str, value: str) -> list[str]:
    opaque = len(value) >= _SHORTEST_OPAQUE and any(map(str.isdigit, value))
    return [value] if opaque or is_credential(name, value) or "sess" in name.lower() else []


def in_header(name: str, value: str) -> list[str]:
    if name.lower() == "cookie":
        pairs = (pair.strip().partition("=") for pair in value.split(";"))
        return [secret for cookie, _, content in pairs for secret in in_cookie(cookie, content)]
    if is_credential(name, value) or name.lower().endswith("-key"):
        return [value, value.rpartition(" ")[2]]  # "Bearer x" may be echoed as "x"
    return []


def in_fields(text: str) -> list[str]:
    """Those in a URL's query, a form or a JSON body."""
    fields = _FORM_FIELD.findall(text) + _JSON_FIELD.findall(text)
    found = [value for name, value in fields if is_credential(name, value)]
    return found + [unquote_plus(value) for value in found]


def replace_fields(query: str, replacement: Callable[[str, str], str]) -> str:
    """The query with `replacement(name, value)` for the value of each credential."""

    def replace(field: re.Match[str]) -> str:
        name, value = field.groups()
        return f"{name}={replacement(name, value)}" if is_credential(name, value) else field[0]

    return _FORM_FIELD.sub(replace, query)


def mask_fields(query: str) -> str:
    return replace_fields(query, lambda _, value: value if re.fullmatch(r"\$\{\w+\}", value) else "***")


def is_typed_password(field: str, value: str) -> bool:
    """Whether what a browser step types is one. The field's selector need not say so."""
    looks_made_up = re.fullmatch(r"(?=.*[A-Za-z])(?=.*[^A-Za-z-])\S{8,}", value) and "." not in value[1:-1]
    return bool(looks_made_up) or is_credential(field, value)


def spellings(secrets: Iterable[str]) -> tuple[str, ...]:
    """Each secret, also as it looks inside a URL."""

    def spell() -> Iterator[str]:
        for secret in filter(None, secrets):
            yield from (secret, quote(secret, safe=""), quote_plus(secret))

    return tuple(dict.fromkeys(spell()))
