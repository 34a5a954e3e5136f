"""Small conversions of text and time that every layer shares."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

# Control codes, lone surrogates and the marks that reverse or hide text.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff\U000e0000-\U000e007f]"
)
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
SHORTEST_SECRET = 4


def inert(text: str) -> str:
    """The text with a substitute for all that a terminal would obey or UTF-8 cannot hold."""
    return _ACTIVE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def scrub(text: str, secrets: Iterable[str]) -> str:
    """The text without the secrets. Very short values stay: masking every "1" would hide the news."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def span(seconds: float) -> str:
    """A length of time in its largest whole unit: "3 hours"."""
    for unit, size in _UNITS:
        if seconds >= size:
            return plural(round(seconds / size), unit)
    return "0 seconds"


def size_in_words(size: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= factor:
            return f"{round(size / factor, 1):g} {unit}"
    return f"{size} bytes"


def relative(moment: datetime, now: datetime) -> str:
    """As "3 hours ago" or "in 5 minutes"."""
    seconds = (moment - now).total_seconds()
    return (
        "just now" if abs(seconds) < 1 else f"in {span(seconds)}" if seconds > 0 else f"{span(-seconds)} ago"
    )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest known word; empty when none is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
