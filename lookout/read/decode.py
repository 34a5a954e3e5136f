"""Bytes to text: the user's word, a BOM, the header, the document's own claim, valid UTF-8, then a guess."""

import codecs
import re

import webencodings

from lookout.read.prescan import declared_encoding

ASCII = "ascii"  # undeclared and plain, so there is nothing to remember about it
WESTERN = "windows-1252"
GUESS_SAMPLE = 20_000

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16le"),
    (codecs.BOM_UTF16_BE, "utf-16be"),
)
# Browsers read these labels as supersets of what Python's codecs of the same name cover.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
# What undeclared pages are really written in. A tie goes to the earlier one.
_GUESSABLE = ("cp1251", "cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "cp1253", "cp1255")
_GUESSABLE_TOO = ("cp1256", "cp874", "cp1250", "cp1254", "cp1257", "cp1252")
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s;,"']+)""", re.IGNORECASE)
_ASCII_BYTES = bytes(range(128))


def decode(
    body: bytes, content_type: str = "", override: str | None = None, remembered: str | None = None
) -> tuple[str, str]:
    """The text and the name of its encoding. Bytes that do not fit become U+FFFD; nothing raises."""
    name = (
        encoding_named(override)
        or marked_encoding(body)
        or _header_encoding(content_type)
        or declared_encoding(body)
        or _undeclared(body, None if remembered == ASCII else encoding_named(remembered))
    )
    return _codec(name).decode(body, "replace")[0].removeprefix("\ufeff"), name


def encoding_named(label: str | None) -> str | None:
    """The encoding that a label means on the web, else in Python; None if neither knows it."""
    if not label:
        return None
    if web := _web_name(label):
        return web
    try:
        b"a".decode(label, "replace")  # refuses codecs that are not for text, such as zlib
        name = codecs.lookup(label).name
    except (LookupError, ValueError):
        return None
    return None if "escape" in name or name == "punycode" else _web_name(name.replace("_", "-")) or name


def marked_encoding(body: bytes) -> str | None:
    return next((name for bom, name in _BOMS if body.startswith(bom)), None)


def _web_name(label: str) -> str | None:
    found = webencodings.lookup(label) if label.isascii() else None
    return None if found is None or found.name == "replacement" else str(found.name)


def _codec(name: str) -> codecs.CodecInfo:
    if name in _SUPERSETS or _web_name(name) is None:
        return codecs.lookup(_SUPERSETS.get(name, name))
    info: codecs.CodecInfo = webencodings.lookup(name).codec_info
    return info


def _header_encoding(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _web_name(found[1]) if found else None


def _undeclared(body: bytes, remembered: str | None) -> str:
    if remembered and remembered.startswith(("utf-16", "utf-32")):
        remembered = None  # that came from a BOM or a header, which this body lacks
    if body.isascii():
        return remembered or ASCII
    if _is_mostly_utf8(body):
        return "utf-8"
    return remembered if remembered and remembered != "utf-8" else _guess(body)


def _is_mostly_utf8(body: bytes) -> bool:
    """A teaser cut inside a character, or one pasted byte, does not make a page another encoding."""
    text = body.decode("utf-8", "replace")
    broken = text.count("\ufffd") - body.count("\ufffd".encode())
    beyond_ascii = len(text) - (len(body) - len(body.translate(None, _ASCII_BYTES)))
    return broken * 4 <= beyond_ascii


def _guess(body: bytes) -> str:
    runs = re.findall(rb"[^<>\n]+", body)
    sample = b"\n".join(run for run in runs if not run.isascii())
    if len(sample) > GUESS_SAMPLE:
        sample = sample[: max(sample.rfind(b"\n", 0, GUESS_SAMPLE), GUESS_SAMPLE // 2)]
    if _looks_western(sample):
        return WESTERN
    from charset_normalizer import from_bytes

    order = [*_GUESSABLE, *_GUESSABLE_TOO]
    matches = from_bytes(sample, cp_isolation=order, preemptive_behaviour=False)
    best = min(
        matches, key=lambda m: (round(m.chaos, 2), -m.coherence, order.index(m.encoding)), default=None
    )
    return (best and encoding_named(best.encoding)) or WESTERN


def _looks_western(sample: bytes) -> bool:
    """Western text has an accent or a sign here and there; other scripts have whole words of high bytes."""
    high = re.findall(rb"[\x80-\xff]+", sample)
    in_words = sum(len(run) for run in high if len(set(run)) > 2)
    undefined = re.search(rb"[\x81\x8d\x8f\x90\x9d]", sample)
    # Central European letters fall on signs such as ³ and ¹, which Western words do not hold.
    signs_in_words = re.findall(rb"[a-z][\x9a\x9e\x9f\xb3\xb9\xbe\xbf][a-z]|\x83[A-Za-z\x80-\x96]", sample)
    total = sum(map(len, high))
    return not undefined and in_words * 4 <= total and (total < 4 or len(signs_in_words) * 20 < total)
