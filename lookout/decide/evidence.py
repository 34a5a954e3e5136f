"""All that the decision may know about one check, and how it reads a reply as a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from lookout.extract.parts import Reader as Reader
from lookout.extract.source import decode
from lookout.model.detection import Comparison, Detector, Lesson, Plugin, Verdict
from lookout.model.fetching import Experiment, Failure, Fetched
from lookout.model.page import Block, Page
from lookout.model.settings import Rules
from lookout.model.state import GuestPolicy, Snapshot, digest_of

NOT_THERE = (404, 410)
NOT_FOUND = (Block("Not found (404)"),)  # what an awaited page reads as until it is there


def remembering(keep: int = 8) -> Reader:
    """A reader that does not read the same bytes twice, for the last few that it was asked about."""
    pages: dict[object, Page | Failure] = {}

    def remembered(snapshot: Snapshot, rules: Rules) -> Page | Failure:
        from lookout.extract.documents import read  # a round of unchanged pages never gets here

        key = (snapshot.digest, snapshot.url, snapshot.content_type, rules)
        page = pages.pop(key, None) or read(snapshot, rules)
        pages[key] = page
        if len(pages) > keep:
            del pages[next(iter(pages))]
        return page

    return remembered


class TextChange(NamedTuple):
    """The text between two tags, in the baseline's bytes and in the new page's."""

    was: bytes
    now: bytes


@dataclass
class Known:
    """The last answers to two slow questions, which one check may ask more than once."""

    changes: tuple[tuple[str, str], list[TextChange] | None] | None = None  # between two digests' pages
    verdict: tuple[tuple[Detector, Comparison], Verdict] | None = None


@dataclass(frozen=True)
class Evidence:
    reply: Fetched | Failure
    detect: Detector
    failures_before_alert: int = 3
    gate_hold: str | None = None  # why the gate holds back this watch's change alerts
    lessons: tuple[Lesson, ...] = ()
    guests: GuestPolicy = field(default_factory=GuestPolicy)
    read: Reader = field(default_factory=remembering)
    known: Known = field(default_factory=Known)
    # Loads a page by a `CacheEntry`'s key. None where there is no cache.
    cached: Callable[[str], Page | None] | None = None
    # Each of these is None until a Need asks for it. Answer with a Failure, or {}, if it cannot be had.
    again: Fetched | Failure | None = None
    probe: Fetched | Failure | None = None
    experiments: Mapping[str, Experiment] | None = None

    @property
    def is_text_only(self) -> bool:
        return isinstance(self.detect, Plugin) and self.detect.text_only


def snapshot_of(reply: Fetched, seen: Snapshot | None, now: datetime) -> Snapshot:
    """The reply as a snapshot. If the page has not changed, this is `seen` itself."""
    if reply.status in NOT_THERE and not reply.accepted:
        reply = replace(reply, body=b"", status=404)  # what an error page says is no news
    new = Snapshot.of(reply, now)
    if seen is None:
        return new
    if reply.status == 304 or (new.digest == seen.digest and is_absent(new) == is_absent(seen)):
        return seen
    return replace(new, encoding=seen.encoding)


def is_absent(snapshot: Snapshot) -> bool:
    return snapshot.status in NOT_THERE and snapshot.digest == digest_of(b"")


def page_of(snapshot: Snapshot, rules: Rules, read: Reader) -> Page | Failure:
    if is_absent(snapshot):
        return Page(snapshot.url, NOT_FOUND, kind="text")
    return read(snapshot, rules)


def whole_page(snapshot: Snapshot, rules: Rules, read: Reader) -> Page:
    """The page without the watch's rules, even if it has no text, as many parked ones have not."""
    page = read(snapshot, Rules(kind=rules.kind, encoding=rules.encoding))
    if isinstance(page, Page):
        return page
    from lookout.extract.dom import parse_html

    body = snapshot.body()
    return Page(snapshot.url, (), body, load_tree=lambda: parse_html(decode(body, snapshot.content_type)[0]))
