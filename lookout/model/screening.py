"""What a screen is given and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from lookout.model.alert import Notice
from lookout.model.detection import Edit, Memory
from lookout.model.fetching import Experiment, Failure, Fetched, Subrequest
from lookout.model.page import Page, WrongPage
from lookout.model.watch import Watch


@dataclass(frozen=True, slots=True)
class Need:
    """More evidence that the decision asks for before it answers."""

    again: bool = False  # the same request once more
    probe: bool = False  # a random path on the same site
    experiments: tuple[str, ...] = ()  # a rendering without each of these hosts


@dataclass(frozen=True, slots=True)
class GuestRuling:
    """A person's word on an outside host."""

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
