"""A service does not inherit the shell that installed it."""

import os
import tomllib
from pathlib import Path

from lookout.config import files
from lookout.config.variables import Variables, names_in, variables_file


def left_in_the_shell(config: Path, *also: str) -> list[str]:
    """The variables that the configuration uses, which are set here but not in lookout.env."""
    # Parsed first, so that examples in comments do not count.
    used = names_in(repr(tomllib.loads(files.decode(files.read_bytes(config)))))
    saved = Variables(config).saved
    return sorted({name for name in (*used, *also) if os.environ.get(name) and not saved.get(name)})


def unseen_in_words(names: list[str], config: Path) -> str:
    if not names:
        return ""
    cure = f"Put NAME=value lines in {variables_file(config)}."
    return f"A service cannot see this shell's {', '.join(names)}. {cure}"
