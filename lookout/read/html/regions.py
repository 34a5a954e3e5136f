"""Decide which parts of a page are set aside, once it is known how much of the page each one holds."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from lookout.model.page import CONTENT
from lookout.read.html.roles import ASIDE, CONSENT, FOOTER, MAIN, NAVIGATION, NOTICE

# With less content than this left over, setting a large region aside would leave the watch blind.
LITTLE_CONTENT = 200


class Region(NamedTuple):
    """The blocks from `start` up to `end`. Regions nest as their elements do."""

    start: int
    end: int
    role: str
    declared: bool  # by a tag or an ARIA role, rather than guessed from a name


def assign_roles(
    regions: Sequence[Region], sizes: Sequence[int], titles: Sequence[int]
) -> tuple[list[str], list[bool]]:
    """For each block, its role and whether it is in the main region.

    `regions` lists inner regions before those around them, `sizes` has the length of each block's text
    outside links, and `titles` the positions of the top-level headings.
    """
    count = len(sizes)
    before = [0, *accumulate(sizes)]
    mains = [region for region in regions if region.role == MAIN]
    first_main = mains[0] if mains else None
    roles = [CONTENT] * count
    for region in _outermost_first(regions):
        if region.role == MAIN or _wraps_the_page(region, before, first_main, titles):
            continue
        around = roles[region.start]
        if region.role == NOTICE:
            role = NOTICE if around in (CONTENT, ASIDE) else around
        else:
            role = region.role if around in (CONTENT, ASIDE, NOTICE) else around
        if role != around:
            roles[region.start : region.end] = [role] * (region.end - region.start)

    in_main = [not mains] * count
    for region in mains:
        in_main[region.start : region.end] = [True] * (region.end - region.start)
    if NOTICE in roles:
        in_main = [inside or role == NOTICE for inside, role in zip(in_main, roles, strict=True)]
        roles = [CONTENT if role == NOTICE else role for role in roles]
    if CONTENT not in roles:
        roles = [CONTENT if role in (ASIDE, FOOTER, NAVIGATION) else role for role in roles]
    if mains and _main_is_a_sliver(roles, in_main, sizes):
        in_main = [True] * count
    return roles, in_main


def _outermost_first(regions: Sequence[Region]) -> list[Region]:
    return sorted(reversed(regions), key=lambda region: (region.start, -region.end))


def _wraps_the_page(
    region: Region, before: Sequence[int], main: Region | None, titles: Sequence[int]
) -> bool:
    if main and region.start <= main.start and main.end <= region.end:
        return True
    size, total = before[region.end] - before[region.start], before[-1]
    if 2 * size <= total:
        return False
    if main and not main.start <= region.start < main.end:
        return False
    if region.role == CONSENT or region.declared:
        return total - size < LITTLE_CONTENT < size and not any(
            not region.start <= title < region.end for title in titles
        )
    return size > LITTLE_CONTENT or any(region.start <= title < region.end for title in titles)


def _main_is_a_sliver(roles: Sequence[str], in_main: Sequence[bool], sizes: Sequence[int]) -> bool:
    """Some pages mark only their title, or one panel, as the main region."""
    inside = outside = 0
    for role, is_inside, size in zip(roles, in_main, sizes, strict=True):
        if role == CONTENT:
            if is_inside:
                inside += size + 1
            else:
                outside += size
    return inside == 0 or outside > max(2 * inside, 2 * LITTLE_CONTENT)
