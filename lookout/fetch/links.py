"""Connections of httpx's transport layer, httpcore, and the few that are kept for a moment.

Its own pool costs the square of the requests that wait, and cannot be told which address to connect to.
"""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

from lookout.fetch.addresses import Resolver
from lookout.fetch.dialling import Dialler
from lookout.fetch.failing import FetchError
from lookout.fetch.stack import httpcore, httpx
from lookout.fetch.streams import Stream
from lookout.fetch.tls import context_for
from lookout.model.fetching import Cause

IDLE_SECONDS = 15
MOST_IDLE = 64

Origin = tuple[str, bytes, int]
Destination = tuple[Origin, str | None, Path | None]  # with the proxy and the file of authorities


class _Direct(httpcore.AsyncHTTP11Connection):
    """Only one fetch holds it at a time. Its lock would cost two rounds of the event loop for nothing."""

    READ_NUM_BYTES = 256 * 1024  # most pages then take one pass through the parser

    def __init__(self, origin: httpcore.Origin, stream: Stream) -> None:
        super().__init__(origin, stream)
        self._state_lock = cast(Any, nullcontext())


class Link:
    """One connection, which opens with its first request."""

    def __init__(self, destination: Destination, resolver: Resolver, *, public_only: bool) -> None:
        self.destination = destination
        self._proxied = bool(destination[1])
        self._dialler = Dialler(resolver, public_only=public_only, to_proxy=self._proxied)
        self._connection: httpcore.AsyncConnectionInterface | None = None

    @property
    def public(self) -> bool | None:
        """Whether it leads to a public address. None: only the proxy knows."""
        return None if self._proxied else self._dialler.public

    @property
    def reusable(self) -> bool:
        return self._connection is not None and self._connection.is_available()

    @property
    def dropped(self) -> bool:
        """Whether the other end has hung up, or spoken out of turn."""
        return self._connection is None or self._connection.has_expired()

    async def ask(self, request: httpcore.Request) -> httpcore.Response:
        if self._connection is None:
            self._connection = await self._open(request.url.origin)
        return await self._connection.handle_async_request(request)

    def hang_up(self) -> None:
        self._dialler.hang_up()

    async def _open(self, origin: httpcore.Origin) -> httpcore.AsyncConnectionInterface:
        _, proxy, ca_file = self.destination
        context = context_for(ca_file) if origin.scheme == b"https" else None
        if proxy:
            factory = httpcore.AsyncConnectionPool(
                context, _proxy(proxy, ca_file), network_backend=self._dialler
            )
            return factory.create_connection(origin)
        host = origin.host.decode()
        stream = await self._dialler.connect_tcp(host, origin.port)
        return _Direct(origin, await stream.start_tls(context, host) if context else stream)


def _proxy(address: str, ca_file: Path | None) -> httpcore.Proxy:
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        message = "has a proxy that is not a URL of http, https, socks5 or socks5h"
        raise FetchError(Cause.CONFIG, message) from None
    context = context_for(ca_file) if proxy.url.scheme == "https" else None
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=context)


class IdleLinks:
    def __init__(self) -> None:
        self._since: dict[Link, float] = {}  # the oldest first

    def keep(self, link: Link) -> None:
        self._since[link] = time.monotonic()
        self.close()

    def take(self, destination: Destination, *, public_only: bool) -> Link | None:
        self.close()
        for link in reversed(self._since):
            if link.destination == destination and not (public_only and link.public is False):
                del self._since[link]
                if not link.dropped:
                    return link
                link.hang_up()
                break
        return None

    def close(self, older_than: float = IDLE_SECONDS) -> None:
        latest = time.monotonic() - older_than
        while self._since:
            link = next(iter(self._since))
            if self._since[link] > latest and len(self._since) <= MOST_IDLE:
                break
            del self._since[link]
            link.hang_up()
