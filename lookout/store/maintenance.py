"""Backup, restore and pruning.

A copy is never left half written. Pruning drops the least valuable history first, in short transactions.
"""

import sqlite3
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    text,
    tuple_,
    update,
)

from lookout.model.errors import StoreError, UnusableStoreError, UsageError
from lookout.model.settings import Retention
from lookout.store import migrations
from lookout.store.alerts import mark_read
from lookout.store.database import BUSY_SECONDS, Store, clear_drafts, draft_in, file_lock, try_lock
from lookout.store.schema import alerts, checks, deliveries, labels, readings, snapshots, trials, watches

_HEADER = b"SQLite format 3\0"
_SIDE_FILES = ("-wal", "-shm", "-journal")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

CHECKS_AT_ONCE = 1000
SNAPSHOTS_AT_ONCE = 100
PAGES_AT_ONCE = 2000
_C, _S, _W = checks.c, snapshots.c, watches.c
_IDS = bindparam("ids", expanding=True, type_=_C.id.type)
_PRODUCT = ("price", "currency", "in_stock")
# When space is short, checks of lower worth go first.
_WORTHS = (0, 1, 2)
_prior = checks.alias("prior").c
# The check that ended an outage is kept as long as the failures, so that the timeline can show the recovery.
_FOLLOWS_A_FAILURE = (
    select(_prior.status == "failed")
    .where(_prior.watch_id == _C.watch_id, _prior.at < _C.at)
    .order_by(_prior.at.desc())
    .limit(1)
    .correlate(checks)
    .scalar_subquery()
)
_WORTH = case(
    {"unchanged": func.coalesce(_FOLLOWS_A_FAILURE, 0), "noise": 1, "failed": 1}, value=_C.status, else_=2
)


def dated_name(database: Path, now: datetime, ending: str = "backup") -> str:
    return f"{database.name}.{now.astimezone(UTC):%Y%m%d-%H%M%S}.{ending}"


def looks_like_a_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def back_up(database: Path, target: Path) -> None:
    """Write a verified copy that is one private file. It replaces the target only once it is whole."""
    if not database.is_file():
        raise UsageError(f"There is nothing to back up yet: {database} does not exist.")
    live = [database.resolve(), *(_beside(database.resolve(), ending) for ending in _SIDE_FILES)]
    if target.resolve() in live or (target.exists() and target.samefile(database)):
        raise UsageError(f"{target} is the database itself. Give the backup another name.")
    clear_drafts(database.resolve().parent)
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _verified_copy(database, target.parent) as copy:
            copy.replace(target)
    except OSError as error:
        raise StoreError(f"{target} cannot be written: {error.strerror}. Name another place.") from error


def restore(database: Path, backup: Path, now: datetime) -> Path | None:
    """Put the backup in the database's place. Returns where the replaced one now is, if any."""
    if not backup.is_file():
        raise UsageError(f"'{backup}' is not a file. Name one that `lookout backup` wrote.")
    if database.exists() and backup.samefile(database):
        raise UsageError(f"{backup} is the database itself. Name a file that `lookout backup` wrote.")
    database = database.resolve()
    database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = file_lock(database, "daemon")
    if not try_lock(lock, 1):
        raise UsageError(
            "Lookout is running on this database. Stop it first; a service, with `lookout service uninstall`."
        )
    try:
        with _verified_copy(backup, database.parent) as copy:
            replaced = _replace(database, copy, now)
        with closing(Store(database)) as store:
            mark_read(store, (), now)  # marks none; rewrites the summary file
    finally:
        lock.release()
    return replaced


def _replace(database: Path, copy: Path, now: datetime) -> Path | None:
    aside = database.with_name(dated_name(database, now, "replaced"))
    while aside.exists():
        aside = _beside(aside, "~")
    try:
        back_up(database, aside)
    except (UnusableStoreError, UsageError):
        # Damaged, foreign or gone. Its log must go too, or SQLite would play it over the restored file.
        for ending in ("", *_SIDE_FILES):
            if _beside(database, ending).exists():
                _beside(database, ending).replace(_beside(aside, ending))
        copy.replace(database)
    else:
        # Through SQLite, so that a command that has the database open sees one version or the other.
        with _translated(copy, database.parent), _opened(copy) as source, _opened(database) as target:
            source.backup(target, progress=_give_up_when_locked)
    return aside if aside.exists() else None


@contextmanager
def _verified_copy(source: Path, folder: Path) -> Iterator[Path]:
    with draft_in(folder) as path:
        migrations.create_private(path)
        with _translated(source, folder), _opened(source) as original, _opened(path) as copy:
            if migrations.format_of(original, source) == 0:
                raise UnusableStoreError(f"{source} is empty: it holds nothing of Lookout's.")
            original.backup(copy, progress=_give_up_when_locked)
            copy.execute("PRAGMA journal_mode=DELETE")
            if (finding := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise _damaged(source, finding.splitlines()[-1])
        yield path


def _opened(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None))


def _give_up_when_locked(status: int, remaining: int, total: int) -> None:
    """Without this, sqlite3 would retry a locked backup for ever."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise StoreError("The database is locked by another program. Close that program, and try again.")


@contextmanager
def _translated(source: Path, folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            raise _damaged(source, str(error)) from error
        raise StoreError(
            f"{source} could not be copied into {folder}: {error}. Nothing was changed."
        ) from error


def _damaged(path: Path, finding: str) -> UnusableStoreError:
    return UnusableStoreError(
        f"{path} is damaged, or is no database ({finding}). Nothing was changed. "
        "`lookout restore` needs a sound backup."
    )


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


@dataclass(frozen=True, slots=True)
class Pruned:
    checks: int
    snapshots: int
    alerts: int
    freed: int  # bytes given back to the disk
    size: int  # bytes that the database takes now
    over_size: bool  # what must be kept is more than `max_size`


def prune(
    store: Store, retention: Retention, now: datetime, stopping: Callable[[], bool] = lambda: False
) -> Pruned:
    """Apply the limits. Once `stopping` says so, it returns early and leaves the rest for next time."""
    pruner = _Pruner(store, _droppable(retention, now), stopping)
    pruner.trim_watches(retention, now)
    pruner.sweep()
    if retention.max_size is not None:
        pruner.shrink_to(retention.max_size)
    return pruner.finish(retention.max_size, now)


def forget(store: Store, watch_id: int, now: datetime) -> Pruned:
    """Delete a watch's whole history, with its alerts, labels and cookies."""
    pruner = _Pruner(store, _C.watch_id == watch_id, lambda: False)
    pruner.drop_checks(pruner.ids(select(_C.id).where(pruner.droppable)), keeping=false())
    pruner.sweep()
    with store.write() as connection:
        left = connection.scalar(select(func.count()).where(_S.watch_id == watch_id))
        connection.execute(delete(watches).where(_W.id == watch_id))
    pruner.dropped["snapshots"] += left or 0
    return pruner.finish(None, now)


def database_size(store: Store) -> tuple[int, int]:
    """The bytes that the file takes, and how many of them are free for use again."""
    with store.read() as connection:
        size, free = connection.exec_driver_sql(
            "SELECT page_count * page_size, freelist_count * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).one()
    return size, free


def _is_baseline(watch_id: ColumnElement[int], snapshot_id: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(_W.id == watch_id, snapshot_id.in_([_W.seen_id, _W.told_id, _W.former_id]))


def _is_price_point() -> ColumnElement[bool]:
    """Matches a check whose price or stock differs from that of the last one with a price."""
    earlier = checks.alias("priced").c
    is_same = and_(*(earlier[name].is_not_distinct_from(_C[name]) for name in _PRODUCT))
    repeats = (
        select(is_same)
        .where(earlier.watch_id == _C.watch_id, tuple_(earlier.at, earlier.id) < tuple_(_C.at, _C.id))
        .where(text("priced.status != 'unchanged'"), earlier.price.is_not(None))
        .order_by(earlier.at.desc(), earlier.id.desc())
        .limit(1)
        .correlate(checks)
        .scalar_subquery()
    )
    return and_(_C.status != "unchanged", _C.price.is_not(None), repeats.is_not(True))


_PRICE_POINT = _is_price_point()


def _droppable(retention: Retention, now: datetime) -> ColumnElement[bool]:
    """Matches the checks that nothing needs. A check's two snapshots stay for as long as it does."""
    alerted = exists().where(alerts.c.check_id == _C.id)
    if not retention.keep_alerts:
        alerted = alerted.where(deliveries.c.alert_number == alerts.c.number)
    earlier = checks.alias("earlier")
    last_good = (
        select(earlier.c.at)
        .where(earlier.c.watch_id == trials.c.watch_id, earlier.c.at < trials.c.starts_at)
        .where(earlier.c.status != "failed")
        .order_by(earlier.c.at.desc())
        .limit(1)
        .correlate(trials)
        .scalar_subquery()
    )
    on_trial = exists().where(
        trials.c.watch_id == _C.watch_id,
        trials.c.keep_until >= now,
        _C.at.between(func.coalesce(last_good, trials.c.starts_at), trials.c.ends_at),
    )
    made_the_baseline = and_(_C.status != "unchanged", _is_baseline(_C.watch_id, _C.snapshot_id))
    only_a_price = and_(_C.snapshot_id.is_(None), _PRICE_POINT)
    labelled = exists().where(labels.c.check_id == _C.id)
    return ~or_(alerted, labelled, on_trial, made_the_baseline, only_a_price)


_delta = snapshots.alias("delta")
_UNUSED = ~or_(
    exists().where(_C.snapshot_id == _S.id),
    exists().where(_C.before_id == _S.id),
    exists().where(_delta.c.key_id == _S.id),
    _is_baseline(_S.watch_id, _S.id),
)


class _Pruner:
    """Chooses rows outside any transaction, and checks them again when deleting, in case one was labelled."""

    def __init__(self, store: Store, droppable: ColumnElement[bool], stopping: Callable[[], bool]) -> None:
        self.store = store
        self.droppable = droppable
        self.stopping = stopping
        self.dropped = {"checks": 0, "snapshots": 0, "alerts": 0}
        self.size_before = database_size(store)[0]

    def ids(self, query: Select[Any], **values: object) -> Sequence[int]:
        with self.store.read() as connection:
            return array("q", connection.scalars(query, values))

    def trim_watches(self, retention: Retention, now: datetime) -> None:
        of_watch = select(_C.id).where(_C.watch_id == bindparam("watch"), self.droppable)
        if retention.max_age is not None and retention.max_age.total_seconds() < now.timestamp():
            # Imported history is old from the start, and a paused or removed watch gets no new history.
            too_old = of_watch.where(_C.at < now - retention.max_age, _C.status != "imported")
            self._drop_for_each(select(_W.id).where(_W.plan != ""), too_old)
        if retention.max_count is not None:
            crowded = select(_C.watch_id).group_by(_C.watch_id).having(func.count() > retention.max_count)
            best_first = of_watch.order_by(_WORTH.desc(), _C.at.desc(), _C.id.desc())
            self._drop_for_each(crowded, best_first.offset(retention.max_count))

    def _drop_for_each(self, watch_ids: Select[Any], victims: Select[Any]) -> None:
        chosen = array("q")
        for watch_id in self.ids(watch_ids):
            if self.stopping():
                return
            chosen.extend(self.ids(victims, watch=watch_id))
        # In the table's own order, each page is rewritten once and not once for every watch on it.
        self.drop_checks(sorted(chosen))

    def shrink_to(self, limit: int) -> None:
        if self._used() > limit:  # the cache can be made again, and history cannot
            for batch in self._batches(self.ids(select(readings.c.watch_id)), SNAPSHOTS_AT_ONCE):
                with self._transaction() as connection:
                    connection.execute(delete(readings).where(readings.c.watch_id.in_(_IDS)), {"ids": batch})
        for worth in _WORTHS:
            if self._used() <= limit:
                return
            left = self.ids(select(_C.id).where(_WORTH.in_([worth]), self.droppable).order_by(_C.at))
            while left and (used := self._used()) > limit and not self.stopping():
                # Drop the same share of the checks as the file is too large by, and then measure again.
                share = min(CHECKS_AT_ONCE, 1 + len(left) * (used - limit) // used)
                sides = select(_C.snapshot_id).where(_C.id.in_(_IDS), _C.snapshot_id.is_not(None))
                befores = select(_C.before_id).where(_C.id.in_(_IDS), _C.before_id.is_not(None))
                batch, left = list(left[:share]), left[share:]
                freed = {*self.ids(sides, ids=batch), *self.ids(befores, ids=batch)}
                self.drop_checks(batch)
                self._drop_snapshots(sorted(freed))

    def drop_checks(self, ids: Sequence[int], keeping: ColumnElement[bool] = _PRICE_POINT) -> None:
        """The checks that match `keeping` lose their pages, edits and alerts, but stay in the history."""
        going = (_C.id.in_(_IDS), self.droppable)
        strip = update(checks).where(going[0], keeping).values(before_id=None, snapshot_id=None, edits=None)
        drop = delete(checks).where(going[0], ~keeping)
        their_alerts = delete(alerts).where(alerts.c.check_id.in_(_IDS))
        for batch in self._batches(ids, CHECKS_AT_ONCE):
            with self._transaction() as connection:
                still = {"ids": connection.scalars(select(_C.id).where(*going), {"ids": batch}).all()}
                self.dropped["alerts"] += connection.execute(their_alerts, still).rowcount
                connection.execute(strip, still)
                self.dropped["checks"] += connection.execute(drop, still).rowcount

    def sweep(self) -> None:
        self._drop_snapshots(self.ids(select(_S.id).where(_UNUSED)))

    def _drop_snapshots(self, ids: Sequence[int]) -> None:
        """Drop those that are unused, and then the key frames that only they needed."""
        keys: set[int] = set()
        their_keys = select(_S.key_id).where(_S.id.in_(_IDS), _S.key_id.is_not(None))
        unused = delete(snapshots).where(_S.id.in_(_IDS), _UNUSED)
        for batch in self._batches(ids, SNAPSHOTS_AT_ONCE):
            with self._transaction() as connection:
                keys.update(connection.scalars(their_keys, {"ids": batch}))
                self.dropped["snapshots"] += connection.execute(unused, {"ids": batch}).rowcount
        if keys:
            self._drop_snapshots(sorted(keys))

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """A transaction, then a pause half as long: SQLite keeps no queue, so other writers need a gap."""
        with self.store.write() as connection:
            started = time.monotonic()
            yield connection
        time.sleep((time.monotonic() - started) / 2)

    def _batches(self, ids: Sequence[int], size: int) -> Iterator[list[int]]:
        for start in range(0, len(ids), size):
            if self.stopping():
                return
            yield list(ids[start : start + size])

    def _used(self) -> int:
        size, free = database_size(self.store)
        return size - free

    def finish(self, limit: int | None, now: datetime) -> Pruned:
        size = self._give_back_space()
        if self.dropped["alerts"]:
            mark_read(self.store, (), now)  # marks none; rewrites the summary file
        over_size = limit is not None and size > limit and not self.stopping()
        return Pruned(**self.dropped, freed=max(0, self.size_before - size), size=size, over_size=over_size)

    def _give_back_space(self) -> int:
        size, free = database_size(self.store)
        while free and not self.stopping():
            with self._transaction() as connection:
                # Only a script runs the pragma to its end. It also commits, and the file then
                # shrinks at the checkpoint.
                connection.connection.executescript(
                    f"PRAGMA incremental_vacuum({PAGES_AT_ONCE}); PRAGMA wal_checkpoint(PASSIVE)"
                )
            before, (size, free) = size, database_size(self.store)
            if size >= before:
                break
        return size
