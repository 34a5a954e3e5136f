"""Checks very large pages: is their cost in proportion, and do other checks and the web page go on?"""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

from rig.lookout import Lookout, command_option, json_lines
from rig.pages import cut, news, read_pages
from rig.server import Visit, serving

ROWS = 2000
ROW = "<tr><td>Hex bolt {}</td><td>In stock</td><td>${}</td></tr>"
BYSTANDERS = 5  # small pages, each checked once a second

Maker = Callable[[int, int], bytes]  # from a size, 1 or 10, and an edition


def document(content: bytes) -> bytes:
    return b"<html><head><title>Stock</title></head><body><h1>Stock</h1>%s</body></html>" % content


def repeated(page: bytes) -> Maker:
    """A real page's body, several times over, with one sentence that changes."""
    inside = re.sub(rb"(?is)^.*?<body[^>]*>|</body>.*$", b"", page)
    head, opening, rest, end = cut(page)
    return lambda size, edition: b"".join(
        (head, opening, f" {news(0, edition)}".encode(), rest, inside * (size - 1), end)
    )


def table(price: Callable[[int, int], int], *, shuffled: bool = False, named: bool = True) -> Maker:
    def make(size: int, edition: int) -> bytes:
        rows = [ROW.format(f"M{row}" if named else "", price(row, edition)) for row in range(ROWS * size)]
        if shuffled:
            random.Random(edition).shuffle(rows)
        return document(f"<table>{''.join(rows)}</table>".encode())

    return make


def one_price(row: int, edition: int) -> int:
    return 5 + row % 3 + 10 * edition * (row == ROWS // 2)


TABLES = {
    "table, one price": table(one_price),
    "table, one price, rows alike": table(one_price, named=False),
    "table, one price, shuffled": table(one_price, shuffled=True),
    "table, every price": table(lambda row, edition: 5 + row % 3 + 10 * edition),
}


@dataclass
class Site:
    """One large page at /large, and small ones anywhere else."""

    body: bytes = b""
    etag: str = ""
    stored: bool = False  # Lookout has asked again with this version's ETag
    small_visits: dict[str, list[float]] = field(default_factory=dict)

    def publish(self, body: bytes) -> None:
        self.body, self.etag, self.stored = body, f'"{hash(body)}"', False

    def answer(self, visit: Visit) -> None:
        if visit.path.startswith("/small"):
            self.small_visits.setdefault(visit.path, []).append(time.monotonic())
            visit.reply(200, document(b"<p>The shop is open on weekdays from nine until five.</p>"))
        elif visit.path != "/large":
            visit.reply(404)
        elif visit.headers["If-None-Match"] == self.etag:
            self.stored = True
            visit.reply(304)
        else:
            visit.reply(200, self.body, {"ETag": self.etag})


@contextmanager
def fresh(program: Path, body: bytes, bystanders: int = 0) -> Iterator[tuple[Lookout, Site]]:
    """A Lookout that has seen this page once."""
    site = Site()
    site.publish(body)
    with TemporaryDirectory() as home, serving(site.answer) as address:
        lookout = Lookout(program, Path(home))
        names = ["large", *(f"small-{each}" for each in range(bystanders))]
        # The gate has nothing to do with size, and would be scored again in each new home.
        more = '[defaults]\nevery = "1s"\ngate = false\n'
        lookout.configure({name: f"{address}/{name}" for name in names}, more)
        lookout.run("check")
        yield lookout, site


def cost_of_change(program: Path, make: Maker, size: int) -> tuple[float, str]:
    """CPU seconds beyond those of a check that is answered 304, and a line about it."""
    with fresh(program, make(size, 0)) as (lookout, site):
        start_up = lookout.run("check", "--json").cpu
        site.publish(make(size, 1))
        cost = lookout.run("check", "--json")
    [result] = json_lines(cost.output)
    edits = sum(len(alert["edits"]) for alert in result["alerts"])
    cpu = cost.cpu - start_up
    said = f"{result['status']}, {edits} edits"
    return cpu, f"{len(site.body) / 1000:5.0f} kB {cpu:6.2f} s {cost.memory:4.0f} MB, {said}"


def longest_waits(program: Path, make: Maker) -> str:
    """By the wall clock, in the daemon: first while nothing changes, then while the large page does."""

    def waits_until(done: Callable[[], bool]) -> str:
        site.small_visits = {path: visits[-1:] for path, visits in site.small_visits.items()}
        answers: list[float] = []
        daemon.wait_until(lambda: answers.append(timeit(lambda: get("/"), number=1)) or done(), step=0.2)
        visits = [[*each, time.monotonic()] for each in site.small_visits.values()]
        gap = max(later - earlier for each in visits for earlier, later in pairwise(each))
        return f"inbox {max(answers):.1f} s, between checks {gap:.1f} s"

    with fresh(program, make(10, 0), BYSTANDERS) as (lookout, site), lookout.serve() as (daemon, get):
        daemon.wait_until(lambda: site.stored)
        calm_until = time.monotonic() + 3
        calm = waits_until(lambda: time.monotonic() > calm_until)
        site.publish(make(10, 1))
        busy = waits_until(lambda: site.stored)
    return f"longest waits: {busy} (when calm: {calm})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pages", type=Path, help="a folder of .html or .html.gz files; the median one is used"
    )
    command_option(parser)
    options = parser.parse_args()

    pages = sorted(read_pages(options.pages), key=len)
    for name, make in ({"real page": repeated(pages[len(pages) // 2])} | TABLES).items():
        (usual, first), (large, second) = (cost_of_change(options.lookout, make, size) for size in (1, 10))
        print(f"{name}: ten times the size takes {large / usual:.1f} times the CPU\n  {first}\n  {second}")
        print(f"  {longest_waits(options.lookout, make)}", flush=True)


if __name__ == "__main__":
    main()
