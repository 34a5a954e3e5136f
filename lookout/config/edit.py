"""Changes to the file. Only the lines concerned are touched, and the result is checked before it is saved."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lookout.config import files, syntax
from lookout.config.loading import from_text, sections_of, watch_names
from lookout.config.tables import key_as_written
from lookout.config.urls import Names, name_of, normalise_url
from lookout.errors import ConfigError, NotFoundError
from lookout.text import did_you_mean

Table = Mapping[str, Any]

# A heading, or something whose inside must not be taken for one.
_LANDMARK = re.compile(
    r"""^[ \t]*\[(?P<double>\[)?[ \t]*["']?(?P<heading>[A-Za-z]+)["']?[ \t]*(?P<inner>\.[^\]\n]*)?\]\]?"""
    r"|(?P<comment>#.*)"
    r'|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''[\s\S]*?'{3,5}"
    r'|"(?:[^"\\\n]|\\.)*+"'
    r"|'[^'\n]*'"
    r"|(?P<opens>[\[{])|(?P<closes>[\]}])",
    re.MULTILINE,
)


def add_watches(path: Path, tables: Iterable[Table], channels: Sequence[Table] = ()) -> list[str]:
    """Append the watches, and any `[[notify]]` tables. Returns the watches' names."""
    watches = [{key: value for key, value in table.items() if value is not None} for table in tables]
    names: list[str] = []

    def change(text: str) -> str:
        present = watch_names(sections_of(text, path))
        given = [str(table.get("name", "")).strip() for table in watches]
        free = Names([*present, *given])
        if taken := set(given).intersection(present):
            raise ConfigError(f"{path} has a watch named '{min(taken)}' already. Choose another name.")
        complete = []
        for name, table in zip(given, watches, strict=True):
            url = normalise_url(str(table.get("url", "")))
            first = {"name": name or free.claim(name_of(url)), "url": url}
            complete.append(first | table | first)
        names[:] = [table["name"] for table in complete]
        return _append(_append(text, path, "watch", complete), path, "notify", channels)

    _edit(path, change)
    return names


def change_watch(path: Path, name: str, changes: Table) -> None:
    """Set keys of a watch. None deletes a key."""

    def change(text: str) -> str:
        sections = sections_of(text, path)
        index = _index(sections, name, path)
        updates = dict(changes)
        for key, rival in (("every", "cron"), ("cron", "every")):
            if changes.get(key) is not None:
                updates.setdefault(rival, None)
        if "name" in changes or "url" in changes:
            updates.setdefault("name", name)
            text = _with_stable_names(text, sections, index)
        return _update(text, {index: updates})

    _edit(path, change)


def remove_watch(path: Path, name: str) -> None:
    def change(text: str) -> str:
        sections = sections_of(text, path)
        index = _index(sections, name, path)
        return _update(_with_stable_names(text, sections, index), {index: None})

    _edit(path, change)


def watch_table(path: Path, name: str) -> dict[str, Any]:
    """The watch's keys as written, without `[defaults]`. Its values may be secrets."""
    sections = sections_of(files.read_text(path), path)
    return {key.lower(): value for key, value in sections["watch"][_index(sections, name, path)].items()}


def _edit(path: Path, change: Callable[[str], str]) -> None:
    def checked(text: str) -> str:
        changed = change(text)
        from_text(changed, path.absolute())
        return changed

    files.rewrite(path, checked)


def _index(sections: Table, name: str, path: Path) -> int:
    names = watch_names(sections)
    if name not in names:
        raise NotFoundError(
            f"{path} has no watch '{name}'.{did_you_mean(name, names)} `lookout list` shows them all."
        )
    return names.index(name)


def _with_stable_names(text: str, sections: Table, leaving: int) -> str:
    """Write down each derived name that would shift once a watch gives up its own."""
    names, tables = watch_names(sections), list(sections["watch"])
    tables[leaving] = {"name": "\0"}
    after = watch_names({**sections, "watch": tables})
    shifted = {index: {"name": name} for index, name in enumerate(names) if after[index] not in (name, "\0")}
    return _update(text, shifted) if shifted else text


def _append(text: str, path: Path, heading: str, tables: Sequence[Table]) -> str:
    if not tables:
        return text
    document = syntax.parse(text, path)
    spelled = key_as_written(document, heading)
    if spelled in document and not _spans(text, heading):
        return _append_inline(text, spelled, tables)
    added = "\n".join(syntax.table_text(spelled, table) for table in tables)
    if not text.strip() or text.endswith("\n\n"):
        return text + added
    return text + ("\n" if text.endswith("\n") else "\n\n") + added


def _append_inline(text: str, key: str, tables: Sequence[Table]) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text)
    document[key].extend(tomlkit.value(syntax.value_text(table)) for table in tables)
    return tomlkit.dumps(document)


def _spans(text: str, heading: str) -> list[tuple[int, int]]:
    """Where each `[[heading]]` table is. Comments after its last key belong to what follows."""
    starts: list[tuple[int, bool]] = []
    depth = position = 0
    while found := _LANDMARK.search(text, position):
        position = found.end()
        if found["heading"] and depth:  # a list inside a list
            depth += 1
            position = text.index("[", found.start()) + 1
        elif found["heading"]:
            ours = found["heading"].lower() == heading
            if not (ours and found["inner"]):
                starts.append((found.start(), ours))
        else:
            depth += bool(found["opens"]) - bool(found["closes"])
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [
        (start, start + _length_without_tail(text[start:end]))
        for (start, ours), end in zip(starts, ends, strict=False)
        if ours
    ]


def _length_without_tail(table: str) -> int:
    bare = _LANDMARK.sub(lambda found: (" " if found["comment"] else "x") * len(found[0]), table)
    return table.find("\n", len(bare.rstrip())) + 1 or len(table)


def _update(text: str, updates: Mapping[int, Table | None]) -> str:
    """Change watches by their place in the file; None removes one."""
    spans = _spans(text, "watch")
    for index in sorted(updates, reverse=True):
        changes = updates[index]
        if not spans:  # they are written as one inline list
            text = _with_changes(text, index, changes)
            continue
        start, end = spans[index]
        before, table, after = text[:start], text[start:end], text[end:]
        if changes is not None:
            text = before + _with_changes(table.removesuffix("\n") + "\n", 0, changes) + after
        else:  # one blank line goes with it
            text = (before[:-1] if before.endswith("\n\n") else before) + after
    return text


def _with_changes(text: str, index: int, changes: Table | None) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text)
    tables = document[key_as_written(document, "watch")]
    if changes is None:
        del tables[index]
    for key, value in (changes or {}).items():
        written = key_as_written(tables[index], key)
        if value is None:
            tables[index].pop(written, None)
        else:
            tables[index][written] = tomlkit.value(syntax.value_text(value))
    return tomlkit.dumps(document)
