"""Lookout as its user meets it: a configuration file and the installed command."""

import argparse
import json
import shutil
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from rig.process import Cost, Running, free_port, run


def command_option(parser: argparse.ArgumentParser) -> None:
    def program(name: str) -> Path:
        if not (found := shutil.which(name)):
            raise argparse.ArgumentTypeError(f"there is no command {name}; install Lookout, or name it")
        return Path(found).absolute()

    beside_python = str(Path(sys.executable).with_name("lookout"))
    parser.add_argument("--lookout", type=program, default=beside_python, help="the command to measure")


@dataclass
class Lookout:
    program: Path
    home: Path

    @property
    def config(self) -> Path:
        return self.home / "lookout.toml"

    @property
    def database(self) -> Path:
        return self.home / "lookout.db"

    def configure(self, urls: Mapping[str, str], more: str = "") -> None:
        """Defaults, but for `host_delay`: one server stands for many sites. `more` continues [settings]."""
        tables = (f'[[watch]]\nname = "{name}"\nurl = "{url}"\n' for name, url in urls.items())
        self.config.write_text("\n".join(['[settings]\nhost_delay = "0s"', more, *tables]))

    def command(self, *arguments: object) -> list[object]:
        return [self.program, "--config", self.config, *arguments]

    def run(self, *arguments: object) -> Cost:
        return run(self.command(*arguments), self.home)

    def start(self, *arguments: object) -> Running:
        return Running(self.command(*arguments), self.home)

    @contextmanager
    def serve(self) -> Iterator[tuple[Running, Callable[[str], bytes]]]:
        """The daemon with its web page, once that answers, and a function that gets a path from it."""
        port = free_port()

        def get(path: str) -> bytes:
            with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
                connection.request("GET", path)
                reply = connection.getresponse()
                if reply.status != 200:
                    raise daemon.fault(f"answered {reply.status} for {path}")
                return reply.read()

        def is_up() -> bool:
            with suppress(ConnectionError):
                return bool(get("/"))
            return False

        with self.start("serve", "--port", port) as daemon:
            daemon.wait_until(is_up)
            yield daemon, get

    def query(self, sql: str) -> list[tuple]:
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(sql).fetchall()

    def checks_made(self) -> Counter[str]:
        """By watch, pruned or not. No command says this cheaply enough to ask all the time."""
        with suppress(sqlite3.OperationalError):  # until the tables are made
            return Counter(dict(self.query("SELECT name, revision FROM watches")))
        return Counter()

    def disk(self) -> int:
        return sum(each.stat().st_size for each in self.home.glob("lookout.db*") if each.is_file())


def json_lines(text: str) -> list[dict]:
    return [json.loads(line) for line in text.split("\n") if line]
