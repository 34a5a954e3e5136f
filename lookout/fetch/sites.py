"""A site is a host and a port."""

from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

from lookout.model.settings import Manners

DEFAULT_PORTS = {"http": 80, "https": 443}


def site_of(url: str) -> str:
    """The URL's "host:port". One that has none, as with `${NAME}` for a port, stands for itself."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return url
    return site_named(host, port) if host else url


def site_named(host: str, port: int | None) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{_ascii(host.rstrip('.'))}:{port}"


def delay_for(manners: Manners, url: str) -> timedelta:
    return delay_at(manners, site_of(url))


def delay_at(manners: Manners, site: str) -> timedelta:
    if not manners.site_delays:
        return manners.host_delay
    host, _, port = site.rpartition(":")
    hosts = (host, host.strip("[]"), _unicode(host))
    for key in (*(f"{spelling}:{port}" for spelling in hosts), *hosts):
        if key in manners.site_delays:
            return manners.site_delays[key]
    return manners.host_delay


def _ascii(host: str) -> str:
    if not host.isascii():
        with suppress(UnicodeError):
            return host.encode("idna").decode()
    return host


def _unicode(host: str) -> str:
    if "xn--" in host:
        with suppress(UnicodeError):
            return host.encode().decode("idna")
    return host
