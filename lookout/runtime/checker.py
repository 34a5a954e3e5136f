"""One check, in a straight line: fetch, judge, store."""

import asyncio
import random
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

from lookout.app.application import App, DatabaseFetchStore
from lookout.config.files import installed_version
from lookout.config.plugins import bundled_detectors
from lookout.decide import cache, schedule
from lookout.decide.baseline import (
    keys_of,
    parts_key_of,
    request_key_of,
    validators_to_send,
    with_trusted_validators,
)
from lookout.decide.evidence import Evidence, Known, remembering, snapshot_of
from lookout.decide.judge import judge
from lookout.decide.masking import replaced_unseen
from lookout.extract.parts import FRAME_TAG, MULTIPART
from lookout.fetch.fetcher import Fetcher
from lookout.fetch.redirects import refresh_target
from lookout.fetch.sites import site_of
from lookout.model.alert import Alert
from lookout.model.detection import Edit, Lesson, Memory
from lookout.model.errors import StoreError
from lookout.model.fetching import Cause, Failure, Fetched, Validators, system_clock
from lookout.model.settings import Config, Watch
from lookout.model.sources import on_day
from lookout.model.state import GuestPolicy, Need, Outcome, Snapshot, Status, WatchState
from lookout.model.text import span
from lookout.model.threads import in_thread
from lookout.runtime.detectors import Detectors
from lookout.runtime.queues import Backlog, Recorder
from lookout.store import snapshots, watches
from lookout.store.readings import ReadingCache
from lookout.store.recording import Finding
from lookout.store.watches import Ticket, rulings_for

T = TypeVar("T")
Again = Callable[[], Awaitable[Fetched | Failure]]

MOST_WAITING_WITH_PAGES = 1  # any further check drops its parsed pages while it fetches more evidence
# A check that has begun takes more memory than one that waits. A slow site must not take every place.
MOST_BEGUN, MOST_BEGUN_ON_A_SITE = 1000, 64
JUDGING_SECONDS = 120.0
START_SECONDS = 5.0  # how long other watches wait for a user's detector to be loaded and scored
TRIES_AFTER_A_RACE = 5  # when another process keeps storing its check of the same watch first


@dataclass(frozen=True, slots=True)
class Result:
    watch: str
    status: Status
    error: str | None = None
    alerts: tuple[Alert, ...] = ()
    held: tuple[Edit, ...] = ()
    failures: int = 0  # in a row
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        alerts = [alert.to_json() for alert in self.alerts]
        return {"watch": self.watch, "status": self.status.value, "error": self.error, "alerts": alerts}


class _HasParts(NamedTuple):
    """The page cannot be judged alone."""

    watch: Watch
    state: WatchState
    lessons: tuple[Lesson, ...]


class Checker:
    """Runs checks. It belongs to the event loop that first uses it, and must be closed there."""

    def __init__(self, app: App, **fetching: Any) -> None:
        self.app, self._store, self._clock = app, app.store, app.clock
        # It is told a watch's name, how many of its followed pages are done, and how many there are.
        self.on_progress: Callable[[str, int, int], None] = lambda name, done, total: None
        self._recorder = Recorder(app.store)
        self._cache = ReadingCache(app.store, installed_version())
        self._backlog = Backlog()
        self._waiting_with_pages = 0
        self._stuck: dict[int, asyncio.Future[Any]] = {}
        self._preparing = asyncio.Lock()
        self._detectors: Detectors | None = None
        fetch_store, wait_for_room = DatabaseFetchStore(app.store), self._backlog.wait_for_room
        self.fetcher = Fetcher(
            app.config.limits, fetch_store, app.clock, before_send=wait_for_room, **fetching
        )

    async def aclose(self) -> None:
        await self.fetcher.aclose()

    async def prepare(self) -> Detectors:
        """Apply the current configuration. Its detectors are scored before any of them can alert."""
        config = self.app.config
        async with self._preparing:
            if self._detectors is None or self._detectors.config is not config:
                self._detectors = await in_thread(Detectors.of, config, START_SECONDS)
                self.fetcher.configure(config.limits)
            return self._detectors

    async def check_now(self, chosen: Iterable[Watch], *, force: bool = False) -> AsyncIterator[Result]:
        """Check these watches, due or not, and yield the results in the same order."""
        detectors = await self.prepare()
        by_id = {self.app.ids[watch.name]: watch for watch in chosen}
        tickets = watches.tickets(self._store, list(by_id))
        begun = asyncio.Semaphore(MOST_BEGUN)
        of_site: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MOST_BEGUN_ON_A_SITE))

        async def in_turn(watch_id: int, watch: Watch) -> Result:
            async with of_site[site_of(watch.request.url)], begun:
                return await self._check_with_retries(watch, tickets.pop(watch_id, None), detectors, force)

        checks = deque(asyncio.create_task(in_turn(*each)) for each in by_id.items())
        try:
            while checks:
                yield await checks[0]
                checks.popleft()
        finally:
            for check in checks:
                check.cancel()

    async def _check_with_retries(
        self, watch: Watch, ticket: Ticket | None, detectors: Detectors, force: bool
    ) -> Result:
        try:
            for _ in range(TRIES_AFTER_A_RACE):
                if ticket is None:
                    return Result(watch.name, Status.FAILED, "it was removed during the check")
                if result := await self.check(watch, ticket, detectors, force=force):
                    return result
                ticket = watches.tickets(self._store, [ticket.id]).get(ticket.id)
        except StoreError as error:
            return Result(watch.name, Status.FAILED, str(error))
        # Another process stored its check first every time, and has raised any alert.
        watch_id = self.app.ids[watch.name]
        error_seen = next(
            each.error for each in watches.standings(self._store).values() if each.id == watch_id
        )
        return Result(watch.name, Status.FAILED if error_seen else Status.UNCHANGED, error_seen)

    async def check(
        self, watch: Watch, ticket: Ticket, detectors: Detectors, *, force: bool = False
    ) -> Result | None:
        """None if another check of this watch was stored meanwhile: that one raised any alert."""
        config = detectors.config
        guests = GuestPolicy()
        if "guests" in watch.screens:
            guests = GuestPolicy(rulings_for(self._store, watch.name), config.sanctioned_hosts)
        reply = await self._fetch(watch, ticket, detectors, force)
        now = self._clock()
        is_unread = isinstance(reply, Fetched) and reply.status == 304 and ticket.keys == keys_of(watch)
        load = partial(detectors.detector, watch, JUDGING_SECONDS)
        evidence = Evidence(
            reply,
            (lambda pages: load()(pages)) if is_unread else load(),  # a round of 304s never loads it
            config.failures_before_alert,
            detectors.hold(watch),
            guests=guests,
        )
        decide = partial(self._decide, watch, ticket, config, now)
        answer = await self._settle(watch, ticket, evidence, decide, is_unread=is_unread)
        if isinstance(answer, _HasParts):
            outcome = await self._check_parts(answer, ticket, replace(evidence, detect=load()), now, force)
            finding = partial(self._finding, watch, ticket, config, self._clock())
            answer = await in_thread(finding, answer.state, outcome)
        del evidence, reply  # the pages need not wait for the disk
        if answer is None or (alerts := await self._recorder.record(answer)) is None:
            return None
        outcome = answer.outcome
        held = tuple(edit for edit in outcome.edits if not edit.is_news)
        error = outcome.failure.message if outcome.failure else None
        failures = outcome.state.health.failures
        return Result(watch.name, outcome.status, error, alerts, held, failures, outcome.notes)

    async def _fetch(
        self, watch: Watch, ticket: Ticket, detectors: Detectors, force: bool
    ) -> Fetched | Failure:
        if not watch.problem and not await detectors.wait_for(watch, JUDGING_SECONDS):
            return Failure(
                Cause.DETECTOR, f"its detector took over {span(JUDGING_SECONDS)} to load and score"
            )
        if problem := watch.problem or detectors.broken.get(watch.detector):
            return Failure(Cause.CONFIG, problem)
        if ticket.id in self._stuck and not self._stuck[ticket.id].done():
            return _too_slow()
        return await self._get(watch, ticket.keys, ticket.validators, ticket.validators_memory, force)

    async def _get(
        self, watch: Watch, keys: Mapping[str, str], stored: Validators, memory: Memory, force: bool
    ) -> Fetched | Failure:
        same_request = keys.get("request") == request_key_of(watch)
        validators = validators_to_send(stored, memory, self._clock()) if same_request and not force else None
        has_worked = same_request and not watch.home  # one forbidden page says nothing of its site
        return await _or_failure(self.fetcher.fetch(watch, validators, force=force, has_worked=has_worked))

    async def _check_parts(
        self, found: _HasParts, ticket: Ticket, evidence: Evidence, now: datetime, force: bool
    ) -> Outcome:
        from lookout.runtime.parts import Round  # a round of plain pages should not pay for the readers

        async def fetch(watch: Watch, state: WatchState) -> Fetched | Failure:
            return await self._get(
                watch, state.keys, state.validators, state.memory.get("validators", {}), force
            )

        async def judge_page(
            watch: Watch, state: WatchState, evidence: Evidence, reply: Fetched | Failure, again: Again
        ) -> Outcome:
            decide = partial(_outcome, watch, state, reply, now)
            return await self._settle(watch, ticket, evidence, decide, again)

        progress = partial(self.on_progress, found.watch.name)
        pages = Round(self.fetcher, fetch, judge_page, _has_parts, progress, now, force)
        try:
            return await pages.check(found.watch, found.state, replace(evidence, lessons=found.lessons))
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 - one watch's fault must show, and stop no other
            failure = Failure(Cause.UNREADABLE, f"Lookout could not read its pages ({type(error).__name__})")
            return await self._settle(
                found.watch,
                ticket,
                replace(evidence, reply=failure),
                partial(judge, found.watch, found.state, now=now),
            )

    async def _settle(
        self,
        watch: Watch,
        ticket: Ticket,
        evidence: Evidence,
        decide: Callable[[Evidence], T | Need],
        again: Again | None = None,
        *,
        is_unread: bool = False,
    ) -> T:
        """Decide, and get more evidence for as long as the decision needs it."""
        while isinstance(answer := await self._judge(watch, ticket, evidence, decide, is_unread), Need):
            keeps_pages = self._waiting_with_pages < MOST_WAITING_WITH_PAGES or again is not None
            evidence = evidence if keeps_pages else replace(evidence, read=remembering(), known=Known())
            self._waiting_with_pages += keeps_pages
            try:
                evidence = await self._gather(watch, evidence, answer, again)
            finally:
                self._waiting_with_pages -= keeps_pages
        return answer

    async def _gather(self, watch: Watch, evidence: Evidence, need: Need, again: Again | None) -> Evidence:
        if need.again:
            second = again() if again else self.fetcher.fetch(watch, urgent=True)
            evidence = replace(evidence, again=await _or_failure(second))
        if need.probe:
            evidence = replace(evidence, probe=await _or_failure(self.fetcher.probe(watch)))
        if need.experiments:
            found = await _or_failure(self.fetcher.experiment(watch, need.experiments))
            evidence = replace(evidence, experiments={} if isinstance(found, Failure) else found)
        return evidence

    async def _judge(
        self,
        watch: Watch,
        ticket: Ticket,
        evidence: Evidence,
        decide: Callable[[Evidence], T],
        is_unread: bool,
    ) -> T:
        if is_unread or isinstance(evidence.reply, Failure):
            return decide(evidence)  # nothing to read, so no thread
        own = None if watch.detector in bundled_detectors() else watch.detector
        async with self._backlog.judge(urgent=evidence.again is not None, own_detector=own):
            deciding = in_thread(decide, evidence)
            await asyncio.wait([deciding], timeout=JUDGING_SECONDS)
            if not deciding.done():
                self._stuck[ticket.id] = deciding
                deciding.add_done_callback(asyncio.Future.exception)  # so that asyncio does not log it
                failure = _too_slow()
            elif (error := deciding.exception()) is None or isinstance(error, StoreError):
                return deciding.result()
            else:
                failure = Failure(Cause.UNREADABLE, f"Lookout could not judge this page ({error!r:.200})")
            return await in_thread(decide, replace(evidence, reply=failure))

    def _decide(
        self, watch: Watch, ticket: Ticket, config: Config, now: datetime, evidence: Evidence
    ) -> Finding | _HasParts | Need | None:
        revision, state, lessons = watches.state_of(self._store, ticket.id)
        if revision != ticket.revision:
            return None
        if former := replaced_unseen(watch, state, evidence):
            watches.note_secrets(self._store, {ticket.id: former})
            watch = replace(watch, secrets=(*watch.secrets, *former))
        state = _without_false_baseline(state, evidence.reply)
        has_page = isinstance(evidence.reply, Fetched) and (state.seen or evidence.reply.status != 304)
        if has_page and (watch.follow or _has_parts(watch, state, evidence)):
            return _HasParts(watch, state, lessons)
        # Other detectors may look at the tree, which the cache has not.
        cached = partial(self._cache.load, ticket.id) if evidence.is_text_only else None
        if lessons or cached:
            evidence = replace(evidence, lessons=lessons, cached=cached)
        outcome = _outcome(watch, state, evidence.reply, now, evidence)
        return (
            outcome
            if isinstance(outcome, Need)
            else self._finding(watch, ticket, config, now, state, outcome)
        )

    def _finding(
        self, watch: Watch, ticket: Ticket, config: Config, now: datetime, state: WatchState, outcome: Outcome
    ) -> Finding:
        before_id = state.seen.id if state.seen else None
        packed = None
        if outcome.snapshot and outcome.snapshot.id is None:
            packed = snapshots.pack(outcome.snapshot.body(), state.seen.body if state.seen else None)
        due_at = schedule.next_due(
            watch, outcome, now, config.timezone, config.failures_before_alert, random.random()
        )
        return Finding(
            ticket.id,
            ticket.revision,
            watch.name,
            on_day(watch, lambda: now).url,
            now,
            due_at,
            _without_bodies(outcome),
            before_id,
            packed,
            self.app.route(watch),
            outcome.to_cache and self._cache.row(ticket.id, outcome.to_cache),
            cache.is_outdated(state, outcome),
        )


def _has_parts(watch: Watch, state: WatchState, evidence: Evidence) -> bool:
    """Whether the page has frames or next pages to fetch. A page is searched only when it is new."""
    reply, seen = evidence.reply, state.seen
    if isinstance(reply, Failure):
        return False
    known = state.memory.get("parts", {})
    if watch.next_page or known.get("missing") or (seen and seen.content_type == MULTIPART):
        return True
    was_searched = seen is not None and known.get("settings") == parts_key_of(watch)
    if was_searched and reply.status == 304:
        return False
    snapshot = snapshot_of(reply, seen, system_clock())
    if seen and was_searched:
        if snapshot is seen:
            return False
        from lookout.decide.unread_markup import changed_texts

        if changed_texts(watch, seen, snapshot, evidence.known) is not None:
            return False
    if not FRAME_TAG.search(snapshot.body()):
        return False
    from lookout.fetch.crawl import frames_in

    return bool(frames_in(snapshot, watch.request.url, watch.rules, evidence.read)[0])


def _outcome(
    watch: Watch, state: WatchState, reply: Fetched | Failure, now: datetime, evidence: Evidence
) -> Outcome | Need:
    """`reply` is the page's own, while that of the evidence may hold its parts too."""
    outcome = judge(watch, state, evidence, now)
    if isinstance(outcome, Need) or outcome.failure:
        return outcome
    if outcome.state.memory.get("parts", {}).get("settings") != (key := parts_key_of(watch)):
        outcome = replace(outcome, state=outcome.state.with_memory(parts={"settings": key}))
    return with_trusted_validators(_with_login_noted(outcome, reply), state, reply, now)


async def _or_failure(fetching: Awaitable[T]) -> T | Failure:
    try:
        return await fetching
    except StoreError:
        raise
    except Exception as error:  # noqa: BLE001 - one watch's fault must show, and stop no other
        return Failure(Cause.CONNECTION, f"Lookout could not fetch it ({type(error).__name__})")


def _without_bodies(outcome: Outcome) -> Outcome:
    """Free the pages, which are already packed or stored: hundreds of outcomes may wait for the disk."""

    def bare(snapshot: Snapshot | None) -> Snapshot | None:
        return snapshot and replace(snapshot, body=bytes)

    if outcome.snapshot is None:
        return outcome
    state = outcome.state
    state = replace(state, seen=bare(state.seen), told=bare(state.told), former=bare(state.former))
    return replace(outcome, state=state, snapshot=bare(outcome.snapshot), to_cache=None)


def _too_slow() -> Failure:
    return Failure(Cause.DETECTOR, f"reading and comparing the page took over {span(JUDGING_SECONDS)}")


def _without_false_baseline(state: WatchState, reply: Fetched | Failure) -> WatchState:
    """Drop a baseline that was only a redirect stub, or that was fetched without the watch's login.

    Reaching the real page must not count as a change.
    """
    if isinstance(reply, Failure) or state.seen is None or reply.status == 304:
        return state
    seen = state.seen
    is_stub = reply.stubs and (
        seen.digest in reply.stubs or refresh_target(seen.url, seen.body(), seen.content_type)
    )
    lacks_login = reply.credentials_upgraded and seen.url.startswith("https:") and "https" not in state.memory
    if is_stub or lacks_login:
        return WatchState(health=state.health, keys=state.keys, troubles=state.troubles)
    return state


def _with_login_noted(outcome: Outcome, reply: Fetched | Failure) -> Outcome:
    if outcome.failure or isinstance(reply, Failure) or not reply.credentials_upgraded:
        return outcome
    return replace(outcome, state=outcome.state.with_memory(https={}))
