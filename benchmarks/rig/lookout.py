"""Lookout as its user meets it: a configuration file and the installed command."""

import argparse
import json
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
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

    def serve(self) -> tuple[Running, str]:
        """The daemon with its web page, and the page's address."""
        port = free_port()
        return self.start("serve", "--port", port), f"http://127.0.0.1:{port}"

    def disk(self) -> int:
        return sum(each.stat().st_size for each in self.home.glob("lookout.db*") if each.is_file())


def json_lines(text: str) -> list[dict]:
    return [json.loads(line) for line in text.split("\n") if line]
