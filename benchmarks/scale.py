"""Compares rounds of 10,000 watches with rounds of 1,000, on real pages."""

import argparse
from pathlib import Path

from rig.lookout import command_option
from rig.pages import read_pages
from rig.process import Cost
from rig.rounds import ROUNDS, watching
from rig.watchers import LookoutWatcher

MOST_RATIO, MOST_MEMORY = 12, 200


def measure(watches: int, options: argparse.Namespace) -> dict[str, Cost]:
    print(f"{watches} watches")
    costs = {}
    with watching(LookoutWatcher, options.lookout, read_pages(options.pages), watches) as rounds:
        rounds.watcher.lookout.run("check", "--json", "page-0")  # scores the gate, which is done only once
        for kind in ("first", *(kind for kind in ROUNDS if kind in options.rounds)):
            played = rounds.play(kind)
            print(f"  {kind:8}{played}", flush=True)
            costs[kind] = played.cost
        print(f"  {'idle':8}{rounds.idle()}")
        print(f"  {'list':8}{rounds.watcher.lookout.run('list').cpu:7.2f} s", flush=True)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html or .html.gz files")
    parser.add_argument("--watches", type=int, default=1000, help="the smaller number")
    parser.add_argument("--rounds", nargs="+", choices=ROUNDS, default=["etag", "changed", "token"])
    command_option(parser)
    options = parser.parse_args()

    few, many = measure(options.watches, options), measure(10 * options.watches, options)
    print(f"Targets: {MOST_RATIO} times the CPU, within {MOST_MEMORY} MB")
    for kind, cost in many.items():
        ratio = cost.cpu / few[kind].cpu
        met = ratio <= MOST_RATIO and cost.memory <= MOST_MEMORY
        print(f"  {kind:8}{ratio:5.1f} times {cost.memory:4.0f} MB: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()
