"""Writes what checks found. A snapshot, its state, alerts and deliveries land together or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, func, insert, select, update

from lookout.model.alert import Alert, AlertKind, Notice, new_alert_id
from lookout.model.detection import Edit
from lookout.model.state import Outcome, Snapshot, Status
from lookout.store.codec import dump_edits, dump_price, dump_state
from lookout.store.database import Store
from lookout.store.outage import Outage
from lookout.store.schema import Moment, alerts, checks, deliveries, snapshots, watches
from lookout.store.snapshots import Packed, insert_snapshot

MOST_HELD_EDITS = 200  # kept with one check; the snapshots still hold the rest

_W = watches.c
_REVISIONS = select(_W.id, _W.revision).where(_W.id.in_(bindparam("ids", expanding=True)))
_UPDATE = (
    update(watches)
    .where(_W.id == bindparam("row"))
    .values(
        revision=_W.revision + 1,
        # A watch that was paused or removed during its check stays so.
        due_at=case((_W.plan != "", bindparam("due", type_=Moment()))),
        changed_at=func.coalesce(bindparam("changed", type_=Moment()), _W.changed_at),
        changes_told=_W.changes_told + bindparam("told"),
        changes_held=_W.changes_held + bindparam("held"),
    )
)
_INSERT_CHECK = insert(checks)


@dataclass(frozen=True, slots=True)
class Finding:
    """One check, ready to be stored."""

    watch_id: int
    revision: int  # of the state that it was judged against
    name: str
    url: str
    at: datetime
    due_at: datetime
    outcome: Outcome
    before_id: int | None
    packed: Packed | None  # the outcome's snapshot, if that is new
    channels: tuple[str, ...]


class _Rows(NamedTuple):
    watch: dict[str, Any]
    check: dict[str, Any]


def record(store: Store, findings: Sequence[Finding]) -> list[tuple[Alert, ...] | None]:
    """Each finding's alerts; None where another check of that watch was stored first."""
    raised: list[tuple[Alert, ...] | None] = []
    with store.write() as connection:
        ids = [finding.watch_id for finding in findings]
        revisions = dict(connection.execute(_REVISIONS, {"ids": ids}).all())
        outage = Outage(connection)
        quiet: list[_Rows] = []
        for finding in findings:
            if revisions.get(finding.watch_id) != finding.revision:
                raised.append(None)
                continue
            revisions[finding.watch_id] += 1
            if finding.outcome.notices:
                _write_all(connection, quiet)  # whether the machine is offline turns on these too
            outcome = outage.folded(finding.watch_id, finding.url, finding.outcome, finding.at)
            rows = _rows(finding, outcome, _keep_snapshot(connection, finding))
            if outcome.notices:
                connection.execute(_UPDATE, rows.watch)
                check_id = connection.execute(_INSERT_CHECK, rows.check).lastrowid
                raised.append(tuple(_raise(connection, finding, check_id, each) for each in outcome.notices))
            else:
                quiet.append(rows)
                raised.append(())
        _write_all(connection, quiet)
    return raised


def _write_all(connection: Connection, waiting: list[_Rows]) -> None:
    if waiting:
        connection.execute(_UPDATE, [rows.watch for rows in waiting])
        connection.execute(_INSERT_CHECK, [rows.check for rows in waiting])
        waiting.clear()


def _rows(finding: Finding, outcome: Outcome, new_id: int | None) -> _Rows:
    state, failure = outcome.state, outcome.failure

    def id_of(snapshot: Snapshot | None) -> int | None:
        return None if snapshot is None else snapshot.id or new_id

    change = next((notice for notice in outcome.notices if notice.kind is AlertKind.CHANGE), None)
    watch = {
        "row": finding.watch_id,
        "due": finding.due_at,
        "changed": finding.at if change else None,
        "told": int(change is not None),
        "held": int(outcome.status is Status.NOISE),
        "checked_at": finding.at,
        "status": outcome.status.value,
        "cause": failure and failure.cause.value,
        "error": failure and failure.message,
        "failures": state.health.failures,
        "trouble": " ".join(state.troubles.values()) or None,
        "etag": state.validators.etag,
        "last_modified": state.validators.last_modified,
        "validated_target": state.validators.target,
        "seen_id": id_of(state.seen),
        "told_id": id_of(state.told),
        "former_id": id_of(state.former),
        "state": dump_state(state, new_id),
    }
    check = {
        "watch_id": finding.watch_id,
        "at": finding.at,
        "status": outcome.status.value,
        "summary": failure.message if failure else change and change.summary,
        "before_id": finding.before_id if new_id and outcome.status is not Status.BASELINE else None,
        "snapshot_id": id_of(outcome.snapshot or (None if failure else state.seen)),
        "edits": dump_edits(_worth_keeping(outcome.edits)) or None,
        "price": None if failure else dump_price(state.product.price),
        "currency": None if failure else state.product.currency,
        "in_stock": None if failure else state.product.in_stock,
    }
    return _Rows(watch, check)


def _keep_snapshot(connection: Connection, finding: Finding) -> int | None:
    snapshot = finding.outcome.snapshot
    if snapshot is None or finding.packed is None:
        return None
    if finding.outcome.failure:
        # The same error page, check after check, is kept once.
        latest = select(snapshots.c.id, snapshots.c.digest).where(snapshots.c.watch_id == finding.watch_id)
        row = connection.execute(latest.order_by(snapshots.c.id.desc()).limit(1)).first()
        if row and row.digest == snapshot.digest:
            return int(row.id)
    return insert_snapshot(connection, finding.watch_id, snapshot, finding.packed)


def _worth_keeping(edits: tuple[Edit, ...]) -> list[Edit]:
    return [edit for edit in edits if edit.is_news] + [edit for edit in edits if not edit.is_news][
        :MOST_HELD_EDITS
    ]


def _raise(connection: Connection, finding: Finding, check_id: int, notice: Notice) -> Alert:
    alert_id = new_alert_id()
    values = {
        "id": alert_id,
        "watch_id": finding.watch_id,
        "check_id": check_id,
        "url": finding.url,
        "kind": notice.kind.value,
        "at": finding.at,
        "summary": notice.summary,
        "edits": dump_edits(notice.edits),
    }
    number = connection.execute(insert(alerts), values).lastrowid
    connection.execute(
        insert(deliveries), [{"channel": key, "alert_number": number} for key in finding.channels]
    )
    return Alert(alert_id, finding.name, finding.url, notice.kind, finding.at, notice.summary, notice.edits)
