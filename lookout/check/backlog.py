"""Keeps fetching from running ahead of judging, which would fill the memory with pages."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lookout.fetch.queueing import URGENT, Line

JUDGES = 3  # at once: enough that one huge page stalls no other
MOST_UNJUDGED = 6  # replies in memory before fetching pauses


class Backlog:
    def __init__(self) -> None:
        self._judges = Line(JUDGES)
        self._unjudged = 0
        self._fetches: deque[asyncio.Future[None]] = deque()

    async def wait_for_room(self) -> None:
        if self._unjudged >= MOST_UNJUDGED or self._fetches:
            self._fetches.append(room := asyncio.get_running_loop().create_future())
            await room

    @asynccontextmanager
    async def judge(self, *, urgent: bool) -> AsyncIterator[None]:
        """Wait for a free judge. `urgent` is for a check that has pages in memory already."""
        self._unjudged += 1
        try:
            await self._judges.enter("", URGENT if urgent else None)
            try:
                yield
            finally:
                self._judges.leave()
        finally:
            self._unjudged -= 1
            self._let_fetches_go()

    def _let_fetches_go(self) -> None:
        # Only as many as there is room for, unless a judge is idle: then those may be slow ones.
        places = MOST_UNJUDGED - self._unjudged if self._unjudged >= JUDGES else len(self._fetches)
        while self._fetches and places > 0:
            if not (room := self._fetches.popleft()).cancelled():
                room.set_result(None)
                places -= 1
