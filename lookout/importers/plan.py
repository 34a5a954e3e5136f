"""Decides what an import adds to a configuration. Nothing is written here."""

from dataclasses import dataclass, field
from typing import Any

from lookout import notify
from lookout.config.requests import url as parse_url
from lookout.config.urls import Names, name_of, shown_url, split_url, without_login
from lookout.config.values import BadValueError
from lookout.config.variables import Variables
from lookout.importers.drafts import Draft, Haul, Loss
from lookout.importers.sealing import Vault, sealed
from lookout.model.settings import Channel, Config
from lookout.model.watch import Watch


@dataclass
class Entry:
    """What becomes of one draft."""

    draft: Draft
    name: str
    result: str  # "added", "present" or "skipped"
    table: dict[str, Any] = field(default_factory=dict)  # to append, if it is added
    versions: int = 0  # earlier versions that are new to the store

    @property
    def carried(self) -> list[str]:
        return [key for key in self.table if key not in ("name", "url")]

    @property
    def losses(self) -> list[Loss]:
        if self.draft.refusal:
            return [Loss("the watch", self.draft.refusal)]
        lost = dict.fromkeys(self.draft.losses)
        return [loss for loss in lost if self.result == "added" or loss.what == "history"]

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "url": shown_url(self.draft.url) or None,
            "result": self.result,
            "carried": self.carried,
            "versions": self.versions,
            "not_carried": [loss.to_json() for loss in self.losses],
        }


@dataclass
class Plan:
    origin: str
    entries: list[Entry]
    channels: list[dict[str, Any]]  # `[[notify]]` tables to append
    channel_labels: list[str]
    variables: dict[str, str] = field(repr=False)  # to add to lookout.env
    losses: list[Loss]

    def to_json(self) -> dict[str, Any]:
        return {
            "watches": [entry.to_json() for entry in self.entries],
            "channels": self.channel_labels,
            "variables": list(self.variables),
            "not_carried": [loss.to_json() for loss in self.losses],
        }


def plan_import(haul: Haul, config: Config) -> Plan:
    vault = Vault(Variables(config.path))
    entries = _entries(haul.drafts, config)
    added = [entry for entry in entries if entry.result == "added"]
    plan = Plan(haul.origin, entries, [], [], vault.new, list(haul.losses))
    _plan_channels(plan, haul, config, vault)
    for entry in added:
        entry.table = sealed(entry.draft, entry.name, vault)
    return plan


def _entries(drafts: list[Draft], config: Config) -> list[Entry]:
    present = _present(drafts, config)
    names = Names(config.watches)
    firsts: dict[str, Entry] = {}
    entries = []
    for place, draft in enumerate(drafts):
        wanted = draft.title or (name_of(draft.url) if draft.url else f"entry {place + 1}")
        likeness = repr((draft.url, {**draft.values, "tags": None}, draft.channels))
        if not draft.refusal and place not in present and (first := firsts.get(likeness)):
            first.draft.add_tags(draft.values.get("tags", ()))
            draft.refusal = f"It is the same as '{first.name}'."
        if draft.refusal:
            entries.append(Entry(draft, wanted, "skipped"))
            continue
        name = present.get(place)
        entries.append(Entry(draft, name or names.claim(wanted), "present" if name else "added"))
        firsts.setdefault(likeness, entries[-1])
    return entries


def _present(drafts: list[Draft], config: Config) -> dict[int, str]:
    """The watch that each draft is already, by the draft's place.

    That is one at the same address with the same name, or else one that asks and selects the same.
    So a watch that was edited or renamed since an earlier import is still known.
    """
    unclaimed: dict[str, dict[str, Watch]] = {}
    for watch in config.watches.values():
        unclaimed.setdefault(watch.request.url, {})[watch.name] = watch
    found = {}
    for by_name in (True, False):
        for place, draft in enumerate(drafts):
            candidates = unclaimed.get(without_login(draft.url)[0])
            if not candidates or draft.refusal or place in found:
                continue
            if by_name:
                name = draft.title or name_of(draft.url)
            else:
                name = next((watch.name for watch in candidates.values() if _reads_alike(draft, watch)), "")
            if candidates.pop(name, None):
                found[place] = name
    return found


def _reads_alike(draft: Draft, watch: Watch) -> bool:
    if not draft.values.keys() - {"tags"}:  # a bare address asks only that the page be watched
        return True
    select = tuple(selector.strip() for selector in draft.values.get("select", ()))
    return (select, draft.values.get("body")) == (watch.rules.select, watch.request.body)


def _plan_channels(plan: Plan, haul: Haul, config: Config, vault: Vault) -> None:
    """A channel that not all of the watches had gets a tag, and so do the watches that had it."""
    drafts = [entry.draft for entry in plan.entries if entry.result != "skipped"]
    users: dict[str, list[Draft]] = {}
    for draft in (entry.draft for entry in plan.entries if entry.result == "added"):
        for written in draft.channels:
            users.setdefault(written, []).append(draft)
    existing = {channel.target[0]: channel for channel in config.channels if channel.target}
    tags = Names(tag for channel in config.channels for tag in channel.tags)
    tags.taken.update(tag for watch in config.watches.values() for tag in watch.tags)
    for written, its_drafts in users.items():
        is_webhook = written.lower().startswith(("http://", "https://"))
        label = "webhook" if is_webhook else split_url(written)[0].lower() or "unknown"
        url = _usable(written, is_webhook)
        if url is None:
            plan.losses.append(Loss(f"a channel ({label})", "its URL is not one that Lookout can send to"))
            continue
        if url in existing:
            route = list(existing[url].tags[:1])
        else:
            is_common = written in haul.common_channels and all(written in draft.channels for draft in drafts)
            route = [] if is_common else [tags.claim(f"via-{label}")]
            table = {"webhook" if is_webhook else "url": vault.reference(f"notify {label}", url)}
            plan.channels.append(table | {"tags": route} if route else table)
            plan.channel_labels.append(f"{label}, for {f'the tag {route[0]}' if route else 'all watches'}")
            if is_webhook:
                plan.losses.append(Loss("a webhook's body", "it now gets Lookout's JSON; see docs/alerts.md"))
        for draft in its_drafts:
            draft.add_tags(route)


def _usable(url: str, is_webhook: bool) -> str | None:
    if not is_webhook:
        return None if notify.channel_problem(Channel("", "apprise", "", (url,))) else url
    try:
        return parse_url(url)
    except BadValueError:
        return None
