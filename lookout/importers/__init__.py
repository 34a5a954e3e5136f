"""Brings watches in from other watchers and from lists.

A format is a module with `recognises(source)` and `read(source) -> Haul`, and one row below.
"""

from importlib import import_module
from pathlib import Path

from lookout.errors import UsageError
from lookout.importers.drafts import Haul
from lookout.importers.source import Source

# The first that recognises a source reads it.
FORMATS = {
    "changedetection": "a changedetection.io datastore or backup",
    "distill": "a Distill export",
    "opml": "OPML",
    "bookmarks": "browser bookmarks",
    "jobs": "a urlwatch or webchanges job file",
    "lists": "a list or CSV of URLs",
}


def read_source(path: Path, history: Path | None = None) -> Haul:
    source = Source(path, history)
    if path.is_file() and not source.is_zip and not source.text.strip():
        raise UsageError(f"{path} is empty. Export or save it again.")
    for name in FORMATS:
        module = import_module(f"{__name__}.{name}")
        if module.recognises(source):
            haul: Haul = module.read(source)
            if not haul.drafts:
                raise UsageError(
                    f"{path} looks like {haul.origin}, but has no address in it. Check the file."
                )
            return haul
    raise UsageError(
        f"{path} is nothing that Lookout can import. It takes {'; '.join(FORMATS.values())}. "
        "Save a spreadsheet as CSV first."
    )
