"""The service's log on systems that keep no journal for it."""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_log_path

from lookout.errors import LookoutError

_POLL_SECONDS = 0.5


def log_path() -> Path:
    return user_log_path("lookout", appauthor=False) / "lookout.log"


def entry_arguments() -> list[str]:
    """Python's arguments for a Lookout that writes to this log. Lookout's own follow them."""
    return ["-m", "lookout.service.entry", str(log_path())]


def tail(lines: int, follow: bool) -> Iterator[str]:
    if not log_path().exists():
        raise LookoutError(f"The service has not written to {log_path()} yet.")
    with log_path().open(encoding="utf-8", errors="replace") as log:
        yield from deque(iter(log.readline, ""), maxlen=lines)
        while follow:
            time.sleep(_POLL_SECONDS)
            if os.fstat(log.fileno()).st_size < log.tell():
                log.seek(0)
            yield from iter(log.readline, "")
