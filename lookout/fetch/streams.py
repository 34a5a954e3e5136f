"""Bytes for httpcore, straight on a socket: asyncio's transports cost more to set up than a 304 does.

Both streams ignore httpcore's timeouts, since the whole fetch has one deadline.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from typing import Any

from lookout.fetch.failing import FetchError
from lookout.fetch.stack import httpcore
from lookout.model.fetching import Cause

CHUNK = 64 * 1024


class Stream(httpcore.AsyncNetworkStream):
    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Stream":
        host = (server_hostname or "").rstrip(".")
        try:
            secured = TlsStream(self, ssl_context, host)
            await secured.shake_hands()
        except ssl.SSLCertVerificationError as error:
            reason = error.verify_message.rstrip(".")
            lacks_authority = "issuer" in reason or "signed" in reason
            cure = "; if a private authority signed it, set ca_file" if lacks_authority else ""
            raise FetchError(Cause.CERTIFICATE, f"has a bad certificate at {host} ({reason}){cure}") from None
        except (ssl.SSLError, httpcore.NetworkError, ValueError) as error:
            reason = (getattr(error, "reason", None) or "it hung up").lower().replace("_", " ")
            message = f"could not agree on TLS with {host} ({reason}); does that port speak https?"
            raise FetchError(Cause.CONNECTION, message) from None
        return secured


class SocketStream(Stream):
    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self._loop = asyncio.get_running_loop()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        await asyncio.sleep(0)  # or a server that never pauses would hold the loop, and so the deadline
        try:
            return await self._loop.sock_recv(self._socket, max_bytes)
        except OSError as error:
            raise httpcore.ReadError from error

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        try:
            if buffer:
                await self._loop.sock_sendall(self._socket, buffer)
        except OSError as error:
            raise httpcore.WriteError from error

    def get_extra_info(self, info: str) -> Any:
        if info != "is_readable":
            return None
        try:
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    async def aclose(self) -> None:
        self._socket.close()


class TlsStream(Stream):
    """It lies on any other stream, as TLS through an https proxy needs."""

    def __init__(self, below: Stream, context: ssl.SSLContext, host: str) -> None:
        self._below = below
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)

    async def shake_hands(self) -> None:
        while True:
            with suppress(ssl.SSLWantReadError):
                return self._tls.do_handshake()  # its last message leaves with the request
            if not await self._receive():
                raise httpcore.ReadError

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while True:
            try:
                return self._tls.read(max_bytes)
            except ssl.SSLWantReadError:
                pass
            except ssl.SSLError as error:
                raise httpcore.ReadError from error
            # Many servers hang up without TLS's farewell. HTTP's framing shows whether anything is missing.
            if not await self._receive():
                return b""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        try:
            if buffer:
                self._tls.write(buffer)
        except ssl.SSLError as error:
            raise httpcore.WriteError from error
        await self._below.write(self._outgoing.read())

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable" and (self._incoming.pending or self._tls.pending()):
            return True
        return self._below.get_extra_info(info)

    async def aclose(self) -> None:
        await self._below.aclose()

    async def _receive(self) -> bool:
        """Send what TLS has to say, and hand it the next bytes. False if there will be none."""
        await self._below.write(self._outgoing.read())
        return bool(self._incoming.write(await self._below.read(CHUNK)))
