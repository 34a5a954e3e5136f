"""Sockets for httpcore, straight on asyncio: each goes to an address that was checked."""

import asyncio
import errno
import os
import ssl
from collections import deque
from collections.abc import Sequence
from typing import Any, cast

from lookout.fetch.addresses import Address, Resolver
from lookout.fetch.failing import FetchError
from lookout.fetch.stack import httpcore
from lookout.model.fetching import Cause

SECONDS_PER_ADDRESS = 4  # before the next one is tried; the last has the rest of the deadline
MOST_UNREAD_CHUNKS = 8
NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ENETDOWN)


def private_address(host: str) -> FetchError:
    return FetchError(
        Cause.REDIRECT, f"redirects to {host}, a private address; a public page may not do that"
    )


class Stream(asyncio.Protocol, httpcore.AsyncNetworkStream):
    """It ignores httpcore's timeouts, since the whole fetch has one deadline."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._chunks: deque[bytes] = deque()
        self._stirred = asyncio.Event()
        self._ended = False
        self._error: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._chunks.append(data)
        self._stirred.set()
        if len(self._chunks) >= MOST_UNREAD_CHUNKS:
            self._transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended, self._error = True, exc
        self._stirred.set()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while not self._chunks:
            if self._error:
                raise httpcore.ReadError from self._error
            if self._ended:
                return b""
            self._stirred.clear()
            self._transport.resume_reading()
            await self._stirred.wait()
        chunk = self._chunks.popleft()
        if len(chunk) > max_bytes:
            self._chunks.appendleft(chunk[max_bytes:])
        return chunk[:max_bytes]

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer and not self._ended:
            self._transport.write(buffer)

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Stream":
        loop, host = asyncio.get_running_loop(), (server_hostname or "").rstrip(".")
        try:
            secured = await loop.start_tls(self._transport, self, ssl_context, server_hostname=host)
        except ssl.SSLCertVerificationError as error:
            reason = error.verify_message.rstrip(".")
            cure = "; if a private authority signed it, set ca_file" if _lacks_authority(reason) else ""
            raise FetchError(Cause.CERTIFICATE, f"has a bad certificate at {host} ({reason}){cure}") from None
        except (OSError, ValueError) as error:
            reason = (getattr(error, "reason", None) or "it hung up").lower().replace("_", " ")
            message = f"could not agree on TLS with {host} ({reason}); does that port speak https?"
            raise FetchError(Cause.CONNECTION, message) from None
        if secured is None:
            raise httpcore.ReadError
        self._transport = secured
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":
            return self._ended or bool(self._chunks)
        return self._transport.get_extra_info(info)

    def close(self) -> None:
        if not self._ended:
            self._ended = True
            self._transport.abort()

    async def aclose(self) -> None:
        self.close()


def _lacks_authority(reason: str) -> bool:
    return "issuer" in reason or "signed" in reason


class Dialler(httpcore.AsyncNetworkBackend):
    """Opens one connection, and remembers where it went."""

    def __init__(self, resolver: Resolver, *, public_only: bool, to_proxy: bool) -> None:
        self._resolver = resolver
        self._public_only = public_only and not to_proxy
        self._role = "the proxy " if to_proxy else ""
        self._stream: Stream | None = None
        self.public = False

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> Stream:
        try:
            addresses = await self._resolver(host)
        except OSError:
            message = f"could not find {self._role}{host}: the name is unknown, or this machine is offline"
            raise FetchError(Cause.NETWORK, message) from None
        if self._public_only:
            addresses = [address for address in addresses if address.public]
            if not addresses:
                raise private_address(host)
        errors: list[OSError] = []
        self._stream = await self._first_to_answer(addresses, port, errors)
        if self._stream is None:
            raise _unreachable(f"{self._role}{host}:{port}", errors)
        return self._stream

    async def _first_to_answer(
        self, addresses: Sequence[Address], port: int, errors: list[OSError]
    ) -> Stream | None:
        loop = asyncio.get_running_loop()
        for number, address in enumerate(addresses, 1):
            try:
                async with asyncio.timeout(SECONDS_PER_ADDRESS if number < len(addresses) else None):
                    _, stream = await loop.create_connection(Stream, address.ip, port)
            except OSError as error:
                errors.append(error)
            else:
                self.public = address.public
                return stream
        return None

    def hang_up(self) -> None:
        if self._stream:
            self._stream.close()


def _unreachable(place: str, errors: Sequence[OSError]) -> FetchError:
    """A machine without IPv6 has no route to half the addresses: any other error says more."""
    error = next((error for error in errors if error.errno not in NO_ROUTE), None)
    if error is None:
        return FetchError(Cause.NETWORK, f"has no route to {place}; this machine may be offline")
    if isinstance(error, TimeoutError):
        return FetchError(Cause.TIMEOUT, f"timed out connecting to {place}")
    reason = os.strerror(error.errno).lower() if error.errno else "no reason given"
    return FetchError(Cause.CONNECTION, f"could not connect to {place} ({reason})")
