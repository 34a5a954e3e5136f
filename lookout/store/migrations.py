"""Brings a database to today's format, or refuses it untouched."""

import os
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path

from sqlalchemy import Connection, delete, select, update

from lookout.model.detection import Edit
from lookout.model.errors import UnusableStoreError
from lookout.model.state import digest_of
from lookout.store.schema import alert_words, alerts, checks, lessons, load_edits, metadata

APPLICATION_ID = 0x4C4B4F54  # "LKOT"
_WORD = re.compile(r"[^\W\u0e00-\uffff]+|\w")  # In scripts without spaces, each character counts as a word.

Step = Callable[[Connection], object]


def number_lessons(connection: Connection) -> None:
    """Format 1 knew a lesson's edit only by its spot, its kind and its summary."""
    connection.exec_driver_sql("ALTER TABLE lessons ADD COLUMN edit INTEGER")
    query = select(*lessons.c["id", "spot", "kind", "is_news", "example"], checks.c.edits)
    for row in connection.execute(query.join_from(lessons, checks, lessons.c.check_id == checks.c.id)).all():
        ranked = []
        for number, edit in enumerate(load_edits(row.edits), 1):
            if (edit.spot, edit.kind) == (row.spot, row.kind):
                missing, likeness = _fit(row.example, edit)
                ranked.append((missing, edit.is_news == row.is_news, -likeness, number))
        change = update(lessons).values(edit=min(ranked)[-1]) if ranked else delete(lessons)
        connection.execute(change.where(lessons.c.id == row.id))


def _fit(summary: str, edit: Edit) -> tuple[int, float]:
    """How many of the summary's words the edit lacks, and how alike the two are, from 0 to 1."""
    said = _WORD.findall(summary)
    words = _WORD.findall(edit.headline or f"{edit.context} {edit.before or ''} {edit.after or ''}")
    return len(set(said) - set(words)), SequenceMatcher(None, words, said).ratio()


def _to_format_2(connection: Connection) -> None:
    run = connection.exec_driver_sql
    run(
        "CREATE TABLE fingerprints (watch_id INTEGER NOT NULL REFERENCES watches (id) ON DELETE CASCADE,"
        " fingerprint TEXT NOT NULL, PRIMARY KEY (watch_id, fingerprint))"
    )
    number_lessons(connection)
    run("ALTER TABLE alerts ADD COLUMN words TEXT NOT NULL DEFAULT ''")
    for number, *said in connection.execute(select(*alerts.c["number", "summary", "edits"])).all():
        run("UPDATE alerts SET words = ? WHERE number = ?", (alert_words(*said), number))
    # Format 1's digest of the rules cannot be computed any more. A key that is absent counts as unchanged.
    run("UPDATE watches SET state = json_remove(state, '$.keys.reading')")
    run("UPDATE watches SET state = json_set(state, '$.keys.secrets', 'unknown') WHERE seen_id IS NOT NULL")
    for watch_id, url, plan, request in run(
        "SELECT id, url, plan, json_extract(state, '$.keys.request') FROM watches"
    ).all():
        # The row's URL is the baseline's, unless the request was edited after the last good check.
        if request == digest_of(repr((url, plan.partition("|")[0])).encode(errors="backslashreplace"))[:12]:
            run("UPDATE watches SET state = json_set(state, '$.keys.url', ?) WHERE id = ?", (url, watch_id))


def _to_format_3(connection: Connection) -> None:
    connection.exec_driver_sql(
        "CREATE TABLE readings (watch_id INTEGER NOT NULL REFERENCES watches (id) ON DELETE CASCADE,"
        ' "key" TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (watch_id))'
    )
    connection.exec_driver_sql("UPDATE watches SET state = json_remove(state, '$.memory.reading')")


# STEPS[0] takes format 1 to format 2, and so on. Add a populated sample of each format to the tests.
STEPS: Sequence[Step] = (_to_format_2, _to_format_3)


def latest_format() -> int:
    return len(STEPS) + 1


def format_of(raw: sqlite3.Connection, path: Path) -> int:
    """The file's format version: 0 while it is empty."""
    owner, version, tables = raw.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (owner or version or tables):
        return 0
    if owner != APPLICATION_ID or version < 1:
        raise UnusableStoreError(
            f"{path} is another program's database, and was left untouched. Set `database` to another file."
        )
    if version > (latest := latest_format()):
        raise UnusableStoreError(
            f"{path} was written by a newer Lookout (format {version}; this one reads up to {latest}), "
            "and was left untouched. Upgrade Lookout."
        )
    return int(version)


def create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing any descriptor of an open database would drop SQLite's locks on it.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def upgrade(connection: Connection, path: Path, version: int) -> None:
    """Run inside one write transaction, with foreign keys off: rebuilding a table would cascade."""
    if version == 0:
        metadata.create_all(connection, checkfirst=False)
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
    else:
        backup = path.with_name(f"{path.name}.format-{version}.backup")
        create_private(backup)
        with closing(sqlite3.connect(path)) as original, closing(sqlite3.connect(backup)) as copy:
            original.backup(copy)
        for step in STEPS[version - 1 :]:
            step(connection)
        if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise UnusableStoreError(
                f"{path} could not be upgraded, and is unchanged. A copy is in {backup}."
            )
    connection.exec_driver_sql(f"PRAGMA user_version = {latest_format()}")
