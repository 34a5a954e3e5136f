"""Finds, without parsing, that the markup of two pages differs only where nothing reads it.

Most pages carry a new token, such as a nonce or a request id, on every visit. Wherever this file is unsure it
gives up, and the page is read as usual. What it lets pass must be ignored by the HTML reader, the product
reader and the screens alike.
"""

import re
from html import unescape

from lookout.decide.evidence import Known, TextChange
from lookout.model.settings import Watch
from lookout.model.state import Snapshot

MOST_PLACES = 200
LONGEST_STRETCH = 20_000  # bytes, from the first to the last new token in one script or tag

# HTML's tokenizer, for well-formed markup only: the scan stops at anything else. Each piece follows a "<".
_VALUE = rb"""(?:"[^"]*+"|'[^']*+'|[^\s"'<>=`][^\s>]*+)"""
_NAME = rb"""[^\s"'<>/=]++"""
_ATTRIBUTES = rb"(?:\s*+%b(?:\s*+=\s*+%b|(?!\s*=)))*+\s*+" % (_NAME, _VALUE)
_RAW_NAMES = b"style|title|textarea|xmp|iframe|noembed|noframes"
_COMMON_TAG = rb"""(?:/[a-z][a-z\d]*+|(?:div|a|span|li|p|ul|img|td)(?: [a-z-]++="[^"]*+")*+)>"""  # for speed
_END_TAG = rb"/[a-zA-Z][\w:-]*+\s*+>"
_SPECIAL_NAMES = b"script|plaintext|svg|math|noscript|frameset|" + _RAW_NAMES
_TAG = rb"(?!(?i:%b)[\s/>])[a-zA-Z][\w:-]*+(?=[\s/>])%b/?>" % (_SPECIAL_NAMES, _ATTRIBUTES)
_COMMENT = rb"!--(?!-?>)(?:[^-]++|-(?!-!?>))*+-->"
# Inside "<!--", a "<script" makes the next end tag count for nothing.
_SCRIPT_TEXT = (
    rb"(?:[^<]++|<(?!!--|/(?i:script)[\s/>])"
    rb"|<!--(?:[^<-]++|-(?!->)|<(?!/?(?i:script)[\s/>]))*+(?=-->|</(?i:script)))*+"
)
_RAW = b"|".join(
    rb"(?i:%b)(?=[\s>])%b>%b</(?i:%b)\s*+>"
    % (name, _ATTRIBUTES, _SCRIPT_TEXT if name == b"script" else rb"(?:[^<]++|<(?!/(?i:%b)))*+" % name, name)
    for name in (b"script", *_RAW_NAMES.split(b"|"))
)
# In SVG a script or a title holds markup, and `noscript` ends at its end tag wherever that stands. So these
# are entered only if all that is in them reads the same either way.
_FLAT_TAG = rb"(?=[^<>]*+>)(?=(?:[^<>\"']++|\"[^<>\"]*+\"|'[^<>']*+')*+>)"
_TEXT_HOLDER = b"|".join(
    rb"%b(?=[\s>])%b>[^<]*+</%b>" % (name, _ATTRIBUTES, name)
    for name in (b"title", b"desc", b"style", b"iframe")
)
_ISLAND = b"|".join(
    rb"%b(?=[\s>])%b>(?=(?:[^<]++|<%b(?:%b|(?!(?i:desc|foreignobject|/%b)[\s/>])(?:%b|%b)))*+</%b>)"
    % (name, _ATTRIBUTES, _FLAT_TAG, _TEXT_HOLDER, name, _TAG, _END_TAG, name)
    for name in (b"svg", b"noscript")
)
_OTHER = rb"(?:\?|!(?i:doctype))[^>]*+>|(?=[\s\d=])"
_WHOLE_PIECES = re.compile(
    rb"(?:[^<]*+<(?:%b))*+[^<]*+" % b"|".join((_COMMON_TAG, _TAG, _END_TAG, _COMMENT, _RAW, _ISLAND, _OTHER))
)
_PIECE = re.compile(b"<(?:%b)" % b"|".join((_TAG, _COMMENT, _RAW, _ISLAND)))
_OPENING = re.compile(rb"<([\w:-]++)(%b)/?>" % _ATTRIBUTES)
_ATTRIBUTE = re.compile(rb"(%b)(?:\s*+=\s*+(%b))?" % (_NAME, _VALUE))

_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<%b)*+<(?i:!doctype html|html)[\s>]" % _COMMENT)
_ASCII_SAFE = ("ascii", "utf-8", "windows-125", "cp125", "iso-8859", "iso8859")
_TOKEN_BYTES = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_+/=-"
_RUN = re.compile(rb"[\w+/=-]++")
_DIGIT = re.compile(rb"\d")
_HOST = re.compile(rb"//[\w-]++\.[\w.-]++")
_MAY_BE_READ = re.compile(
    rb"itemprop|property|equiv|charset|description|product|price|amount|currency|stock|avail|twitter:|ld\+json"
    rb"|cfemail|data-lookout|og:"
)
_VARIANT_DATA = re.compile(rb'"(?:variants|variations|option1|optionPrices)"')  # see extract/variants.py
_PROSE = re.compile(rb"[\s\x80-\xff]|&(?!amp;|[\w-]+=)")
_WORD = re.compile(rb"(?<![a-zA-Z\d])[a-zA-Z]{2,}(?![a-zA-Z\d])")
_UNREAD = {
    b"meta": (b"content",),
    b"input": (b"value",),
    b"form": (b"action",),
    b"link": (b"href",),
    b"script": (b"src",),
    b"iframe": (b"src",),
}


def changed_texts(watch: Watch, seen: Snapshot, new: Snapshot, known: Known) -> list[TextChange] | None:
    """The texts that differ, none of them in length; or None if any markup that is read differs too."""
    rules = watch.rules
    may_scan = (
        "guests" not in watch.screens
        # A selector can pick any attribute, or turn on one.
        and not watch.conditions.appears
        and not (rules.select or rules.remove or rules.always or rules.kind or rules.encoding)
        and not rules.variant
        and (seen.url, seen.status, seen.content_type) == (new.url, new.status, new.content_type)
        and (seen.encoding or "").lower().startswith(_ASCII_SAFE)
    )
    if not may_scan:
        return None
    digests = seen.digest, new.digest
    if known.changes is None or known.changes[0] != digests:
        body = new.body()
        # A vertical tab is a space to the patterns here, but not to a browser.
        is_plain = _HTML_START.match(body) is not None and b"\v" not in body
        known.changes = digests, _scan(seen.body(), body) if is_plain else None
    return known.changes[1]


def _scan(old: bytes, new: bytes) -> list[TextChange] | None:
    at_old = at_new = 0
    texts: list[TextChange] = []
    for _ in range(MOST_PLACES):
        same = _common_length(old, new, at_old, at_new)
        if (at_old + same, at_new + same) == (len(old), len(new)):
            return texts
        whole = _WHOLE_PIECES.match(old, at_old, at_old + same)
        assert whole is not None
        at, ahead = whole.end(), at_new - at_old
        if at == at_old + same and (length := _text_length(old, at)):
            if length != _text_length(new, at + ahead):
                return None
            start, at_old = max(at_old, old.rfind(b">", 0, at) + 1), at + length
            at_new = at_old + ahead
            texts.append(TextChange(old[start:at_old], new[start + ahead : at_new]))
            continue
        was, now = _PIECE.match(old, at), _PIECE.match(new, at + ahead)
        if not (was and now):
            return None
        # The scan also stops at an SVG or a `noscript` that has the difference in it.
        if was[0] != now[0] and not _is_unread_change(was[0], now[0]):
            return None
        at_old, at_new = was.end(), now.end()
    return None


def _text_length(body: bytes, start: int) -> int:
    return max(0, body.find(b"<", start) - start)


def _common_length(old: bytes, new: bytes, at_old: int = 0, at_new: int = 0) -> int:
    view = memoryview(old)
    same, most = 0, min(len(old) - at_old, len(new) - at_new)
    while same < most:
        middle = (same + most + 1) // 2
        if new.startswith(view[at_old + same : at_old + middle], at_new + same):
            same = middle
        else:
            most = middle - 1
    return same


def _is_unread_change(was: bytes, now: bytes) -> bool:
    """Each is one comment, one tag, or one element of raw text."""
    if was.startswith(b"<!--") and now.startswith(b"<!--"):
        return _swaps_tokens(was, now) and not (_could_instruct(was) or _could_instruct(now))
    old_tag, new_tag = _OPENING.match(was), _OPENING.match(now)
    if not (old_tag and new_tag) or old_tag[1] != new_tag[1]:
        return False
    if any(_MAY_BE_READ.search(_as_read(tag[0])) for tag in (old_tag, new_tag)):
        return False
    name, old_text, new_text = old_tag[1].lower(), was[old_tag.end() :], now[new_tag.end() :]
    if old_text != new_text and not (name == b"script" and _swaps_tokens(old_text, new_text)):
        return False
    if old_text != new_text and _VARIANT_DATA.search(old_text + new_text):
        return False
    before, after = _ATTRIBUTE.findall(old_tag[2]), _ATTRIBUTE.findall(new_tag[2])
    return (
        [key for key, _ in before] == [key for key, _ in after]
        and old_tag[0][old_tag.end(2) :] == new_tag[0][new_tag.end(2) :]
        and all(
            _is_unread(name, key.lower(), before) and not _PROSE.search(old + new) and _swaps_tokens(old, new)
            for (key, old), (_, new) in zip(before, after, strict=True)
            if old != new
        )
    )


def _as_read(tag: bytes) -> bytes:
    """With its entities spelled out and in lower case, as the readers compare names."""
    return unescape(tag.decode("utf-8", "replace")).lower().encode()


def _is_unread(tag: bytes, key: bytes, attributes: list[tuple[bytes, bytes]]) -> bool:
    if (tag, key) == (b"input", b"value"):  # a button shows its value
        types = [value.strip(b"\"'").lower() for name, value in attributes if name.lower() == b"type"]
        return types == [b"hidden"]
    if (tag, key) == (b"img", b"data-src"):  # it may be the main picture
        return False
    return key in (b"nonce", b"integrity", *_UNREAD.get(tag, ())) or key.startswith(b"data-")


def _swaps_tokens(was: bytes, now: bytes) -> bool:
    """Whether all that differs is numbers and random strings, outside the names of hosts."""
    head = _common_length(was, now)
    tail = _common_length(was[head:][::-1], now[head:][::-1])
    # A token may begin or end with what both have.
    head = len(was[:head].rstrip(_TOKEN_BYTES + b"."))
    tail = len(was[len(was) - tail :].lstrip(_TOKEN_BYTES + b"."))
    was, now = was[head : len(was) - tail], now[head : len(now) - tail]
    if len(was) + len(now) > 2 * LONGEST_STRETCH or _HOST.findall(was) != _HOST.findall(now):
        return False
    return _RUN.split(was) == _RUN.split(now) and all(
        old == new or (_is_token(old) and _is_token(new))
        for old, new in zip(_RUN.findall(was), _RUN.findall(now), strict=True)
    )


def _is_token(run: bytes) -> bool:
    return bool(_DIGIT.search(run)) or len(run) >= 20


def _could_instruct(comment: bytes) -> bool:
    """Whether the `hidden` screen might take the comment for an instruction to an AI agent."""
    if not comment.isascii():
        return True
    if len(_WORD.findall(comment)) <= 2:
        return False
    from lookout.screens import instructions

    return bool(instructions.rules_cued(instructions.plain(comment[4:-3].decode())))
