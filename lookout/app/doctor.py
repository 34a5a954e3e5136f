"""Looks for anything that would keep an alert from the user. It fetches no page and changes no watch."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path

from lookout import notify
from lookout.app.application import App, active_watches, channels_of
from lookout.app.channels import send_test
from lookout.app.overview import crowded_sites, delivery_troubles
from lookout.config.files import variables_file
from lookout.decide import schedule
from lookout.model.errors import StoreError
from lookout.model.settings import Channel, Config, Watch
from lookout.model.text import iso, plural, relative, size_in_words, span
from lookout.store import Store, alerts, database, watches
from lookout.store.maintenance import database_size
from lookout.store.watches import Standing

MOST_ALIKE = 10

OTHERS_READ = 0o044
OTHERS_WRITE = 0o022

FULL_DISK_BYTES = 20_000_000
LOW_DISK_BYTES = 500_000_000
# Between two prunings, a database is expected to be a little over its limit.
LEEWAY = 1.1

HOW_TO_START = "Start `lookout run`, or `lookout service install`."
# This is longer than catching up after a sleep can take, so a watch that is later is really being missed.
GRACE = 2 * schedule.LONGEST_CATCH_UP


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"  # checks or alerts are being missed


@dataclass(frozen=True, slots=True)
class Finding:
    topic: str
    level: Level
    message: str

    def to_json(self) -> dict[str, str]:
        return {"topic": self.topic, "level": self.level.value, "message": self.message}


def _first_few(topic: str, level: Level, messages: Sequence[str]) -> Iterator[Finding]:
    """A thousand watches with one trouble must not bury the other findings."""
    for message in messages[:MOST_ALIKE]:
        yield Finding(topic, level, message)
    if len(messages) > MOST_ALIKE:
        yield Finding(topic, level, f"And {len(messages) - MOST_ALIKE:,} more like these.")


def examine(
    config: Config,
    now: datetime,
    *,
    gate: Iterable[Finding] = (),
    service: Iterable[Finding] = (),
    test_alert: bool = False,
) -> Iterator[Finding]:
    """The gate and the service belong to higher layers, so the caller brings the findings about them."""
    yield from _configuration(config)
    yield from gate
    crowded = [words[0].upper() + words[1:] for words in crowded_sites(config, now).values()]
    yield from _first_few("schedule", Level.WARNING, crowded)
    yield from _channels(config, now, test_alert)
    yield from service
    yield from _disk(config)
    if not config.database.exists():
        yield Finding("checks", Level.WARNING, f"Nothing has been checked yet. {HOW_TO_START}")
        return
    try:
        with App(config, lambda: now) as app:
            yield from _database(config, app.store)
            yield from _deliveries(app)
            yield from _checks(config, app.store, now)
    except StoreError as error:
        yield Finding("database", Level.PROBLEM, str(error))


def _permissions(topic: str, path: Path, forbidden: int, consequence: str) -> Iterator[Finding]:
    if sys.platform != "win32" and path.exists() and path.stat().st_mode & forbidden:
        cure = f"chmod 600 {shlex.quote(str(path))}"
        yield Finding(topic, Level.WARNING, f"Other users can {consequence}. Run: {cure}")


def _configuration(config: Config) -> Iterator[Finding]:
    topic = "configuration"
    paused = len(config.watches) - len(active_watches(config))
    counts = plural(len(config.watches), "watch", "watches") + (f", {paused:,} paused" if paused else "")
    yield Finding(topic, Level.OK, f"{config.path}: {counts}.")
    if not config.watches:
        yield Finding(topic, Level.WARNING, "There is nothing to watch. Add a page with `lookout add URL`.")
    unusable = [
        f"{watch.name} cannot run: {watch.problem}" for watch in active_watches(config) if watch.problem
    ]
    yield from _first_few(topic, Level.PROBLEM, unusable)
    if config.heartbeat_problem:
        yield Finding(topic, Level.PROBLEM, f"No heartbeat is sent: {config.heartbeat_problem}")
    yield from _permissions(
        topic, config.path, OTHERS_WRITE, "change the configuration, which can run programs"
    )
    yield from _permissions(
        topic, variables_file(config.path), OTHERS_READ | OTHERS_WRITE, "get at your secrets"
    )


def _channels(config: Config, now: datetime, test_alert: bool) -> Iterator[Finding]:
    channels = channels_of(config)
    if not channels:
        words = (
            "Alerts reach only the terminal and `lookout alerts`. `lookout notify add URL` adds a channel."
        )
        yield Finding("channels", Level.WARNING if test_alert else Level.OK, words)
    usable = []
    for channel in channels:
        if problem := notify.channel_problem(channel):
            yield Finding("channels", Level.PROBLEM, f"{channel.label} {problem.rstrip('.')}.")
        else:
            usable.append(channel)
    if test_alert:
        yield from asyncio.run(_test_all(usable, config, now))
    elif usable:
        labels = ", ".join(channel.label for channel in usable)
        yield Finding("channels", Level.OK, f"Set up: {labels}. `lookout doctor --test-alert` tries each.")
    tags = {tag for watch in config.watches.values() for tag in watch.tags}
    for channel in channels:
        if channel.tags and not tags & set(channel.tags):
            words = f"{channel.label} gets no alerts: no watch is tagged {' or '.join(channel.tags)}."
            yield Finding("channels", Level.WARNING, words)


async def _test_all(channels: list[Channel], config: Config, now: datetime) -> list[Finding]:
    return await asyncio.gather(*(_tested(channel, config, now) for channel in channels))


async def _tested(channel: Channel, config: Config, now: datetime) -> Finding:
    if error := await send_test(channel, config, now):
        return Finding("channels", Level.PROBLEM, f"The test alert did not arrive: {error}")
    return Finding("channels", Level.OK, f"{channel.label} accepted the test alert.")


def _deliveries(app: App) -> Iterator[Finding]:
    for trouble in delivery_troubles(app):
        yield Finding("deliveries", Level.PROBLEM, trouble)
    labels = {channel.key: channel.label for channel in app.channels}
    for backlog in alerts.backlogs(app.store):
        owed = plural(backlog.waiting + backlog.refused, "alert")
        if backlog.channel not in (*labels, alerts.TERMINAL):
            words = (
                f"A channel that is no longer set up is owed {owed}. "
                "They go out when it is back, or to a new channel of its kind whose tags allow it."
            )
            yield Finding("deliveries", Level.WARNING, words)
        elif backlog.channel in labels and not backlog.error:
            yield Finding("deliveries", Level.OK, f"{owed} waiting for {labels[backlog.channel]}.")


def _disk(config: Config) -> Iterator[Finding]:
    folder = next(parent for parent in config.database.absolute().parents if parent.exists())
    free = shutil.disk_usage(folder).free
    words = f"{size_in_words(free)} free in {folder}."
    if not os.access(folder, os.W_OK):
        yield Finding("disk", Level.PROBLEM, f"{folder} cannot be written. Set `database` to another place.")
    elif free < LOW_DISK_BYTES:
        level = Level.PROBLEM if free < FULL_DISK_BYTES else Level.WARNING
        yield Finding(
            "disk", level, f"Only {words} Free some space, or lower [retention] and run `lookout prune`."
        )
    else:
        yield Finding("disk", Level.OK, words)


def _database(config: Config, store: Store) -> Iterator[Finding]:
    store.verify()
    with store.write():
        size, _ = database_size(store)
    yield Finding("database", Level.OK, f"{store.path}: {size_in_words(size)}, intact and not locked.")
    if (limit := config.retention.max_size) is not None and size > limit * LEEWAY:
        words = f"It is over its limit of {size_in_words(limit)}. Run `lookout prune`."
        yield Finding("database", Level.WARNING, words)
    yield from _permissions(
        "database", store.path, OTHERS_READ | OTHERS_WRITE, "get at your pages and cookies"
    )


def _checks(config: Config, store: Store, now: datetime) -> Iterator[Finding]:
    daemon = database.running_daemon(store)
    standings = watches.standings(store)
    known = [(watch, standings[watch.name]) for watch in active_watches(config) if watch.name in standings]
    late = [
        (due, w.name) for w, s in known if (due := s.due_at) and now - due > _grace(w, config, now, daemon)
    ]
    latest = max((standing.checked_at for _, standing in known if standing.checked_at), default=None)
    if daemon is None:
        words = "No daemon is running, so pages are checked only by `lookout check`."
        yield Finding("daemon", Level.WARNING, f"{words} {HOW_TO_START}")
    elif daemon.is_stalled(now):
        words = f"It has shown no life for {_since(daemon.alive_at, now)} ({daemon}). Restart it."
        yield Finding("daemon", Level.PROBLEM, words)
    else:
        yield Finding("daemon", Level.OK, f"Running: {daemon}.")
    if late:
        due, name = min(late)
        words = f"{plural(len(late), 'watch is', 'watches are')} overdue; {name} by {_since(due, now)}."
        yield Finding("checks", Level.PROBLEM, words)
    elif latest is None:
        yield Finding("checks", Level.WARNING, "Nothing has been checked yet.")
    elif latest > now + GRACE:
        words = f"The last check is dated {iso(latest)}, in the future. Check this machine's clock."
        yield Finding("checks", Level.WARNING, words)
    else:
        yield Finding("checks", Level.OK, f"None is overdue; the last was {relative(min(latest, now), now)}.")
    yield from _health([standing for watch, standing in known if not watch.problem], config)


def _grace(watch: Watch, config: Config, now: datetime, daemon: database.Presence | None) -> timedelta:
    """How late a watch may be. Without a daemon, as under cron, it gets one more interval."""
    return GRACE if daemon else GRACE + schedule.interval(watch, now, config.timezone)


def _health(standings: list[Standing], config: Config) -> Iterator[Finding]:
    found: dict[Level, list[str]] = {Level.PROBLEM: [], Level.WARNING: []}
    for each in standings:
        if each.error:
            level = Level.PROBLEM if each.failures >= config.failures_before_alert else Level.WARNING
            times = f" {each.failures:,} times in a row" if each.failures > 1 else ""
            found[level].append(f"{each.name} failed{times}: {each.error.rstrip('.')}.")
        elif each.trouble:
            found[Level.WARNING].append(f"{each.name}: {each.trouble}")
    for level, messages in found.items():
        yield from _first_few("watches", level, messages)


def _since(moment: datetime, now: datetime) -> str:
    return span((now - moment).total_seconds())
