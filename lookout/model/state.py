"""What is known about a watch between checks, what screens take and give, and what a check decides."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from lookout.model.alert import Notice
from lookout.model.detection import Edit, Memory
from lookout.model.fetching import Experiment, Failure, Fetched, Subrequest, Validators
from lookout.model.page import Page, Product, WrongPage
from lookout.model.settings import Watch


class Status(StrEnum):
    BASELINE = "baseline"
    UNCHANGED = "unchanged"
    NOISE = "noise"
    CHANGED = "changed"
    FAILED = "failed"


def digest_of(body: bytes) -> str:
    """SHA-1 is enough to tell versions apart, and much faster than SHA-256 on many machines."""
    return hashlib.sha1(body, usedforsecurity=False).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One version of a page, as it was served. Its bytes are loaded only when asked for."""

    url: str
    at: datetime
    digest: str
    body: Callable[[], bytes] = field(repr=False, compare=False)
    status: int = 200
    content_type: str = ""
    encoding: str | None = None  # as it was read, so that a later guess cannot differ
    id: int | None = None  # None until stored

    @classmethod
    def of(cls, fetched: Fetched, at: datetime) -> "Snapshot":
        body = fetched.body
        return cls(fetched.url, at, digest_of(body), lambda: body, fetched.status, fetched.content_type)


@dataclass(frozen=True, slots=True)
class Health:
    failures: int = 0  # in a row
    failure: Failure | None = None  # the latest
    since: datetime | None = None
    told_at: datetime | None = None  # when the last alert about it was raised
    rewrites: int = 0  # checks in a row that found what may be a rewritten page


@dataclass(frozen=True)
class WatchState:
    seen: Snapshot | None = None  # the baseline: the last good fetch
    told: Snapshot | None = None  # the last version that had news
    former: Snapshot | None = None  # the page before a rewrite, in case it comes back
    checked_at: datetime | None = None
    validators: Validators = field(default_factory=Validators)
    health: Health = Health()
    product: Product = field(default_factory=Product)
    keys: Mapping[str, str] = field(default_factory=dict)  # digests of the settings at the last check
    memory: Mapping[str, Memory] = field(default_factory=dict)  # of the detector, each screen and so on
    troubles: Mapping[str, str] = field(default_factory=dict)  # a failed gate or broken screen, alerted once
    doubted: bool = False  # the last check saw a change that a second fetch took back

    def with_memory(self, **parts: Memory) -> "WatchState":
        return replace(self, memory={**self.memory, **parts})


class CacheEntry(NamedTuple):
    key: str
    page: Page


@dataclass(frozen=True)
class Outcome:
    status: Status
    state: WatchState
    edits: tuple[Edit, ...] = ()  # news and noise alike
    notices: tuple[Notice, ...] = ()
    failure: Failure | None = None
    snapshot: Snapshot | None = None  # what this check saw, where it is worth keeping
    recheck_in: timedelta | None = None  # the next check should come no later than this
    notes: tuple[str, ...] = ()  # on how the page was read, such as a selector that matches nothing
    to_cache: CacheEntry | None = field(default=None, compare=False)  # the new baseline, as it was read


@dataclass(frozen=True, slots=True)
class Need:
    """More evidence that the decision asks for before it answers."""

    again: bool = False  # the same request once more
    probe: bool = False  # a random path on the same site
    experiments: tuple[str, ...] = ()  # a rendering without each of these hosts


@dataclass(frozen=True, slots=True)
class GuestRuling:
    """The user's decision to allow or deny an outside host."""

    host: str
    allowed: bool
    reason: str
    watch: str | None = None  # None: for all watches


@dataclass(frozen=True, slots=True)
class GuestPolicy:
    rulings: tuple[GuestRuling, ...] = ()  # those that apply to this watch
    sanctioned: tuple[str, ...] = ()


@dataclass(frozen=True)
class Screening:
    watch: Watch
    now: datetime
    page: Page | None  # read whole if the watch's rules fail on it; None when nothing changed
    memory: Memory = field(default_factory=dict)  # empty at first, and after a new URL or request
    wrong: WrongPage | None = None
    unreadable: bool = False  # the watch's rules failed on this page, or it has no text
    probe: Fetched | Failure | None = None  # None until asked for; a Failure if it cannot be had
    subrequests: tuple[Subrequest, ...] | None = None
    experiments: Mapping[str, Experiment] | None = None  # None until asked for
    guests: GuestPolicy = GuestPolicy()


@dataclass(frozen=True)
class Screened:
    memory: Memory
    notices: tuple[Notice, ...] = ()
    failure: Failure | None = None  # this is not the watched site: fail the check, keep the baseline
    records: tuple[Edit, ...] = ()  # for the history only; each is marked as noise
