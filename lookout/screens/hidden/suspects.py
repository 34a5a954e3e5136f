"""The quick first look: does anything in a page read like an instruction? Nearly every page ends here.

A watch remembers which stretches of its page were cleared, so that a changed page costs only what is new.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from lookout.screens.hidden import wording
from lookout.screens.hidden.cues import CuedRule, cued_blocks
from lookout.screens.hidden.passages import BLOCK_EDGE, quick_text

MOST_SUSPECT_TEXT = 2_000_000  # characters that the rules are tried on
STRETCHES = 48  # about so many to a page; more would cost storage, and fewer would cost time
SHORTEST_STRETCH = 4  # blocks, on average


@dataclass(frozen=True, slots=True)
class Suspicion:
    rules: tuple[CuedRule, ...] | None  # those that match somewhere; None if any might
    cleared: tuple[str, ...] = ()  # digests of the stretches in which none does
    is_familiar: bool = False  # every stretch was cleared before


def suspicion_of(root: Any, cleared: Collection[str] = ()) -> Suspicion:
    text = quick_text(root)
    if text is None:
        return Suspicion(None)
    stretches = {blake2b(each.encode(), digest_size=8).hexdigest(): each for each in _stretches(text)}
    known = set(cleared)
    fresh = BLOCK_EDGE.join(each for digest, each in stretches.items() if digest not in known)
    if not fresh:
        return Suspicion((), tuple(stretches), is_familiar=True)
    if wording.spelled_in_tags(fresh):
        return Suspicion(None)
    matching: dict[int, CuedRule] = {}
    room = MOST_SUSPECT_TEXT
    for block, rules in cued_blocks(wording.plain(fresh)):
        if (room := room - len(block)) < 0:
            return Suspicion(None)
        untried = (cued for cued in rules if id(cued) not in matching)
        matching |= {id(cued): cued for cued in wording.rules_matching(block, untried)}
    if matching:
        return Suspicion(tuple(matching.values()), tuple(digest for digest in stretches if digest in known))
    return Suspicion((), tuple(stretches)[: 4 * STRETCHES])


def _stretches(text: str) -> Iterator[str]:
    """Cut where the text itself says, so that an insertion moves no later cut.

    Each stretch starts with the last block of the one before, since an address may lead into the next block.
    """
    blocks = list(filter(str.strip, text.split(BLOCK_EDGE)))
    every = max(SHORTEST_STRETCH, 1 << (len(blocks) // STRETCHES).bit_length()) + 1
    start = 0
    for end in [number for number, block in enumerate(blocks) if len(block) % every == 0]:
        yield BLOCK_EDGE.join(blocks[start : end + 1])
        start = end
    yield BLOCK_EDGE.join(blocks[start:])
