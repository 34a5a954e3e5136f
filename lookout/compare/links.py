"""Links change all the time and mean nothing, except for a download whose version moves."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from lookout.model.detection import Edit
from lookout.model.page import CONTENT, Block

_DOWNLOAD = re.compile(
    r"\.(?:zip|gz|tgz|bz2|xz|zst|7z|exe|msi|msix|dmg|pkg|deb|rpm|apk|appimage|iso|img|jar|whl|bin|pdf)$",
    re.IGNORECASE,
)
_VERSION = re.compile(
    r"(?<![a-z\d])v?\d{1,4}(?:[._]\d{1,6})+|(?<![a-z\d])v\d{1,4}(?![a-z\d])|(?<=[a-z])\d+(?:\.\d+)+"
)


def moved_downloads(old: Sequence[Block], new: Sequence[Block]) -> list[Edit]:
    """An edit for each link that reads the same and now leads to another version of a file."""
    was, now = (
        {(block.section, block.text, block.link) for block in page if block.link} for page in (old, new)
    )
    gone = {(section, text): link for section, text, link in sorted(was - now) if _file(link)}
    edits = []
    for block in new if gone else ():
        link, before = block.link or "", gone.get((block.section, block.text))
        if not before or block.role != CONTENT or (block.section, block.text, link) in was or not _file(link):
            continue
        versions = [_VERSION.findall(_file(each).lower()) for each in (before, link)]
        if all(versions) and versions[0] != versions[1]:
            old_version, new_version = next(
                (pair for pair in zip(*versions, strict=False) if pair[0] != pair[1]), map(" ".join, versions)
            )
            edits.append(
                Edit(
                    f"{block.text} <{before.partition('?')[0]}>",
                    f"{block.text} <{link.partition('?')[0]}>",
                    kind="version",
                    context=block.section,
                    link=link,
                    headline=f"{block.text[:60]}: {old_version} → {new_version}",
                )
            )
    return edits


def _file(link: str) -> str:
    """The path of a link to a file; empty for any other link."""
    path = unquote(re.split(r"[?#]", link, maxsplit=1)[0]).split("/", 3)[-1]
    return path if _DOWNLOAD.search(path) else ""
