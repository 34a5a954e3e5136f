"""Raw pages, compressed against a key frame. There are no chains, so any other version can be pruned."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select

from lookout.errors import NotFoundError, UnusableStoreError
from lookout.model.state import Snapshot
from lookout.store.database import Store
from lookout.store.schema import snapshots

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SMALL_PAGE = 500_000  # bytes; past this the quick level loses sight of the key frame
SHORTEST_KEY = 64

_key = snapshots.alias("key_frame")
_DATA = (
    select(snapshots.c.id, snapshots.c.data, snapshots.c.key_id, _key.c.data.label("key_data"))
    .outerjoin(_key, _key.c.id == snapshots.c.key_id)
    .where(snapshots.c.id == bindparam("id"))
)
_INSERT = insert(snapshots)


@dataclass(frozen=True, slots=True)
class Packed:
    data: bytes
    key_id: int | None = None


def _compress(body: bytes, key: bytes | None = None) -> bytes:
    parameter = zstd.CompressionParameter
    # Without the checksum, a wrong key frame would give wrong bytes and no error.
    options: dict[int, int] = {
        parameter.compression_level: 3 if key and len(body) < SMALL_PAGE else 9,
        parameter.checksum_flag: 1,
    }
    if not key:
        return zstd.compress(body, options=options)
    if len(body) >= SMALL_PAGE:
        options[parameter.window_log] = min(27, (len(body) + len(key)).bit_length())
        options[parameter.enable_long_distance_matching] = 1
    return zstd.compress(body, options=options, zstd_dict=zstd.ZstdDict(key, is_raw=True).as_prefix)


def _decompress(store: Store, data: bytes, key: bytes | None = None) -> bytes:
    try:
        return zstd.decompress(data, zstd_dict=zstd.ZstdDict(key, is_raw=True).as_prefix if key else None)
    except zstd.ZstdError as error:
        raise UnusableStoreError(
            f"A stored page in {store.path} is damaged. Bring back a backup with `lookout restore FILE`."
        ) from error


def _row(store: Store, snapshot_id: int) -> Any:
    with store.read() as connection:
        row = connection.execute(_DATA, {"id": snapshot_id}).first()
    if row is None:
        raise NotFoundError("That version of the page is no longer kept.")
    return row


def load_body(store: Store, snapshot_id: int) -> bytes:
    row = _row(store, snapshot_id)
    return _decompress(store, row.data, row.key_data and _decompress(store, row.key_data))


def pack(store: Store, body: bytes, like: int | None = None) -> Packed:
    """Compress a page, against the key frame of the snapshot `like` while that saves half or more."""
    if like is not None:
        row = _row(store, like)
        key_data = row.key_data or row.data
        if len(key := _decompress(store, key_data)) >= SHORTEST_KEY:
            delta = _compress(body, key)
            if len(delta) * 2 <= len(key_data):
                return Packed(delta, row.key_id or row.id)
    return Packed(_compress(body))


def insert_snapshot(connection: Connection, watch_id: int, snapshot: Snapshot, packed: Packed) -> int:
    values = {
        "watch_id": watch_id,
        "at": snapshot.at,
        "url": snapshot.url,
        "status": snapshot.status,
        "content_type": snapshot.content_type,
        "encoding": snapshot.encoding,
        "digest": snapshot.digest,
        "key_id": packed.key_id,
        "data": packed.data,
    }
    return connection.execute(_INSERT, values).lastrowid


def lazy_body(store: Store, snapshot_id: int) -> Callable[[], bytes]:
    return cache(partial(load_body, store, snapshot_id))


def load_snapshot(store: Store, snapshot_id: int) -> Snapshot:
    columns = [column for column in snapshots.c if column.name != "data"]
    with store.read() as connection:
        row = connection.execute(select(*columns).where(snapshots.c.id == snapshot_id)).first()
    if row is None:
        raise NotFoundError("That version of the page is no longer kept.")
    body = lazy_body(store, row.id)
    return Snapshot(row.url, row.at, row.digest, body, row.status, row.content_type, row.encoding, row.id)
