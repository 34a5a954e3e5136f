"""One fetch of one watch once its turn has come: the rules for each page that it is led to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lookout.fetch.failing import conceal
from lookout.fetch.hops import USER_AGENT, Credentials, url_digest
from lookout.fetch.pacing import Ticket
from lookout.fetch.pauses import in_good_standing, refuse_if_paused
from lookout.fetch.permission import Asker, Permission
from lookout.fetch.records import Records
from lookout.fetch.stack import httpx
from lookout.fetch.statuses import MISSING, failure_of, partial_failure
from lookout.fetch.wire import Reply, Route, Wire, site_at
from lookout.model.fetching import Cause, Clock, Fetched, Validators
from lookout.model.settings import Manners
from lookout.model.watch import Watch

_NO_VALIDATORS = Validators()


def asker_for(credentials: Credentials, url: httpx.URL, route: Route) -> Asker:
    return Asker(route, credentials.added_to({}, url).get("User-Agent", USER_AGENT))


@dataclass(frozen=True, slots=True, repr=False)
class Visit:
    """It is the same with a browser and without."""

    watch: Watch
    url: httpx.URL
    credentials: Credentials
    ticket: Ticket
    manners: Manners
    wire: Wire
    permission: Permission
    records: Records
    clock: Clock
    body_begins: Callable[[], None]
    aside: bool  # a probe or an experiment: no page that is watched, and nothing to remember

    @property
    def route(self) -> Route:
        return Route(self.watch.request.proxy, self.watch.request.ca_file)

    async def admit(self, url: httpx.URL, route: Route) -> None:
        """Raise unless manners allow a page that the first one leads to."""
        ticket = replace(self.ticket, site=site_at(url))
        if not ticket.force and ticket.site != self.ticket.site:
            refuse_if_paused(await self.records.get(ticket.site), self.clock())
        if self.watch.request.robots:
            await self.permission.ask(url, ticket, asker_for(self.credentials, url, route), in_turn=True)

    async def accept(self, reply: Reply, *, expected: bool = False) -> None:
        """Raise unless this last reply is the page, or its status was expected."""
        expected = expected or (reply.status in MISSING and self.watch.request.await_page)
        failure = failure_of(reply.status, reply.headers)
        if failure and expected and failure.cause is not Cause.BLOCKED:
            failure = None
        if "Range" not in self.credentials.headers:
            failure = failure or partial_failure(reply.status, reply.headers)
        withheld = self.credentials.headers and not self.credentials.belong_to(reply.url)
        if failure and withheld and reply.status in (401, 403):
            origin = f"{reply.url.scheme}://{reply.url.netloc.decode()}"
            note = f"it redirects to {origin}, another origin, where the watch's headers are not sent"
            failure = replace(failure, message=f"{failure.message}; {note}")
        site = self.ticket.site if reply.url is self.url else site_at(reply.url)
        if failure is None and reply.status < 400 and in_good_standing(await self.records.get(site)):
            return
        page = None if self.aside else url_digest(self.url)
        await self.records.heed(site, reply, failure, page, self.ticket.force)

    def fetched(self, reply: Reply, validators: Validators = _NO_VALIDATORS) -> Fetched:
        content_type = reply.headers.get("content-type", "")
        return Fetched(self.shown(reply.url), reply.body, reply.status, content_type, validators)

    def shown(self, url: httpx.URL) -> str:
        if not self.aside and (url is self.url or url_digest(url) == url_digest(self.url)):
            return self.watch.url
        return conceal(str(url), self.watch.secrets)
