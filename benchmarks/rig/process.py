"""Runs a program in a scratch home folder, and says what it cost. Linux only."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

# A process starts with its parent's peak memory as its own, so a small parent runs what is measured.
_LAUNCHER = """import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system, start-up included
    memory: float  # MB resident at the peak
    output: str


class Running:
    def __init__(self, command: Sequence[object], home: Path, variables: dict[str, str] | None = None):
        # Nothing is inherited: not the user's own watches, desktop or proxy.
        environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **(variables or {})}
        logs = Path(mkdtemp(prefix="output-", dir=home))
        self.stdout, self.stderr = logs / "stdout", logs / "stderr"
        with self.stdout.open("wb") as out, self.stderr.open("wb") as errors:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
            )

    def cpu(self) -> float:
        """Seconds so far. The id is that of clock_getcpuclockid(3); /proc counts only in steps of 10 ms."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def memory(self) -> float:
        """MB resident now."""
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def open_files(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def threads(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/task").iterdir()))

    def wait_until(self, done: Callable[[], object], seconds: float = 600, step: float = 0.1) -> None:
        deadline = time.monotonic() + seconds
        while not done():
            if self.process.poll() is not None:
                raise self.fault(f"ended with status {self.process.returncode}")
            if time.monotonic() > deadline:
                raise self.fault(f"was still not done after {seconds:.0f} s")
            time.sleep(step)

    def fault(self, what: str) -> SystemExit:
        last_words = "".join(log.read_text(errors="replace")[-1500:] for log in (self.stdout, self.stderr))
        return SystemExit(f"{last_words}\n{' '.join(self.process.args)[-200:]} {what}.")

    def __enter__(self) -> "Running":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise self.fault("did not stop within 30 s of SIGTERM") from None


def run(command: Sequence[object], home: Path, variables: dict[str, str] | None = None) -> Cost:
    with Running([sys.executable, "-IS", "-c", _LAUNCHER, *command], home, variables) as running:
        if status := running.process.wait():
            raise running.fault(f"ended with status {status}")
    cpu, kib = running.stderr.read_bytes().split()[-2:]
    return Cost(float(cpu), int(kib) * 1024 / 1e6, running.stdout.read_text())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]
