"""Raw pages, compressed against a key frame. There are no chains, so any other version can be pruned."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from lookout.model.errors import NotFoundError, UnusableStoreError
from lookout.model.state import Snapshot
from lookout.store.database import Query, Store
from lookout.store.schema import snapshots

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGE_PAGE = 500_000  # bytes; from here zstd needs its long-distance matching to find the key frame's text
SHORTEST_KEY = 64

_key = snapshots.alias("key_frame")
_IS_ASKED = snapshots.c.id == bindparam("id")
_DATA = (
    select(*snapshots.c["data", "key_id"], _key.c.data.label("key_data"))
    .outerjoin(_key, _key.c.id == snapshots.c.key_id)
    .where(_IS_ASKED)
)
_FACTS = select(*(column for column in snapshots.c if column.name != "data")).where(_IS_ASKED)
_INSERT = insert(snapshots)


@dataclass(frozen=True, slots=True)
class Packed:
    data: bytes
    key_id: int | None = None


class _KeyFrame(NamedTuple):
    id: int
    body: bytes
    packed_size: int


def compress(body: bytes, key: bytes | None = None, *, level: int = 6) -> bytes:
    parameter = zstd.CompressionParameter
    # Without the checksum, a wrong key frame would give wrong bytes and no error.
    options: dict[int, int] = {parameter.compression_level: level, parameter.checksum_flag: 1}
    if not key:
        return zstd.compress(body, options=options)
    # The quickest level does as well as any, once its table and window take in the whole key frame.
    bits = (len(body) + len(key)).bit_length()
    options[parameter.compression_level] = 1
    options[parameter.hash_log] = min(max(bits - 2, 12), 22)
    options[parameter.window_log] = min(max(bits, 10), 27)
    if len(body) >= LARGE_PAGE:
        options[parameter.enable_long_distance_matching] = 1
    return zstd.compress(body, options=options, zstd_dict=zstd.ZstdDict(key, is_raw=True).as_prefix)


def decompress(data: bytes, key: bytes | None = None) -> bytes | None:
    """None if the data is damaged."""
    try:
        return zstd.decompress(data, zstd_dict=zstd.ZstdDict(key, is_raw=True).as_prefix if key else None)
    except zstd.ZstdError:
        return None


def _decompress(store: Store, data: bytes, key: bytes | None = None) -> bytes:
    if (body := decompress(data, key)) is None:
        raise UnusableStoreError(
            f"A stored page in {store.path} is damaged. Bring back a backup with `lookout restore FILE`."
        )
    return body


class StoredBody:
    """Call it for a snapshot's bytes. They and their key frame are loaded once, when first needed."""

    def __init__(self, store: Store, snapshot_id: int) -> None:
        self._store, self._id = store, snapshot_id
        self._loaded: tuple[bytes, _KeyFrame] | None = None

    def __call__(self) -> bytes:
        return self._load()[0]

    def pack_successor(self, body: bytes) -> Packed:
        """Compress a later version, against the same key frame while that saves half or more."""
        key = self._load()[1]
        if len(key.body) >= SHORTEST_KEY and len(delta := compress(body, key.body)) * 2 <= key.packed_size:
            return Packed(delta, key.id)
        return Packed(compress(body))

    def _load(self) -> tuple[bytes, _KeyFrame]:
        if self._loaded is None:
            row = _row(self._store, _DATA, self._id)
            packed_key = row.key_data or row.data
            key = _KeyFrame(row.key_id or self._id, _decompress(self._store, packed_key), len(packed_key))
            self._loaded = _decompress(self._store, row.data, key.body) if row.key_id else key.body, key
        return self._loaded


def pack(body: bytes, earlier: Callable[[], bytes] | None = None) -> Packed:
    """Compress a page. `earlier` is the body of the version before, which helps if that one is stored."""
    return earlier.pack_successor(body) if isinstance(earlier, StoredBody) else Packed(compress(body))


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


def load_snapshot(store: Store, snapshot_id: int) -> Snapshot:
    row, body = _row(store, _FACTS, snapshot_id), StoredBody(store, snapshot_id)
    return Snapshot(row.url, row.at, row.digest, body, row.status, row.content_type, row.encoding, row.id)


def _row(store: Store, query: Query, snapshot_id: int) -> Any:
    if rows := store.rows(query, id=snapshot_id):
        return rows[0]
    raise NotFoundError("That version of the page is no longer kept.")
