"""Measures Lookout, urlwatch, webchanges and changedetection.io on the same real pages, on loopback."""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from rig.lookout import command_option
from rig.pages import read_pages
from rig.process import Cost
from rig.rounds import ROUNDS, Rounds, watching
from rig.watchers import WATCHERS, LookoutWatcher

DISK_WATCHES, DISK_CHANGES = 50, 20


@dataclass(frozen=True)
class Row:
    title: str
    target: float | None = None
    against: tuple[str, str] | None = None  # the target is a multiple of this tool's figure in this row


ROWS = {
    "token": Row(f"CPU s: {ROUNDS['token']}", 0.6, ("urlwatch", "token")),
    "visible": Row(f"CPU s: {ROUNDS['visible']}", 0.7, ("urlwatch", "visible")),
    "etag": Row(f"CPU s: {ROUNDS['etag']}", 0.4, ("urlwatch", "etag")),
    "changed": Row(f"CPU s: {ROUNDS['changed']}", 0.25, ("changedetection", "changed")),
    "first": Row("CPU s: the first round", 2.0, ("urlwatch", "first")),
    "memory": Row("MB at the peak of any round", 120),
    "idle": Row("% of a core for an idle daemon", 0.5),
    "disk": Row(f"MiB for {DISK_WATCHES} watches with {DISK_CHANGES} changes each", 4),
    "help": Row("CPU s: --help", 1.0, ("urlwatch", "help")),
    "list": Row("CPU s: list", 3.0, ("urlwatch", "help")),
}
# These take minutes each, and no target depends on them.
SLOW = {"changedetection": {"token", "visible"}, "webchanges": {"visible"}}

Figures = dict[tuple[str, str], float]  # by tool and row


def measure(tools: list[str], pages: list[bytes], options: argparse.Namespace) -> Figures:
    """The tools take turns in each round, so that a change in the machine's speed touches all alike."""
    programs = {t: options.lookout if t == "lookout" else WATCHERS[t].install(options.peers) for t in tools}
    for tool, program in programs.items():
        note(tool, "version", WATCHERS[tool].version(program))
    rows = set(options.rows).difference(*(SLOW.get(tool, ()) for tool in tools if not options.slow))
    with ExitStack() as stack:
        players = {
            tool: stack.enter_context(watching(WATCHERS[tool], program, pages, options.watches))
            for tool, program in programs.items()
        }
        figures = play(players, rows, options.repeat) if rows - {"disk", "help", "list"} else {}
        for tool, rounds in players.items():
            figures |= {(tool, row): figure for row, figure in at_rest(rounds, rows).items()}
    if "disk" in rows:
        figures |= {(tool, "disk"): disk(tool, program, pages) for tool, program in programs.items()}
    return figures


def at_rest(rounds: Rounds, rows: set[str]) -> dict[str, float]:
    figures, watcher = {}, rounds.watcher
    if "idle" in rows and (idle := rounds.idle()):
        note(watcher.name, "idle", idle)
        figures["idle"] = idle.share
    if rows & {"help", "list"}:
        figures["help"] = usual_cpu(watcher.help)
    if "list" in rows and isinstance(watcher, LookoutWatcher):
        figures["list"] = usual_cpu(lambda: watcher.lookout.run("list"))
    return figures


def disk(tool: str, program: Path, pages: list[bytes]) -> float:
    with watching(WATCHERS[tool], program, pages, DISK_WATCHES) as rounds:
        rounds.play("first")
        told = sum(rounds.play("all changed").told for _ in range(DISK_CHANGES))
        note(tool, "disk", f"told {told} of {DISK_WATCHES * DISK_CHANGES}")
        return rounds.watcher.disk() / 2**20


def note(tool: str, step: str, result: object) -> None:
    print(f"{tool:16}{step:8}{result}", flush=True)


def play(players: dict[str, Rounds], rows: set[str], repeat: int) -> Figures:
    costs: dict[tuple[str, str], list[Cost]] = {}
    figures: Figures = {}
    for kind in ["first", *(kind for kind in ROUNDS if kind in rows for _ in range(repeat))]:
        for tool, rounds in players.items():
            played = rounds.play(kind)
            note(tool, kind, played)
            costs.setdefault((tool, kind), []).append(played.cost)
            figures[tool, "memory"] = max(played.cost.memory, figures.get((tool, "memory"), 0))
    return figures | {key: median(cost.cpu for cost in each) for key, each in costs.items()}


def usual_cpu(command: Callable[[], Cost]) -> float:
    return median(command().cpu for _ in range(7))


def table(figures: Figures, tools: list[str], rows: list[str]) -> Iterator[str]:
    yield f"{'':52}" + "".join(f"{tool:>16}" for tool in tools)
    for key in rows:
        cells = (f"{figures[tool, key]:.2f}" if (tool, key) in figures else "-" for tool in tools)
        yield (
            f"{ROWS[key].title:52}" + "".join(f"{cell:>16}" for cell in cells) + f"   {verdict(figures, key)}"
        )


def verdict(figures: Figures, key: str) -> str:
    row, ours = ROWS[key], figures.get(("lookout", key))
    if ours is None or (row.against and row.against not in figures):
        return ""
    words = []
    if row.against:
        ours /= figures[row.against]
        words.append(f"{ours:.2f} x {row.against[0]}")
    if row.target:
        words.append(f"target {row.target:g}: {'met' if ours <= row.target else 'MISSED'}")
    return ", ".join(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html or .html.gz files")
    parser.add_argument("peers", type=Path, help="the folder where the peers are, or are to be, installed")
    parser.add_argument("--tools", nargs="+", choices=WATCHERS, default=list(WATCHERS))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument(
        "--repeat", type=int, default=1, help="take the median of so many rounds of each kind"
    )
    parser.add_argument(
        "--slow", action="store_true", help="also the peers' slow rounds that no target needs"
    )
    command_option(parser)
    options = parser.parse_args()

    pages = read_pages(options.pages)
    size = mean(map(len, pages)) / 1000
    print(f"{options.watches} watches on {len(pages)} pages of {size:.0f} kB on average")
    figures = measure([tool for tool in options.tools if tool not in SLOW], pages, options)
    # The two slow peers run side by side, after the others have had the machine to themselves.
    with ThreadPoolExecutor() as pool:
        for measured in pool.map(
            lambda tool: measure([tool], pages, options), set(SLOW) & set(options.tools)
        ):
            figures |= measured
    print("", *table(figures, options.tools, options.rows), sep="\n")


if __name__ == "__main__":
    main()
