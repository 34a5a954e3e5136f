"""Pairs the items of two versions of a list. An item is known by its link, else its id, else its title."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import cached_property

from lookout import Comparison, Item, Page
from lookout.diff import address_of, digest, gaps, path_of
from lookout.values import is_wordy, lexicon, read_values

from .memory import Memory

MOST_SHAPES = 100


def lists_of(comparison: Comparison, memory: Memory) -> "Lists | None":
    """A page that was a list stays one while it has any item of that shape, however few."""
    seen, new = comparison.seen, comparison.new
    shapes = list(dict.fromkeys(new.shapes + seen.shapes))[:MOST_SHAPES] or memory.shapes
    if not shapes or seen.kind != new.kind:
        return None
    memory.shapes = shapes
    old_items, new_items = (
        [item for item in page.items_like(shapes) if not any(page.blocks[i].always for i in item.span)]
        for page in (seen, new)
    )
    return Lists(seen, new, old_items, new_items)


class Lists:
    def __init__(self, seen: Page, new: Page, old_items: Sequence[Item], new_items: Sequence[Item]) -> None:
        self._pages, self.old, self.new = (seen, new), old_items, new_items
        self._is_new = {id(item) for item in new_items}
        # What stood only in a paid slot is new when it enters the list proper.
        self.went = [item for item in old_items if not item.promoted]
        self.came = [item for item in new_items if not item.promoted]
        self.pairs: list[tuple[Item, Item]] = []
        paths = [Counter(path_of(item.link) for item in items) for items in (self.went, self.came)]
        self._pair(lambda item: (item.link, item.text, item.title))
        self._pair(
            lambda item: item.id if new.kind != "html" else address_of(item.link) if item.link else item.id
        )
        self._pair(
            lambda item: (
                item.link and (path_of(item.link), item.title)
                if max(each[path_of(item.link)] for each in paths) == 1 and len(self.new) > 1
                else None
            )
        )
        self._pair(self._content)  # listed again under another address
        self._pair(lambda item: None if item.link or new.kind != "html" else item.title)
        unlinked = {item.text for item in (*self.came, *self.went) if not item.link and new.kind == "html"}
        self._pair(
            lambda item: item.text in unlinked and (item.title, item.text)
        )  # it gained or lost its link
        self._pair_promoted()
        known = {address_of(item.link) for _, item in self.pairs} if self.came or self.went else set()
        self.came, self.went = (self._once_each(items, known) for items in (self.came, self.went))
        self.pairs.sort(key=lambda pair: pair[1].span.start)

    def _pair(self, key: Callable[[Item], object]) -> None:
        if not (self.came and self.went):
            return
        waiting: dict[object, deque[Item]] = defaultdict(deque)
        for item in self.went:
            waiting[key(item)].append(item)
        found = [
            (queue.popleft(), item)
            for item in self.came
            if (name := key(item)) and (queue := waiting.get(name))
        ]
        paired = {id(item) for pair in found for item in pair}
        self.came, self.went = (
            [item for item in items if id(item) not in paired] for items in (self.came, self.went)
        )
        self.pairs += found

    def _pair_promoted(self) -> None:
        """An item that moves up into a paid slot has not gone."""
        self.came, proper = [item for item in self.new if item.promoted], self.came
        self._pair(lambda item: self.names(item)[0])
        self.went, left = [item for item in self.old if item.promoted], self.went
        self._pair(lambda item: self.names(item)[0])
        arrived = {self.names(item)[0] for item in proper} if self.went else set()
        self.went = [*left, *(item for item in self.went if self.names(item)[0] not in arrived)]
        self.came = [*proper, *self.came]

    def _once_each(self, items: Sequence[Item], known: set[str]) -> list[Item]:
        """A front page may show one story twice."""
        kept, seen = [], set(known)
        for item in items:
            name = address_of(item.link) if item.link and self._pages[1].kind == "html" else str(id(item))
            if name not in seen:
                kept.append(item)
                seen.add(name)
        return kept

    def names(self, item: Item) -> tuple[str, str]:
        """Digests of what it is known by, and of what it says. Another item may share its title."""
        kind, content = self._pages[1].kind, self._content(item)
        name = address_of(item.link) if kind == "html" and item.link else item.id if kind != "csv" else ""
        return digest(name) if name else content, content

    def _content(self, item: Item) -> str:
        """Without its age, its counts and its badges."""
        page = self._pages[id(item) in self._is_new]
        if page.kind in ("csv", "json"):
            return digest(sorted(item.text.replace("\n", " | ").split(" | ")))
        if page.kind == "feed":
            said = f"{item.text}\n{item.link}\n{page.blocks[item.span.start].marks}"
            return hashlib.blake2s(said.encode(errors="replace"), digest_size=6).hexdigest()
        if not is_wordy(item.text):  # a time to book, which is another on another day
            return digest(item.title, item.link and address_of(item.link))
        return digest(
            lasting_words(item.title),
            [words for line in item.text.split("\n") if (words := lasting_words(line))],
        )

    @cached_property
    def changed(self) -> list[tuple[Item, Item]]:
        """A story that moves to another list of a front page is set out anew, and says nothing new."""
        return [(was, now) for was, now in self.pairs if was.text != now.text and was.shape == now.shape]

    @cached_property
    def moved(self) -> list[tuple[Item, Item]]:
        if self._pages[1].kind != "html":
            return []
        order = [id(item) for item in self.staying], [id(was) for was, _ in self.pairs]
        places = {place for gap in gaps(*order) for place in gap.new}
        old, new = (page.blocks for page in self._pages)
        return [
            (was, now)
            for place, (was, now) in enumerate(self.pairs)
            if place in places
            or (old[was.span.start].section != new[now.span.start].section and was.shape == now.shape)
        ]

    @cached_property
    def staying(self) -> list[Item]:
        """In the old page's order."""
        return sorted((was for was, _ in self.pairs), key=lambda item: item.span.start)

    @cached_property
    def risen(self) -> set[int]:
        """Where the items start that now stand first, or above one that they stood below."""
        risen, highest = set(), len(self._pages[0].blocks)
        for was, now in reversed(self.pairs):
            if was.span.start > highest:
                risen.add(now.span.start)
            highest = min(highest, was.span.start)
        return risen

    @cached_property
    def pushed_off(self) -> set[int]:
        """Where the items started that left the end of their list, as others came and kept it as long."""
        lengths = [
            [
                Counter(item.shape for item in items if paid or not item.promoted)
                for items in (self.old, self.new)
            ]
            for paid in (False, True)
        ]
        last_staying = {item.shape: item.span.start for item in self.staying if not item.promoted}
        return {
            item.span.start
            for item in self.went
            if item.span.start > last_staying.get(item.shape, -1)
            and any(old[item.shape] == new[item.shape] for old, new in lengths)
        }

    @property
    def outside(self) -> tuple[list[int], list[int]]:
        """The positions of the blocks that are in no item, in each page."""
        inside = [{index for item in items for index in item.span} for items in (self.old, self.new)]
        old, new = (
            [i for i in range(len(page.blocks)) if i not in taken]
            for page, taken in zip(self._pages, inside, strict=True)
        )
        return old, new


def lasting_words(line: str) -> str:
    """A line without its ages, its day of posting and its counts of views."""
    reading = read_values(line)
    if reading.text.strip("!★ ") in lexicon.phrases("badge"):
        return ""
    passing = ("age", "date", "time") if lexicon.mentions("posted", line) else ("age",)
    is_counted = lexicon.mentions("counter", line)
    values = (value for value in reading.values if value.kind not in passing)
    kept = (value.text for value in values if not (is_counted and _counts_views(reading.text[value.end :])))
    return reading.frame.replace("\0", "") + " ".join(kept)


def _counts_views(after: str) -> bool:
    return lexicon.pattern("counter").match(after.lstrip()) is not None
