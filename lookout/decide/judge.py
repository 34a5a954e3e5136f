"""One check, step by step: read, wrong page?, detect, labels, conditions, rhythm, pending, screens, alerts.

Any step may end the check with a failure, or with a Need for more evidence. The caller then gets what is
needed and calls `judge` again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from lookout.decide import cache, health
from lookout.decide.baseline import baseline_of, has_moved, keys_after_failure, keys_of, rebased, returned
from lookout.decide.evidence import Evidence, TextChange, is_absent, page_of, snapshot_of, whole_page
from lookout.decide.masking import masking, safe, safe_edit, safe_notice
from lookout.decide.pending import held, news_in, settle
from lookout.decide.rhythm import follow_rhythm
from lookout.model.alert import AlertKind, Notice
from lookout.model.detection import Edit, Memory
from lookout.model.fetching import Cause, Failure, Fetched
from lookout.model.page import Page, WrongPage
from lookout.model.settings import Watch
from lookout.model.state import Health, Need, Outcome, Screened, Screening, Snapshot, Status, WatchState
from lookout.screens import run_screen

RECHECK_UNCONFIRMED = timedelta(seconds=60)
RECHECK_PENDING = timedelta(hours=1)  # a daily watch should not sit on an edit for a day


def judge(watch: Watch, state: WatchState, evidence: Evidence, now: datetime) -> Outcome | Need:
    return _Check(watch, state, cache.caching(watch, state, masking(watch, evidence)), now).read()


@dataclass(frozen=True)
class _Check:
    """`read`, `compare` and `finish` are the steps in order. An unchanged page skips `compare`."""

    watch: Watch
    stored: WatchState
    evidence: Evidence
    now: datetime

    def read(self) -> Outcome | Need:
        watch, reply, read = self.watch, self.evidence.reply, self.evidence.read
        if isinstance(reply, Failure):
            return self.failed(reply)
        state = rebased(self.stored, keys_of(watch))
        if reply.status == 304 and state.seen is None:
            message = "the site says 'not modified' (304) but never sent the page"
            return self.failed(Failure(Cause.HTTP, message))
        snapshot = snapshot_of(reply, state.seen, self.now)
        if has_moved(self.stored, watch, snapshot, read):
            state = rebased(self.stored, keys_of(watch), moved=True)

        if state is self.stored and snapshot is state.seen:
            return self.finish(state, reply)
        texts = self.changed_texts(snapshot) if state is self.stored else None
        if texts == []:
            outcome = self.finish(cache.with_alike_baseline(state, snapshot), reply)
            return outcome if isinstance(outcome, Need) else replace(outcome, snapshot=snapshot)
        if texts and (quiet := self.quiet_without_parsing(reply, snapshot, texts)):
            return quiet

        page = page_of(snapshot, watch.rules, read)
        if isinstance(page, Failure):
            screening = replace(self.screening(whole_page(snapshot, watch.rules, read)), unreadable=True)
            return self.rejected(state, snapshot, screening, page)
        if snapshot is not state.seen:
            snapshot = replace(snapshot, encoding=page.encoding)
        return self.compare(state, reply, snapshot, page)

    def compare(
        self, state: WatchState, reply: Fetched, snapshot: Snapshot, page: Page, *, screen: bool = True
    ) -> Outcome | Need:
        # A round of unchanged pages should not pay to import these.
        from lookout.decide import changes, conditions

        watch, evidence = self.watch, self.evidence
        state, before, notices = self.baseline(state, snapshot, page)
        versions = changes.Versions(snapshot, page, state.seen, before)

        # Is it the wrong page? The site screen may know of more reasons, such as a parked domain.
        wrong = changes.why_wrong(watch, versions)
        if wrong and not self.is_rewrite(wrong):
            screening = replace(self.screening(page), wrong=wrong)
            return self.rejected(state, snapshot, screening, Failure(Cause.WRONG_PAGE, wrong.message))
        names = self.site_screen if screen and snapshot.status < 400 else []
        screened = _run_screens(names, self.screening(page), state)
        if isinstance(screened, Need):
            return screened
        state, site = screened
        if site.failure:
            return self.failed(site.failure, snapshot, state, site.notices)

        # Detect.
        found = changes.detect(watch, state, evidence, versions, self.now)
        if isinstance(found, Need):
            return found
        if isinstance(found, Failure):
            return self.failed(found, snapshot)
        if found.taken_back:
            return self.unconfirmed(snapshot, found.edits)

        # The user's labels overrule the detector.
        labelled = changes.apply_labels(found.edits, evidence.lessons, before, page)

        # The watch's conditions choose among the news.
        met = conditions.apply_conditions(
            watch.conditions, labelled, page, before, state.memory.get("conditions", {})
        )
        if isinstance(met, Failure):
            return self.failed(met, snapshot)
        edits, memory = met

        # `told` stays behind only while edits are being held back, so that their drift can be measured.
        had_news = bool(news_in(found.edits))
        is_told = (
            had_news or news_in(labelled) or before is None or (not labelled and state.told == state.seen)
        )
        state = replace(
            _with_filled_memory(found.state, conditions=memory, reads_as={}),
            seen=snapshot,
            told=snapshot if is_told else state.told,
            former=state.seen if wrong else state.former,
            product=page.product,
            doubted=state.doubted and not had_news,
        )
        shown = page if screen and not is_absent(snapshot) else None
        outcome = self.finish(state, reply, shown, self.safe(edits), notices + site.notices)
        if isinstance(outcome, Need):
            return outcome
        status = Status.BASELINE if before is None else outcome.status
        notes = tuple(safe(note, watch.secrets) for note in (*page.notes, *page.product.notes))
        to_cache = cache.entry_for(state, page, watch.rules) if evidence.cached else None
        return replace(outcome, status=status, snapshot=snapshot, notes=notes, to_cache=to_cache)

    def finish(
        self,
        state: WatchState,
        reply: Fetched,
        page: Page | None = None,
        edits: tuple[Edit, ...] = (),
        notices: tuple[Notice, ...] = (),
    ) -> Outcome | Need:
        watch, gate_hold = self.watch, self.evidence.gate_hold

        # An edit that keeps a rhythm is held back, and a tentative one waits for the next check.
        edits = held(edits, "gate") if gate_hold else edits
        edits, rhythm, of_rhythm = follow_rhythm(
            edits, state.memory.get("rhythm", {}), watch, self.now, state.checked_at
        )
        settled = settle(edits, state.memory.get("pending", {}))
        edits = held(settled.edits, "gate") if gate_hold else settled.edits

        # The site screen has had its turn, and only `guests` has anything to say of an unchanged page.
        names = [name for name in watch.screens if (name != "site" if page else name == "guests")]
        screened = _run_screens(names, self.screening(page), state)
        if isinstance(screened, Need):
            return screened
        state, found = screened
        edits += self.safe(found.records)
        troubles = {name: said for name, said in state.troubles.items() if name in watch.screens}
        troubles |= {"gate": gate_hold} if gate_hold else {}

        # The alerts.
        notices = (
            *health.after_success(state.health, self.now, at_first=self.stored.seen is None),
            *health.new_troubles(self.stored.troubles, troubles),
            *notices,
            *_change_notice(edits),
            *found.notices,
            *of_rhythm,
        )
        state = replace(
            _with_filled_memory(state, rhythm=rhythm, pending=settled.memory),
            checked_at=self.now,
            validators=state.validators if reply.status == 304 else reply.validators,
            health=Health(),
            troubles=troubles,
        )
        status = Status.CHANGED if news_in(edits) else Status.NOISE if edits else Status.UNCHANGED
        notices = tuple(safe_notice(each, watch.secrets) for each in notices)
        recheck_in = RECHECK_PENDING if settled.is_newly_waiting else None
        return Outcome(status, state, edits, notices, recheck_in=recheck_in)

    def changed_texts(self, snapshot: Snapshot) -> list[TextChange] | None:
        if self.stored.seen is None or not self.evidence.is_text_only:
            return None
        from lookout.decide.unread_markup import changed_texts

        return changed_texts(self.watch, self.stored.seen, snapshot, self.evidence.known)

    def quiet_without_parsing(
        self, reply: Fetched, snapshot: Snapshot, texts: list[TextChange]
    ) -> Outcome | None:
        """The outcome, if only some digits changed and they are noise."""
        from lookout.decide.new_numbers import may_skip_parsing, with_new_numbers

        watch, state, read = self.watch, self.stored, self.evidence.read
        was_fetched_again = isinstance(self.evidence.again, Fetched)
        if state.seen is None or was_fetched_again or not may_skip_parsing(watch, state):
            return None
        before = page_of(state.seen, watch.rules, read)
        if isinstance(before, Failure) or not (page := with_new_numbers(before, texts)):
            return None
        page = cache.backed_by(page, snapshot, watch.rules, read)
        outcome = self.compare(state, reply, snapshot, page, screen=False)
        if isinstance(outcome, Need) or outcome.notices or outcome.recheck_in:
            return None
        return outcome if outcome.status is Status.NOISE else None

    def baseline(
        self, state: WatchState, snapshot: Snapshot, page: Page
    ) -> tuple[WatchState, Page | None, tuple[Notice, ...]]:
        """The page to compare with, and a notice if that is the one from before a rewrite."""
        rules, read = self.watch.rules, self.evidence.read
        if before := returned(state, page, rules, read, self.now):
            state = replace(state, seen=state.former, told=state.former, former=None, product=before.product)
            notice = Notice(AlertKind.RECOVERED, "The earlier page is back")
            return state, before, () if state.health.told_at else (notice,)
        return *baseline_of(self.stored, state, snapshot, page, rules, read), ()

    def is_rewrite(self, wrong: WrongPage) -> bool:
        """A wrong page that stays is taken for the new page. A broken reply must stay longer than others."""
        limit = self.evidence.failures_before_alert
        checks = min(limit, 2) if wrong.kind in ("not-found", "replaced", "shrunk") else limit
        return wrong.may_be_rewrite and self.stored.health.rewrites + 1 >= checks

    @property
    def site_screen(self) -> list[str]:
        return [name for name in self.watch.screens if name == "site"]

    def screening(self, page: Page | None) -> Screening:
        evidence = self.evidence
        return Screening(
            self.watch,
            self.now,
            page,
            probe=evidence.probe,
            subrequests=evidence.reply.subrequests if isinstance(evidence.reply, Fetched) else None,
            experiments=evidence.experiments,
            guests=evidence.guests,
        )

    def safe(self, edits: Iterable[Edit]) -> tuple[Edit, ...]:
        return tuple(safe_edit(edit, self.watch.secrets) for edit in edits)

    def unconfirmed(self, snapshot: Snapshot, edits: tuple[Edit, ...]) -> Outcome:
        """The second fetch had the old page, so the baseline stays and the page is checked again soon."""
        recheck_in = None if self.stored.doubted else RECHECK_UNCONFIRMED
        state = replace(self.stored, doubted=True)
        return Outcome(Status.NOISE, state, self.safe(edits), snapshot=snapshot, recheck_in=recheck_in)

    def rejected(
        self, state: WatchState, snapshot: Snapshot, screening: Screening, failure: Failure
    ) -> Outcome | Need:
        """Fails for a reply that is not the page. The site screen may give a better reason."""
        screened = _run_screens(self.site_screen, screening, state)
        if isinstance(screened, Need):
            return screened
        state, site = screened
        may_be_rewrite = site.failure is None and bool(screening.wrong and screening.wrong.may_be_rewrite)
        return self.failed(site.failure or failure, snapshot, state, site.notices, may_be_rewrite)

    def failed(
        self,
        failure: Failure,
        snapshot: Snapshot | None = None,
        screened: WatchState | None = None,
        notices: tuple[Notice, ...] = (),
        may_be_rewrite: bool = False,
    ) -> Outcome:
        """The baseline, its validators and all that was learned stay as they are, even after an edit."""
        state, secrets = keys_after_failure(self.stored, keys_of(self.watch)), self.watch.secrets
        failure = replace(failure, message=safe(failure.clause, secrets))
        if screened and "site" in screened.memory:
            state = state.with_memory(site=screened.memory["site"])
        limit = self.evidence.failures_before_alert
        worse, said = health.after_failure(
            state.health, failure, limit, self.now, may_be_rewrite=may_be_rewrite
        )
        notices = tuple(safe_notice(notice, secrets) for notice in notices + said)
        return Outcome(Status.FAILED, replace(state, health=worse), (), notices, failure, snapshot)


def _with_filled_memory(state: WatchState, **parts: Memory) -> WatchState:
    """The state with these parts of its memory replaced. An empty part is not stored."""
    memory = {name: kept for name, kept in {**state.memory, **parts}.items() if kept or name not in parts}
    return replace(state, memory=memory)


def _run_screens(
    names: Iterable[str], screening: Screening, state: WatchState
) -> tuple[WatchState, Screened] | Need:
    """A screen that breaks is reported, and the others still run."""
    memory, troubles = dict(state.memory), dict(state.troubles)
    found = Screened({})
    for name in names:
        try:
            answer = run_screen(name, replace(screening, memory=memory.get(name, {})))
        except Exception as error:  # noqa: BLE001 - a screen's fault must never cost a change alert
            troubles[name] = f"The {name} screen failed ({type(error).__name__}). Changes are still watched."
            continue
        if isinstance(answer, Need):
            return answer
        if screening.page is not None:
            troubles.pop(name, None)
        if answer.memory or name in memory:
            memory[name] = answer.memory
        found = Screened(
            {},
            found.notices + answer.notices,
            found.failure or answer.failure,
            found.records + answer.records,
        )
    return replace(state, memory=memory, troubles=troubles), found


def _change_notice(edits: tuple[Edit, ...]) -> tuple[Notice, ...]:
    if not (news := news_in(edits)):
        return ()
    from lookout.diff.summary import summarise

    return (Notice(AlertKind.CHANGE, summarise(news), news),)
