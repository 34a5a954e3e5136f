"""The application: a configuration and its database, and the ways to change or copy them."""

import asyncio
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from lookout import config as configuration
from lookout.config.plugins import bundled_detectors, detector_path
from lookout.config.urls import normalise_source
from lookout.model.errors import ConfigError, NotFoundError, StoreError, UsageError
from lookout.model.fetching import Clock, SiteRecord, system_clock
from lookout.model.settings import DEFAULT_DETECTOR, Channel, Config, Watch
from lookout.model.text import did_you_mean, inert
from lookout.model.threads import in_thread
from lookout.notify import desktop_channel
from lookout.store import Store, alerts, maintenance, watches
from lookout.store.database import draft_in

SESSION_LIST_SECONDS = 2.0  # how long the list of watches that have a session is reused


class App:
    def __init__(self, config: Config, clock: Clock = system_clock) -> None:
        self.clock = clock
        self.store = Store(config.database)
        self._reloading = threading.RLock()
        self._stamp: object = None
        self.config_error: str | None = None  # why the file's latest version is not in use
        self._apply(config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.store.close()

    def _apply(self, config: Config) -> None:
        self.ids = watches.sync(self.store, config.watches, self.clock(), config.timezone)
        self.config = watches.with_former_secrets(self.store, config, self.ids)
        self.channels = channels_of(self.config)
        self._absent = alerts.sync_channels(self.store, config, self.clock())

    def is_stale(self) -> bool:
        """Whether the configuration's files have changed since they were read."""
        return configuration.stamp(self.config.path) != self._stamp

    def reload(self) -> None:
        """Read the configuration again. If it is broken, raise an error and keep the old one."""
        with self._reloading:
            self._stamp = configuration.stamp(self.config.path)
            try:
                config = configuration.load(self.config.path)
                if config.database != self.config.database:
                    raise ConfigError(f"{config.path} names another database. Restart Lookout to use it.")
                if config != self.config:
                    self._apply(config)
            except ConfigError as error:
                self.config_error = str(error)
                raise
            except StoreError:
                self._stamp = None
                raise
            self.config_error = None

    def watch(self, name: str) -> Watch:
        """The configured watch with this name, or the only one with this URL."""
        known = self.config.watches
        if name in known:
            return known[name]
        alike = [
            w for w in known.values() if name in (w.url, w.url.rstrip("/")) or name.lower() == w.name.lower()
        ]
        if len(alike) == 1:
            return alike[0]
        cure = did_you_mean(name, known) or " `lookout list` shows them all."
        raise NotFoundError(f"There is no watch named '{name}' in {self.config.path}.{cure}")

    def watching(self, url: str) -> Watch | None:
        """A watch that has this URL already."""
        return next((w for w in self.config.watches.values() if url in (w.url, w.request.url)), None)

    def watch_id(self, name: str) -> int:
        """The id under which its history is kept. A watch that was removed still has one."""
        if name not in self.ids and (removed := watches.standings(self.store, inert(name))):
            return removed[inert(name)].id
        return self.ids[self.watch(name).name]

    def add(self, tables: Sequence[Mapping[str, Any]]) -> list[Watch]:
        from lookout.config import edit

        with self._reloading:
            names = edit.add_watches(self.config.path, tables)
            self.reload()
            return [self.config.watches[name] for name in names]

    def add_unless_watched(self, tables: Sequence[Mapping[str, Any]]) -> list[Watch]:
        """Add them, except a bare URL that is already watched. Other keys ask for a second watch."""
        new = [table for table in tables if len(table) > 1 or not self.watching(table.get("url", ""))]
        return self.add(new) if new else []

    def reschedule(self, table: Mapping[str, Any]) -> Watch | None:
        """Change the watch that differs from `table` only in its schedule. A copy would alert twice."""
        from lookout.config import edit

        schedule = {key: table.get(key) for key in ("every", "cron")}
        if not any(schedule.values()) or table.keys() - schedule.keys() != {"url"}:
            return None
        watch = self.watching(table["url"])
        if watch and edit.watch_table(self.config.path, watch.name).keys() <= {"url", "name", *schedule}:
            return self.change(watch.name, schedule)
        return None

    def change(self, name: str, changes: Mapping[str, Any]) -> Watch:
        """Set keys of a watch, or delete them with None. A renamed watch keeps its history."""
        from lookout.config import edit

        with self._reloading:
            name = self.watch(name).name
            new_name, watch_id = changes.get("name") or name, self.ids[name]
            if new_name != name and watches.standings(self.store, inert(str(new_name))):
                raise UsageError(
                    f"The name '{new_name}' belongs to another watch, or to its history. Choose another."
                )
            edit.change_watch(self.config.path, name, changes)
            if new_name != name:
                watches.rename(self.store, watch_id, new_name)
            self.reload()
            return self.watch(new_name)

    def pause(self, name: str, paused: bool) -> Watch:
        watch = self.change(name, {"paused": paused or None})
        # Where [defaults] pauses all, deleting the key is not enough.
        return watch if watch.paused == paused else self.change(name, {"paused": paused})

    def remove(self, name: str, *, forget: bool = False) -> None:
        from lookout.config import edit

        with self._reloading:
            watch_id = self.watch_id(name)
            if watch_id in self.ids.values() or not forget:
                edit.remove_watch(self.config.path, self.watch(name).name)
                self.reload()
            if forget:
                maintenance.forget(self.store, watch_id, self.clock())

    def route(self, watch: Watch | None) -> tuple[str, ...]:
        """The keys of the channels that get this watch's alerts, with any that were only just removed."""
        listening = {key: each.tags for key, each in self._absent.items() if each.may_return(self.clock())}
        listening |= {each.key: each.tags for each in self.channels}
        routed = (key for key, tags in listening.items() if alerts.takes(tags, watch))
        return (alerts.TERMINAL, *routed)

    def prune(self, should_stop: Callable[[], bool] = lambda: False) -> maintenance.Pruned:
        return maintenance.prune(self.store, self.config.retention, self.clock(), should_stop)


def new_watch_table(url: str, keys: Mapping[str, Any]) -> dict[str, Any]:
    """A watch as typed on a command line, with its URL and its detector's path made absolute."""
    table = {"url": normalise_source(url), **keys}
    if table.get("detector", DEFAULT_DETECTOR) not in bundled_detectors():
        table["detector"] = str(detector_path(table["detector"]))
    return table


def active_watches(config: Config) -> list[Watch]:
    return [watch for watch in config.watches.values() if not watch.paused]


def channels_of(config: Config) -> tuple[Channel, ...]:
    """Where alerts go, besides the terminal."""
    desktop = desktop_channel() if config.desktop else None
    return (*config.channels, desktop) if desktop else config.channels


def back_up(config: Config, target: str | None, *, force: bool) -> Path:
    """Copy the database to a file, or under a dated name to a folder, by default its own."""
    path = Path(target).expanduser() if target else config.database.parent
    if not target or target.endswith(("/", "\\")) or path.is_dir():
        path /= maintenance.dated_name(config.database, system_clock())
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        if not maintenance.looks_like_a_database(path):
            raise UsageError(f"{path} exists, and is no backup. Give the backup another name.")
        if not force:
            raise UsageError(f"{path} exists already. Give another name, or replace it with --force.")
    maintenance.back_up(config.database, path)
    return path


def restore(config: Config, file: Path) -> Path | None:
    """Put a backup in the database's place, and return where the replaced database is kept."""
    return maintenance.restore(config.database, file, system_clock())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder for a configuration. One that a killed process left is cleared by the next."""
    with draft_in(Path(tempfile.gettempdir())) as folder:
        folder.mkdir()
        yield folder


class DatabaseFetchStore:
    """The fetcher's memory of sites and sessions, kept in the database."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._writing = asyncio.Lock()  # so that waiting writers do not each hold a thread
        self._with_session: set[str] = set()  # most watches have none, and need no query of their own
        self._fresh_until = 0.0

    async def site(self, site: str) -> SiteRecord:
        return watches.site_record(self._store, site)

    async def change_site(self, site: str, change: Callable[[SiteRecord], SiteRecord]) -> SiteRecord:
        async with self._writing:
            return await in_thread(watches.change_site, self._store, site, change)

    async def session(self, watch: str) -> str | None:
        if time.monotonic() >= self._fresh_until:
            self._with_session = watches.names_with_sessions(self._store)
            self._fresh_until = time.monotonic() + SESSION_LIST_SECONDS
        return watches.session_of(self._store, watch) if watch in self._with_session else None

    async def save_session(self, watch: str, session: str) -> None:
        async with self._writing:
            await in_thread(watches.save_session, self._store, watch, session)
        self._with_session.add(watch)
