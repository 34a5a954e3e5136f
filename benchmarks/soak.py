"""Runs checks through the daemon with faults mixed in. Ends with status 1 if anything grew or went untold."""

import argparse
import gzip
import json
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.lookout import Lookout, command_option
from rig.pages import news, token
from rig.process import Running
from rig.server import Visit, serving

FAULT_RATE, CHANGE_RATE, WEBHOOK_FAULT_RATE = 0.05, 0.01, 0.02
SAMPLES = 10
DATABASE_MB = 3
SETTINGS = """timeout = "5s"
max_size = "1MB"
[retention]
max_count = 20
max_size = "{database}MB"
keep_alerts = false
[defaults]
every = "1s"
[[notify]]
webhook = "{address}/hook"
"""
PAGE = """<!doctype html><html lang="en"><head><title>Parish notices</title>
<meta name="csrf-token" content="{token}"></head><body>
<nav><a href="/">Home</a> <a href="/about">About</a> <a href="/contact">Contact</a></nav>
<main><h1>Parish notices</h1><p>{views} views</p>
<p>The clerk posts each decision here as soon as it is made. Minutes follow within a fortnight.</p>
<h2>Latest</h2><p>{news}</p>
<h2>Hall hire</h2><p>The hall seats eighty, and costs ${price} for an evening.</p>
<p>Book at the office, which is open on weekday mornings. Keys are collected on the day.</p></main>
<footer>Kept by the parish clerk</footer></body></html>"""
MAINTENANCE = (
    b"<html><title>Maintenance</title><body><h1>Down for maintenance</h1><p>We will be back soon.</p>"
)
BOMB = gzip.compress(bytes(20_000_000))


def hang_up(visit: Visit, after: bytes = b"", seconds: float = 0) -> None:
    visit.wfile.write(after)
    time.sleep(seconds)
    visit.close_connection = True


HALF_A_REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n<html><body><p>The cle"
FAULTS: dict[str, Callable[[Visit], None]] = {
    "500": lambda visit: visit.reply(500, b"Internal server error"),
    "404": lambda visit: visit.reply(404, b"Not found"),
    "maintenance page": lambda visit: visit.reply(200, MAINTENANCE),
    "empty page": lambda visit: visit.reply(200),
    "bad gzip": lambda visit: visit.reply(200, b"not gzip at all", {"Content-Encoding": "gzip"}),
    "gzip bomb": lambda visit: visit.reply(200, BOMB, {"Content-Encoding": "gzip"}),
    "redirect loop": lambda visit: visit.reply(302, headers={"Location": "/loop"}),
    "no reply": hang_up,
    "not HTTP": lambda visit: hang_up(visit, b"220 mail ready\r\n\r\n"),
    "cut short": lambda visit: hang_up(visit, HALF_A_REPLY),
    "stalled": lambda visit: hang_up(visit, HALF_A_REPLY, 6),
}


@dataclass
class Page:
    """Half send ETags. The others have a new token each time, and a fifth of those a view counter too."""

    number: int
    chance: random.Random
    served: int = 0
    edition: int = 0
    told: Counter[int] = field(default_factory=Counter)  # by edition

    def latest(self) -> dict[str, object]:
        """Odd editions change the price, and even ones the wording."""
        return {"price": 40 + (self.edition + 1) // 2, "news": news(self.number, self.edition // 2)}

    def what_changed(self) -> str:
        return ("${price} " if self.edition % 2 else "{news}").format(**self.latest())

    def is_untold(self) -> bool:
        return self.edition > 0 and not self.told[self.edition]

    def send(self, visit: Visit) -> None:
        self.served += 1
        steady, counting = self.number % 2 == 0, self.number % 10 == 9
        etag = {"ETag": f'"{self.edition}"'} if steady else {}
        if etag and visit.headers["If-None-Match"] == etag["ETag"]:
            return visit.reply(304)
        fresh = token(self.number, 0 if steady else self.served).decode()
        text = PAGE.format(token=fresh, views=100 + (self.served if counting else 0), **self.latest())
        return visit.reply(200, text.encode(), etag)


class World:
    """The pages, and the webhook that hears of them."""

    def __init__(self, watches: int) -> None:
        self.pages = [Page(number, random.Random(number)) for number in range(watches)]
        self.calm = False
        self.faults: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()
        self.false: list[dict] = []
        self._chance = random.Random(0)

    def answer(self, visit: Visit) -> None:
        if visit.path == "/hook":
            self._hear(visit)
        elif visit.path == "/loop":
            FAULTS["redirect loop"](visit)
        elif visit.path[1:].isdigit():
            self._serve(self.pages[int(visit.path[1:])], visit)
        else:
            visit.reply(404)

    def _serve(self, page: Page, visit: Visit) -> None:
        if page.served > 3 and not self.calm:
            # One change at a time: two that no check came between would rightly be one alert.
            page.edition += page.chance.random() < CHANGE_RATE and not page.is_untold()
            if page.chance.random() < FAULT_RATE:
                fault = page.chance.choice(list(FAULTS))
                self.faults[fault] += 1
                return FAULTS[fault](visit)
        return page.send(visit)

    def _hear(self, visit: Visit) -> None:
        if not self.calm and self._chance.random() < WEBHOOK_FAULT_RATE:
            self.faults["webhook 500"] += 1
            return visit.reply(500)
        alert = json.loads(visit.body)
        self.kinds[alert["kind"]] += 1
        if alert["kind"] == "change":
            page = self.pages[int(alert["watch"].removeprefix("page-"))]
            if page.edition and any(page.what_changed() in (edit["after"] or "") for edit in alert["edits"]):
                page.told[page.edition] += 1
            else:
                self.false.append(alert)
        return visit.reply(200)


@dataclass(frozen=True)
class Sample:
    memory: float
    files: int
    database: float


def sample_at(checks: int, lookout: Lookout, daemon: Running) -> Sample:
    daemon.wait_until(lambda: lookout.checks_made().total() >= checks, seconds=3600, step=1)
    # The daemon prunes only once an hour.
    pruned = json.loads(lookout.run("prune", "--json").output)
    sample = Sample(daemon.memory(), daemon.open_files(), pruned["size"] / 1e6)
    print(
        f"{lookout.checks_made().total():8} checks {daemon.cpu():5.0f} s of CPU {sample.memory:6.1f} MB"
        f" {sample.files:3} open files {daemon.threads():3} threads"
        f"   database {sample.database:.1f} MB, with its log {lookout.disk() / 1e6:.1f} MB",
        flush=True,
    )
    return sample


def report(world: World, samples: list[Sample]) -> bool:
    times = Counter(page.told[each + 1] for page in world.pages for each in range(page.edition))
    print("faults:", dict(world.faults), "\nalerts:", dict(world.kinds))
    print(f"{times.total()} changes: {times[1]} told once, {times[0]} never; {len(world.false)} false alerts")
    for alert in world.false[:5]:
        print("false:", alert["watch"], alert["summary"])
    early, last = samples[: SAMPLES // 2], samples[-1]
    verdicts = {
        "memory within 10% of the first half's most": last.memory <= 1.1 * max(each.memory for each in early),
        "open files within 20 of it": last.files <= 20 + max(each.files for each in early),
        "database within 10% of its limit": max(each.database for each in samples) <= 1.1 * DATABASE_MB,
        "every change told exactly once": 0 < times[1] == times.total() and not world.false,
    }
    for claim, holds in verdicts.items():
        print(f"{claim}: {'met' if holds else 'MISSED'}")
    return all(verdicts.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=100_000)
    parser.add_argument("--watches", type=int, default=300, help="each is checked once a second")
    command_option(parser)
    options = parser.parse_args()

    world = World(options.watches)
    with TemporaryDirectory() as home, serving(world.answer) as address:
        lookout = Lookout(options.lookout, Path(home))
        urls = {f"page-{each}": f"{address}/{each}" for each in range(options.watches)}
        lookout.configure(urls, SETTINGS.format(address=address, database=DATABASE_MB))
        with lookout.start("run") as daemon:
            samples = [
                sample_at(options.checks * (n + 1) // SAMPLES, lookout, daemon) for n in range(SAMPLES)
            ]
            world.calm = True
            served = {page.number: page.served for page in world.pages}
            daemon.wait_until(lambda: all(page.served > served[page.number] + 3 for page in world.pages))
        lookout.run("check")  # which delivers whatever still waits
    raise SystemExit(not report(world, samples))


if __name__ == "__main__":
    main()
