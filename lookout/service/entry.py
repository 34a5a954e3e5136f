"""What launchd and Task Scheduler start: `python -m lookout.service.entry LOG ARGUMENT...`.

It is Lookout with the two things that systemd gives for nothing: a log, and no restart after status 2.
"""

import os
import runpy
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from lookout.errors import UsageError

LARGEST_LOG = 5_000_000  # bytes


def _log_to(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Copied and emptied, since Windows cannot rename a file that someone is following.
    with suppress(OSError):
        if path.stat().st_size > LARGEST_LOG:
            shutil.copy(path, path.with_suffix(".old.log"))
            os.truncate(path, 0)
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    sys.stdout = sys.stderr = os.fdopen(descriptor, "a", buffering=1, encoding="utf-8")


def main() -> None:
    _log_to(Path(sys.argv.pop(1)))
    try:
        runpy.run_module("lookout", run_name="__main__")
    except SystemExit as ending:
        if ending.code != UsageError.exit_status:
            raise
        print("Lookout has stopped. Mend this, then run `lookout service install` again.")
        # launchd restarts only after a failure, so returning is enough there.
        if sys.platform == "win32":
            from lookout.service.windows import disable

            disable()


if __name__ == "__main__":
    main()
