"""The baseline as it was read, cached so that a change costs one parse and not two.

The key covers all that went into the reading, so after an edit to the rules the baseline is read again.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from lookout.decide.evidence import Evidence, Reader, is_absent
from lookout.model.fetching import Failure
from lookout.model.page import Item, Page
from lookout.model.settings import Rules, Watch
from lookout.model.state import CacheEntry, Outcome, Snapshot, WatchState, digest_of


def caching(watch: Watch, state: WatchState, evidence: Evidence) -> Evidence:
    """The evidence, with a reader that looks for the baseline in the cache."""
    load, seen = evidence.cached, state.seen
    if load is None or seen is None:
        return evidence

    @cache
    def baseline() -> Page | None:
        page = load(_key(state, watch.rules))
        return page and backed_by(page, seen, watch.rules, evidence.read)

    def read(snapshot: Snapshot, rules: Rules) -> Page | Failure:
        return (snapshot is seen and rules == watch.rules and baseline()) or evidence.read(snapshot, rules)

    return replace(evidence, read=read)


def entry_for(state: WatchState, page: Page, rules: Rules) -> CacheEntry | None:
    """`page` is the state's baseline. One with frames or a screenshot needs more than its blocks."""
    is_whole = state.seen is not None and not is_absent(state.seen) and page.body == state.seen.body()
    return CacheEntry(_key(state, rules), page) if is_whole else None


def with_alike_baseline(state: WatchState, snapshot: Snapshot) -> WatchState:
    """The state with a new baseline that reads as the old one does, and so shares its entry.

    The memory's `reads_as` leads from the baseline's digest to that of the bytes that were read.
    """
    told = snapshot if state.told == state.seen else state.told
    state = state.with_memory(reads_as={snapshot.digest: _digest_read(state)})
    return replace(state, seen=snapshot, told=told)


def is_outdated(state: WatchState, outcome: Outcome) -> bool:
    """Whether the entry is of a baseline that is gone. It may hold a secret that pruning has dropped."""
    return state.seen is not None and (
        outcome.state.seen is None or _digest_read(state) != _digest_read(outcome.state)
    )


def backed_by(page: Page, snapshot: Snapshot, rules: Rules, read: Reader) -> Page:
    """A page that was not parsed. If its tree is asked for, or items of another shape, it is after all."""

    def parsed() -> Page:
        found = read(snapshot, rules)
        return found if isinstance(found, Page) else Page(snapshot.url, ())

    def items(_: Page, shapes: Sequence[str]) -> tuple[Item, ...]:
        return page.items if tuple(shapes) == page.shapes else parsed().items_like(shapes)

    return replace(
        page,
        body=snapshot.body(),
        elements=(),
        load_tree=lambda: parsed().tree,
        load_product=lambda _: page.product,
        load_items=items,
    )


def _digest_read(state: WatchState) -> str:
    assert state.seen is not None
    return str(state.memory.get("reads_as", {}).get(state.seen.digest, state.seen.digest))


def _key(state: WatchState, rules: Rules) -> str:
    assert state.seen is not None
    facts = (_digest_read(state), state.seen.url, state.seen.content_type, state.seen.encoding, rules)
    return digest_of(ascii(facts).encode())
