"""TLS contexts. Each costs tens of milliseconds, so it is built on first use, and once."""

import ssl
from functools import cache, lru_cache
from pathlib import Path

from lookout.fetch.failing import FetchError
from lookout.fetch.stack import httpx
from lookout.model.fetching import Cause


@cache
def default_context() -> ssl.SSLContext:
    return _usual_context()


def _usual_context() -> ssl.SSLContext:
    context = httpx.create_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def context_for(ca_file: Path | None) -> ssl.SSLContext:
    """A context that trusts the usual authorities and those in the file."""
    try:
        return _context_with(ca_file.read_bytes()) if ca_file else default_context()
    except (OSError, ValueError) as error:
        unreadable = isinstance(error, OSError) and not isinstance(error, ssl.SSLError)
        reason = getattr(error, "strerror", "") if unreadable else "it holds no certificate"
        raise FetchError(Cause.CONFIG, f"cannot use {ca_file or 'SSL_CERT_FILE'}: {reason}") from None


@lru_cache(maxsize=16)
def _context_with(content: bytes) -> ssl.SSLContext:
    context = _usual_context()
    # Dropping all that is not ASCII text makes PEM of a file with a BOM, in UTF-16, or with comments.
    text = content.replace(b"\0", b"").decode("ascii", "ignore")
    context.load_verify_locations(cadata=text if "-----BEGIN" in text else content)
    return context
