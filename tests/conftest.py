import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from lookout.cli import cli
from tests.support.site import Site
from tests.support.watching import Watcher

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def refuse_other_hosts(event, args):
    if event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    elif event == "socket.getaddrinfo" and args[0]:
        host = os.fsdecode(args[0])
    else:
        return
    if not re.fullmatch(r"localhost|::1|127(\.\d+){3}", host):
        raise OSError(f"Tests talk only to loopback, not to {host}")


sys.addaudithook(refuse_other_hosts)

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, worker_id, monkeypatch):
    """No test sees the user's files, desktop or proxy. The cache is shared, so the gate is scored once."""
    base = tmp_path_factory.getbasetemp()
    home = Path(mkdtemp(dir=base))  # `mktemp` lists the whole folder each time
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str((base.parent if worker_id != "master" else base) / "cache"))
    monkeypatch.setenv("COLUMNS", "140")
    for name in list(os.environ):
        on_desktop = name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
        if on_desktop or name.startswith("LOOKOUT_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    return home


@pytest.fixture
def make_site():
    sites = []

    def make(**options):
        sites.append(Site(**options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(scope="session")
def suites():
    """Public test data that belongs to its publishers, and so lies beside the checkout."""
    if not (SHARED / "suites").is_dir():
        pytest.skip("the public test suites are not in ../shared/suites")
    return SHARED / "suites"


class FakeClock:
    def __init__(self):
        self.now = datetime(2027, 1, 4, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture
def clock():
    return FakeClock()


class Lookout:
    """The command line, on a configuration of its own."""

    def __init__(self, folder):
        self.path = folder / "lookout.toml"
        self.processes = []
        self.configure()

    def configure(self, tables="", settings=""):
        draft = self.path.with_suffix(".draft")
        draft.write_text(f'[settings]\nhost_delay = "0s"\n{settings}\n\n{tables}\n', encoding="utf-8")
        draft.replace(self.path)

    def __call__(self, *args, status=0, input=None):
        arguments = ["--config", str(self.path), *map(str, args)]
        result = CliRunner().invoke(cli, arguments, input=input, catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    def start(self, *args, **options):
        """Run it as a process, which is killed when the test ends."""
        command = [sys.executable, "-m", "lookout", "--config", str(self.path), *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.processes.append(subprocess.Popen(command, **pipes | options))
        return self.processes[-1]


@pytest.fixture
def lookout(tmp_path):
    runner = Lookout(tmp_path)
    yield runner
    for process in runner.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def watcher(lookout, site, clock):
    return Watcher(lookout, site, clock)
