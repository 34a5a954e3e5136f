"""A launchd agent."""

import os
import plistlib
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from lookout.service import logfile, manager, variables
from lookout.service.manager import State, attempt, call

LABEL = "local.lookout"
_UNLOADING_SECONDS = 30


def path() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"


def definition(arguments: Sequence[str]) -> str:
    command = [str(manager.python()), *manager.PYTHON_OPTIONS, *logfile.entry_arguments(), *arguments]
    agent = {
        "Label": LABEL,
        "ProgramArguments": manager.xml_safe(command),
        "EnvironmentVariables": variables.carried(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 10,
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _service() -> str:
    return f"{_domain()}/{LABEL}"


def _unload() -> None:
    attempt("launchctl", "bootout", _service())
    # It returns before the job has gone, and a job cannot be loaded again until then.
    deadline = time.monotonic() + _UNLOADING_SECONDS
    while attempt("launchctl", "print", _service()).returncode == 0 and time.monotonic() < deadline:
        time.sleep(0.2)


def install(arguments: Sequence[str]) -> None:
    agent = definition(arguments)
    _unload()
    manager.write(path(), agent)
    call("launchctl", "enable", _service())
    call("launchctl", "bootstrap", _domain(), str(path()))


def uninstall() -> None:
    _unload()
    path().unlink()


def state() -> State:
    shown = attempt("launchctl", "print", _service()).stdout
    if process := re.search(r"^\s*pid = (\d+)", shown, re.MULTILINE):
        return State(True, f"running as process {process[1]}")
    return State(False, "stopped")


def caveat() -> str | None:
    return "It runs while you are logged in and the machine is awake."


def logs(lines: int, follow: bool) -> Iterator[str]:
    return logfile.tail(lines, follow)
