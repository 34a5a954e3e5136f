"""What an edit to a watch does to its state. The edit itself never raises an alert."""

from dataclasses import replace

from lookout.model.state import WatchState, digest_of
from lookout.model.watch import Watch


def keys_of(watch: Watch) -> dict[str, str]:
    parts = {
        "request": (watch.url, watch.request_key),
        "reading": (watch.rules, watch.detector, sorted(watch.options.items())),
        "conditions": watch.conditions,
        "screens": (watch.screens, watch.owner),
    }
    return {name: _digest(part) for name, part in parts.items()}


def _digest(part: object) -> str:
    return digest_of(repr(part).encode(errors="backslashreplace"))[:12]


def has_baseline(watch: Watch, state: WatchState) -> bool:
    return state.seen is not None and state.keys.get("request") == keys_of(watch)["request"]


def rebased(state: WatchState, keys: dict[str, str]) -> WatchState:
    """The state without what was learned under other settings."""
    if state.keys == keys:
        return state
    edited = {name for name, key in keys.items() if state.keys.get(name) != key}
    if "request" in edited:
        # What was told before the first good fetch still counts; what was told of another address does not.
        return (
            replace(state, keys=keys)
            if state.seen is None
            else WatchState(keys=keys, troubles=state.troubles)
        )
    if "reading" in edited:
        memory = {name: kept for name, kept in state.memory.items() if name not in ("detector", "rhythm")}
        state = replace(state, told=state.seen, former=None, memory=memory)
    return replace(state, keys=keys)
