"""Serves labelled histories in order to a running `lookout run`, and scores the alerts that it prints.

Unlike `lookout bench`, the daemon sees a loopback address and today's clock, with a second between versions.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.lookout import Lookout, command_option, json_lines
from rig.server import Visit, serving

from lookout.bench.corpus import Source, load_corpus

PLACES = """SELECT alerts.id, (SELECT count(*) FROM checks WHERE watch_id = alerts.watch_id AND id < check_id)
FROM alerts"""
SETTINGS = '[retention]\nmax_count = false\n[defaults]\nevery = "1s"\n'
RESULTS = {(True, True): "caught", (True, False): "missed", (False, True): "false", (False, False): "quiet"}


def watch_them(program: Path, sources: dict[str, Source]) -> list[tuple[dict, int]]:
    """Each alert, with the place in its history of the snapshot that raised it."""

    def answer(visit: Visit) -> None:
        if not (source := sources.get(name := visit.path[1:])):
            return visit.reply(404)
        # A page moves on once a check of it is stored, so a confirming fetch gets the same version.
        capture = source.captures[min(lookout.checks_made()[name], len(source.captures) - 1)]
        return visit.reply(200, capture.path.read_bytes(), {"Content-Type": capture.content_type})

    def all_seen() -> bool:
        made = lookout.checks_made()
        return all(made[name] >= len(source.captures) for name, source in sources.items())

    with TemporaryDirectory() as home, serving(answer) as address:
        lookout = Lookout(program, Path(home))
        lookout.configure({name: f"{address}/{name}" for name in sources}, SETTINGS)
        with lookout.start("run", "--json") as daemon:
            daemon.wait_until(all_seen, seconds=3600, step=1)
            daemon.wait_until(lambda: not lookout.query("SELECT 1 FROM deliveries"))
            print(f"the daemon took {daemon.cpu():.0f} s of CPU, and holds {daemon.memory():.0f} MB")
        places = dict(lookout.query(PLACES))
        return [(alert, places[alert["id"]]) for alert in json_lines(daemon.stdout.read_text())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--errors", action="store_true", help="list false alerts, misses and other alerts")
    command_option(parser)
    options = parser.parse_args()

    sources = {f"page-{number}": source for number, source in enumerate(load_corpus(options.corpus))}
    alerts = watch_them(options.lookout, sources)
    told = {(alert["watch"], place): alert["summary"] for alert, place in alerts if alert["kind"] == "change"}
    tally: Counter[str] = Counter()
    for name, source in sources.items():
        for pair in (pair for pair in source.pairs if pair.meaningful is not None):
            summary = told.pop((name, pair.after), None)
            tally[result := RESULTS[pair.meaningful, summary is not None]] += 1
            if options.errors and result in ("false", "missed"):
                print(
                    f"{result} {source.name}/{source.captures[pair.after].path.name}: {summary or pair.why}"
                )
    others = [alert for alert, _ in alerts if alert["kind"] != "change"]
    for alert in others if options.errors else ():
        print(f"{alert['kind']} {sources[alert['watch']].name}: {alert['summary']}")

    caught, false, missed = tally["caught"], tally["false"], tally["missed"]
    print(
        f"{len(sources)} pages, {tally.total()} scored pairs: {caught} caught, {false} false, {missed} missed"
    )
    print(f"precision {caught / max(caught + false, 1):.3f}, recall {caught / max(caught + missed, 1):.3f}")
    print(
        f"unscored change alerts: {len(told)}; other kinds: {dict(Counter(each['kind'] for each in others))}"
    )


if __name__ == "__main__":
    main()
