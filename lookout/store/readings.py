"""A cache of each watch's baseline as it was read. It can always be made again from the snapshot.

An entry serves only the installation that wrote it, so its layout is no part of the stored format.
"""

from dataclasses import astuple, dataclass, fields
from decimal import Decimal
from operator import attrgetter
from typing import Any

import msgpack
from sqlalchemy import LargeBinary, bindparam, cast, select

from lookout.model.page import Attribute, Block, Item, Page, Product, Variant
from lookout.model.state import CacheEntry
from lookout.store.database import Store
from lookout.store.schema import readings
from lookout.store.snapshots import compress, decompress

_PAGE_FIELDS = [each.name for each in fields(Page) if each.compare and each.name not in ("blocks", "body")]
_OF_BLOCK, _OF_ITEM = (attrgetter(*(each.name for each in fields(kind))) for kind in (Block, Item))
_DECIMAL, _RANGE = 1, 2  # msgpack's codes for them

_DATA = select(cast(readings.c.data, LargeBinary)).where(
    readings.c.watch_id == bindparam("watch"), readings.c.key == bindparam("key")
)


@dataclass(frozen=True, slots=True)
class ReadingCache:
    store: Store
    version: str  # of the installed code and libraries

    def load(self, watch_id: int, key: str) -> Page | None:
        """The page has no body and no tree."""
        data = self.store.value(_DATA, watch=watch_id, key=self.version + key)
        return _unpacked(packed) if data and (packed := decompress(data)) else None

    def row(self, watch_id: int, entry: CacheEntry) -> dict[str, Any]:
        data = compress(_packed(entry.page), level=1)
        return {"watch_id": watch_id, "key": self.version + entry.key, "data": data}


def _packed(page: Page) -> bytes:
    facts = {name: getattr(page, name) for name in _PAGE_FIELDS}
    parts = facts, [*map(_OF_BLOCK, page.blocks)], [*map(_OF_ITEM, page.items)], astuple(page.product)
    packed: bytes = msgpack.packb(parts, default=_extension, unicode_errors="surrogatepass")
    return packed


def _unpacked(packed: bytes) -> Page:
    facts, blocks, items, (*offer, variants, followed) = msgpack.unpackb(
        packed, use_list=False, ext_hook=_from_extension, unicode_errors="surrogatepass"
    )
    whole: list[Any] = [*offer, tuple(Variant(*each) for each in variants), followed]
    return Page(
        blocks=tuple(map(_block, blocks)),
        load_items=lambda page, shapes: tuple(Item(*each) for each in items),
        load_product=lambda page: Product(*whole),
        **facts,
    )


def _block(values: Any) -> Block:
    """Its attributes are its last field."""
    return Block(*(*values[:-1], tuple(map(Attribute._make, values[-1]))) if values[-1] else values)


def _extension(value: Decimal | range) -> Any:
    if isinstance(value, range):
        return msgpack.ExtType(_RANGE, b"%d %d" % (value.start, value.stop))
    return msgpack.ExtType(_DECIMAL, str(value).encode())


def _from_extension(code: int, data: bytes) -> Decimal | range:
    return range(*map(int, data.split())) if code == _RANGE else Decimal(data.decode())
