"""Versions that another watcher kept. They are history only: never a baseline, and never an alert."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import insert, select

from lookout.model.detection import Edit
from lookout.model.page import Product
from lookout.model.state import Snapshot
from lookout.store.codec import dump_edits, dump_price
from lookout.store.database import Store
from lookout.store.schema import checks
from lookout.store.snapshots import StoredBody, insert_snapshot, pack

STATUS = "imported"


@dataclass(frozen=True, slots=True)
class Earlier:
    snapshot: Snapshot
    edits: Sequence[Edit]  # against the version before it
    summary: str | None
    product: Product


def imported_times(store: Store, watch_id: int) -> set[datetime]:
    query = select(checks.c.at).where(checks.c.watch_id == watch_id, checks.c.status == STATUS)
    with store.read() as connection:
        return set(connection.scalars(query))


def add_earlier(store: Store, watch_id: int, versions: Iterable[Earlier]) -> int:
    """Store the versions, oldest first, and count them. One at a time, so a running daemon is not held up."""
    added = 0
    for version in versions:
        at, product = version.snapshot.at, version.product
        latest = select(checks.c.snapshot_id).where(
            checks.c.watch_id == watch_id, checks.c.status == STATUS, checks.c.at <= at
        )
        with store.read() as connection:
            before_id = connection.scalar(latest.order_by(checks.c.at.desc(), checks.c.id.desc()).limit(1))
        packed = pack(version.snapshot.body(), StoredBody(store, before_id) if before_id else None)
        with store.write() as connection:
            check = {
                "watch_id": watch_id,
                "at": at,
                "status": STATUS,
                "summary": version.summary,
                "before_id": before_id,
                "snapshot_id": insert_snapshot(connection, watch_id, version.snapshot, packed),
                "edits": dump_edits(version.edits) or None,
                "price": dump_price(product.price),
                "currency": product.currency,
                "in_stock": product.in_stock,
            }
            connection.execute(insert(checks), check)
        added += 1
    return added
