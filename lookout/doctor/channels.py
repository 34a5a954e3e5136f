"""Whether alerts can get out, and whether they have."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from lookout import notify
from lookout.doctor.finding import Finding, Level
from lookout.model.alert import Alert, AlertKind, new_alert_id
from lookout.model.detection import Edit
from lookout.model.settings import Channel, Config
from lookout.store import Store, deliveries
from lookout.text import plural

TOPIC = "channels"


def _channels(config: Config) -> tuple[Channel, ...]:
    desktop = notify.desktop_channel() if config.desktop else None
    return (*config.channels, desktop) if desktop else config.channels


def readiness(config: Config, now: datetime, test_alert: bool) -> Iterator[Finding]:
    channels = _channels(config)
    if not channels:
        words = "Alerts reach only the terminal and `lookout alerts`. A [[notify]] table adds a channel."
        yield Finding(TOPIC, Level.WARNING if test_alert else Level.OK, words)
    usable = []
    for channel in channels:
        if problem := notify.channel_problem(channel):
            yield Finding(TOPIC, Level.PROBLEM, f"{channel.label} cannot be used: {problem.rstrip('.')}.")
        else:
            usable.append(channel)
    if test_alert:
        with ThreadPoolExecutor() as pool:
            yield from pool.map(lambda channel: _tested(channel, now), usable)
    elif usable:
        labels = ", ".join(channel.label for channel in usable)
        yield Finding(TOPIC, Level.OK, f"Set up: {labels}. `lookout doctor --test-alert` tries each.")
    tags = {tag for watch in config.watches.values() for tag in watch.tags}
    for channel in channels:
        if channel.tags and not tags & set(channel.tags):
            words = f"{channel.label} gets no alerts: no watch is tagged {' or '.join(channel.tags)}."
            yield Finding(TOPIC, Level.WARNING, words)


def _tested(channel: Channel, now: datetime) -> Finding:
    edit = Edit("This channel is untested.", "This channel works.")
    summary = "A test alert from `lookout doctor`"
    alert = Alert(
        new_alert_id(), "lookout-test", "https://example.com/", AlertKind.CHANGE, now, summary, (edit,)
    )
    if refusal := notify.send(channel, [alert]):
        words = f"{channel.label} did not take the test alert: {refusal.message.rstrip('.')}."
        return Finding(TOPIC, Level.PROBLEM, words)
    return Finding(TOPIC, Level.OK, f"{channel.label} took the test alert.")


def backlogs(config: Config, store: Store) -> Iterator[Finding]:
    labels = {channel.key: channel.label for channel in _channels(config)}
    for backlog in deliveries.backlogs(store):
        if backlog.channel == deliveries.TERMINAL:
            continue
        label, waiting = labels.get(backlog.channel), plural(backlog.waiting, "alert")
        cause = (backlog.error or "").rstrip(".")
        if label is None:
            owed = plural(backlog.waiting + backlog.refused, "alert")
            words = (
                f"A channel that is no longer set up is owed {owed}. The next new one of its kind gets them."
            )
            yield Finding("deliveries", Level.WARNING, words)
        elif backlog.refused:
            words = f"{label} refused {plural(backlog.refused, 'alert')}: {cause}."
            yield Finding(
                "deliveries", Level.PROBLEM, f"{words} Mend it, then run `lookout alerts --resend`."
            )
        elif cause:
            yield Finding(
                "deliveries", Level.PROBLEM, f"{label} has not taken {waiting}: {cause}. Retries go on."
            )
        else:
            yield Finding("deliveries", Level.OK, f"{waiting} waiting for {label}.")
