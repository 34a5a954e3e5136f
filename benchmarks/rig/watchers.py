"""The four watchers behind one interface. Each compares text in its default way, with no selector."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from rig.lookout import Lookout, json_lines
from rig.process import Cost, Running, free_port, run


class Watcher:
    name: str
    package: str
    script: str

    def __init__(self, program: Path, home: Path) -> None:
        self.program, self.home = program, home

    @classmethod
    def install(cls, folder: Path) -> Path:
        """Its command, from an environment of its own. One that is there already is used as it is."""
        environment = folder.absolute() / cls.name
        program = environment / "bin" / cls.script
        if not program.exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            subprocess.run([environment / "bin/pip", "install", "--quiet", cls.package], check=True)
        return program

    @classmethod
    def version(cls, program: Path) -> str:
        # Not --version, on which webchanges asks PyPI for news.
        ask = f"from importlib.metadata import version; print(version('{cls.package}'))"
        return subprocess.check_output([program.with_name("python"), "-c", ask], text=True).strip()

    def watch(self, urls: Sequence[str]) -> None:
        raise NotImplementedError

    def check(self) -> tuple[Cost, set[str]]:
        """One round in a new process, and the URLs that it reports as changed."""
        raise NotImplementedError

    def disk(self) -> int:
        raise NotImplementedError

    def daemon(self) -> Running | None:
        return None

    def help(self) -> Cost:
        return run([self.program, "--help"], self.home)


class LookoutWatcher(Watcher):
    name, package, script = "lookout", "lookout-watch", "lookout"

    def __init__(self, program: Path, home: Path) -> None:
        super().__init__(program, home)
        self.lookout = Lookout(program, home)

    def watch(self, urls: Sequence[str]) -> None:
        self.lookout.configure({f"page-{number}": url for number, url in enumerate(urls)})

    def check(self) -> tuple[Cost, set[str]]:
        cost = self.lookout.run("check", "--json")
        alerts = (alert for result in json_lines(cost.output) for alert in result["alerts"])
        return cost, {alert["url"] for alert in alerts if alert["kind"] == "change"}

    def disk(self) -> int:
        return self.lookout.disk()

    def daemon(self) -> Running:
        return self.lookout.start("run")


class Urlwatch(Watcher):
    name = package = script = "urlwatch"
    settings = "display: {new: false}"

    def watch(self, urls: Sequence[str]) -> None:
        (self.home / "jobs.yaml").write_text(
            "---\n".join(f"url: {url}\nfilter: [html2text]\n" for url in urls)
        )
        (self.home / "config.yaml").write_text(self.settings)

    def check(self) -> tuple[Cost, set[str]]:
        files = {"--urls": "jobs.yaml", "--config": "config.yaml", "--cache": "history.db"}
        cost = run([self.program, *(f"{flag}={self.home / name}" for flag, name in files.items())], self.home)
        if error := re.search(r"^ERROR: .*", cost.output, re.M):
            raise SystemExit(f"{self.name}: {error[0]}")
        return cost, set(re.findall(r"^CHANGED: .*?(http://127\.0\.0\.1:\d+/\d+)", cost.output, re.M))

    def disk(self) -> int:
        return sum(each.stat().st_size for each in self.home.glob("history.db*"))


class Webchanges(Urlwatch):
    name = package = script = "webchanges"
    settings = "display: {new: false}\nversion_check: {enabled: false}"


class Changedetection(Watcher):
    name, package, script = "changedetection", "changedetection.io", "changedetection.io"

    # It would start with two sample watches on outside hosts, and report to its makers.
    _OFFLINE = (
        ("DISABLE_VERSION_CHECK", "true"),
        ("ALLOW_IANA_RESTRICTED_ADDRESSES", "true"),
        ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    )
    _CREATE = """
import json, sys
from changedetectionio import __version__, store
data = store.ChangeDetectionStore("data", include_default_watches=False, version_tag=__version__)
for url in json.load(open("urls.json")):
    assert data.add_watch(url)
"""
    # Batch mode, with two changes so that a round costs what it does in the daemon. It would give up after
    # four minutes; and a new process takes every watch for edited, so it would read identical bytes again.
    _BATCH = """
from changedetectionio import main, model, worker_pool
model.watch_base.was_edited = False
wait = worker_pool.wait_for_all_checks
worker_pool.wait_for_all_checks = lambda queue, timeout: wait(queue, 10**6)
main()
"""

    def watch(self, urls: Sequence[str]) -> None:
        (self.home / "data").mkdir()
        (self.home / "urls.json").write_text(json.dumps(urls))
        self._python(self._CREATE)

    def check(self) -> tuple[Cost, set[str]]:
        before = self._versions()
        cost = self._python(self._BATCH, *self._options(), "-b", "-r", "all")
        return cost, {url for url, count in self._versions().items() if count > before.get(url, count)}

    def disk(self) -> int:
        return sum(each.stat().st_size for each in (self.home / "data").rglob("*") if each.is_file())

    def daemon(self) -> Running:
        return Running([self.program, *self._options()], self.home, dict(self._OFFLINE))

    def _options(self) -> list[object]:
        return ["-d", self.home / "data", "-h", "127.0.0.1", "-p", free_port(), "-l", "ERROR"]

    def _python(self, code: str, *arguments: object) -> Cost:
        return run([self.program.with_name("python"), "-c", code, *arguments], self.home, dict(self._OFFLINE))

    def _versions(self) -> dict[str, int]:
        return {
            json.loads(index.with_name("watch.json").read_bytes())["url"]: len(index.read_bytes().split())
            for index in self.home.glob("data/*/history.txt")
        }


WATCHERS = {each.name: each for each in (LookoutWatcher, Urlwatch, Webchanges, Changedetection)}
