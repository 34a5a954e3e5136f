"""Delivers stored alerts at least once: channel by channel, in order, marked as sent last."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta, tzinfo

from lookout import notify
from lookout.errors import StoreError
from lookout.model.alert import Alert, Refusal
from lookout.model.fetching import Clock
from lookout.model.settings import Channel
from lookout.notify.timing import release_time
from lookout.store import Store, alerts, deliveries, presence
from lookout.store.deliveries import TERMINAL, Delivery
from lookout.workers import in_thread

# Prints alerts, and says whether a person is there to see them.
Show = Callable[[Sequence[Alert]], bool]

BATCH = 100
FIRST_RETRY = 2.0  # seconds; it doubles
SLOWEST_RETRY = 900.0
LONGEST_ASKED_WAIT = 6 * 3600.0
OTHER_SENDER_SECONDS = 60.0
_TERMINAL = Channel(TERMINAL, TERMINAL, "the terminal")


@dataclass(frozen=True, slots=True)
class Undelivered:
    channel: Channel
    refusal: Refusal

    def __str__(self) -> str:
        then = "`lookout alerts --resend` tries again" if self.refusal.permanent else "it will be tried again"
        cause = f"{self.channel.label} {self.refusal.message.rstrip('.')}"
        return f"Not delivered: {cause}. The alert is kept; {then}."


class Outbox:
    def __init__(self, store: Store, clock: Clock, show: Show) -> None:
        self._store, self._clock, self._show = store, clock, show
        # Sent but not yet marked, as on a full disk. Without this they would go out again and again.
        self._unmarked: dict[str, list[int]] = {}

    def owed(self, channels: Sequence[Channel]) -> list[Channel]:
        """Those of the channels, and the terminal, that have alerts waiting."""
        waiting = deliveries.waiting_channels(self._store)
        return [channel for channel in (_TERMINAL, *channels) if channel.key in waiting]

    async def deliver_all(self, channels: Sequence[Channel], zone: tzinfo) -> list[Undelivered]:
        """Try every waiting alert now, whatever its retry time. Quiet hours and digests still hold."""
        sending = (in_thread(self.deliver, channel, zone, True) for channel in self.owed(channels))
        return [problem for problems in await asyncio.gather(*sending) for problem in problems]

    def deliver(self, channel: Channel, zone: tzinfo, hurry: bool = False) -> list[Undelivered]:
        """Send one channel its alerts, until one must wait. It blocks."""
        lock = presence.file_lock(self._store.path, f"outbox-{channel.key}")
        if not presence.try_lock(lock, OTHER_SENDER_SECONDS if hurry else 0):
            return []
        problems: list[Undelivered] = []
        try:
            self._mark_sent(channel)
            while batch := self._ready(channel, zone, hurry):
                if refusal := self._send(channel, batch):
                    problems.append(Undelivered(channel, refusal))
                    if not refusal.permanent:
                        break
        finally:
            lock.release()
        return problems

    def send_unstored(self, channels: Sequence[Channel], alert: Alert) -> None:
        """The last resort, for the news that alerts cannot be stored."""
        for channel in channels:
            if not channel.problem:
                notify.send(channel, [alert])

    def _ready(self, channel: Channel, zone: tzinfo, hurry: bool) -> list[Delivery]:
        together = channel is _TERMINAL or (channel.digest is not None and notify.can_bundle(channel))
        waiting = deliveries.waiting(self._store, channel.key, BATCH if together else 1)
        now = self._clock()
        # A retry time further off than any that we set means that the clock went back.
        wait = (waiting[0].retry_at - now).total_seconds() if waiting and waiting[0].retry_at else 0
        if not hurry and 0 < wait <= LONGEST_ASKED_WAIT and waiting[0].stored.alert.at <= now:
            return []
        return [each for each in waiting if release_time(channel, each.stored.alert.at, now, zone) <= now]

    def _send(self, channel: Channel, batch: list[Delivery]) -> Refusal | None:
        numbers = [each.stored.number for each in batch]
        sent = [each.stored.alert for each in batch]
        if channel is _TERMINAL:
            seen = False
            with suppress(OSError):  # a terminal that has gone leaves them unread
                seen = self._show(sent)
            self._unmarked[channel.key] = numbers
            with suppress(StoreError):
                alerts.mark_read(self._store, numbers if seen else (), self._clock())
        elif refusal := _attempt(channel, sent):
            backoff = min(FIRST_RETRY * 2 ** min(batch[0].attempts, 20), SLOWEST_RETRY)
            wait = min(max(backoff, refusal.retry_after or 0), LONGEST_ASKED_WAIT)
            deliveries.mark_failed(
                self._store, channel.key, numbers, refusal, self._clock() + timedelta(seconds=wait)
            )
            return refusal
        self._unmarked[channel.key] = numbers
        self._mark_sent(channel)
        return None

    def _mark_sent(self, channel: Channel) -> None:
        if numbers := self._unmarked.get(channel.key):
            deliveries.mark_sent(self._store, channel.key, numbers)
            del self._unmarked[channel.key]


def _attempt(channel: Channel, sent: Sequence[Alert]) -> Refusal | None:
    if channel.problem:
        return Refusal(f"cannot be used: {channel.problem}")
    try:
        return notify.send(channel, sent)
    except Exception as error:  # noqa: BLE001 - a channel's fault must not lose the alert or stop the others
        return Refusal(f"failed with {type(error).__name__}")
