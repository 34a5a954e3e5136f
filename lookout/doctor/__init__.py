"""Looks for anything that would keep an alert from the user. It fetches no page and changes no watch."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

from lookout.doctor import activity, channels, setup, storage
from lookout.doctor.finding import Finding, Level
from lookout.errors import StoreError
from lookout.model.settings import Config
from lookout.store import Store

__all__ = ["Finding", "Level", "examine"]


def examine(config: Config, now: datetime, *, test_alert: bool = False) -> Iterator[Finding]:
    yield from setup.configuration(config)
    yield from setup.gate(config)
    yield from setup.schedules(config, now)
    yield from channels.readiness(config, now, test_alert)
    yield from activity.service(config)
    yield from storage.disk(config)
    if not config.database.exists():
        yield Finding("checks", Level.WARNING, f"Nothing has been checked yet. {activity.HOW_TO_START}")
        return
    try:
        with closing(Store(config.database)) as store:
            yield from storage.database(config, store)
            yield from channels.backlogs(config, store)
            yield from activity.checks(config, store, now)
    except StoreError as error:
        yield Finding("database", Level.PROBLEM, str(error))
