"""The two queues of a check: for a thread in which to judge its page, and for the disk."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from lookout.fetch.rate_limit import URGENT, Line, Place
from lookout.model.alert import Alert
from lookout.model.threads import in_thread
from lookout.store import Store
from lookout.store.recording import Finding, record

# Python runs one thread at a time, so judging pages side by side would only cost CPU and memory.
PATIENCE_SECONDS = 0.5  # after this a huge page, or a detector that hangs, lets the next page begin
MOST_SLOW = 2  # huge pages that are judged on the side
MOST_PER_DETECTOR = 32  # checks running one user's detector at once, since it may hang
MOST_UNJUDGED = 4  # replies in memory before fetching pauses

GATHER_SECONDS = 0.02
LARGEST_GROUP = 200


class Backlog:
    """Keeps fetching from running ahead of judging, which would fill the memory with pages."""

    def __init__(self, patience: float = PATIENCE_SECONDS) -> None:
        self._patience = patience
        self._line = Line(1)
        self._unjudged = 0
        self._slow = asyncio.Semaphore(MOST_SLOW)
        self._by_detector: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(MOST_PER_DETECTOR)
        )
        self._fetches: deque[asyncio.Future[None]] = deque()

    async def wait_for_room(self) -> None:
        if self._unjudged >= MOST_UNJUDGED or self._fetches:
            self._fetches.append(room := asyncio.get_running_loop().create_future())
            await room

    @asynccontextmanager
    async def judge(self, *, urgent: bool, own_detector: str | None = None) -> AsyncIterator[None]:
        """Wait for the page's turn. `urgent` is for a check that has pages in memory already."""
        place, counted, waiting = Place(self._line), True, None

        def leave() -> None:
            nonlocal counted
            place.leave()
            self._unjudged -= counted
            counted = False
            self._let_fetches_go()

        async def step_aside() -> None:
            await asyncio.sleep(self._patience)
            async with nullcontext() if own_detector else self._slow:
                leave()
                await asyncio.Future()  # until the page is judged

        async with self._by_detector[own_detector] if own_detector else nullcontext():
            self._unjudged += 1
            try:
                await place.take(URGENT if urgent else None)
                waiting = asyncio.create_task(step_aside())
                yield
            finally:
                if waiting:
                    waiting.cancel()
                leave()

    def _let_fetches_go(self) -> None:
        # Release as many as there is room for. If no page waits release all, as some sites may be slow.
        places = MOST_UNJUDGED - self._unjudged if self._unjudged else len(self._fetches)
        while self._fetches and places > 0:
            if not (room := self._fetches.popleft()).cancelled():
                room.set_result(None)
                places -= 1


class Recorder:
    """Stores checks that end close together in one transaction, so that the disk is flushed once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: list[tuple[Finding, asyncio.Future[tuple[Alert, ...] | None]]] = []
        self._writing: asyncio.Task[None] | None = None

    async def record(self, finding: Finding) -> tuple[Alert, ...] | None:
        """The alerts, once they are safely stored; None if another check of the watch was stored first."""
        future: asyncio.Future[tuple[Alert, ...] | None] = asyncio.get_running_loop().create_future()
        self._queue.append((finding, future))
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write())
        return await future

    async def _write(self) -> None:
        while self._queue:
            await asyncio.sleep(GATHER_SECONDS)
            group, self._queue = self._queue[:LARGEST_GROUP], self._queue[LARGEST_GROUP:]
            written = in_thread(record, self._store, [finding for finding, _ in group])
            await asyncio.wait([written])
            error = written.exception()
            for place, (_, future) in enumerate(group):
                if future.cancelled():
                    continue
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(written.result()[place])
