"""Runs Lookout in the background, under the system's own service manager. A manager is one module."""

import importlib
import sys
from pathlib import Path
from typing import cast

from lookout.service.manager import Manager

_MANAGERS = {"darwin": "launchd", "win32": "windows"}


def manager_for(platform: str) -> Manager:
    return cast(Manager, importlib.import_module(f"{__name__}.{_MANAGERS.get(platform, 'systemd')}"))


def this_manager() -> Manager:
    return manager_for(sys.platform)


def daemon_arguments(config: Path, serve: bool, port: int | None) -> list[str]:
    """What follows `lookout` on the service's command line."""
    command = ["serve", *(["--port", str(port)] if port else [])] if serve else ["run"]
    return ["--config", str(config.absolute()), *command]
