"""Writes what checks found, and what imports bring.

A check's snapshot, state, alerts and deliveries are stored together or not at all.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, delete, func, insert, select, update

from lookout.decide.health import REMINDER, seems_offline, shows_network
from lookout.model.alert import Alert, AlertKind, Neighbour, Notice, new_alert_id
from lookout.model.detection import Edit
from lookout.model.fetching import Cause
from lookout.model.page import Product
from lookout.model.state import Outcome, Snapshot, Status
from lookout.model.text import span
from lookout.store.database import Store, get_meta, set_meta
from lookout.store.schema import (
    Moment,
    alerts,
    checks,
    deliveries,
    dump_edits,
    dump_price,
    dump_state,
    readings,
    snapshots,
    watches,
)
from lookout.store.snapshots import Packed, StoredBody, insert_snapshot, pack

MOST_HELD_EDITS = 200  # kept with one check; the snapshots still hold the rest
IMPORTED = "imported"  # the status of a version that another watcher kept

_W = watches.c
_SITE = re.compile(r"(?:\w+://)?(?:[^/?#]*@)?([^/?#]*)")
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
_CACHE = insert(readings).prefix_with("OR REPLACE")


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
    reading: dict[str, Any] | None = None  # a row for the cache
    is_cache_outdated: bool = False


class _Rows(NamedTuple):
    watch: dict[str, Any]
    check: dict[str, Any]


def record(store: Store, findings: Sequence[Finding]) -> list[tuple[Alert, ...] | None]:
    """Store the findings and return each one's alerts, or None if a racing check was stored first."""
    raised: list[tuple[Alert, ...] | None] = []
    with store.write() as connection:
        ids = [finding.watch_id for finding in findings]
        revisions = dict(connection.execute(_REVISIONS, {"ids": ids}).all())
        outage = _Outage(connection)
        quiet: list[_Rows] = []
        for finding in findings:
            if revisions.get(finding.watch_id) != finding.revision:
                raised.append(None)
                continue
            revisions[finding.watch_id] += 1
            if finding.outcome.notices:
                _write_all(connection, quiet)  # The test for being offline must see these checks too.
            outcome = outage.merged(finding.watch_id, finding.url, finding.outcome, finding.at)
            rows = _rows(finding, outcome, _keep_snapshot(connection, finding))
            if outcome.notices:
                connection.execute(_UPDATE, rows.watch)
                check_id = connection.execute(_INSERT_CHECK, rows.check).lastrowid
                raised.append(tuple(_raise(connection, finding, check_id, each) for each in outcome.notices))
            else:
                quiet.append(rows)
                raised.append(())
        _write_all(connection, quiet)
        stored = [each for each, alerts in zip(findings, raised, strict=True) if alerts is not None]
        if outdated := [each.watch_id for each in stored if each.is_cache_outdated and not each.reading]:
            connection.execute(delete(readings).where(readings.c.watch_id.in_(outdated)))
        if cached := [each.reading for each in stored if each.reading]:
            connection.execute(_CACHE, cached)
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
        **_product_columns(Product() if failure else state.product),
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
    noise = [edit for edit in edits if not edit.is_news]
    return [edit for edit in edits if edit.is_news] + noise[:MOST_HELD_EDITS]


def _product_columns(product: Product) -> dict[str, Any]:
    return {"price": dump_price(product.price), "currency": product.currency, "in_stock": product.in_stock}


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


def site_of(url: str) -> str:
    """The host, with its port if the URL has one."""
    return next(_SITE.finditer(url))[1].lower()


def neighbours(store: Store, site: str) -> list[Neighbour]:
    with store.read() as connection:
        rows = _on_site(connection, site, _W.due_at.is_not(None))
    return [Neighbour(row.name, row.checked_at, row.due_at, row.failures) for row in rows]


def _on_site(connection: Connection, site: str, *conditions: ColumnElement[bool]) -> list[Row[Any]]:
    query = select(_W.id, _W.url, _W.name, _W.checked_at, _W.due_at, _W.failures)
    rows = connection.execute(query.where(*conditions, _W.url.icontains(site, autoescape=True)))
    return [row for row in rows if site_of(row.url) == site]


class _Outage:
    """Handles, for one transaction, failures that watches share: being offline, or a site being down."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[str, float] | None = get_meta(connection, "offline")

    def merged(self, watch_id: int, url: str, outcome: Outcome, now: datetime) -> Outcome:
        """The outcome, with one alert that the machine is offline in place of one for every watch."""
        outcome = self._unless_offline(watch_id, url, outcome, now)
        self._check_the_site(url, outcome, now)
        return outcome

    def _check_the_site(self, url: str, outcome: Outcome, now: datetime) -> None:
        """Make due the site's other watches that may raise the same alert, so that all come together."""
        kinds = {notice.kind for notice in outcome.notices}
        if AlertKind.RECOVERED in kinds:
            alike = _W.failures > 0
        elif AlertKind.FAILING in kinds and (failures := outcome.state.health.failures) > 1:
            # A site that blocks or rate-limits us is not asked sooner.
            alike = (_W.failures == failures - 1) & _W.cause.not_in([Cause.BLOCKED, Cause.PAUSED])
        else:
            return
        if rows := _on_site(self._connection, site_of(url), alike, _W.due_at > now):
            due = update(watches).where(_W.id == bindparam("row")).values(due_at=now)
            self._connection.execute(due, [{"row": row.id} for row in rows])

    def _unless_offline(self, watch_id: int, url: str, outcome: Outcome, now: datetime) -> Outcome:
        cause = outcome.failure.cause if outcome.failure else None
        if self._known and shows_network(url, cause):
            return replace(outcome, notices=(self._end(self._known, now), *outcome.notices))
        health = outcome.state.health
        if outcome.failure is None or cause is not Cause.NETWORK or not outcome.notices:
            return outcome
        since = health.since or now
        if not self._known:
            others = select(_W.url, _W.cause).where(
                _W.id != watch_id, _W.due_at.is_not(None), _W.checked_at >= since
            )
            if not seems_offline(url, self._connection.execute(others).all()):
                return outcome
        notices: tuple[Notice, ...] = ()
        if not self._known or now.timestamp() - self._known["told_at"] >= REMINDER.total_seconds():
            self._keep({"since": since.timestamp(), **(self._known or {}), "told_at": now.timestamp()})
            summary = f"This machine seems to be offline: no site can be reached ({outcome.failure.message})"
            notices = (Notice(AlertKind.FAILING, summary),)
        # The watch has not had its own alert, so it still gets one if it fails once the network is back.
        state = replace(outcome.state, health=replace(health, told_at=None))
        return replace(outcome, state=state, notices=notices)

    def _end(self, known: dict[str, float], now: datetime) -> Notice:
        self._keep(None)
        backed_off = update(watches).where(_W.cause == Cause.NETWORK, _W.due_at > now)
        self._connection.execute(backed_off.values(due_at=now))
        return Notice(AlertKind.RECOVERED, f"Back online after {span(now.timestamp() - known['since'])}")

    def _keep(self, known: dict[str, float] | None) -> None:
        self._known = known
        set_meta(self._connection, "offline", known)


@dataclass(frozen=True, slots=True)
class Earlier:
    """A version that another watcher kept. It is history only: never a baseline, and never an alert."""

    snapshot: Snapshot
    edits: Sequence[Edit]  # against the version before it
    summary: str | None
    product: Product


def imported_times(store: Store, watch_id: int) -> set[datetime]:
    query = select(checks.c.at).where(checks.c.watch_id == watch_id, checks.c.status == IMPORTED)
    return set(store.column(query))


def add_earlier(store: Store, watch_id: int, versions: Iterable[Earlier]) -> int:
    """Store the versions, oldest first, and count them. One at a time, so a running daemon is not held up."""
    added = 0
    for version in versions:
        at = version.snapshot.at
        latest = select(checks.c.snapshot_id).where(
            checks.c.watch_id == watch_id, checks.c.status == IMPORTED, checks.c.at <= at
        )
        before_id = store.value(latest.order_by(checks.c.at.desc(), checks.c.id.desc()).limit(1))
        packed = pack(version.snapshot.body(), StoredBody(store, before_id) if before_id else None)
        with store.write() as connection:
            check = {
                "watch_id": watch_id,
                "at": at,
                "status": IMPORTED,
                "summary": version.summary,
                "before_id": before_id,
                "snapshot_id": insert_snapshot(connection, watch_id, version.snapshot, packed),
                "edits": dump_edits(version.edits) or None,
                **_product_columns(version.product),
            }
            connection.execute(insert(checks), check)
        added += 1
    return added
