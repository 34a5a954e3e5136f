"""Waiting, for ten thousand tasks at once, any of which may be cancelled."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from heapq import heappop, heappush
from itertools import count
from typing import Any, Generic, TypeVar

T = TypeVar("T")

URGENT = -2
NEXT = -1


class Line:
    """A limited number of places. The urgent go first, and then each group has one in turn."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._taken = 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._round = 0
        self._last_rounds: dict[str, int] = {}

    @property
    def empty(self) -> bool:
        return not self._taken

    @property
    def urgent_waiting(self) -> bool:
        return bool(self._waiting) and self._waiting[0][0] == URGENT

    def resize(self, places: int) -> None:
        self._places = places
        self._admit()

    async def enter(self, group: str, rank: int | None) -> None:
        if self._taken < self._places:
            self._taken += 1
            return
        if rank is None:
            rank = self._last_rounds[group] = max(self._round, self._last_rounds.get(group, -1) + 1)
        admitted = asyncio.get_running_loop().create_future()
        heappush(self._waiting, (rank, next(self._arrivals), admitted))
        try:
            await admitted
        except asyncio.CancelledError:
            # One that was still waiting stays in the heap, to be skipped: finding it would take a search.
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._taken -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._taken < self._places:
            rank, _, admitted = heappop(self._waiting)
            if not admitted.cancelled():
                self._taken += 1
                self._round = max(self._round, rank)
                admitted.set_result(None)
        if not self._waiting:
            self._last_rounds.clear()


class Place:
    """One task's place in a line. Leaving twice is harmless."""

    __slots__ = ("held", "line")

    def __init__(self, line: Line) -> None:
        self.line = line
        self.held = False

    async def take(self, rank: int | None = None, group: str = "") -> None:
        await self.line.enter(group, rank)
        self.held = True

    def leave(self) -> None:
        if self.held:
            self.held = False
            self.line.leave()


class Shared(Generic[T]):
    """Work that is done once for all who ask while it runs, and that none of them can cancel."""

    def __init__(self) -> None:
        self._running: dict[Hashable, tuple[asyncio.Task[None], list[asyncio.Future[T]]]] = {}

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._running:
            self._running[key] = (asyncio.create_task(self._work(key, work)), [])
        # asyncio.shield would search all the waiters for each one that is cancelled.
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._running[key][1].append(answer)
        return await answer

    async def _work(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        try:
            result = await work()
        except Exception as error:  # noqa: BLE001 - raised in each waiter
            for answer in self._finish(key):
                answer.set_exception(error)
        else:
            for answer in self._finish(key):
                answer.set_result(result)

    def _finish(self, key: Hashable) -> list[asyncio.Future[T]]:
        return [answer for answer in self._running.pop(key)[1] if not answer.done()]

    async def aclose(self) -> None:
        running = list(self._running.values())
        self._running.clear()
        for task, answers in running:
            task.cancel()
            for answer in answers:
                answer.cancel()
        await asyncio.gather(*(task for task, _ in running), return_exceptions=True)
