"""Line up the blocks of two pages: which stayed, which moved, which became which."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.fuzz import ratio

from lookout.diff.places import UNKNOWN, Layout, Place, places_of
from lookout.diff.rows import Rows
from lookout.diff.words import gaps
from lookout.model.detection import Edit
from lookout.model.page import Block
from lookout.values.reading import fold, read_values

ALIKE = 55  # per cent of characters in common, for one block to count as an edit of another
REACH = 12  # how far ahead to look for a block's counterpart
SAMPLE = 600  # characters from each end that stand for a long block

How = Literal["edited", "moved", "rewrapped"]


class Match(NamedTuple):
    """Positions in the old and the new page; one is None where a block was added or removed."""

    old: int | None
    new: int | None
    how: How = "edited"
    gap: int = 0  # changes with no unchanged block between them share a number

    def order(self) -> tuple[int, bool, int | None]:
        """The page's order, with what went before what came."""
        return self.gap, self.new is not None, self.old if self.new is None else self.new


def differences(old: Sequence[Block], new: Sequence[Block]) -> list[Edit]:
    """A plain comparison, in page order: every difference of text or order, each marked as news."""
    old_rows, new_rows = Rows(old), Rows(new)

    def edit(before: str | None, after: str | None, rows: Rows, index: int) -> Edit:
        return Edit(before, after, context=rows.name(index), link=rows.blocks[index].link)

    edits = []
    for gap in gaps([block.text for block in old], [block.text for block in new]):
        paired = _pair_alike(list(gap.old), list(gap.new), old, new)
        taken = set(paired.values())
        edits += [edit(old[i].text, None, old_rows, i) for i in gap.old if i not in taken]
        edits += [
            edit(old[paired[j]].text if j in paired else None, new[j].text, new_rows, j) for j in gap.new
        ]
    return edits


def align(
    old: Rows, new: Rows, ours: Sequence[int] | None = None, theirs: Sequence[int] | None = None
) -> list[Match]:
    """Every change, in page order, among all blocks or among those at these positions.

    A value counts as unmoved only in the same row and section.
    """
    if ours is None or theirs is None or (len(ours), len(theirs)) == (len(old.blocks), len(new.blocks)):
        return _Alignment(old, new).changes()
    parts = Rows([old.blocks[i] for i in ours]), Rows([new.blocks[j] for j in theirs])
    return [
        Match(None if i is None else ours[i], None if j is None else theirs[j], how, gap)
        for i, j, how, gap in _Alignment(*parts).changes()
    ]


def later_texts(new: Sequence[Block], again: Sequence[Block]) -> dict[str, str | None]:
    """What became of each block that a second fetch shows changed."""
    return {
        new[match.old].text: None if match.new is None else again[match.new].text
        for match in align(Rows(new), Rows(again))
        if match.how == "edited" and match.old is not None
    }


def likeness(before: str, after: str) -> float:
    """From 0 to 100."""
    if max(len(before), len(after)) > 2 * SAMPLE:
        before, after = (
            text if len(text) <= 2 * SAMPLE else text[:SAMPLE] + text[-SAMPLE:] for text in (before, after)
        )
    return ratio(before, after, processor=str.lower)


class _Side:
    """One page's part in an alignment. Its methods are ever looser ways for two blocks to be the same one."""

    def __init__(self, layout: Layout, places: dict[int, Place]) -> None:
        self.layout, self.rows, self.blocks, self.places = layout, layout.rows, layout.rows.blocks, places
        self.open: dict[int, int] = {}  # the blocks not yet accounted for, each with its gap

    def by_gap(self) -> dict[int, list[int]]:
        members = defaultdict(list)
        for index, gap in self.open.items():
            members[gap].append(index)
        return members

    def exact(self, index: int) -> Hashable:
        return None if self.places[index].row == UNKNOWN else self.places[index]

    def frame_in_row(self, index: int) -> Hashable:
        return None if self.places[index].row in ("", UNKNOWN) else self.frame(index)

    def text(self, index: int) -> Hashable:
        return self.blocks[index].text

    def rare_frame(self, index: int) -> Hashable:
        """The frame, where it identifies the block wherever that may have moved to."""
        if self.layout.counts[self.layout.shapes[index]] > 1:
            return None
        return (
            self.frame(index)
            if self.places[index].row != UNKNOWN or len(self.blocks[index].text) > REACH
            else None
        )

    def frame(self, index: int) -> Hashable:
        return (*self.places[index][:3], read_values(self.blocks[index].text).frame)


class _Alignment:
    def __init__(self, old: Rows, new: Rows) -> None:
        layouts = Layout(old), Layout(new)
        self.old, self.new = map(_Side, layouts, places_of(*layouts))
        self.found: list[Match] = []

    def changes(self) -> list[Match]:
        old, new = self.old, self.new
        start = min(old.places, default=0)
        for number, gap in enumerate(gaps([*old.places.values()], [*new.places.values()])):
            old.open.update({start + index: number for index in gap.old})
            new.open.update({start + index: number for index in gap.new})
        self._match_anywhere(_Side.exact)
        self._match_anywhere(_Side.frame_in_row)
        self._match_in_gaps(_Side.text)
        self._match_moved_with_renamed_section()
        self._match_rewrapped()
        self._match_anywhere(_Side.rare_frame)
        self._match_rest_of_rows()
        self._match_in_gaps(_Side.frame)
        for ours, theirs in self._open_gaps():
            for j, i in _pair_alike(ours, theirs, old.blocks, new.blocks).items():
                self._take(i, j)
        self.found += [Match(i, None, gap=gap) for i, gap in old.open.items()]
        self.found += [Match(None, j, gap=gap) for j, gap in new.open.items()]
        return sorted(self.found, key=Match.order)

    def _take(self, i: int, j: int) -> None:
        was_in, gap = self.old.open.pop(i), self.new.open.pop(j)
        ours, theirs = self.old.blocks[i], self.new.blocks[j]
        if ours.text != theirs.text:
            self.found.append(Match(i, j, "edited", gap))
        elif self._changed_column(i, j):
            self.found += [Match(i, None, gap=was_in), Match(None, j, gap=gap)]
        elif was_in != gap or self.old.places[i] == self.new.places[j]:
            self.found.append(Match(i, j, "moved", gap))

    def _changed_column(self, i: int, j: int) -> bool:
        was, now = self.old.rows.column(i), self.new.rows.column(j)
        return (
            bool(was and now) and was != now and was in self.new.rows.counts and now in self.old.rows.counts
        )

    def _open_gaps(self) -> list[tuple[list[int], list[int]]]:
        theirs = self.new.by_gap()
        return [(ours, theirs[gap]) for gap, ours in self.old.by_gap().items() if gap in theirs]

    def _match(
        self, ours: Iterable[int], theirs: Iterable[int], key: Callable[[_Side, int], Hashable]
    ) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for i in ours:
            waiting[key(self.old, i)].append(i)
        for j in theirs:
            if (name := key(self.new, j)) is not None and waiting.get(name):
                self._take(waiting[name].popleft(), j)

    def _match_anywhere(self, key: Callable[[_Side, int], Hashable]) -> None:
        if self.old.open and self.new.open:
            self._match(list(self.old.open), list(self.new.open), key)

    def _match_in_gaps(self, key: Callable[[_Side, int], Hashable]) -> None:
        for ours, theirs in self._open_gaps():
            unlike = gaps([key(self.old, i) for i in ours], [key(self.new, j) for j in theirs])
            skip_old = {ours[place] for gap in unlike for place in gap.old}
            skip_new = {theirs[place] for gap in unlike for place in gap.new}
            kept = (i for i in ours if i not in skip_old)
            for i, j in zip(kept, (j for j in theirs if j not in skip_new), strict=True):
                self._take(i, j)

    def _match_moved_with_renamed_section(self) -> None:
        """Moved text is news only where it left one section, or row, for another that both pages have."""
        old, new = self.old, self.new
        places = {old.blocks[i].text: i for i in old.open if old.rows.counts[old.blocks[i].text] == 1}
        for j in list(new.open):
            i = places.get(new.blocks[j].text)
            if i is None or new.rows.counts[new.blocks[j].text] > 1:
                continue
            (section, row, *_), (new_section, new_row, *_) = old.places[i], new.places[j]
            same_section = section == new_section or not {UNKNOWN, ""}.isdisjoint((section, new_section))
            if same_section and row == new_row == "":
                self._take(i, j)

    def _match_rewrapped(self) -> None:
        old, new = self.old, self.new
        for ours, theirs in self._open_gaps():
            if len(ours) == len(theirs) == 1:
                continue
            if fold(" ".join(old.blocks[i].text for i in ours)) == fold(
                " ".join(new.blocks[j].text for j in theirs)
            ):
                self.found += [Match(i, None, "rewrapped", old.open.pop(i)) for i in ours]
                self.found += [Match(None, j, "rewrapped", new.open.pop(j)) for j in theirs]

    def _match_rest_of_rows(self) -> None:
        """Once a row is known by one block, its other blocks belong together too."""
        old, new = self.old, self.new
        linked = {
            (old.blocks[change.old].group, new.blocks[change.new].group): (change.old, change.new)
            for change in self.found
            if change.old is not None and change.new is not None and change.how == "edited"
        }
        for groups, (i, j) in linked.items():
            for key in (_Side.text, _Side.frame) if all(groups) else ():
                ours = [index for index in old.rows.row(i) if index in old.open]
                self._match(ours, [index for index in new.rows.row(j) if index in new.open], key)


def _pair_alike(
    ours: list[int], theirs: list[int], old: Sequence[Block], new: Sequence[Block]
) -> dict[int, int]:
    """Within one gap, the old block that each new one replaces: by likeness, or else by position."""
    scored = []
    for place, j in enumerate(theirs):
        middle = place * len(ours) // len(theirs)
        near = {*ours[max(0, middle - REACH) : middle + REACH], *ours[place : place + 1]}
        if place < len(ours) == len(theirs) and likeness(old[ours[place]].text, new[j].text) >= 90:
            near = {ours[place]}
        for i in near:
            if old[i].role == new[j].role and (score := likeness(old[i].text, new[j].text)) >= ALIKE:
                scored.append((-score, abs(i - ours[0] - place), j, i))
    paired: dict[int, int] = {}
    taken = set()
    for _, _, j, i in sorted(scored):
        if j not in paired and i not in taken:
            paired[j] = i
            taken.add(i)

    places: dict[tuple[str, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    is_lone = len(ours) == len(theirs) == 1
    for side, blocks, left in ((0, old, set(ours) - taken), (1, new, set(theirs) - paired.keys())):
        for index in sorted(left):
            places[blocks[index].role, "" if is_lone else blocks[index].path][side].append(index)
    for left_old, left_new in places.values():
        if len(left_old) == len(left_new):
            paired.update(zip(left_new, left_old, strict=True))
    return paired
