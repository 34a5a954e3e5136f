"""Opens sockets, each to an address that was checked."""

import asyncio
import errno
import os
import socket
from collections.abc import Sequence
from typing import Any

from lookout.fetch.addresses import Address, Resolver
from lookout.fetch.failing import FetchError
from lookout.fetch.stack import httpcore
from lookout.fetch.streams import SocketStream
from lookout.model.fetching import Cause

SECONDS_PER_ADDRESS = 4  # before the next one is tried; the last has the rest of the deadline
NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ENETDOWN, errno.EAFNOSUPPORT)


def private_address(host: str) -> FetchError:
    return FetchError(
        Cause.REDIRECT, f"redirects to {host}, a private address; a public page may not do that"
    )


class Dialler(httpcore.AsyncNetworkBackend):
    """Opens one connection, and remembers where it went."""

    def __init__(self, resolver: Resolver, *, public_only: bool, to_proxy: bool) -> None:
        self._resolver = resolver
        self._public_only = public_only and not to_proxy
        self._role = "the proxy " if to_proxy else ""
        self._socket: socket.socket | None = None
        self.public = False

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> SocketStream:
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
        for number, address in enumerate(addresses, 1):
            try:
                if number == len(addresses):
                    return await self._connect(address, port)
                async with asyncio.timeout(SECONDS_PER_ADDRESS):
                    return await self._connect(address, port)
            except OSError as error:
                errors.append(error)
                self.hang_up()
        raise _unreachable(f"{self._role}{host}:{port}", errors)

    async def _connect(self, address: Address, port: int) -> SocketStream:
        self._socket = socket.socket(socket.AF_INET6 if ":" in address.ip else socket.AF_INET)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(self._socket, (address.ip, port))
        self.public = address.public
        return SocketStream(self._socket)

    def hang_up(self) -> None:
        if self._socket:
            self._socket.close()


def _unreachable(place: str, errors: Sequence[OSError]) -> FetchError:
    """A machine without IPv6 has no route to half the addresses: any other error says more."""
    error = next((error for error in errors if error.errno not in NO_ROUTE), None)
    if error is None:
        return FetchError(Cause.NETWORK, f"has no route to {place}; this machine may be offline")
    if isinstance(error, TimeoutError):
        return FetchError(Cause.TIMEOUT, f"timed out connecting to {place}")
    reason = os.strerror(error.errno).lower() if error.errno else "no reason given"
    return FetchError(Cause.CONNECTION, f"could not connect to {place} ({reason})")
