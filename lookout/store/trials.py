"""The register of sealed trials, and the stored checks that a trial replays."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, insert, select

from lookout.store.database import Store
from lookout.store.schema import checks, labels, snapshots, trials

_C = checks.c
_NO_BASELINE = ("failed", "imported")


@dataclass(frozen=True, slots=True)
class StoredCheck:
    id: int
    at: datetime
    status: str
    snapshot_id: int | None
    digest: str | None
    meaningful: bool | None  # the user's label


def register(
    store: Store,
    seal: str,
    watch_ids: Iterable[int],
    starts_at: datetime,
    ends_at: datetime,
    keep_until: datetime,
) -> None:
    window = {"seal": seal, "starts_at": starts_at, "ends_at": ends_at, "keep_until": keep_until}
    with store.write() as connection:
        rows = [{"watch_id": watch_id, **window} for watch_id in watch_ids]
        connection.execute(insert(trials).prefix_with("OR IGNORE"), rows)


def sealed_watches(store: Store, seal: str) -> set[int]:
    """The ids of a seal's watches; none if no such seal was made here."""
    with store.read() as connection:
        return set(connection.scalars(select(trials.c.watch_id).where(trials.c.seal == seal)))


def stored_checks(
    store: Store, watch_id: int, window: tuple[datetime, datetime] | None = None
) -> list[StoredCheck]:
    """Oldest first. A window's checks are led by the last good one before it, which is their baseline."""
    query = (
        select(_C.id, _C.at, _C.status, _C.snapshot_id, snapshots.c.digest, labels.c.meaningful)
        .select_from(checks.outerjoin(snapshots, snapshots.c.id == _C.snapshot_id).outerjoin(labels))
        .where(_C.watch_id == watch_id)
        .order_by(_C.at, _C.id)
    )
    with store.read() as connection:
        if window:
            earlier = (_C.watch_id == watch_id, _C.at < window[0], _C.status.not_in(_NO_BASELINE))
            start = connection.scalar(select(func.max(_C.at)).where(*earlier)) or window[0]
            query = query.where(_C.at.between(start, window[1]), _C.status != "imported")
        return [StoredCheck(*row) for row in connection.execute(query)]
