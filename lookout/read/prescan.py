"""Finds the encoding that a document claims for itself, as the HTML standard's prescan does."""

import re

import webencodings

REACH = 256 * 1024  # browsers prescan 1,024 bytes, but start again if the parser meets a later claim
PRESCAN = 1024

_XML = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([^"'>]+)""")
_OPENING = re.compile(rb"<(?:(!--)|(meta)(?=[\s/])|(/?[a-z][^\s>]*)|[!/?])")
_ATTRIBUTE = re.compile(rb"""[\s/]*+([^>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?""")
_IN_CONTENT = re.compile(rb"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""")
# A document that could be scanned as ASCII is not in UTF-16, whatever it says.
_MEANT = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252", "replacement": None}


def declared_encoding(body: bytes) -> str | None:
    head = body[:REACH].lower()
    if not head.lstrip().startswith((b"{", b"[")) and (found := _from_meta(head)):
        return found
    declaration = _XML.match(head)
    return _named(declaration[1]) if declaration else None


def _from_meta(head: bytes) -> str | None:
    last = head.rfind(b"charset")
    at = 0
    while opening := _OPENING.search(head, at, last + 1):
        comment, meta, tag = opening.groups()
        if meta or tag:
            attributes, at = _attributes(head, opening.end())
            if meta and at < len(head) and (found := _claim(attributes)):
                return found
            if tag == b"script" and at > PRESCAN:
                at = head.find(b"</script", at)
        else:
            at = head.find(b"-->" if comment else b">", opening.start() + 2)
        if at < 0:
            break
    return None


def _attributes(head: bytes, at: int) -> tuple[dict[bytes, bytes], int]:
    found: dict[bytes, bytes] = {}
    while attribute := _ATTRIBUTE.match(head, at):
        value = attribute[2] or b""
        found.setdefault(attribute[1], value[1:-1] if value.startswith((b'"', b"'")) else value)
        at = attribute.end()
    return found, at


def _claim(attributes: dict[bytes, bytes]) -> str | None:
    if b"charset" in attributes:
        return _named(attributes[b"charset"]) or _named(attributes[b"charset"].rstrip(b"/"))
    found = _IN_CONTENT.search(attributes.get(b"content", b""))
    if found and attributes.get(b"http-equiv") == b"content-type":
        return _named(found[1] or found[2] or found[3] or b"")
    return None


def _named(label: bytes) -> str | None:
    found = webencodings.lookup(label.decode("ascii", "replace"))
    return None if found is None else _MEANT.get(found.name, found.name)
