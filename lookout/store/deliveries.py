"""The outbox: which channel still has to take which alert."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Integer, delete, func, select, update

from lookout.model.alert import Refusal
from lookout.model.settings import Channel
from lookout.store.alerts import StoredAlert, stored_alert, stored_alerts
from lookout.store.database import Store, get_meta, set_meta
from lookout.store.schema import alerts, deliveries
from lookout.text import inert

TERMINAL = "terminal"

_D = deliveries.c
_WAITING_CHANNELS = select(_D.channel).where(~_D.refused).distinct()


@dataclass(frozen=True, slots=True)
class Delivery:
    stored: StoredAlert
    attempts: int
    retry_at: datetime | None


@dataclass(frozen=True, slots=True)
class Backlog:
    """What one channel has not taken."""

    channel: str
    waiting: int
    refused: int
    error: str | None


def waiting_channels(store: Store) -> set[str]:
    with store.read() as connection:
        return set(connection.scalars(_WAITING_CHANNELS))


def waiting(store: Store, channel: str, limit: int) -> list[Delivery]:
    """Oldest first."""
    query = (
        stored_alerts()
        .add_columns(_D.attempts, _D.retry_at)
        .join(deliveries, _D.alert_number == alerts.c.number)
    )
    query = query.where(_D.channel == channel, ~_D.refused).order_by(_D.alert_number).limit(limit)
    with store.read() as connection:
        return [Delivery(stored_alert(row), row.attempts, row.retry_at) for row in connection.execute(query)]


def mark_sent(store: Store, channel: str, numbers: Collection[int]) -> None:
    with store.write() as connection:
        connection.execute(delete(deliveries).where(_D.channel == channel, _D.alert_number.in_(numbers)))


def mark_failed(
    store: Store, channel: str, numbers: Collection[int], refusal: Refusal, retry_at: datetime
) -> None:
    failed = update(deliveries).where(_D.channel == channel, _D.alert_number.in_(numbers))
    with store.write() as connection:
        connection.execute(
            failed.values(
                attempts=_D.attempts + 1,
                retry_at=retry_at,
                error=inert(refusal.message),
                refused=refusal.permanent,
            )
        )


def retry_refused(store: Store) -> int:
    with store.write() as connection:
        again = update(deliveries).where(_D.refused).values(refused=False, retry_at=None, attempts=0)
        return connection.execute(again).rowcount


def backlogs(store: Store) -> list[Backlog]:
    refused = func.sum(_D.refused, type_=Integer)
    query = select(_D.channel, func.count() - refused, refused, func.max(_D.error)).group_by(_D.channel)
    with store.read() as connection:
        return [Backlog(*row) for row in connection.execute(query)]


def sync_channels(store: Store, channels: Sequence[Channel]) -> None:
    """A new channel inherits what a vanished one of its kind was owed: that is a mended address.

    Until one comes, those deliveries wait, and `doctor` says so.
    """
    current = {channel.key: channel.kind for channel in channels}
    with store.read() as connection:
        if (get_meta(connection, "channels") or {}) == current:
            return
    with store.write() as connection:
        known: dict[str, str] = get_meta(connection, "channels") or {}
        owed = set(connection.scalars(select(_D.channel).distinct()))
        vanished = {key: kind for key, kind in known.items() if key not in current and key in owed}
        for key, kind in current.items():
            if key not in known and (old := next((k for k in vanished if vanished[k] == kind), None)):
                del vanished[old]
                inherited = update(deliveries).where(_D.channel == old)
                connection.execute(
                    inherited.values(channel=key, refused=False, retry_at=None, attempts=0, error=None)
                )
        if known != (kept := current | vanished):
            set_meta(connection, "channels", kept)
