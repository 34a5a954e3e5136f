"""OPML, as feed readers export it. Folders and categories become tags."""

import re

from lookout.config.files import encoding_of
from lookout.importers.drafts import Draft, Haul
from lookout.importers.markup import tags_in
from lookout.importers.source import Source
from lookout.read.decode import decode


def recognises(source: Source) -> bool:
    return source.start.startswith("<") and "<opml" in source.start


def _text(source: Source) -> str:
    declared = re.match(r"""<\?xml[^>]*encoding=["']([\w-]+)""", source.start)
    # An editor that saved the file as UTF-8 or UTF-16 left the declaration as it was.
    if declared and encoding_of(source.content) == "cp1252" and not declared[1].startswith("utf"):
        return decode(source.content, "text/xml", declared[1])[0]
    return source.text


def read(source: Source) -> Haul:
    haul = Haul("OPML")
    folders: list[str] = []
    for tag in tags_in(_text(source)):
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
