"""The way in: every fetch asks permission, waits its turn, and comes back as a value."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from lookout.fetch.addresses import Resolver, system_resolver
from lookout.fetch.cookies import Jar, pack_session, unpack_session
from lookout.fetch.failing import FetchError, conceal, deadline
from lookout.fetch.hops import Credentials, web_url
from lookout.fetch.pacing import Pacer, Ticket, Workers
from lookout.fetch.permission import Permission
from lookout.fetch.plain import fetch_plainly
from lookout.fetch.records import Records
from lookout.fetch.sites import site_of
from lookout.fetch.stack import httpx
from lookout.fetch.visit import Visit, asker_for
from lookout.fetch.wire import Route, Wire
from lookout.model.fetching import Cause, Clock, Experiment, Failure, Fetched, Ledger, Validators
from lookout.model.settings import Manners
from lookout.model.watch import Watch
from lookout.text import inert


class Fetcher:
    """It belongs to one event loop. Only the ledger's StoreError is raised; the rest is a Failure."""

    def __init__(
        self,
        manners: Manners,
        ledger: Ledger,
        clock: Clock,
        *,
        before_send: Callable[[], Awaitable[None]] | None = None,
        resolver: Resolver | None = None,
    ) -> None:
        self._ledger = ledger
        self._clock = clock
        self._wire = Wire(resolver or system_resolver)
        self._records = Records(ledger, clock)
        self._workers = Workers(manners.concurrency)
        self._pacer = Pacer(manners, self._records, clock, before_send)
        self._permission = Permission(self._wire, self._pacer, self._records, clock)

    def configure(self, manners: Manners) -> None:
        self._pacer.manners = manners
        self._workers.line.resize(manners.concurrency)

    async def fetch(
        self, watch: Watch, validators: Validators | None = None, *, urgent: bool = False, force: bool = False
    ) -> Fetched | Failure:
        """`urgent` goes to the head of every queue; `force` tries even though the site is paused."""
        try:
            return await self._fetch(watch, validators, urgent=urgent, force=force)
        except FetchError as error:
            return _shown(error, watch)

    async def probe(self, watch: Watch) -> Fetched | Failure:
        """Ask the watch's site for a page that cannot exist. A 404 is an answer, not a failure."""
        try:
            url = str(
                httpx.URL(watch.request.url if _url_of(watch) else "").join(f"/{secrets.token_hex(16)}")
            )
            request = replace(
                watch.request,
                **{"url": url, "method": "GET", "body": None},
                redirect_only=False,
                await_page=True,
                wait_for=None,
                steps=(),
            )
            return await self._fetch(replace(watch, request=request), None, urgent=True, aside=True)
        except FetchError as error:
            return _shown(error, watch)

    async def close_idle(self) -> None:
        self._wire.close_idle()
        self._pacer.forget_idle()
        self._permission.forget_old()
        self._records.forget()

    async def aclose(self) -> None:
        await self._permission.aclose()
        await self._records.aclose()
        self._wire.close_idle(older_than=0)

    async def _fetch(
        self,
        watch: Watch,
        validators: Validators | None,
        *,
        urgent: bool,
        force: bool = False,
        aside: bool = False,
    ) -> Fetched:
        async with self._visit(watch, self._workers, urgent, force, aside) as visit:
            state = unpack_session(watch.request, await self._ledger.session(watch.name)) or {}
            jar = Jar(state)
            try:
                async with deadline(visit.manners.timeout):
                    return await fetch_plainly(visit, jar, validators)
            finally:
                if not aside and jar.state() != state:
                    await self._ledger.save_session(watch.name, pack_session(watch.request, jar.state()))

    @asynccontextmanager
    async def _visit(
        self, watch: Watch, workers: Workers, urgent: bool, force: bool, aside: bool
    ) -> AsyncIterator[Visit]:
        request, url = watch.request, _url_of(watch)
        credentials = Credentials(request, url)
        ticket = Ticket(site_of(str(url)), self._workers, urgent=urgent, force=force)
        if request.robots:
            asker = asker_for(credentials, url, Route(request.proxy, request.ca_file))
            ticket = replace(ticket, crawl_delay=await self._permission.ask(url, ticket, asker))
        async with self._pacer.turn(replace(ticket, workers=workers)) as turn:
            yield Visit(
                watch,
                url,
                credentials,
                ticket,
                self._pacer.manners,
                self._wire,
                self._permission,
                self._records,
                self._clock,
                turn.body_begins,
                aside,
            )


def _url_of(watch: Watch) -> httpx.URL:
    if watch.problem:
        raise FetchError(Cause.CONFIG, watch.problem)
    if (url := web_url(watch.request.url)) is None:
        raise FetchError(Cause.CONFIG, "has a URL that is not a valid http or https address")
    return url


def _shown(error: FetchError, watch: Watch) -> Failure:
    return replace(error.failure, message=inert(conceal(error.failure.message, watch.secrets)))
