"""When a channel may get an alert. Quiet hours and digests only ever delay."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from lookout.model.settings import Channel

_DAY = timedelta(days=1)


def release_time(channel: Channel, raised_at: datetime, now: datetime, timezone: tzinfo) -> datetime:
    """The moment from which the alert may go. One that is not after `now` means: send it."""
    due = min(raised_at, now)
    # An alert from the far future was raised while the clock was wrong. It must not wait for that day.
    if channel.digest is not None and raised_at <= now + _DAY:
        due = _next(channel.digest, raised_at, timezone)
    if channel.quiet_hours is not None:
        return _end_of_quiet(channel.quiet_hours, max(due, now), timezone) or due
    return due


def _moment(day: date, hour: time, timezone: tzinfo) -> datetime:
    """In UTC, where moments compare truly. A repeated hour counts once; a skipped one comes an hour on."""
    return datetime.combine(day, hour, timezone).astimezone(UTC)


def _days_around(moment: datetime, timezone: tzinfo) -> list[date]:
    today = moment.astimezone(timezone).date()
    return [today + offset * _DAY for offset in (-1, 0, 1)]


def _next(hour: time, after: datetime, timezone: tzinfo) -> datetime:
    moments = (_moment(day, hour, timezone) for day in _days_around(after, timezone))
    return min(moment for moment in moments if moment >= after)


def _end_of_quiet(hours: tuple[time, time], moment: datetime, timezone: tzinfo) -> datetime | None:
    start, end = hours
    for day in _days_around(moment, timezone):
        ends = _moment(day + _DAY if end < start else day, end, timezone)
        if _moment(day, start, timezone) <= moment < ends:
            return ends
    return None
