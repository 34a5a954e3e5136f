"""Serves the pages of peers.py and writes Lookout's configuration, to profile each kind of round."""

import argparse
import subprocess
from pathlib import Path

from rig.lookout import Lookout
from rig.pages import Site, read_pages
from rig.rounds import ROUNDS, advance
from rig.server import serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html or .html.gz files")
    parser.add_argument("folder", type=Path, help="where to write lookout.toml")
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument("--rounds", nargs="+", choices=ROUNDS, default=list(ROUNDS))
    parser.add_argument(
        "--run", help="a shell command for each round, with {} for its name; or wait for Enter"
    )
    options = parser.parse_args()

    site, lookout = Site(read_pages(options.pages)), Lookout(Path("lookout"), options.folder)
    if lookout.config.exists():
        parser.error(f"{lookout.config} is there already. Name a new folder.")
    options.folder.mkdir(parents=True, exist_ok=True)
    with serving(site.answer) as address:
        lookout.configure({f"page-{each}": f"{address}/{each}" for each in range(options.watches)})
        for kind in ("first", *options.rounds):
            advance(site, kind, options.watches)
            if options.run:
                subprocess.run(options.run.replace("{}", kind), shell=True, check=True)
            else:
                input(f"{kind}: run `lookout --config {lookout.config} check`, then press Enter ")


if __name__ == "__main__":
    main()
