import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from lookout.config.plugins import load_detector
from lookout.decide.rhythm import describe_rhythm, follow_rhythm
from lookout.model.detection import Edit
from lookout.model.fetching import Cause, Failure, Fetched
from lookout.model.settings import Request, Rules, Watch
from tests.support.replay import replay

MONDAY = datetime(2027, 1, 4, tzinfo=UTC)
BANNER = "Tonight's backup is running, so searches may be slow."


class Simulation:
    """Checks a page, which is a function from the hour to its lines, through the rhythm alone."""

    def __init__(self, page, days, *, every=1, off=lambda hour: False, kind="text", **settings):
        watch = Watch("w", "http://x.test/", Request("x"), every=timedelta(hours=every), **settings)
        self.told, self.folded, self.notices, self.memory, self.writes = [], [], [], {}, 0
        seen, last = page(0), MONDAY
        for step in range(1, round(days * 24 / every)):
            hour = step * every
            if off(hour):
                continue
            lines, now = page(hour), MONDAY + timedelta(hours=hour)
            edits = [Edit(None, line, kind=kind) for line in sorted(lines - seen)]
            edits += [Edit(line, None, kind=kind) for line in sorted(seen - lines)]
            edits, memory, notices = follow_rhythm(edits, self.memory, watch, now, last)
            if memory != self.memory:
                self.memory, self.writes = json.loads(json.dumps(memory)), self.writes + 1
            for edit in edits:
                (self.told if edit.is_news else self.folded).append((hour / 24, edit.after or edit.before))
            self.notices += [(int(hour // 24), notice.summary) for notice in notices]
            seen, last = lines, now


def nightly(nights, *, jitter=0.0, hours=2, seed=0, lines=(BANNER,)):
    chance = random.Random(seed)
    starts = {night: 24 * night + 3 + chance.uniform(-jitter, jitter) for night in nights}
    return lambda hour: set(lines) if 0 <= hour - starts.get(hour // 24, -99) < hours else set()


def bulletin(days, at=9):
    times = [24 * day + at for day in days]
    return lambda hour: {f"Bulletin {sum(time <= hour for time in times)}"}


def weekdays(first, last):
    return [day for day in range(first, last) if day % 7 < 5]


@pytest.mark.parametrize("seed", range(12))
def test_a_nightly_banner_with_jitter_and_missed_nights_is_one_episode(seed):
    run = Simulation(nightly(set(range(90)) - {4, 30, 50, 51}, jitter=1.5, seed=seed), 120)
    (began, beginning), (ended, ending) = run.notices
    assert (began, beginning) == (8, f"The same edit comes every day, and is held back from now on: {BANNER}")
    assert (ended, ending) == (92, f"The same edit came every day and has not for 3 days: {BANNER}")
    assert max(day for day, _ in run.told) < 8
    assert describe_rhythm(run.memory) is None


@pytest.mark.parametrize(("hours", "every"), [(1, 0.25), (8, 1), (9, 3), (6, 6)])
def test_the_eighth_pulse_makes_the_rhythm(hours, every):
    run = Simulation(nightly(range(20), hours=hours), 20, every=every)
    assert [day for day, _ in run.notices] == [7]
    assert describe_rhythm(run.memory) == "same edit every day"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("up", "period"), [(3, 8), (2, 5), (2.5, 6), (3, 6), (5, 10), (6, 10), (8, 10)])
def test_a_long_banner_is_a_rhythm_though_checks_are_late(up, period, seed):
    """It is up for so many minutes of the period. Each check comes up to a tenth of its interval late."""
    chance, minute, memory, was_up = random.Random(seed), 0.0, {}, True
    watch = Watch("w", "http://x.test/", Request("x"), every=timedelta(minutes=1))
    while minute < 17 * period:
        last, minute = MONDAY + timedelta(minutes=minute), minute + chance.uniform(1, 1.1)
        is_up = minute % period < up
        edits = [] if is_up == was_up else [Edit(None, BANNER) if is_up else Edit(BANNER, None)]
        _, memory, _ = follow_rhythm(edits, memory, watch, MONDAY + timedelta(minutes=minute), last)
        was_up = is_up
    assert describe_rhythm(memory) == f"same edit every {period} minutes"


def test_a_banner_that_is_up_half_of_each_day_is_one_daily_episode():
    run = Simulation(nightly(range(30), hours=12), 40)
    assert [summary.partition(":")[0] for _, summary in run.notices] == [
        "The same edit comes every day, and is held back from now on",
        "The same edit came every day and has not for 3 days",
    ]
    assert max(day for day, _ in run.told) < 8


def test_a_banner_of_several_blocks_is_one_rhythm():
    run = Simulation(nightly(range(20), lines=("Backup", BANNER, "Thank you")), 30)
    assert [day for day, _ in run.notices] == [7, 22]
    assert max(day for day, _ in run.told) < 7


def test_new_text_is_told_beside_a_folded_banner_and_does_not_hide_it():
    banner, news = nightly(range(30)), bulletin([1, 2, 5, 11, 12.3, 20, 22.6], at=3)
    run = Simulation(lambda hour: banner(hour) | news(hour), 30)
    assert [day for day, _ in run.notices] == [7]
    assert {text for _, text in run.folded} == {BANNER}
    assert {text for _, text in run.told} >= {f"Bulletin {number}" for number in range(8)}


def test_the_banner_at_an_unusual_hour_is_told():
    banner = nightly(range(20))
    run = Simulation(lambda hour: {BANNER} if hour == 15 * 24 + 14 else banner(hour), 20)
    assert [int(day) for day, _ in run.told if day > 8] == [15, 15]
    assert len(run.notices) == 1


def test_a_change_of_the_clocks_keeps_the_rhythm():
    banner = nightly(range(40))
    run = Simulation(lambda hour: banner(hour + (hour > 20 * 24 + 12)), 40)
    assert len(run.notices) == 1
    assert max(day for day, _ in run.told) < 7


@pytest.mark.parametrize(
    ("kind", "line"), [("price", "49"), ("stock", "Sold out"), ("status", "Down"), ("text", "Now 49 €")]
)
def test_price_stock_and_status_are_never_folded_but_their_stopping_is_told(kind, line):
    run = Simulation(nightly(range(20), lines=[line]), 30, kind=kind)
    assert (len(run.told), run.folded) == (40, [])
    assert run.notices == [(22, "This page changed every day and has not for 3 days")]


@pytest.mark.parametrize("first", range(5))
@pytest.mark.parametrize("at", [0.5, 9, 23])
def test_a_weekday_bulletin_outlasts_weekends_and_a_holiday(first, at):
    days = [day for day in weekdays(first, 89) if day != 42]  # a Monday; the last is a Friday
    run = Simulation(bulletin(days, at), 110)
    [(day, ending)] = run.notices
    assert ending == "This page changed every weekday and has not for 5 days"
    assert day in (93, 94)
    assert run.folded == []


def test_a_bulletin_and_a_banner_are_two_rhythms():
    banner, news = nightly(range(60)), bulletin(weekdays(0, 60), at=15)
    run = Simulation(lambda hour: banner(hour) | news(hour), 60)
    assert describe_rhythm(run.memory) == "same edit every day; changes every weekday"


@pytest.mark.parametrize("page", [nightly(range(60), jitter=1), bulletin(range(60))])
@pytest.mark.parametrize("leaves", [1, 4, 12, 23])
def test_a_week_without_checks_is_no_ending(page, leaves):
    run = Simulation(page, 70, off=lambda hour: 0 < hour - 20 * 24 - leaves < 7 * 24 + 5)
    assert [day for day, summary in run.notices if "has not" in summary or "missed" in summary] == [62]
    assert not [day for day, text in run.told if text == BANNER and day > 8]


def test_checks_that_fail_just_while_the_banner_is_up_are_no_ending():
    run = Simulation(nightly(range(40)), 40, off=lambda hour: 20 <= hour // 24 < 26 and 2 < hour % 24 < 5)
    assert len(run.notices) == 1


def test_a_rhythm_that_stopped_while_nobody_watched_ends_three_beats_later():
    run = Simulation(bulletin(range(21)), 40, off=lambda hour: 20.5 < hour / 24 < 27.9)
    assert run.notices == [(30, "This page changed every day and has not for 10 days")]


def test_a_bulletin_that_moves_to_another_hour_is_not_said_to_have_stopped():
    run = Simulation(bulletin([*range(15), *(day + 0.4 for day in range(15, 40))]), 40)
    assert run.notices == [(17, "This page changed every day and has missed its usual time 3 times in a row")]
    assert describe_rhythm(run.memory) == "changes every day"


def test_office_hours_end_a_rhythm_once_and_not_every_evening():
    hours = [day + hour / 24 for day in weekdays(0, 19) for hour in range(9)]
    run = Simulation(bulletin(hours, at=8.05), 28, every=1 / 6)
    assert [day for day, _ in run.notices] == [0, 22]


@pytest.mark.parametrize(("days", "words"), [(7, "every week"), (3, "every 3 days"), (30.4, "every month")])
def test_the_period_is_named(days, words):
    run = Simulation(bulletin([round(days * count) for count in range(10)]), days * 10, every=6)
    assert describe_rhythm(run.memory) == f"changes {words}"


@pytest.mark.parametrize("page", [lambda hour: {f"At {hour}"}, lambda hour: {f"Side {hour % 2}"}])
@pytest.mark.parametrize("off", [lambda hour: False, lambda hour: not 9 <= hour % 24 <= 15])
def test_a_page_that_changes_on_every_check_has_no_rhythm(page, off):
    run = Simulation(lambda hour: page(min(hour, 20 * 24)), 30, off=off)
    assert (run.notices, run.folded) == ([], [])


def test_an_expected_rhythm_is_folded_and_shown_but_never_announced():
    assert Simulation(nightly(range(20)), 30, rhythm_expected=True).notices == []
    run = Simulation(nightly(range(20)), 20, rhythm_expected=True)
    assert run.folded
    assert describe_rhythm(run.memory) == "same edit every day"


def test_noise_that_was_never_told_makes_no_rhythm():
    watch, memory = Watch("w", "http://x.test/", Request("x")), {}
    for day in range(20):
        now = MONDAY + timedelta(days=day)
        edit = Edit(None, "Buy shoes", noise="advert") if day else Edit(None, "Real news")
        _, memory, _ = follow_rhythm([edit], memory, watch, now, now - timedelta(hours=1))
    assert describe_rhythm(memory) is None


def alerts_through_the_judge(lines, days, *, failing=lambda hour: False, rules=None, detector="adaptive"):
    """Each alert's day and kind, on a page with a new token on every check."""

    def fetch(hour):
        if failing(hour):
            return Failure(Cause.TIMEOUT, "timed out")
        notices = "".join(f"<p>{line}</p>" for line in lines(hour))
        body = f"""<html><head><title>Town archive</title><meta name="token" content="{hour}"></head>
            <body><main><h1>Town archive</h1>{notices}<p>The reading room holds maps and parish registers.</p>
            <p>Copies can be ordered at the desk, and are ready the same day.</p></main></body></html>"""
        return Fetched(watch.url, body.encode())

    watch = Watch("w", "http://x.test/", Request("x"), rules=rules or Rules(), every=timedelta(hours=2))
    fetches = ((fetch(hour), MONDAY + timedelta(hours=hour)) for hour in range(0, days * 24, 2))
    outcomes = enumerate(replay(watch, {"": load_detector(detector)}, fetches))
    return [(step // 12, notice.kind) for step, outcome in outcomes for notice in outcome[""].notices]


@pytest.mark.parametrize(
    "line", [BANNER, "Scheduled maintenance is in progress. Some pages may be unavailable."]
)
def test_under_adaptive_a_nightly_banner_ends_in_one_alert_and_its_stopping_is_told(line):
    alerts = alerts_through_the_judge(nightly(set(range(25)) - {12}, jitter=1, lines=[line]), 32)
    assert alerts[0] == (0, "change")
    assert [alert for alert in alerts if alert[0] >= 7] == [(7, "rhythm"), (27, "rhythm")]


def test_under_adaptive_a_failing_week_is_no_ending():
    alerts = alerts_through_the_judge(nightly(range(25)), 25, failing=lambda hour: 10 <= hour / 24 < 17)
    assert [kind for day, kind in alerts if day > 7] == ["failing", "recovered"]


def test_under_adaptive_every_bulletin_is_told_and_so_is_their_end():
    words = "apples barley cider damsons eggs flour geese honey ink jam kale leeks malt nuts oats"
    numbers = bulletin(weekdays(0, 19)[1:])
    alerts = alerts_through_the_judge(
        lambda hour: [
            f"Today the market report is about {words.split()[int(numbers(hour).pop().split()[1])]}."
        ],
        28,
    )
    assert alerts == [*((day, "change") for day in weekdays(1, 19)), (23, "rhythm")]


@pytest.mark.parametrize("detector", ["adaptive", "text-hash"])
def test_stock_that_runs_out_every_night_is_told_every_time(detector):
    night = nightly(range(12))
    alerts = alerts_through_the_judge(
        lambda hour: ["Out of stock" if night(hour) else "In stock"], 12, detector=detector
    )
    assert [kind for _, kind in alerts] == ["change"] * 24


def test_what_always_picks_is_never_folded():
    alerts = alerts_through_the_judge(nightly(range(12)), 12, rules=Rules(always=("main",)))
    assert [kind for _, kind in alerts] == ["change"] * 24


def is_called_a_rhythm(seed):
    """Three months or 100 arrivals at random, of new text or of one edit, at many rates and intervals."""
    chance = random.Random(seed)
    every = chance.choice([0.25, 1, 1, 6])
    mean = every * chance.choice([1, 2, 3, 6, 12, 24, 48])
    watch = Watch("w", "http://x.test/", Request("x"), every=timedelta(hours=every))
    hour, checks, memory = 0, set(), {}
    while (hour := hour + chance.expovariate(1 / mean)) < 90 * 24 and len(checks) < 100:
        checks.add(hour // every + 1)
    for check in sorted(checks):
        now = MONDAY + check * watch.every
        edit = Edit(None, BANNER) if seed % 4 == 0 else Edit("Sold out", "In stock", kind="stock")
        _, memory, _ = follow_rhythm([edit], memory, watch, now, now - watch.every)
        if describe_rhythm(memory):
            return True
    return False


def test_at_most_one_in_a_hundred_random_pages_is_called_a_rhythm():
    assert sum(map(is_called_a_rhythm, range(300))) <= 3


def test_memory_is_bounded_and_rests_while_nothing_happens():
    def busy(hour):
        return {f"Story {hour} {n}" for n in range(20)} | {f"Teaser {(hour + n) % 90}" for n in range(5)}

    assert len(json.dumps(Simulation(busy, 15).memory)) < 30_000
    assert Simulation(nightly(range(30)), 30).writes == 60
