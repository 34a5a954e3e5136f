"""The configuration, once read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, time, timedelta, tzinfo
from pathlib import Path
from typing import Any

from lookout.model.watch import Watch


@dataclass(frozen=True, slots=True)
class Manners:
    """The limits on every fetch."""

    host_delay: timedelta = timedelta(seconds=5)
    site_delays: Mapping[str, timedelta] = field(default_factory=dict)  # by "host" or "host:port"
    concurrency: int = 32
    timeout: timedelta = timedelta(seconds=30)
    max_size: int = 20_000_000
    browser_path: Path | None = None


@dataclass(frozen=True, slots=True)
class Gate:
    min_precision: float = 0.9
    min_recall: float = 0.9
    corpus: Path | None = None  # None is the corpus that ships with Lookout


@dataclass(frozen=True, slots=True)
class Retention:
    max_age: timedelta | None = timedelta(days=90)
    max_count: int | None = 500  # checks kept for each watch
    max_size: int | None = 1_000_000_000  # bytes, for the whole database
    keep_alerts: bool = True  # both sides of an alert outlive the limits


@dataclass(frozen=True, slots=True)
class Channel:
    key: str  # its identity in the outbox: a digest of the target as written
    kind: str  # "webhook", "apprise", "command", "desktop", "terminal"
    label: str  # safe to show
    target: tuple[str, ...] = field(default=(), repr=False)  # a URL, or a command and its arguments
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    tags: tuple[str, ...] = ()  # when set, only watches with one of these tags
    quiet_hours: tuple[time, time] | None = None
    digest: time | None = None
    folder: Path | None = None  # where a command runs
    secrets: tuple[str, ...] = field(default=(), repr=False)
    problem: str | None = None  # why it cannot be used, such as a missing `${NAME}`


@dataclass(frozen=True)
class Config:
    path: Path
    database: Path
    watches: Mapping[str, Watch] = field(default_factory=dict)  # by name, in the file's order
    channels: tuple[Channel, ...] = ()
    manners: Manners = field(default_factory=Manners)
    gate: Gate = Gate()
    retention: Retention = Retention()
    failures_before_alert: int = 3
    timezone: tzinfo = UTC  # for cron, quiet hours and digests; the machine's unless set
    desktop: bool = True
    heartbeat: str | None = field(default=None, repr=False)
    heartbeat_problem: str | None = None  # why a heartbeat that is asked for cannot be sent
    sanctioned_hosts: tuple[str, ...] = ()
    host_names: Path | None = None  # a list that puts names to outside hosts
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)  # for watches not yet in the file
