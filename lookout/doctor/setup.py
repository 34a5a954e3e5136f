"""What can be told from the configuration alone."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from lookout import schedule
from lookout.check.detectors import Detectors
from lookout.config.variables import variables_file
from lookout.doctor.finding import Finding, Level, first_few
from lookout.errors import ConfigError
from lookout.fetch.sites import delay_at, site_of
from lookout.model.settings import Config
from lookout.model.watch import Watch
from lookout.text import plural, span

OTHERS_READ = 0o044
OTHERS_WRITE = 0o022


def active(config: Config) -> list[Watch]:
    return [watch for watch in config.watches.values() if not watch.paused]


def exposure(topic: str, path: Path, forbidden: int, consequence: str) -> Iterator[Finding]:
    if sys.platform != "win32" and path.exists() and path.stat().st_mode & forbidden:
        cure = f"chmod 600 {shlex.quote(str(path))}"
        yield Finding(topic, Level.WARNING, f"Other users can {consequence}. Run: {cure}")


def configuration(config: Config) -> Iterator[Finding]:
    topic = "configuration"
    paused = len(config.watches) - len(active(config))
    counts = plural(len(config.watches), "watch", "watches") + (f", {paused:,} paused" if paused else "")
    yield Finding(topic, Level.OK, f"{config.path}: {counts}.")
    if not config.watches:
        yield Finding(topic, Level.WARNING, "There is nothing to watch. Add a page with `lookout add URL`.")
    unusable = [f"{watch.name} cannot run: {watch.problem}" for watch in active(config) if watch.problem]
    yield from first_few(topic, Level.PROBLEM, unusable)
    if config.heartbeat_problem:
        yield Finding(topic, Level.PROBLEM, f"No heartbeat is sent: {config.heartbeat_problem}")
    yield from exposure(topic, config.path, OTHERS_WRITE, "change the configuration, which can run programs")
    yield from exposure(topic, variables_file(config.path), OTHERS_READ | OTHERS_WRITE, "get at your secrets")


def gate(config: Config) -> Iterator[Finding]:
    try:
        detectors = Detectors.of(config)
    except ConfigError as error:
        yield Finding("gate", Level.PROBLEM, str(error))
        return
    stopped: dict[str, list[str]] = defaultdict(list)
    passing = set()
    for watch in active(config):
        if reason := detectors.broken.get(watch.detector) or detectors.hold(watch):
            stopped[reason].append(watch.name)
        elif watch.gate:
            passing.add(watch.detector)
    for reason, names in stopped.items():
        who = names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")
        yield Finding("gate", Level.PROBLEM, f"No change is told for {who}. {reason}")
    if passing:
        yield Finding("gate", Level.OK, f"Passed by {', '.join(sorted(passing))}.")


def schedules(config: Config, now: datetime) -> Iterator[Finding]:
    """A site gets one fetch per `host_delay`, so its watches can ask for more than it will ever get."""
    fetches_a_second: dict[str, float] = defaultdict(float)
    for watch in active(config):
        fetches_a_second[site_of(watch.url)] += 1 / _usual_interval(watch, config, now).total_seconds()
    crowded = []
    for site, rate in fetches_a_second.items():
        delay = delay_at(config.manners, site).total_seconds()
        if round(rate * delay, 6) > 1:
            crowded.append(
                f"The watches of {site} ask for {rate * 3600:,.0f} checks an hour, but {span(delay)} between "
                f"fetches allows {3600 / delay:,.0f}. Check them less often, or set `site_delays` for it."
            )
    yield from first_few("schedule", Level.WARNING, crowded)


def _usual_interval(watch: Watch, config: Config, now: datetime) -> timedelta:
    if watch.cron is None:
        return watch.every
    # Averaged, since a cron line's turns may come in bursts.
    turns = 8
    first = last = schedule.next_turn(watch, now, config.timezone)
    for _ in range(turns):
        last = schedule.next_turn(watch, last, config.timezone)
    return (last - first) / turns
