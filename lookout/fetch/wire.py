"""One request and its reply, over connections that are kept for a moment.

This drives httpx's transport layer, httpcore, one connection at a time. Its pool costs the square of the
requests that wait, and httpx's own transport cannot be told which address to connect to.
"""

import time
from collections.abc import Callable, Container
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from urllib.request import getproxies, proxy_bypass

from lookout.fetch.addresses import Resolver, is_loopback
from lookout.fetch.failing import FetchError, too_large
from lookout.fetch.inflate import cut_short, inflate
from lookout.fetch.sites import DEFAULT_PORTS
from lookout.fetch.sockets import Dialler, private_address
from lookout.fetch.stack import httpcore, httpx
from lookout.fetch.tls import context_for
from lookout.model.fetching import Cause

IDLE_SECONDS = 15
MOST_IDLE = 64
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")

Origin = tuple[str, bytes, int]


def origin_of(url: httpx.URL) -> Origin:
    return url.scheme, url.raw_host, url.port or DEFAULT_PORTS[url.scheme]


@dataclass(frozen=True, slots=True, repr=False)
class Route:
    """How a request travels."""

    proxy: str | None = None
    ca_file: Path | None = None
    public_only: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class Hop:
    url: httpx.URL
    headers: dict[str, str]  # names in their usual capitals, so that each is there once
    method: str = "GET"
    body: bytes | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """Which bodies are read, and how much of them."""

    statuses: Container[int]
    limit: int
    on_start: Callable[[], None] = lambda: None
    beginning_will_do: bool = False  # then a body over the limit is cut, somewhere past it, and is no failure


@dataclass(frozen=True, slots=True, repr=False)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes = b""
    public: bool | None = None  # None: only the proxy knows


@dataclass(eq=False, slots=True, repr=False)
class _Link:
    key: tuple[Origin, str | None, Path | None]
    dialler: Dialler
    connection: httpcore.AsyncConnectionInterface
    used_at: float = field(default_factory=time.monotonic)


class _NoReplyError(FetchError):
    pass


class Wire:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._idle: list[_Link] = []

    async def send(self, hop: Hop, route: Route, reading: Reading) -> Reply:
        proxy = route.proxy or self._proxy_from_environment(hop.url)
        if proxy and route.public_only and not await self._resolves_publicly(hop.url):
            raise private_address(hop.url.host)
        key = (origin_of(hop.url), proxy, route.ca_file)
        # A kept connection may have been closed just now. Only what is safe to repeat risks that.
        if hop.method == "GET" and (link := self._reuse(key, route.public_only and not proxy)):
            try:
                return await self._exchange(link, hop, reading)
            except _NoReplyError:
                pass
        return await self._exchange(self._open(key, route.public_only), hop, reading)

    async def onward(self, route: Route, reply: Reply) -> Route:
        """The route to wherever the reply leads. From the public internet there is no way back in."""
        if route.public_only:
            return route
        public = await self._resolves_publicly(reply.url, any) if reply.public is None else reply.public
        return replace(route, public_only=public)

    def close_idle(self, older_than: float = IDLE_SECONDS) -> None:
        now = time.monotonic()
        while self._idle and (len(self._idle) > MOST_IDLE or now - self._idle[0].used_at >= older_than):
            self._idle.pop(0).dialler.hang_up()

    async def _resolves_publicly(self, url: httpx.URL, enough: Callable[[list[bool]], bool] = all) -> bool:
        """Behind a proxy, a name that is unknown here is taken for a public one."""
        try:
            return enough([address.public for address in await self._resolver(url.raw_host.decode())])
        except OSError:
            return True

    @cached_property
    def _proxies(self) -> dict[str, str]:
        return getproxies()

    def _proxy_from_environment(self, url: httpx.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or is_loopback(url.raw_host.decode()) or proxy_bypass(url.netloc.decode()):
            return None
        return proxy

    def _reuse(self, key: object, public_only: bool) -> _Link | None:
        self.close_idle()
        for link in reversed(self._idle):
            if link.key == key and (link.dialler.public or not public_only):
                self._idle.remove(link)
                if not link.connection.has_expired():
                    return link
                link.dialler.hang_up()
                break
        return None

    def _open(self, key: tuple[Origin, str | None, Path | None], public_only: bool) -> _Link:
        (scheme, host, port), proxy, ca_file = key
        dialler = Dialler(self._resolver, public_only=public_only, to_proxy=bool(proxy))
        factory = httpcore.AsyncConnectionPool(
            ssl_context=context_for(ca_file) if scheme == "https" else None,
            proxy=_proxy(proxy, ca_file) if proxy else None,
            network_backend=dialler,
        )
        return _Link(key, dialler, factory.create_connection(httpcore.Origin(scheme.encode(), host, port)))

    async def _exchange(self, link: _Link, hop: Hop, reading: Reading) -> Reply:
        reusable = False
        try:
            response = await _ask(link.connection, hop)
            headers = httpx.Headers(response.headers, encoding="latin-1")
            body = b""
            if response.status in reading.statuses:
                reading.on_start()
                body = await _body(response, headers, reading)
            elif response.status == 304 or headers.get("content-length") == "0":
                await _read(response, 0)
            reusable = link.connection.is_available()
        finally:
            if reusable:
                link.used_at = time.monotonic()
                self._idle.append(link)
                self.close_idle()
            else:
                link.dialler.hang_up()
        return Reply(hop.url, response.status, headers, body, None if link.key[1] else link.dialler.public)


def _proxy(address: str, ca_file: Path | None) -> httpcore.Proxy:
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        message = f"has a proxy that is not a URL of {', '.join(PROXY_SCHEMES[:-1])} or {PROXY_SCHEMES[-1]}"
        raise FetchError(Cause.CONFIG, message) from None
    context = context_for(ca_file) if proxy.url.scheme == "https" else None
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=context)


async def _ask(connection: httpcore.AsyncConnectionInterface, hop: Hop) -> httpcore.Response:
    """Errors of the protocol quote what was sent or received, so their words are never passed on."""
    url = hop.url
    headers = {"Host": url.netloc.decode()} | hop.headers
    if hop.body is not None or hop.method in ("POST", "PUT", "PATCH"):
        headers["Content-Length"] = str(len(hop.body or b""))
    request = httpcore.Request(
        hop.method.encode(errors="replace"),
        httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
        headers=[(name.encode(), _header_bytes(value)) for name, value in headers.items()],
        content=hop.body,
    )
    try:
        return await connection.handle_async_request(request)
    except httpcore.LocalProtocolError:
        raise FetchError(Cause.CONFIG, "has a method, header or cookie that HTTP does not allow") from None
    except httpcore.ProxyError as error:
        raise FetchError(Cause.CONNECTION, f"was refused by the proxy ({str(error)[:80].strip()})") from None
    except (httpcore.RemoteProtocolError, httpcore.NetworkError):
        raise _NoReplyError(
            Cause.CONNECTION, "hung up without a reply, or sent one that is not HTTP"
        ) from None
    except Exception as error:
        if type(error).__module__.startswith("socksio"):  # httpcore lets these through
            raise FetchError(Cause.CONNECTION, "has a proxy that does not speak SOCKS5") from None
        raise


def _header_bytes(value: str) -> bytes:
    """What a server sent is held as Latin-1, and so goes back byte for byte."""
    try:
        return value.strip(" \t\r\n").encode("latin-1")
    except UnicodeEncodeError:
        return value.strip().encode(errors="replace")


async def _body(response: httpcore.Response, headers: httpx.Headers, reading: Reading) -> bytes:
    limit, promised = reading.limit, int(headers.get("content-length", 0))
    if promised > limit and not reading.beginning_will_do:
        raise too_large(limit)
    body = await _read(response, limit)
    try:
        # Nothing is awaited from here on, so however many bombs arrive, one is in memory at a time.
        inflated = inflate(body, headers.get("content-encoding", ""), limit)
    except FetchError:
        if len(body) > limit:  # it was cut here, for its size
            raise too_large(limit) from None
        raise
    if max(len(body), len(inflated)) > limit and not reading.beginning_will_do:
        raise too_large(limit)
    return inflated


async def _read(response: httpcore.Response, limit: int) -> bytes:
    """The bytes as they were sent, up to the first chunk that passes the limit."""
    chunks, size = [], 0
    try:
        async with aclosing(cast(Any, response.stream).__aiter__()) as stream:
            async for chunk in stream:
                chunks.append(chunk)
                size += len(chunk)
                if size > limit:
                    break
    except (httpcore.RemoteProtocolError, httpcore.NetworkError):
        raise cut_short() from None
    await response.aclose()
    return b"".join(chunks)
