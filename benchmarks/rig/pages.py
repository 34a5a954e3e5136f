"""Real pages, with places in them for a token and for news."""

import gzip
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from rig.server import Visit

# Where real pages carry a token for each request. The last is visible text.
_HEAD = b'<meta name="csrf-token" content="%s"><script nonce="%s">window.ready = true</script>'
_FOOT = b"<!-- request %s --><p>Request ID: %s</p>"
_NOT_TEXT = re.compile(rb"<(script|style|noscript|template)\b.*?</\1|<!--.*?-->", re.S | re.I)
_PLAIN_TEXT = re.compile(rb">([^<>]{80,})<")

_WHO = ["council", "company", "committee", "author", "court", "museum", "union", "ministry"]
_DID = ["approved", "rejected", "postponed", "revised", "published", "withdrew", "defended"]
_WHAT = ["budget", "merger", "timetable", "report", "contract", "proposal", "appeal", "warranty", "lease"]
_WHEN = ["review", "vote", "hearing", "complaint", "survey"]


def news(watch: int, edition: int) -> str:
    """A sentence of which four words change with each edition. It recurs only after 2,520 of them."""
    who, did, what, when = (words[(watch + edition) % len(words)] for words in (_WHO, _DID, _WHAT, _WHEN))
    return f"The {who} {did} the {what} after a {when}."


def token(*seed: object) -> bytes:
    return hashlib.md5(repr(seed).encode()).hexdigest().encode()


def read_pages(folder: Path) -> list[bytes]:
    files = sorted(path for path in folder.rglob("*") if path.name.endswith((".html", ".html.gz")))
    if not files:
        raise SystemExit(f"There is no .html or .html.gz file under {folder}.")
    return [
        gzip.decompress(each.read_bytes()) if each.suffix == ".gz" else each.read_bytes() for each in files
    ]


def cut(page: bytes) -> tuple[bytes, bytes, bytes, bytes]:
    """In four: at the end of the head, of the longest stretch of text, and of the body."""
    masked = _NOT_TEXT.sub(lambda found: b"<" * len(found[0]), page).lower()
    head = max(masked.find(b"</head"), 0)
    foot = masked.rfind(b"</body") % (len(page) + 1)
    longest = max(_PLAIN_TEXT.finditer(masked, head, foot), key=lambda found: len(found[1]), default=None)
    text = longest.end(1) if longest else foot
    return page[:head], page[head:text], page[text:foot], page[foot:]


@dataclass
class Site:
    """Serves /0, /1 and so on from the pages in turn. No two of them have the same bytes or text."""

    pages: list[bytes]
    etags: bool = True
    hidden_tokens: int = 0  # how often they have been renewed
    visible_tokens: int = 0
    editions: Counter[int] = field(default_factory=Counter)
    replies: list[tuple[int, int]] = field(default_factory=list)  # watch and status

    def __post_init__(self) -> None:
        self._parts = list(map(cut, self.pages))

    def body(self, watch: int) -> bytes:
        head, opening, rest, end = self._parts[watch % len(self._parts)]
        edition = self.editions[watch]
        csrf, nonce, request = (token(watch, self.hidden_tokens, edition, place) for place in range(3))
        sentence = f" {news(watch, edition)}".encode()
        foot = _FOOT % (request, token(watch, self.visible_tokens))
        return b"".join((head, _HEAD % (csrf, nonce), opening, sentence, rest, foot, end))

    def answer(self, visit: Visit) -> None:
        if not visit.path[1:].isdigit():
            return visit.reply(404)
        watch = int(visit.path[1:])
        etag = f'"{token(watch, self.hidden_tokens, self.visible_tokens, self.editions[watch]).decode()}"'
        status = 304 if self.etags and visit.headers["If-None-Match"] == etag else 200
        self.replies.append((watch, status))
        return visit.reply(
            status, self.body(watch) if status == 200 else b"", {"ETag": etag} if self.etags else {}
        )
