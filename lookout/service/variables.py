"""A service does not inherit the shell that installed it."""

import os
import tomllib
from pathlib import Path

from lookout.config import files
from lookout.config.variables import Variables, names_in, variables_file

_PROXIES = [spell(f"{use}_proxy") for use in ("http", "https", "all") for spell in (str.upper, str.lower)]
# Without these, what worked in the shell would fail in the service, or happen at another hour.
_SETTINGS = ("TZ", "NO_PROXY", "no_proxy", *_PROXIES)
_PATHS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "PLAYWRIGHT_BROWSERS_PATH")


def carried() -> dict[str, str]:
    """The variables that go into the service's definition. Others can read that, so none is a secret."""
    found = {"PATH": os.pathsep.join(filter(str.isprintable, os.get_exec_path()))}
    for name in (*_SETTINGS, *_PATHS):
        value = os.environ.get(name, "")
        if value and value.isprintable() and name not in _proxies_with_a_login():
            found[name] = str(Path(value).absolute()) if name in _PATHS and Path(value).exists() else value
    return found


def _proxies_with_a_login() -> list[str]:
    return [name for name in _PROXIES if "@" in os.environ.get(name, "")]


def left_in_the_shell(config: Path, *also: str) -> list[str]:
    """The variables that the configuration uses, which are set here but not in lookout.env."""
    # Parsed first, so that examples in comments do not count.
    used = names_in(repr(tomllib.loads(files.decode(files.read_bytes(config)))))
    saved = Variables(config).saved
    unsaved = {name for name in (*used, *also) if os.environ.get(name) and not saved.get(name)}
    return sorted(unsaved - set(carried()))


def cautions(config: Path, *also: str) -> list[str]:
    """A sentence for each thing that this shell has and the service will lack."""
    found = []
    if names := ", ".join(left_in_the_shell(config, *also)):
        cure = f"Put NAME=value lines in {variables_file(config)}."
        found.append(f"A service cannot see this shell's {names}. {cure}")
    if names := ", ".join(_proxies_with_a_login()):
        cure = 'For pages, set proxy = "${PROXY}" in [defaults], and PROXY in lookout.env.'
        found.append(f"This shell's {names} holds a login, so it is not given to the service. {cure}")
    return found
