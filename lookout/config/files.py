"""Where Lookout's files are, how they are read as text and as TOML, and how they are changed safely."""

import contextlib
import hashlib
import os
import re
import stat
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from lookout.model.errors import ConfigError

# The files that ship with Lookout are inside the package once it is installed, and else in the checkout.
PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
DETECTORS = _ROOT / "detectors"
CORPUS = _ROOT / "corpus"
TEMPLATE = _ROOT / "lookout.toml"
FILE_NAME = "lookout.toml"

LARGEST_FILE = 20_000_000
LOCK_SECONDS = 60
_ATTEMPTS = 5
_BOM = "\ufeff"
# Bytes that Windows-1252 text does not have: a word in another script, kana, unused codes, or some UTF-8.
_NOT_WESTERN = rb"[\x80-\xff]{4}|[\x81-\x83\x8d\x8f\x90\x9d]|\xc3[\xa1-\xbf]"

# What a line that does not parse may look like, and the cure. The line is never shown: it may hold a secret.
_TOML_MISTAKES = (
    (r"[“”‘’]", "Use straight quotes in place of curly ones."),
    (r"^\s*```", "Delete the lines with ```, which were copied along with the example."),
    (r"\xa0", "Replace the no-break space with a plain one."),
    (r"(?i)^\s*\[(watch|notify)\]", "Write [[watch]] and [[notify]] with double brackets."),
    (r'"[^"\\]*+\\', "Put a pattern or a Windows path in single quotes, where a backslash is plain text."),
    (r"=\s*(?!true|false)(?i:true|false|yes|no|on|off)\s*(#|$)", "Write true or false, in lower case."),
    (r"^\s*[\w-]+\s*:", "Write key = value, with = in place of the colon."),
    (r"=\s*(?!true|false)(?![0-9.]++\s*(#|$))[^\s\"'\[{]", 'Put the value in quotes: key = "value".'),
)
_TWICE = "That key or heading is there already. Keep one, or start another watch with [[watch]]."
_OTHERWISE = "Check the quotes, brackets and commas there and just above."
_DEEP_KEY = re.compile(r"\.(?:[ \t]*+(?:[\w-]++|\"[^\"\n]*+\"|'[^'\n]*+')[ \t]*+\.){100}")


@dataclass(frozen=True, slots=True)
class Located:
    path: Path
    created: bool = False
    hint: str | None = None


def locate(explicit: Path | None, *, create: bool = False) -> Located:
    """Find the configuration. A file that the user names may be a typo, so it is created only on request."""
    path = chosen_path(explicit)
    if not (explicit or os.environ.get("LOOKOUT_CONFIG")):
        return Located(path, _create(path), _hint(path))
    if not create and not path.exists():
        raise ConfigError(
            f"There is no file {path}. Check {'--config' if explicit else 'LOOKOUT_CONFIG'}, "
            "or start that file with `lookout add URL`."
        )
    return Located(path, _create(path))


def chosen_path(explicit: Path | None) -> Path:
    if named := explicit or os.environ.get("LOOKOUT_CONFIG"):
        return Path(os.path.abspath(os.path.expanduser(named)))  # noqa: PTH100, PTH111 (links stay links)
    return platformdirs.user_config_path("lookout", appauthor=False) / FILE_NAME


def _create(path: Path) -> bool:
    try:
        return not path.exists() and create_private(path, TEMPLATE.read_bytes())
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be created: {error.strerror}. Name another place with --config."
        ) from None


def _hint(in_use: Path) -> str | None:
    nearby = Path(FILE_NAME)
    try:
        if not nearby.is_file() or nearby.samefile(in_use):
            return None
        if read_text(nearby) == read_text(TEMPLATE):
            return None
    except (OSError, ConfigError):
        return None
    return f"Using {in_use}. To use the one in this folder, pass --config {FILE_NAME} before the command."


def variables_file(config_path: Path) -> Path:
    return config_path.with_name("lookout.env")


def stamp(path: Path) -> dict[Path, tuple[int, ...]]:
    """A cheap value that differs after the file or its lookout.env has changed."""
    stamps: dict[Path, tuple[int, ...]] = {}
    for file in (path, variables_file(path)):
        with contextlib.suppress(OSError):
            status = file.stat()
            stamps[file] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    return stamps


def installed_version(*more: Path) -> str:
    """A key for caches. It changes with Python, any library, Lookout's own files, or those in `more`.

    Every start pays for this, so files count by their names, sizes and times, and are not read.
    """
    libraries = Path(platformdirs.__file__).parents[1]  # installing anything there changes its time
    digest = hashlib.sha256(f"{sys.version} {libraries.stat().st_mtime_ns}".encode())
    for root in (PACKAGE, *more):
        for parent, folders, files in os.walk(root):
            folders[:] = sorted(
                name for name in folders if not name.startswith((".", "__pycache__", "_bundled"))
            )
            for path in sorted(f"{parent}/{name}" for name in files if not name.startswith(".")):
                with contextlib.suppress(OSError):
                    status = os.stat(path)  # noqa: PTH116 - pathlib would double the cost
                    digest.update(f"{path!a} {status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    """Where to keep what can be computed again. It may not exist yet."""
    return platformdirs.user_cache_path("lookout", appauthor=False)


def encoding_of(content: bytes) -> str:
    # UTF-32 comes first, because its byte order mark begins with that of UTF-16.
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        if content.startswith(_BOM.encode(encoding)):
            return encoding
    if b"\0" in content[:2]:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(content: bytes) -> str:
    """The text, without a byte order mark and with plain line feeds."""
    text = content.decode(encoding_of(content), errors="replace").lstrip(_BOM)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def text_of(content: bytes, path: Path) -> str:
    """As `decode`, but refuses an old encoding that would be misread as Windows-1252."""
    if encoding_of(content) == "cp1252" and (found := re.search(_NOT_WESTERN, content)):
        line = content.count(b"\n", 0, found.start()) + 1
        raise ConfigError(f"{path}: the encoding of line {line} cannot be told. Save the file as UTF-8.")
    return decode(content)


def read_text(path: Path) -> str:
    return text_of(read_bytes(path), path)


def encode_like(text: str, original: bytes) -> bytes:
    """The text in the original's encoding and line endings, or in UTF-8 where that cannot hold it."""
    encoding = encoding_of(original)
    before = original.decode(encoding, errors="replace")
    ending = "\r\n" if "\r\n" in before else "\r" if "\r" in before else "\n"
    text = (_BOM if before.startswith(_BOM) else "") + text.replace("\n", ending)
    try:
        content = text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode()
    is_misleading = encoding == "cp1252" and re.search(_NOT_WESTERN, content)
    return content if encoding_of(content) == encoding and not is_misleading else text.encode()


def read_bytes(path: Path, limit: int = LARGEST_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be read: {error.strerror}. Check its path and permissions."
        ) from None
    if len(content) > limit:
        raise ConfigError(f"{path} is over {limit // 1_000_000} MB. Check that it is the right file.")
    return content


def create_private(path: Path, content: bytes) -> bool:
    """Create a file that only its owner can read. Returns False if it is there already."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def rewrite(path: Path, change: Callable[[str], str]) -> None:
    """Replace the file's text with `change(text)`, atomically.

    The lock keeps other Lookouts out. An editor knows nothing of it, so the file is compared once more
    just before it is replaced, and `change` starts again from whatever was saved meanwhile.
    """
    from filelock import FileLock, Timeout

    target = path.resolve()  # A symbolic link stays a link.
    try:
        with FileLock(f"{target}.lock", timeout=LOCK_SECONDS, mode=0o600):
            for _ in range(_ATTEMPTS):
                original = read_bytes(path)
                text = text_of(original, path)
                changed = change(text)
                if changed == text or _replace(target, original, encode_like(changed, original)):
                    return
    except Timeout:
        raise ConfigError(f"Another Lookout is changing {target}. Try again when it has finished.") from None
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be written: {error.strerror}. It is unchanged. "
            "Lookout needs to write both the file and its folder."
        ) from None
    raise ConfigError(f"Another program keeps changing {path}, so it was left alone. Try again.")


def _replace(target: Path, original: bytes, content: bytes) -> bool:
    # Renaming would succeed on a file that its owner made read-only.
    target.open("ab").close()
    status = target.stat()
    draft = target.with_name(f".{target.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        create_private(draft, content)
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        if target.read_bytes() != original:
            return False
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """A mistake is reported with its line, cause and cure."""
    try:
        if _DEEP_KEY.search(text):  # tomllib's cost grows with the square of a key's depth
            raise RecursionError
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {_explain(str(error), text)}") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{path}: a value is nested too deeply, or is too long. Simplify it.") from None


def _explain(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    fault, _, place = message.rpartition(" (at ")
    number = min(int(found[1]), len(lines)) if (found := re.match(r"line (\d+)", place)) else len(lines)
    line = lines[number - 1][:1000]
    fallback = _TWICE if re.search("overwrite|twice", fault) else _OTHERWISE
    cure = next((cure for mistake, cure in _TOML_MISTAKES if re.search(mistake, line)), fallback)
    return f"{_watch_around(lines, number)}line {number} is not valid TOML ({fault}). {cure}"


def _watch_around(lines: list[str], number: int) -> str:
    headings = [index for index, line in enumerate(lines) if line.lstrip().startswith("[")]
    start = max((index for index in headings if index < number), default=None)
    if start is None or "[[watch]]" not in lines[start].lower():
        return ""
    end = min((index for index in headings if index > start), default=len(lines))
    name = re.search(r"""(?im)^[ \t]*name *= *["']([^"'\n]+)["']""", "\n".join(lines[start:end]))
    return f"watch '{name[1]}': " if name else ""
