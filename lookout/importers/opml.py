"""OPML, as feed readers export it. Folders and categories become tags."""

import re

from lookout.importers.drafts import Draft, Haul
from lookout.importers.markup import tags_in
from lookout.importers.source import Source


def recognises(source: Source) -> bool:
    return source.start.startswith("<") and "<opml" in source.start


def read(source: Source) -> Haul:
    haul = Haul("OPML")
    folders: list[str] = []
    for tag in tags_in(source.text):
        if tag.name == "/outline" and folders:
            folders.pop()
        elif tag.name == "outline":
            named = tag.attributes
            title = named.get("title") or named.get("text", "")
            if url := named.get("xmlurl") or named.get("url") or named.get("htmlurl"):
                draft = Draft.of(re.sub(r"^feed:(?://|(?=http))", "", url), title)
                draft.add_tags(re.split("[,/]", named.get("category", "")), folders)
                haul.drafts.append(draft)
            folders.append("" if url else title)
    return haul
