"""The stored format: the tables, and the JSON in them. Any change to it needs a step in `migrations.py`."""

import json
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from dataclasses import fields
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from lookout.model.detection import Edit
from lookout.model.fetching import Cause, Failure, SiteRecord, Validators
from lookout.model.page import Product
from lookout.model.state import Health, Snapshot, WatchState

_EDIT_FIELDS = tuple(field.name for field in fields(Edit))
_SITE_FIELDS = {field.name: "datetime" in str(field.type) for field in fields(SiteRecord)}  # True for a time


def dump_time(moment: datetime | None) -> float | None:
    return None if moment is None else moment.timestamp()


def load_time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Moment(TypeDecorator[datetime]):
    """An aware time, kept as seconds since 1970. SQLAlchemy's own type would drop the offset."""

    impl = Float
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return dump_time(value)

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return load_time(value)


class PackedJson(TypeDecorator[Any]):
    """Compressed JSON. An edit holds nearly the same text twice, so edits compress well."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(json.dumps(value, separators=(",", ":")).encode())

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(zlib.decompress(value))


def search_words(text: str) -> list[str]:
    """Its words as a search compares them: each once, without letter case or accents."""
    plain = unicodedata.normalize("NFKD", text).upper().casefold()
    return list(dict.fromkeys(unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", plain)).split()))


def alert_words(summary: str, edits: Iterable[dict[str, str]]) -> str:
    """All that an alert says, for searching. The edits are compressed, so SQL cannot look into them."""
    said = (edit.get(name) or "" for edit in edits for name in ("before", "after", "context", "title"))
    return " ".join(search_words(" ".join((summary, *said))))


def _words_of_new_alert(context: Any) -> str:
    row = context.get_current_parameters()
    return alert_words(row["summary"], row["edits"])


def _watch_id(*, nullable: bool = False, primary_key: bool = False) -> Column[int]:
    key = ForeignKey("watches.id", ondelete="CASCADE")
    return Column("watch_id", Integer, key, nullable=nullable, primary_key=primary_key)


metadata = MetaData()

meta = Table("meta", metadata, Column("key", Text, primary_key=True), Column("value", JSON, nullable=False))

# A row outlives its watch's removal from the configuration.
watches = Table(
    "watches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("plan", Text, nullable=False),  # the request and schedule that due_at was worked out for
    Column("due_at", Moment, index=True),  # null while paused or removed
    Column(
        "revision", Integer, nullable=False, server_default="0"
    ),  # so only one of two racing checks is stored
    Column("checked_at", Moment),
    Column("status", Text),
    Column("cause", Text),
    Column("error", Text),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("trouble", Text),  # a gate or a broken screen
    Column("changed_at", Moment),
    Column("changes_told", Integer, nullable=False, server_default="0"),
    Column("changes_held", Integer, nullable=False, server_default="0"),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("validated_target", Text),
    # Snapshots that the next check needs. Pruning must keep them.
    Column("seen_id", Integer),
    Column("told_id", Integer),
    Column("former_id", Integer),
    Column("state", JSON, nullable=False, server_default="{}"),
    sqlite_autoincrement=True,
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Integer, primary_key=True),
    _watch_id(),
    Column("at", Moment, nullable=False),
    Column("url", Text, nullable=False),
    Column("status", Integer, nullable=False),
    Column("content_type", Text, nullable=False),
    Column("encoding", Text),
    Column("digest", Text, nullable=False),
    Column("key_id", Integer, ForeignKey("snapshots.id"), index=True),  # null in a key frame
    Column("data", LargeBinary, nullable=False),  # zstd, against the key frame where there is one
    Index("snapshots_by_watch", "watch_id"),
    sqlite_autoincrement=True,
)

# A cache: see readings.py.
readings = Table(
    "readings",
    metadata,
    _watch_id(primary_key=True),
    Column("key", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

checks = Table(
    "checks",
    metadata,
    Column("id", Integer, primary_key=True),
    _watch_id(),
    Column("at", Moment, nullable=False),
    Column("status", Text, nullable=False),  # a Status, or "imported"
    Column("summary", Text),  # of the change, or the cause of the failure
    Column("before_id", Integer, ForeignKey("snapshots.id", ondelete="SET NULL")),
    Column("snapshot_id", Integer, ForeignKey("snapshots.id", ondelete="SET NULL"), index=True),
    Column("edits", PackedJson),
    Column("price", Text),
    Column("currency", Text),
    Column("in_stock", Boolean),
    Index("checks_by_watch", "watch_id", "at"),
    Index("checks_eventful", "watch_id", "at", sqlite_where=text("status != 'unchanged'")),
    Index("checks_by_before", "before_id", sqlite_where=text("before_id IS NOT NULL")),
    sqlite_autoincrement=True,
)

alerts = Table(
    "alerts",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    _watch_id(),
    Column("check_id", Integer, ForeignKey("checks.id", ondelete="SET NULL"), index=True),
    Column("url", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("read_at", Moment),
    Column("summary", Text, nullable=False),
    Column("edits", PackedJson, nullable=False),
    Column("words", Text, nullable=False, default=_words_of_new_alert, server_default=""),
    Index("alerts_by_watch", "watch_id"),
    Index("alerts_unread", "number", sqlite_where=text("read_at IS NULL")),
    sqlite_autoincrement=True,
)

# The outbox. A row is deleted only after its channel has taken the alert.
deliveries = Table(
    "deliveries",
    metadata,
    Column("channel", Text, primary_key=True),
    Column(
        "alert_number", Integer, ForeignKey("alerts.number", ondelete="CASCADE"), primary_key=True, index=True
    ),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("retry_at", Moment),
    Column("error", Text),
    Column("refused", Boolean, nullable=False, server_default="0"),
)

sites = Table(
    "sites", metadata, Column("site", Text, primary_key=True), Column("record", JSON, nullable=False)
)

sessions = Table("sessions", metadata, _watch_id(primary_key=True), Column("data", Text, nullable=False))

# One for each secret that a watch has ever had, since its stored pages may echo any of them.
fingerprints = Table(
    "fingerprints", metadata, _watch_id(primary_key=True), Column("fingerprint", Text, primary_key=True)
)

labels = Table(
    "labels",
    metadata,
    Column("check_id", Integer, ForeignKey("checks.id", ondelete="CASCADE"), primary_key=True),
    Column("meaningful", Boolean, nullable=False),
    Column("at", Moment, nullable=False),
)

# What each label taught. Where two disagree, the latest row counts.
lessons = Table(
    "lessons",
    metadata,
    Column("id", Integer, primary_key=True),
    _watch_id(),
    Column(
        "check_id", Integer, ForeignKey("labels.check_id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("spot", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("is_news", Boolean, nullable=False),
    Column("example", Text, nullable=False),  # the edit in words
    Column("edit", Integer),  # its number among the check's edits, from 1
    Index("lessons_by_watch", "watch_id"),
)

guest_rulings = Table(
    "guest_rulings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("host", Text, nullable=False),
    _watch_id(nullable=True),  # null: for all watches
    Column("allowed", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

# Pruning keeps a watch's history from the last good check before starts_at to ends_at, until keep_until.
trials = Table(
    "trials",
    metadata,
    Column("seal", Text, primary_key=True),  # the sealed file's SHA-256
    _watch_id(primary_key=True),
    Column("starts_at", Moment, nullable=False),
    Column("ends_at", Moment, nullable=False),
    Column("keep_until", Moment, nullable=False),
)


def dump_edits(edits: Iterable[Edit]) -> list[dict[str, str]]:
    """An edit's text fields are stored, by name. Its flags matter only while the check is being decided."""
    return [
        {name: value for name in _EDIT_FIELDS if isinstance(value := getattr(edit, name), str)}
        for edit in edits
    ]


def load_edits(dumped: list[dict[str, Any]] | None) -> tuple[Edit, ...]:
    """A field that was not stored gets its default."""
    absent: dict[str, Any] = {"before": None, "after": None}
    return tuple(Edit(**absent | edit) for edit in dumped or ())


def dump_price(price: Decimal | None) -> str | None:
    return None if price is None else str(price)


def load_product(price: str | None, currency: str | None, in_stock: bool | None) -> Product:
    return Product(None if price is None else Decimal(price), currency, in_stock)


def dump_state(state: WatchState, new_id: int | None) -> dict[str, Any]:
    """`new_id` is the id of the snapshot that this check stored, which the state does not know yet."""

    def dump(snapshot: Snapshot | None) -> list[Any] | None:
        if snapshot is None:
            return None
        facts = (snapshot.digest, snapshot.status, snapshot.content_type, snapshot.encoding)
        return [snapshot.id or new_id, snapshot.url, snapshot.at.timestamp(), *facts]

    health, product = state.health, state.product
    return {
        "seen": dump(state.seen),
        "told": dump(state.told),
        "former": dump(state.former),
        "checked_at": dump_time(state.checked_at),
        "health": [health.failures, dump_time(health.since), dump_time(health.told_at), health.rewrites],
        "failure": health.failure and [health.failure.cause, health.failure.message],
        "product": [dump_price(product.price), product.currency, product.in_stock],
        "keys": dict(state.keys),
        "memory": {name: dict(memory) for name, memory in state.memory.items()},
        "troubles": dict(state.troubles),
        "doubted": state.doubted,
    }


def load_state(
    dumped: dict[str, Any], validators: Validators, body_of: Callable[[int], Callable[[], bytes]]
) -> WatchState:
    if not dumped:
        return WatchState()

    def load(stored: list[Any] | None) -> Snapshot | None:
        if stored is None:
            return None
        number, url, at, digest, status, content_type, encoding = stored
        moment = datetime.fromtimestamp(at, UTC)
        return Snapshot(url, moment, digest, body_of(number), status, content_type, encoding, number)

    seen = load(dumped["seen"])
    failures, since, told_at, rewrites = dumped["health"]
    failure = dumped["failure"] and Failure(Cause(dumped["failure"][0]), dumped["failure"][1])
    return WatchState(
        seen=seen,
        told=seen if dumped["told"] == dumped["seen"] else load(dumped["told"]),
        former=load(dumped["former"]),
        checked_at=load_time(dumped["checked_at"]),
        validators=validators,
        health=Health(failures, failure, load_time(since), load_time(told_at), rewrites),
        product=load_product(*dumped["product"]),
        keys=dumped["keys"],
        memory=dumped["memory"],
        troubles=dumped["troubles"],
        doubted=dumped["doubted"],
    )


def dump_site(site: SiteRecord) -> dict[str, Any]:
    values = {name: getattr(site, name) for name in _SITE_FIELDS}
    return {name: dump_time(value) if _SITE_FIELDS[name] else value for name, value in values.items()}


def load_site(dumped: dict[str, Any] | None) -> SiteRecord:
    values: dict[str, Any] = {
        name: load_time(value) if _SITE_FIELDS[name] else tuple(value) if isinstance(value, list) else value
        for name, value in (dumped or {}).items()
        if name in _SITE_FIELDS
    }
    return SiteRecord(**values)
