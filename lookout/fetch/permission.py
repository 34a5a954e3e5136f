"""May this URL be fetched? Keeps each site's robots.txt, and fetches it once for all who ask."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from lookout.fetch import robots
from lookout.fetch.failing import FetchError, deadline
from lookout.fetch.hops import MOST_REDIRECTS, PLAIN_HEADERS, location_of, web_url
from lookout.fetch.pacing import LONGEST_WAIT, Pacer, Ticket
from lookout.fetch.pauses import CLOCK_SLACK
from lookout.fetch.queueing import Shared
from lookout.fetch.records import Records
from lookout.fetch.stack import httpx
from lookout.fetch.statuses import SUCCESS, failure_of
from lookout.fetch.wire import Hop, Reading, Reply, Route, Wire, origin_of
from lookout.model.fetching import Cause, Clock

KEPT_FOR = timedelta(hours=24)
REFUSAL_KEPT_FOR = timedelta(hours=1)
_READING = Reading(SUCCESS, robots.MOST_BYTES, beginning_will_do=True)


@dataclass(frozen=True, slots=True)
class Asker:
    """The part of a watch's request that robots.txt is fetched with: never its credentials."""

    route: Route
    user_agent: str


class Permission:
    def __init__(self, wire: Wire, pacer: Pacer, records: Records, clock: Clock) -> None:
        self._wire = wire
        self._pacer = pacer
        self._records = records
        self._clock = clock
        self._read_here: dict[str, datetime] = {}  # when this process last fetched each site's file
        self._queued: Shared[str] = Shared()
        self._downloads: Shared[str] = Shared()

    async def ask(self, url: httpx.URL, ticket: Ticket, asker: Asker, *, in_turn: bool = False) -> timedelta:
        """The site's Crawl-delay; raises unless the URL is allowed.

        `in_turn` is for a redirect, whose fetch has had its wait. Waiting again could deadlock two sites.
        """
        lines = await self._kept(url, ticket.site)
        if lines is None and in_turn:
            lines = await self._download_once(url, ticket.site, asker)
        elif lines is None:
            key = (ticket.site, asker.route, ticket.force)
            lines = await self._queued.run(key, lambda: self._download_in_turn(url, ticket, asker))
        if not robots.allows(lines, str(url)):
            what = f"redirects to a page on {url.netloc.decode()} that is" if in_turn else "is"
            raise FetchError(Cause.ROBOTS, f"{what} forbidden by robots.txt; robots = false exempts a watch")
        return robots.crawl_delay(lines)

    def forget_old(self) -> None:
        now = self._clock()
        self._read_here = {site: at for site, at in self._read_here.items() if now - at <= REFUSAL_KEPT_FOR}

    async def aclose(self) -> None:
        await self._queued.aclose()
        await self._downloads.aclose()

    async def _kept(self, url: httpx.URL, site: str) -> str | None:
        """A refusal is trusted less than a consent: whoever mends the file expects the next check to work."""
        record, now = await self._records.get(site), self._clock()
        if record.robots is None or not _within(record.robots_at, now, KEPT_FOR):
            return None
        if _within(self._read_here.get(site), now, REFUSAL_KEPT_FOR) or robots.allows(
            record.robots, str(url)
        ):
            return record.robots
        return None

    async def _download_in_turn(self, url: httpx.URL, ticket: Ticket, asker: Asker) -> str:
        read_before = self._read_here.get(ticket.site)
        delay = robots.crawl_delay((await self._records.get(ticket.site)).robots or "")
        async with self._pacer.turn(replace(ticket, urgent=True, crawl_delay=min(delay, LONGEST_WAIT))):
            if self._read_here.get(ticket.site) not in (None, read_before):  # a redirect fetched it meanwhile
                return (await self._records.get(ticket.site)).robots or ""
            return await self._download_once(url, ticket.site, asker)

    async def _download_once(self, url: httpx.URL, site: str, asker: Asker) -> str:
        return await self._downloads.run((site, asker.route), lambda: self._download(url, site, asker))

    async def _download(self, url: httpx.URL, site: str, asker: Asker) -> str:
        try:
            async with deadline(self._pacer.manners.timeout):
                reply = await self._follow(url.copy_with(raw_path=b"/robots.txt"), asker)
            if reply and (reply.status >= 500 or reply.status in (407, 429)):
                await self._records.heed(site, reply, failure_of(reply.status, reply.headers))
        except FetchError as error:
            failure = error.failure
            if failure.cause in (Cause.CONFIG, Cause.REDIRECT):
                raise
            raise FetchError(failure.cause, f"{failure.message} (at /robots.txt)", failure.retry_at) from None
        lines, now = robots.lines_for(reply.body) if reply else "", self._clock()
        await self._records.change(
            site, lambda old: replace(old, robots=lines, robots_at=now, replied_at=now)
        )
        self._read_here[site] = now
        return lines

    async def _follow(self, url: httpx.URL, asker: Asker) -> Reply | None:
        """The last reply, or None where redirects lead nowhere, which the standard counts as no file."""
        route, headers = asker.route, PLAIN_HEADERS | {"User-Agent": asker.user_agent}
        home = origin_of(url)
        for redirects in range(MOST_REDIRECTS + 1):
            hop = Hop(url, headers if origin_of(url) == home else PLAIN_HEADERS)
            try:
                reply = await self._wire.send(hop, route, _READING)
            except FetchError as error:
                if redirects and error.failure.cause is Cause.REDIRECT:
                    return None
                raise
            if (location := location_of(reply)) is None:
                return reply
            if (target := web_url(location)) is None:
                return None
            url, route = target, await self._wire.onward(route, reply)
        return None


def _within(moment: datetime | None, now: datetime, age: timedelta) -> bool:
    return moment is not None and -CLOCK_SLACK <= now - moment <= age
