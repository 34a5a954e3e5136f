"""Bookmarks as any browser exports them, Chrome's own file, or a Firefox backup. Folders become tags."""

from collections.abc import Iterator
from typing import Any

from lookout.importers.drafts import Draft, Haul
from lookout.importers.markup import tags_in
from lookout.importers.source import Source, items, table, word

_BUILT_IN_FOLDER = ("personal_toolbar_folder", "unfiled_bookmarks_folder")


def recognises(source: Source) -> bool:
    is_page = source.start.startswith("<") and (
        "netscape-bookmark-file" in source.start or "<dt>" in source.start
    )
    return is_page or "roots" in source.json or "children" in source.json


def read(source: Source) -> Haul:
    return Haul(
        "browser bookmarks", list(_from_json(source.json) if source.json else _from_html(source.text))
    )


def _from_html(text: str) -> Iterator[Draft]:
    folders: list[str] = []
    heading = ""
    for tag in tags_in(text):
        if tag.name == "h3":
            heading = "" if any(mark in tag.attributes for mark in _BUILT_IN_FOLDER) else tag.text
        elif tag.name == "dl":
            folders.append(heading)
            heading = ""
        elif tag.name == "/dl" and folders:
            folders.pop()
        elif tag.name == "a" and "href" in tag.attributes:
            draft = Draft.of(tag.attributes["href"], tag.text)
            draft.add_tags(tag.attributes.get("tags", "").split(","), folders)
            yield draft


def _from_json(document: dict[str, Any]) -> Iterator[Draft]:
    # The folders at the top are the browser's own.
    tops = table(document.get("roots")).values() or items(document.get("children"))
    waiting: list[tuple[Any, list[str] | None]] = [(top, None) for top in reversed(list(tops))]
    while waiting:
        entry, folders = waiting.pop()
        node = table(entry)
        title = word(node.get("name") or node.get("title"))
        if url := word(node.get("url") or node.get("uri")):
            draft = Draft.of(url, title)
            draft.add_tags(word(node.get("tags")).split(","), folders or [])
            yield draft
        inside = [] if folders is None else [*folders, title]
        waiting += [(child, inside) for child in reversed(items(node.get("children")))]
