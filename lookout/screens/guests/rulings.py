"""The five rulings on an outside host, in their order. The first that fits is the ruling."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from lookout.model.fetching import Experiment
from lookout.model.screening import GuestPolicy, GuestRuling
from lookout.screens.domains import covers, host_of
from lookout.screens.guests.sightings import MOST_PATHS, Sighting

ALLOWED, DENIED = "allowed", "denied"
SANCTIONED, LOAD_BEARING, HANDLED, FLAGGED = "sanctioned", "load-bearing", "handled", "flagged"
NOT_RUN = "not run"
NO_BROWSER = f"{NOT_RUN}: no browser"

# What Lookout does itself: a path, and the reason. A host is handled only if it is asked for nothing else.
HANDLED_PATHS = (
    (
        r"/cdn-cgi/scripts/(?:\w+/)?cloudflare-static/email-decode(?:\.min)?\.js",
        "Cloudflare's e-mail decoder; Lookout decodes those addresses itself",
    ),
)


@dataclass(frozen=True, slots=True)
class Guest:
    host: str
    ruling: str
    reason: str
    path: str = ""
    initiator: str = ""
    steps: Mapping[str, str] = field(default_factory=dict)  # the outcome of each step that did not fit
    first_seen: str | None = None  # in a watch

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def persons_ruling(host: str, policy: GuestPolicy) -> GuestRuling | None:
    """One for this watch wins over one for all, and a later one over an earlier."""
    fitting = [ruling for ruling in reversed(policy.rulings) if ruling.host == host]
    return min(fitting, key=lambda ruling: ruling.watch is None, default=None)


def standing_ruling(host: str, policy: GuestPolicy) -> tuple[str, str] | None:
    """The ruling and its reason by the first two steps, which need nothing but the host's name."""
    if ruled := persons_ruling(host, policy):
        return ALLOWED if ruled.allowed else DENIED, ruled.reason
    for listed in policy.sanctioned:
        if covers(host_of(f"//{listed}") or listed, host):  # it may be written with a port, or in Unicode
            return SANCTIONED, f"{listed} is in sanctioned_hosts"
    return None


def rule(sighting: Sighting, policy: GuestPolicy, experiment: Experiment | None) -> Guest:
    steps: dict[str, str] = {}

    def ruled(ruling: str, reason: str) -> Guest:
        return Guest(sighting.host, ruling, reason, sighting.paths[0], sighting.initiator, steps)

    if standing := standing_ruling(sighting.host, policy):
        return ruled(*standing)
    steps |= {"ruled": "no", SANCTIONED: "no"}
    if experiment and experiment.material:
        return ruled(LOAD_BEARING, experiment.detail)
    was_run = experiment is not None and experiment.material is not None
    steps[LOAD_BEARING] = f"{'no' if was_run else NOT_RUN}: {experiment.detail}" if experiment else NO_BROWSER
    if reason := handled_reason(sighting):
        return ruled(HANDLED, reason)
    steps[HANDLED] = "no"
    tested = "the page works without it" if was_run else "whether the page needs it was not tested"
    return ruled(FLAGGED, f"nobody has vouched for it, and {tested}")


def handled_reason(sighting: Sighting) -> str | None:
    reasons = [
        next((reason for pattern, reason in HANDLED_PATHS if re.fullmatch(pattern, path)), None)
        for path in sighting.paths
    ]
    return reasons[0] if all(reasons) and len(reasons) < MOST_PATHS else None
