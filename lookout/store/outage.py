"""Says once that the machine is offline, in place of a `failing` alert for every watch."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select, update

from lookout.judge.health import REMINDER
from lookout.judge.offline import seems_offline, shows_network
from lookout.model.alert import AlertKind, Notice
from lookout.model.fetching import Cause
from lookout.model.state import Outcome
from lookout.store.database import get_meta, set_meta
from lookout.store.schema import watches
from lookout.text import span

_W = watches.c


class Outage:
    """What one write transaction knows of an outage."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[str, float] | None = get_meta(connection, "offline")

    def folded(self, watch_id: int, url: str, outcome: Outcome, now: datetime) -> Outcome:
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
