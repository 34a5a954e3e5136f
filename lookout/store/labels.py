"""The user's labels on past checks, and the lessons that each one taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, insert, select

from lookout.errors import NotFoundError
from lookout.model.detection import Lesson
from lookout.model.state import Status
from lookout.store.database import Store
from lookout.store.history import PastCheck, past_check, past_checks
from lookout.store.schema import checks, labels, lessons, watches

_C = checks.c


@dataclass(frozen=True, slots=True)
class Step:
    """One check, with only what places it in a watch's run of versions."""

    id: int
    at: datetime
    status: str
    before_id: int | None
    snapshot_id: int
    meaningful: bool | None


def save_label(
    store: Store, check: PastCheck, meaningful: bool, taught: Sequence[tuple[Lesson, str]], now: datetime
) -> None:
    """Replace the check's label and lessons. Each lesson comes with its edit in words."""
    with store.write() as connection:
        if connection.scalar(select(_C.id).where(_C.id == check.id)) is None:
            raise NotFoundError(f"Check {check.id} has just been pruned, and can no longer be labelled.")
        connection.execute(delete(labels).where(labels.c.check_id == check.id))
        connection.execute(insert(labels).values(check_id=check.id, meaningful=meaningful, at=now))
        for lesson, example in taught:
            about = {"spot": lesson.spot, "kind": lesson.kind, "is_news": lesson.is_news, "example": example}
            connection.execute(insert(lessons).values(watch_id=check.watch_id, check_id=check.id, **about))


def delete_label(store: Store, check_id: int) -> bool:
    """Whether there was one. Its lessons go with it, so that any earlier ones count again."""
    with store.write() as connection:
        return bool(connection.execute(delete(labels).where(labels.c.check_id == check_id)).rowcount)


def unlabelled(store: Store, watch_id: int | None, status: Status, limit: int) -> list[PastCheck]:
    """Newest first."""
    query = past_checks().where(_C.status == status.value, labels.c.meaningful.is_(None))
    if watch_id is not None:
        query = query.where(_C.watch_id == watch_id)
    with store.read() as connection:
        return [past_check(row) for row in connection.execute(query.order_by(_C.id.desc()).limit(limit))]


def labelled(store: Store, watch_id: int | None = None) -> list[tuple[PastCheck, list[str]]]:
    """Oldest first, each with its lessons in words."""
    query = past_checks().where(labels.c.meaningful.is_not(None)).order_by(_C.id)
    if watch_id is not None:
        query = query.where(_C.watch_id == watch_id)
    with store.read() as connection:
        found = {row.id: (past_check(row), list[str]()) for row in connection.execute(query)}
        for row in connection.execute(select(lessons.c.check_id, lessons.c.example).order_by(lessons.c.id)):
            if row.check_id in found:
                found[row.check_id][1].append(row.example)
    return list(found.values())


def labelled_watches(store: Store) -> list[tuple[int, str, str]]:
    """The id, name and URL of each watch that has a label."""
    query = select(watches.c.id, watches.c.name, watches.c.url).select_from(labels.join(checks).join(watches))
    with store.read() as connection:
        return [(row.id, row.name, row.url) for row in connection.execute(query.distinct())]


def timeline(store: Store, watch_id: int) -> list[Step]:
    """The checks whose page is still kept, oldest first."""
    query = (
        select(_C.id, _C.at, _C.status, _C.before_id, _C.snapshot_id, labels.c.meaningful)
        .select_from(checks.outerjoin(labels))
        .where(_C.watch_id == watch_id, _C.snapshot_id.is_not(None))
        .order_by(_C.at, _C.id)
    )
    with store.read() as connection:
        return [Step(*row[:]) for row in connection.execute(query)]
