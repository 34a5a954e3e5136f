"""The three service managers: systemd, launchd and Windows' Task Scheduler."""

import getpass
import html
import os
import plistlib
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path, user_log_path
from platformdirs.unix import Unix

from lookout.model.errors import LookoutError, UsageError
from lookout.service import variables

UNIT = "lookout.service"
LABEL = "local.lookout"
TASK = "Lookout"
# Unbuffered, so that the log is current; -P, so that no file in the working folder passes for a module.
_PYTHON_OPTIONS = ("-P", "-u")
_STOPPED_FOR_GOOD = "stopped by an error that a restart would not cure"
_COMMAND_SECONDS = 120  # stopping a daemon waits for its checks
_UNLOADING_SECONDS = 30
_POLL_SECONDS = 0.5
_SYSTEMCTL = ("systemctl", "--user")
_PLAIN = re.compile(r"[\w/.=:-]+", re.ASCII)
_SESSION_KEY = "LimitLoadToSessionType"


@dataclass(frozen=True, slots=True)
class State:
    running: bool
    words: str


class Manager(ABC):
    @abstractmethod
    def path(self) -> Path:
        """Where the definition is kept. The service counts as installed while it is there."""

    @abstractmethod
    def definition(self, arguments: Sequence[str]) -> str: ...

    @abstractmethod
    def install(self, arguments: Sequence[str]) -> None:
        """Install the service, or replace it, and start it afresh."""

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def state(self) -> State: ...

    def caveat(self) -> str | None:
        """When the installed service will not be running."""
        return "It runs while you are logged in and the machine is awake."

    def logs(self, lines: int, follow: bool) -> Iterator[str]:
        if not log_path().exists():
            raise LookoutError(f"The service has not written to {log_path()} yet.")
        with log_path().open(encoding="utf-8", errors="replace") as log:
            yield from deque(iter(log.readline, ""), maxlen=lines)
            while follow:
                time.sleep(_POLL_SECONDS)
                if os.fstat(log.fileno()).st_size < log.tell():
                    log.seek(0)
                yield from iter(log.readline, "")


class Systemd(Manager):
    def path(self) -> Path:
        return Unix().user_config_path / "systemd" / "user" / UNIT

    def definition(self, arguments: Sequence[str]) -> str:
        program = str(_python())
        command = [program, *_PYTHON_OPTIONS, "-m", "lookout", *arguments]
        if not _PLAIN.fullmatch(program):
            # Versions of systemd differ on special characters in a program's path, but not in arguments.
            command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
        environment = " ".join(_quoted(f"{name}={value}") for name, value in variables.carried().items())
        # A colon before the command would spare doubling `$`, but older versions of systemd refuse that unit.
        line = " ".join(_quoted(word.replace("$", "$$")) for word in command)
        private = str(variables.private_file()).replace("%", "%%")
        return _template("systemd.service").format(command=line, environment=environment, private=private)

    def install(self, arguments: Sequence[str]) -> None:
        if (probe := _attempt(*_SYSTEMCTL, "show", "--property=Version")).returncode:
            raise LookoutError(
                f"systemd has no session for this user ({_complaint(probe)}). Log in directly, "
                "not through `su` or `sudo`. In a container, start `lookout run` itself."
            )
        _write(self.path(), self.definition(arguments))
        _call(*_SYSTEMCTL, "daemon-reload")
        _call(*_SYSTEMCTL, "enable", UNIT)
        _call(*_SYSTEMCTL, "restart", UNIT)
        _loginctl("enable-linger", str(os.getuid()))

    def uninstall(self) -> None:
        _call(*_SYSTEMCTL, "disable", "--now", UNIT)
        _attempt(*_SYSTEMCTL, "reset-failed", UNIT)
        self.path().unlink()
        _call(*_SYSTEMCTL, "daemon-reload")

    def state(self) -> State:
        shown = _call(*_SYSTEMCTL, "show", UNIT, "--property=ActiveState,SubState,MainPID,ExecMainStatus")
        fields = dict(line.partition("=")[::2] for line in shown.splitlines())
        if fields.get("ActiveState") == "active":
            return State(True, f"running as process {fields.get('MainPID')}")
        if fields.get("SubState") == "auto-restart":
            return State(False, "about to restart after a failure")
        if fields.get("ActiveState") == "failed" and fields.get("ExecMainStatus") == "2":
            return State(False, _STOPPED_FOR_GOOD)
        return State(False, "stopped")

    def caveat(self) -> str | None:
        if _loginctl("show-user", str(os.getuid()), "--property=Linger") == "Linger=yes":
            return None
        return "It stops when you log out. To keep it running: sudo loginctl enable-linger $USER"

    def logs(self, lines: int, follow: bool) -> Iterator[str]:
        command = ["journalctl", f"--user-unit={UNIT}", "--no-pager", "--quiet", f"--lines={lines}"]
        try:
            reader = subprocess.Popen(
                command + ["--follow"] * follow, stdout=subprocess.PIPE, text=True, errors="replace"
            )
        except FileNotFoundError:
            raise LookoutError("This machine has no `journalctl`, which holds the service's log.") from None
        with reader:
            try:
                yield from reader.stdout or ()
                if reader.wait():
                    raise LookoutError("`journalctl` could not read the service's log.")
            finally:
                reader.terminate()


class Launchd(Manager):
    def path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"

    def definition(self, arguments: Sequence[str], without_desktop: bool = False) -> str:
        command = [str(_python()), *_entry_arguments(), *arguments]
        agent = {
            "Label": LABEL,
            "ProgramArguments": _xml_safe(command),
            "EnvironmentVariables": variables.carried(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 10,
        }
        if without_desktop:
            agent[_SESSION_KEY] = "Background"
        return plistlib.dumps(agent, sort_keys=False).decode()

    def install(self, arguments: Sequence[str]) -> None:
        agent = self.definition(arguments)
        self._unload()
        try:
            self._load(agent)
        except LookoutError:
            if _attempt("launchctl", "print", self._domain()).returncode == 0:
                raise
            # Over SSH, on a Mac where the user is not at the screen, there is no desktop session.
            try:
                self._load(self.definition(arguments, without_desktop=True))
            except LookoutError as error:
                self.path().unlink()
                raise LookoutError(
                    "This user has no desktop session, and launchd refused the service without one "
                    f"({error}). Log in at the Mac's screen, or through Screen Sharing, and install again."
                ) from None

    def uninstall(self) -> None:
        self._unload()
        self.path().unlink()

    def state(self) -> State:
        shown = _attempt("launchctl", "print", self._service()).stdout
        if process := re.search(r"^\s*pid = (\d+)", shown, re.MULTILINE):
            return State(True, f"running as process {process[1]}")
        return State(False, "stopped")

    def caveat(self) -> str | None:
        if self._domain().startswith("user"):
            return (
                "It runs without a desktop, so it shows no pop-ups. "
                "After a restart it starts at your next login."
            )
        return super().caveat()

    def _domain(self) -> str:
        """Where the installed agent runs: in the desktop's session, or in the one that any login has."""
        is_background = (
            self.path().exists() and f"<key>{_SESSION_KEY}</key>".encode() in self.path().read_bytes()
        )
        return f"{'user' if is_background else 'gui'}/{os.getuid()}"

    def _service(self) -> str:
        return f"{self._domain()}/{LABEL}"

    def _load(self, agent: str) -> None:
        _write(self.path(), agent)
        _call("launchctl", "enable", self._service())
        _call("launchctl", "bootstrap", self._domain(), str(self.path()))

    def _unload(self) -> None:
        _attempt("launchctl", "bootout", self._service())
        # It returns before the job has gone, and a job cannot be loaded again until then.
        deadline = time.monotonic() + _UNLOADING_SECONDS
        while _attempt("launchctl", "print", self._service()).returncode == 0 and time.monotonic() < deadline:
            time.sleep(0.2)


class TaskScheduler(Manager):
    """It restarts no program that fails, so a trigger fires every minute unless Lookout is running."""

    def path(self) -> Path:
        return user_data_path("lookout", appauthor=False) / "task.xml"

    def definition(self, arguments: Sequence[str]) -> str:
        windowless = _python().with_name("pythonw.exe")
        program = str(windowless if windowless.exists() else _python())
        # A task has no variables of its own. It gets the account's PATH, and Windows does not go by TZ.
        carried = [
            f"{name}={value}" for name, value in variables.carried().items() if name not in ("PATH", "TZ")
        ]
        words = [*_entry_arguments(), *carried, *arguments]
        _xml_safe([program, *words])
        return _template("task.xml").format(
            user=html.escape(
                "\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))), quote=False
            ),
            program=html.escape(f'"{program}"', quote=False),
            arguments=html.escape(subprocess.list2cmdline(words), quote=False),
        )

    def install(self, arguments: Sequence[str]) -> None:
        task = self.definition(arguments)
        _attempt("schtasks", "/End", "/TN", TASK)
        _write(self.path(), task, encoding="utf-16")
        _call("schtasks", "/Create", "/F", "/TN", TASK, "/XML", str(self.path()))
        _call("schtasks", "/Run", "/TN", TASK)

    def uninstall(self) -> None:
        if _attempt("schtasks", "/Query", "/TN", TASK).returncode == 0:
            _attempt("schtasks", "/End", "/TN", TASK)
            _call("schtasks", "/Delete", "/F", "/TN", TASK)
        self.path().unlink()

    def disable(self) -> None:
        _attempt("schtasks", "/Change", "/TN", TASK, "/DISABLE")

    def state(self) -> State:
        # schtasks would answer in the system's language.
        query = f"(Get-ScheduledTask -TaskName {TASK}).State"
        answer = _attempt("powershell", "-NoProfile", "-NonInteractive", "-Command", query).stdout.strip()
        words = {"Running": "running", "Disabled": _STOPPED_FOR_GOOD}
        return State(answer == "Running", words.get(answer, "stopped"))


def this_manager() -> Manager:
    return manager_for(sys.platform)


def manager_for(platform: str) -> Manager:
    return {"darwin": Launchd(), "win32": TaskScheduler()}.get(platform, Systemd())


def daemon_arguments(config: Path, serve: bool, port: int | None) -> list[str]:
    """What follows `lookout` on the service's command line."""
    command = ["serve", *(["--port", str(port)] if port else [])] if serve else ["run"]
    return ["--config", str(config.absolute()), *command]


def log_path() -> Path:
    return user_log_path("lookout", appauthor=False) / "lookout.log"


def _entry_arguments() -> list[str]:
    """Python's arguments for a Lookout that writes its own log. Lookout's arguments follow them."""
    return [*_PYTHON_OPTIONS, "-m", "lookout.service.entry", str(log_path()), f"@{variables.private_file()}"]


def _template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _python() -> Path:
    """The link is not resolved, because it ties the interpreter to its virtual environment."""
    return Path(sys.executable).absolute()


def _attempt(*command: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_COMMAND_SECONDS,
        )
    except FileNotFoundError:
        raise UsageError(
            f"This machine has no `{command[0]}`. Have its own supervisor start `lookout run`, "
            "or have cron run `lookout check`."
        ) from None
    except subprocess.TimeoutExpired:
        raise LookoutError(f"`{' '.join(command)}` did not answer. Try it by hand.") from None


def _call(*command: str) -> str:
    done = _attempt(*command)
    if done.returncode:
        raise LookoutError(f"`{' '.join(command)}` failed: {_complaint(done)}")
    return done.stdout


def _complaint(done: "subprocess.CompletedProcess[str]") -> str:
    return " ".join((done.stderr or done.stdout).split()) or f"status {done.returncode}"


def _write(path: Path, definition: str, encoding: str = "utf-8") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(definition, encoding=encoding)
    draft.chmod(0o644)  # launchd refuses a file that others may write
    draft.replace(path)


def _xml_safe(arguments: Sequence[str]) -> Sequence[str]:
    for argument in arguments:
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in argument):
            raise UsageError(f"A service here cannot hold the characters in {argument!r}. Rename it.")
    return arguments


def _quoted(word: str) -> str:
    """One word of a unit's line."""
    escaped = "".join(
        character
        if character.isprintable() and character not in '"\\'
        else "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
        for character in word.replace("%", "%%")
    )
    return word if _PLAIN.fullmatch(word) else f'"{escaped}"'


def _loginctl(*arguments: str) -> str:
    """A failure is ignored: without lingering, the service still runs while the user is logged in."""
    try:
        return _call("loginctl", "--no-ask-password", *arguments).strip()
    except LookoutError:
        return ""
