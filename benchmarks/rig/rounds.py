"""Rounds of checks over real pages, with proof that the watcher did the work."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.pages import Site
from rig.process import Cost
from rig.server import serving
from rig.watchers import Watcher

CHANGED_SHARE = 0.05
IDLE_SECONDS = 30
# In the order in which they are run. ETags go first: some peers never take up a new one.
ROUNDS = {
    "etag": "nothing changed, the server sends ETags",
    "changed": "5% really changed, no ETags",
    "token": "every page has a new token",
    "visible": "every page has a new token in its text too",
}


def advance(site: Site, kind: str, watches: int) -> set[int]:
    """Make the site ready for a round. Returns the pages that now hold news."""
    site.etags = kind in ("first", "etag")
    site.hidden_tokens += kind in ("token", "visible")
    site.visible_tokens += kind == "visible"
    if kind == "changed":
        # A run of neighbours, so that every original page has its fair share.
        start = random.Random(site.editions.total()).randrange(watches)
        changed = {(start + step) % watches for step in range(max(1, round(watches * CHANGED_SHARE)))}
    else:
        changed = set(range(watches) if kind == "all changed" else ())
    site.editions.update(changed)
    return changed


@dataclass(frozen=True)
class Round:
    cost: Cost
    requests: int
    not_modified: int
    changed: int
    told: int  # of those that changed
    false: int

    def __str__(self) -> str:
        return (
            f"{self.cost.cpu:7.2f} s {self.cost.memory:4.0f} MB  {self.requests} requests"
            f" ({self.not_modified} answered 304), told {self.told} of {self.changed}, {self.false} false"
        )


@dataclass(frozen=True)
class Idle:
    share: float  # per cent of a core
    memory: float

    def __str__(self) -> str:
        return f"{self.share:7.2f} % {self.memory:4.0f} MB"


@dataclass(frozen=True)
class Rounds:
    watcher: Watcher
    site: Site
    urls: list[str]

    def play(self, kind: str) -> Round:
        changed = {self.urls[each] for each in advance(self.site, kind, len(self.urls))}
        self.site.replies.clear()
        cost, told = self.watcher.check()
        asked, statuses = [each for each, _ in self.site.replies], [each for _, each in self.site.replies]
        if len(set(asked)) != len(self.urls):
            raise SystemExit(f"{self.watcher.name} asked for {len(set(asked))} of {len(self.urls)} pages.")
        return Round(
            cost, len(asked), statuses.count(304), len(changed), len(told & changed), len(told - changed)
        )

    def idle(self) -> Idle | None:
        """The daemon after its start-up, with every watch checked and none due. None if there is none."""

        def share(seconds: float) -> float:
            before = daemon.cpu()
            time.sleep(seconds)
            return 100 * (daemon.cpu() - before) / seconds

        self.site.replies.clear()
        if not (daemon := self.watcher.daemon()):
            return None
        with daemon:
            daemon.wait_until(lambda: share(4) < 3, seconds=120)
            idle = Idle(share(IDLE_SECONDS), daemon.memory())
            if daemon.process.poll() is not None or self.site.replies:
                raise daemon.fault("was not idle")
        return idle


@contextmanager
def watching(kind: type[Watcher], program: Path, pages: list[bytes], watches: int) -> Iterator[Rounds]:
    site = Site(pages)
    with TemporaryDirectory() as home, serving(site.answer) as address:
        rounds = Rounds(kind(program, Path(home)), site, [f"{address}/{each}" for each in range(watches)])
        rounds.watcher.watch(rounds.urls)
        yield rounds
