import asyncio

import pytest

from lookout.runtime.queues import MOST_SLOW, MOST_UNJUDGED, Backlog


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


class Pages:
    """Each is being judged until it is ended."""

    def __init__(self, backlog, count, **how):
        self.begun, self.ends = 0, [asyncio.Event() for _ in range(count)]
        self.tasks = [asyncio.create_task(self.judge(backlog, end, how)) for end in self.ends]

    async def judge(self, backlog, end, how):
        async with backlog.judge(urgent=False, **how):
            self.begun += 1
            await end.wait()


def test_pages_take_turns_and_fetching_waits_for_them():
    async def scenario():
        backlog = Backlog(patience=3600)
        pages = Pages(backlog, MOST_UNJUDGED)
        await settle()
        fetches = [asyncio.create_task(backlog.wait_for_room()) for _ in range(30)]
        steps = []
        for end in [asyncio.Event(), *pages.ends]:
            end.set()
            await settle()
            steps.append((pages.begun, sum(fetch.done() for fetch in fetches)))
        return steps

    steps = asyncio.run(scenario())
    assert (steps[:2], steps[-1]) == ([(1, 0), (2, 1)], (MOST_UNJUDGED, 30))


@pytest.mark.parametrize(("detector", "at_once"), [(None, MOST_SLOW + 1), ("mine.py", 10)])
def test_a_slow_page_lets_the_next_begin(detector, at_once):
    async def scenario():
        pages = Pages(Backlog(patience=0), 10, own_detector=detector)
        await settle()
        assert pages.begun == at_once
        pages.ends[0].set()
        await settle()
        assert pages.begun == min(10, at_once + 1)

    asyncio.run(scenario())
