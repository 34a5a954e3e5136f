"""How a failure travels inside this package, and how it leaves without secrets."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from urllib.parse import unquote

from lookout.model.fetching import Cause, Failure
from lookout.text import SHORTEST_SECRET, scrub, size_in_words


class FetchError(Exception):
    """Ends a fetch from any depth. `Fetcher` returns its failure as a value."""

    def __init__(self, cause: Cause, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(message)
        self.failure = Failure(cause, message, retry_at)


def conceal(text: str, secrets: Iterable[str]) -> str:
    """Scrub the secrets as a URL may spell them too: percent-encoded, or in another letter case."""
    secrets = sorted(secrets, key=len, reverse=True)
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            text = re.sub("".join(map(_spellings, unquote(secret))), "***", text, flags=re.IGNORECASE)
    return scrub(text, secrets)


def _spellings(character: str) -> str:
    # A URL inside another's query is encoded twice.
    escaped = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace"))
    plus = r"|\+" if character == " " else ""
    return f"(?:{escaped}|{re.escape(character)}{plus})"


def too_large(limit: int) -> FetchError:
    return FetchError(Cause.TOO_LARGE, f"is larger than {size_in_words(limit)}; raise max_size to read it")


@asynccontextmanager
async def deadline(limit: timedelta, waiting_for: Callable[[], str] = str) -> AsyncIterator[asyncio.Timeout]:
    seconds = limit.total_seconds()
    try:
        async with asyncio.timeout(seconds) as timeout:
            yield timeout
    except TimeoutError:
        message = f"timed out after {round(seconds, 3):g} second{'' if seconds == 1 else 's'}"
        what = waiting_for()
        raise FetchError(Cause.TIMEOUT, f"{message} waiting for {what}" if what else message) from None
