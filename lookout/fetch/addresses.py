"""Names to addresses, and which addresses belong to the public internet."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from itertools import chain, zip_longest

_NAT64 = IPv6Network("64:ff9b::/96")
_LOCAL_NAT64 = IPv6Network("64:ff9b:1::/48")
# Look-ups block. With threads of their own, a dead name server holds up nothing else.
_LOOKUPS = ThreadPoolExecutor(32, "lookout-names")


@dataclass(frozen=True, slots=True)
class Address:
    ip: str
    public: bool


Resolver = Callable[[str], Awaitable[Sequence[Address]]]
"""From a host to its addresses, best first. It raises `socket.gaierror` for an unknown name."""


async def system_resolver(host: str) -> Sequence[Address]:
    if address := _literal(host):
        return [address]
    if _is_localhost(host):
        return [Address("127.0.0.1", public=False), Address("::1", public=False)]
    loop = asyncio.get_running_loop()
    found = await loop.run_in_executor(
        _LOOKUPS, socket.getaddrinfo, host.encode(), None, 0, socket.SOCK_STREAM
    )
    # The families take turns, so that one that is broken here costs a single attempt.
    families: dict[int, list[str]] = {}
    for family, *_, place in found:
        families.setdefault(family, []).append(str(place[0]))
    return [Address(ip, is_public(ip)) for ip in chain(*zip_longest(*families.values())) if ip]


def is_public(ip: str) -> bool:
    address = ip_address(ip)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if carried := carried or address.ipv4_mapped or address.sixtofour:
            return is_public(str(carried))
        if address.is_site_local or address.is_reserved or address in _LOCAL_NAT64:
            return False
    return address.is_global and not address.is_multicast


def is_loopback(host: str) -> bool:
    return _is_localhost(host) or (_literal(host) is not None and ip_address(host).is_loopback)


def _is_localhost(host: str) -> bool:
    return host.rstrip(".").rpartition(".")[2] == "localhost"


@lru_cache(maxsize=256)
def _literal(host: str) -> Address | None:
    try:
        return Address(host, is_public(host))
    except ValueError:
        return None
