"""Values that another part of Lookout has to understand. It is imported only when the file has one."""

import re
from functools import lru_cache
from typing import Any

from lookout.config.values import BadValueError, choice, string, text
from lookout.model.watch import DEFAULT_SCREENS

# Tags, classes and ids, one inside another. Most selectors are such, and need no parser to vouch for them.
_WORD = "[A-Za-z_][A-Za-z0-9_-]*+"
_COMPOUND = rf"[.#]?{_WORD}(?:[.#]{_WORD}){{0,4}}"
PLAIN_SELECTOR = re.compile(rf"{_COMPOUND}(?:(?: | > |, ){_COMPOUND}){{0,8}}")


def selector(value: Any) -> str:
    written = text(value)
    return written if PLAIN_SELECTOR.fullmatch(written) else _selector(written)


@lru_cache(maxsize=16384)
def _selector(written: str) -> str:
    from lookout.read.selectors import selector_problem

    _refuse(written, selector_problem(written))
    return written


def pattern(value: Any) -> str:
    text(value)
    return _pattern(string(value))  # a space at either end is part of it


@lru_cache(maxsize=16384)
def _pattern(written: str) -> str:
    from lookout.read.patterns import pattern_problem

    if "\b" in written:
        raise BadValueError("in double quotes, \\b is a backspace. Put the pattern in single quotes.")
    _refuse(written, pattern_problem(written))
    return written


def _refuse(written: str, problem: str | None) -> None:
    if problem:
        raise BadValueError(problem if written[:40] in problem else f"'{written[:200]}': {problem}")


def kind(value: Any) -> str:
    from lookout.read import KINDS

    return choice(value, "kind of document", KINDS)


def encoding(value: Any) -> str:
    import webencodings

    if webencodings.lookup(label := text(value).lower()) is None:
        raise BadValueError(
            f"there is no encoding '{label[:80]}'. Use a name that browsers know, "
            'such as "utf-8", "windows-1251" or "shift_jis".'
        )
    return label


def screen(value: Any) -> str:
    if value in DEFAULT_SCREENS:
        return string(value)
    from lookout.screens import SCREENS

    return choice(value, "screen", SCREENS)


def options(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValueError("this must be a table. Write it like { threshold = 0.5 }.")
    return value
