"""What a new page is compared with, after an edit to the watch, a failure, or a rewrite of the page.

Editing a watch never raises an alert.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import datetime, timedelta
from functools import lru_cache

from lookout.decide.evidence import Reader, page_of, whole_page
from lookout.model.detection import Memory
from lookout.model.fetching import Cause, Failure, Fetched, Validators
from lookout.model.page import CONTENT, Page, Product
from lookout.model.settings import Conditions, Rules, Watch
from lookout.model.state import Outcome, Snapshot, WatchState, digest_of

_FAILED_AT_ONCE = "failed_at_once"  # a request that was given to a healthy watch, and has not worked yet
FORMER_KEPT = timedelta(days=30)  # how long the page from before a rewrite may come back
SHARE_BACK = 0.8  # of the text that the rewrite took away
VALIDATORS_TRUSTED_FOR = timedelta(hours=23)  # so that a daily watch always gets the whole page

_WITHHELD = ("condition", "gate")  # reasons for which real news is not told


def keys_of(watch: Watch) -> dict[str, str]:
    """The stored key of each group of settings. A key that a state lacks counts as unchanged."""
    rules = _as_json(watch.rules)
    options = json.dumps(dict(watch.options), sort_keys=True, default=str) if watch.options else ""
    language = [value for name, value in watch.request.headers if name.lower() == "accept-language"]
    return {
        "request": request_key_of(watch),
        "url": watch.url,
        "edition": _digest((*language, watch.request.redirect_only)),
        "rules": rules,
        "reading": _digest((rules, watch.detector, options)),
        "conditions": _digest(_as_json(watch.conditions)),
        "screens": _digest((watch.screens, watch.owner)),
    }


def request_key_of(watch: Watch) -> str:
    return _digest((watch.url, watch.request_key))


def parts_key_of(watch: Watch) -> str:
    """Of the settings that decide which frames and next pages are read."""
    return _digest((watch.next_page, watch.max_pages, watch.rules.select, watch.rules.remove))


@lru_cache(maxsize=256)
def _as_json(settings: Rules | Conditions) -> str:
    """Only the fields that are set, so that a new field does not change the key of a watch without it."""
    values = {f.name: value for f in fields(settings) if (value := getattr(settings, f.name)) != f.default}
    return json.dumps(values, sort_keys=True, default=str)


def _digest(part: object) -> str:
    return digest_of(repr(part).encode(errors="backslashreplace"))[:12]


def has_baseline(watch: Watch, state: WatchState) -> bool:
    return state.seen is not None and state.keys.get("request") == request_key_of(watch)


def rebased(state: WatchState, keys: dict[str, str], *, moved: bool = False) -> WatchState:
    """The state without what was learned under other settings. `moved` is the answer of `has_moved`."""
    if state.keys == keys:
        return state
    edited = {name for name, key in keys.items() if state.keys.get(name, key) != key}
    is_mended = moved or (_was_failing(state, keys) and state.keys.get("url") == keys["url"])
    # Another request starts afresh, unless it mends a failing watch or the watch has no baseline yet.
    if "request" in edited and state.seen is not None and ("edition" in edited or not is_mended):
        return WatchState(keys=keys, troubles=state.troubles)
    if "reading" in edited:
        memory = {
            name: kept for name, kept in state.memory.items() if name not in ("detector", "rhythm", "pending")
        }
        state = replace(state, told=state.seen, former=None, memory=memory)
    return replace(state, keys=keys)


def _was_failing(state: WatchState, keys: Mapping[str, str]) -> bool:
    """Whether the watch was failing already when it was given this request."""
    return state.health.failures > 0 and state.keys.get(_FAILED_AT_ONCE) != keys["request"]


def has_moved(state: WatchState, watch: Watch, snapshot: Snapshot, read: Reader) -> bool:
    """Whether a failing watch has found its page at another URL: the same name, and most of the text."""
    if state.seen is None or state.keys.get("url") == watch.url or not _was_failing(state, keys_of(watch)):
        return False
    old, new = (whole_page(each, watch.rules, read) for each in (state.seen, snapshot))
    names = [(page.title, [block.text for block in page.blocks if block.tag == "h1"]) for page in (old, new)]
    lines = set(old.text.splitlines())
    kept = lines & set(new.text.splitlines())
    return names[0] == names[1] and 2 * sum(map(len, kept)) > sum(map(len, lines))


def keys_after_failure(state: WatchState, keys: Mapping[str, str]) -> WatchState:
    """Records whether the request was edited before or after the watch began to fail."""
    if state.seen is None:
        return state
    if state.keys.get("request") == keys["request"]:
        return replace(state, keys={**keys, **state.keys})
    if state.health.failures:
        return state
    return replace(state, keys={**state.keys, _FAILED_AT_ONCE: keys["request"]})


def baseline_of(
    stored: WatchState, state: WatchState, snapshot: Snapshot, page: Page, rules: Rules, read: Reader
) -> tuple[WatchState, Page | None]:
    """The last good page, or None if `page` is the first. `state` is `stored` after `rebased`."""
    if state.seen is None:
        return state, None
    before = _last_known(stored, snapshot, page, rules, read)
    if isinstance(before, Page):
        # A price or stock that is gone is no edit, so the old one is read only if there is a new one.
        now = page.product
        return replace(state, product=before.product if now != Product() or now.variants else now), before
    is_edited = state.keys.get("reading") != stored.keys.get("reading")
    return state, None if is_edited else Page(state.seen.url, ())


def _last_known(
    stored: WatchState, snapshot: Snapshot, page: Page, rules: Rules, read: Reader
) -> Page | Failure:
    """The baseline is read again under today's rules, so that an edit or an upgrade is no change.

    The exception is a rule that was mended because the site changed and the old rule found nothing. Then
    what the old rule picked from the old page is compared with what the new rule picks from the new one.
    """
    assert stored.seen is not None
    before = page_of(stored.seen, rules, read)
    if stored.keys.get("rules") == _as_json(rules):
        return before
    if (old := _old_rules(stored, rules)) and isinstance(known := page_of(stored.seen, old, read), Page):
        if isinstance(page_of(snapshot, old, read), Page):
            return before
        was, now = _texts(whole_page(stored.seen, old, read)), _texts(whole_page(snapshot, rules, read))
        is_wider = _texts(known) <= _texts(page) <= was | _texts(known)
        is_narrower = _texts(page) <= _texts(known) <= now | _texts(page)
        is_same = "".join(known.text.split()) == "".join(page.text.split())
        return page if is_wider or is_narrower or is_same else known
    if isinstance(before, Failure) and stored.health.failure and stored.health.failure.cause is Cause.RULES:
        # The old rules are not on record, so the news is whatever stood nowhere on the old page.
        was = _texts(whole_page(stored.seen, rules, read))
        blocks = tuple(block for block in page.blocks if block.text in was)
        return replace(page, blocks=blocks, load_product=lambda _: stored.product)
    return before


def _old_rules(state: WatchState, rules: Rules) -> Rules | None:
    """Today's rules for text, with the old ones for where it stands."""
    if "rules" not in state.keys:
        return None
    old = json.loads(state.keys["rules"])
    select, remove = (tuple(old.get(name, ())) for name in ("select", "remove"))
    return replace(rules, select=select, remove=remove, always=(), kind=old.get("kind"))


def _texts(page: Page) -> set[str]:
    return {block.text for block in page.blocks}


def returned(state: WatchState, page: Page, rules: Rules, read: Reader, now: datetime) -> Page | None:
    """The page from before a rewrite, if this one is mostly that one again."""
    if state.former is None or state.seen is None or now - state.seen.at > FORMER_KEPT:
        return None
    former, rewritten = read(state.former, rules), read(state.seen, rules)
    if isinstance(former, Failure) or isinstance(rewritten, Failure):
        return None
    lost = _content(former) - _content(rewritten)
    back = lost & _content(page)
    return former if lost and sum(map(len, back)) >= SHARE_BACK * sum(map(len, lost)) else None


def _content(page: Page) -> set[str]:
    return {block.text for block in page.blocks if block.role == CONTENT}


def validators_to_send(stored: Validators, memory: Memory, now: datetime) -> Validators | None:
    """The ETag and Last-Modified, unless it is time to fetch the whole page again."""
    age = now.timestamp() - memory.get("fetched_at", 0)
    return stored if abs(age) < VALIDATORS_TRUSTED_FOR.total_seconds() else None


def with_trusted_validators(
    outcome: Outcome, before: WatchState, reply: Fetched | Failure, now: datetime
) -> Outcome:
    """Note that the whole page was fetched, and stop using a validator that missed a change."""
    state = outcome.state
    old, new = before.validators, state.validators
    if outcome.failure or isinstance(reply, Failure) or reply.status == 304:
        return outcome
    if new == Validators() or new != reply.validators:
        return outcome
    stale = set(state.memory.get("validators", {}).get("stale", ()))
    # A new token or counter under the same validator is harmless. Only a real change makes it stale.
    if old.target == new.target and any(edit.is_news or edit.noise in _WITHHELD for edit in outcome.edits):
        if new.etag and new.etag == old.etag:
            stale |= {"etag", "last_modified"}
        if new.last_modified and new.last_modified == old.last_modified:
            stale.add("last_modified")
    trusted = Validators(
        None if "etag" in stale else new.etag,
        None if "last_modified" in stale else new.last_modified,
        new.target,
    )
    state = state.with_memory(validators={"fetched_at": now.timestamp(), "stale": sorted(stale)})
    return replace(outcome, state=replace(state, validators=trusted))
