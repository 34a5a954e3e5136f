"""Times commands and web pages on a new database, and again once it holds a million checks."""

import argparse
import sqlite3
from contextlib import closing

from rig.lookout import Lookout, command_option
from rig.rounds import watching
from rig.watchers import LookoutWatcher

PAGE = b"""<html><head><title>Notices</title></head><body><main><h1>Notices</h1>
<p>The clerk posts each decision of the parish here as soon as it is made, and minutes follow later.</p>
</main></body></html>"""
COMMANDS = ["list", "history page-0", "history page-0 --all", "diff page-0", "alerts"]
PATHS = ["/", "/watches", "/watches/page-0", "/api/v1/watches", "/api/v1/alerts", "/feed.atom"]
KEEP_ALL = "[retention]\nmax_age = false\nmax_count = false\nmax_size = false\n"


def fill(lookout: Lookout, checks: int, watches: int) -> None:
    """Copies real checks into the past. Of each 100, one has an unread alert, and nine held back noise."""
    with closing(sqlite3.connect(lookout.database)) as database, database:

        def columns(table: str, *but: str) -> str:
            names = (row[1] for row in database.execute(f"PRAGMA table_info({table})"))
            return ", ".join(name for name in names if name not in but)

        database.execute("CREATE TEMP TABLE real AS SELECT * FROM checks GROUP BY status, watch_id")
        database.execute("CREATE INDEX temp.by_status ON real (status)")
        copied = columns("checks", "id", "at")
        for turn in range(checks // watches, 0, -1):
            status = "changed" if turn % 100 == 0 else "noise" if turn % 10 == 0 else "unchanged"
            database.execute(
                f"INSERT INTO checks (at, {copied}) SELECT at - ?, {copied} FROM real WHERE status = ?",
                (600 * turn, status),
            )
        copied = columns("alerts", "number", "id", "at", "check_id", "watch_id")
        theirs = ", ".join(f"alerts.{name}" for name in copied.split(", "))
        database.execute(
            f"INSERT INTO alerts (id, at, check_id, watch_id, {copied})"
            f" SELECT lower(hex(randomblob(6))), checks.at, checks.id, watch_id, {theirs}"
            " FROM checks JOIN alerts USING (watch_id) WHERE status = 'changed' AND checks.id != check_id"
        )


def measure(lookout: Lookout) -> dict[str, float]:
    """CPU seconds of each. The commands come last, because `alerts` marks what it shows as read."""
    costs = {}
    with lookout.serve() as (daemon, get):
        for path in PATHS:
            get(path)  # the first use compiles its template
            before = daemon.cpu()
            get(path)
            costs[f"GET {path}"] = daemon.cpu() - before
    return costs | {command: lookout.run(*command.split()).cpu for command in COMMANDS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1_000_000)
    parser.add_argument("--watches", type=int, default=100, help="they share the checks equally")
    command_option(parser)
    options = parser.parse_args()

    with watching(LookoutWatcher, options.lookout, [PAGE], options.watches) as rounds:
        for kind in ("first", "etag", "visible", "all changed"):
            rounds.play(kind)
        lookout = rounds.watcher.lookout
        lookout.config.write_text(f"{lookout.config.read_text()}\n{KEEP_ALL}")
        new = measure(lookout)
        fill(lookout, options.checks, options.watches)
        [(checks, alerts)] = lookout.query("SELECT count(*), (SELECT count(*) FROM alerts) FROM checks")
        print(f"{options.watches} watches, {checks} checks, {alerts} alerts, {lookout.disk() / 1e6:.0f} MB")
        print(f"{'CPU s':28}{'new':>8}{'full':>8}")
        for name, cost in measure(lookout).items():
            print(f"{name:28}{new[name]:8.3f}{cost:8.3f}")


if __name__ == "__main__":
    main()
