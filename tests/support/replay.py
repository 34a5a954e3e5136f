"""Replays a list of fetches through the judge."""

from dataclasses import replace

from lookout.bench.replay import judge_recorded
from lookout.decide.evidence import Evidence, remembering
from lookout.model.state import WatchState


def replay(watch, detectors, fetches):
    """Each fetch's outcome by detector, from an empty memory."""
    read = remembering()
    states = dict.fromkeys(detectors, WatchState())
    for reply, now in fetches:
        outcomes = {
            name: judge_recorded(watch, states[name], Evidence(reply, detect, read=read), now)
            for name, detect in detectors.items()
        }
        states = {name: outcome.state for name, outcome in outcomes.items()}
        yield outcomes


def without_caches(outcome):
    """Without the parts of a watch's memory that only save work."""
    memory = {name: kept for name, kept in outcome.state.memory.items() if kept and name != "reads_as"}
    if hidden := memory.get("hidden"):
        memory["hidden"] = {key: kept for key, kept in hidden.items() if key not in ("cleared", "prose")}
    return replace(outcome, state=replace(outcome.state, memory=memory))
