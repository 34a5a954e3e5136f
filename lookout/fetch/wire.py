"""One request and its reply."""

from collections.abc import Callable, Container
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from urllib.request import getproxies, proxy_bypass

from lookout.fetch.addresses import Resolver, is_loopback
from lookout.fetch.dialling import private_address
from lookout.fetch.failing import FetchError, too_large
from lookout.fetch.inflate import cut_short, inflate
from lookout.fetch.links import IdleLinks, Link, Origin
from lookout.fetch.sites import DEFAULT_PORTS, site_named
from lookout.fetch.stack import httpcore, httpx
from lookout.model.fetching import Cause


def origin_of(url: httpx.URL) -> Origin:
    return url.scheme, url.raw_host, url.port or DEFAULT_PORTS[url.scheme]


def site_at(url: httpx.URL) -> str:
    _, host, port = origin_of(url)
    return site_named(host.decode(), port)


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


Fields = list[tuple[bytes, bytes]]


class Headers(dict[str, str]):
    """A reply's headers by their names in lower case. Latin-1 keeps every byte that was sent."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        for raw_name, raw_value in fields:
            name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
            self[name] = f"{self[name]}, {value}" if name in self else value

    def each(self, name: bytes) -> list[str]:
        return [value.decode("latin-1") for known, value in self.fields if known.lower() == name]


@dataclass(frozen=True, slots=True, repr=False)
class Reply:
    url: httpx.URL
    status: int
    headers: Headers
    body: bytes = b""
    public: bool | None = None  # None: only the proxy knows


class _NoReplyError(FetchError):
    pass


class Wire:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.idle = IdleLinks()

    async def send(self, hop: Hop, route: Route, reading: Reading) -> Reply:
        proxy = route.proxy or self._proxy_from_environment(hop.url)
        if proxy and route.public_only and not await self._resolves_publicly(hop.url):
            raise private_address(hop.url.host)
        destination = (origin_of(hop.url), proxy, route.ca_file)
        # A kept connection may have been closed just now. Only what is safe to repeat risks that.
        if hop.method == "GET" and (link := self.idle.take(destination, public_only=route.public_only)):
            try:
                return await self._exchange(link, hop, reading)
            except _NoReplyError:
                pass
        link = Link(destination, self._resolver, public_only=route.public_only)
        return await self._exchange(link, hop, reading)

    async def onward(self, route: Route, reply: Reply) -> Route:
        """The route to wherever the reply leads. From the public internet there is no way back in."""
        if route.public_only:
            return route
        public = await self._resolves_publicly(reply.url, any) if reply.public is None else reply.public
        return replace(route, public_only=public)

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

    async def _exchange(self, link: Link, hop: Hop, reading: Reading) -> Reply:
        reusable = False
        try:
            response = await _ask(link, hop)
            status, headers, body = response.status, Headers(response.headers), b""
            if status == 304 or hop.method == "HEAD" or headers.get("content-length") == "0":
                if _stays_open(response, headers):
                    await _read(response, 0)
            elif status in reading.statuses:
                reading.on_start()
                body = await _body(response, headers, reading)
            reusable = link.reusable
        finally:
            if reusable:
                self.idle.keep(link)
            else:
                link.hang_up()
        return Reply(hop.url, status, headers, body, link.public)


def _stays_open(response: httpcore.Response, headers: Headers) -> bool:
    return response.extensions["http_version"] == b"HTTP/1.1" and headers.get("connection") != "close"


async def _ask(link: Link, hop: Hop) -> httpcore.Response:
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
        return await link.ask(request)
    except httpcore.LocalProtocolError:
        raise FetchError(Cause.CONFIG, "has a method, header or cookie that HTTP does not allow") from None
    except httpcore.ProxyError as error:
        raise FetchError(Cause.CONNECTION, f"was refused by the proxy ({str(error)[:80].strip()})") from None
    except (httpcore.RemoteProtocolError, httpcore.NetworkError) as error:
        if isinstance(error, httpcore.RemoteProtocolError) and error.__cause__:  # the parser's complaint
            raise FetchError(
                Cause.CONNECTION, "sent a status line or header that is not valid HTTP"
            ) from None
        raise _NoReplyError(Cause.CONNECTION, "hung up without a reply") from None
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


async def _body(response: httpcore.Response, headers: Headers, reading: Reading) -> bytes:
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
