"""Claim tokens: the words by which a site said whose it is."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from lookout.screens.domains import in_unicode, label_of, registrable
from lookout.screens.site.face import Face
from lookout.screens.site.signs import COMMON_WORDS

SHORTEST_TOKEN = 4
MOST_TITLE_WORDS = 20
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    source: str  # "owner", "domain" or "title"


@dataclass(frozen=True, slots=True)
class Claim:
    host: str | None
    tokens: tuple[Token, ...]  # the strongest first

    def found_in(self, face: Face) -> Token | None:
        """The strongest token that the page has."""
        title = _without_host(face.title, self.host)
        in_title = next((token for token in self.tokens if _has(title, token)), None)
        if not self.tokens or in_title is self.tokens[0]:
            return in_title
        if in_title and (in_title.source != "title" or self.tokens[0].source == "title"):
            return in_title
        everything = _without_host(face.everything, self.host)
        return next((token for token in self.tokens if _has(everything, token)), None)


def claim_of(host: str | None, owner: str | None, title: str = "") -> Claim:
    label = label_of(host) if host else None
    words = _WORD.findall(_without_host(title, host))
    telling = [word for word in dict.fromkeys(words) if word not in COMMON_WORDS and not word.isdigit()]
    tokens = [
        *(Token(name, "owner") for name in _names_of(owner or "")),
        Token(label or "", "domain"),
        *(Token(word, "title") for word in telling[:MOST_TITLE_WORDS]),
    ]
    return Claim(host, tuple(token for token in tokens if len(token.text) >= SHORTEST_TOKEN))


def _without_host(text: str, host: str | None) -> str:
    """Parked pages print the host's name, so that does not count as naming the claim."""
    if host and "." in host:
        for name in (host, registrable(host)):
            text = text.replace(name, " ").replace(in_unicode(name), " ")
    return text


def _names_of(owner: str) -> list[str]:
    """An owner is named in full, or without its legal form: "Acme Widgets Ltd" is "Acme Widgets" too."""
    name = " ".join(owner.lower().split())
    short = re.sub(r",? (?:inc|ltd|llc|plc|gmbh|corp|co|ag|sa|bv|limited|corporation)\.?$", "", name)
    return list(dict.fromkeys((name, short)))


def _has(text: str, token: Token) -> bool:
    if _starts_a_word(token.text, text):
        return True
    if token.source == "title":
        return False
    # A domain runs together the words of a name, and drops its accents. But "like a" does not name IKEA.
    name, words = "".join(_bare_words(token.text)), _bare_words(text)
    if not name or name not in "".join(words):
        return False
    starts = (place for place, word in enumerate(words) if name.startswith(word) or word.startswith(name))
    return any("".join(words[place : place + len(name)]).startswith(name) for place in starts)


def _starts_a_word(name: str, text: str) -> bool:
    """Some scripts put no space between words, so only a Latin letter or a digit before it says no."""
    start = text.find(name)
    while start > 0 and text[start - 1].isascii() and text[start - 1].isalnum():
        start = text.find(name, start + 1)
    return start >= 0


def _bare_words(text: str) -> list[str]:
    return _WORD.findall(text if text.isascii() else _ACCENTS.sub("", normalize("NFKD", text)))
