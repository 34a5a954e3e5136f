"""Reads one page the way a watch would, without comparing or storing it."""

import asyncio
import mimetypes
from collections.abc import Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lookout.app.application import App, DatabaseFetchStore
from lookout.config import edit, watch_from
from lookout.config.urls import normalise_source
from lookout.decide.conditions import apply_conditions
from lookout.decide.evidence import page_of, snapshot_of
from lookout.decide.following import without_product
from lookout.decide.pending import news_in
from lookout.extract.documents import read
from lookout.fetch.crawl import survey
from lookout.fetch.fetcher import Fetcher
from lookout.fetch.sites import InMemoryFetchStore
from lookout.model.detection import Edit
from lookout.model.errors import UsageError
from lookout.model.fetching import Cause, Failure, Fetched, FetchStore, SiteRecord, system_clock
from lookout.model.page import Page
from lookout.model.settings import Conditions, Config, Rules, Watch
from lookout.model.sources import COMMAND
from lookout.model.text import did_you_mean, inert, plural, scrub
from lookout.model.threads import in_thread
from lookout.screens.wrong_page import BROWSER_CURE, wrong_page
from lookout.store import Store
from lookout.store.schema import dump_price

_PURPOSES = {
    "product": "A product",
    "document": "A document",
    "status": "A status page",
    "figure": "A figure",
}


@dataclass(frozen=True)
class Preview:
    page: Page
    warning: str | None  # why a watch would not take this for the real page
    secrets: tuple[str, ...] = ()
    cannot_fire: str | None = None  # why a condition has nothing to read here
    met: tuple[Edit, ...] = ()  # what the conditions would tell at the first check
    has_conditions: bool = False

    @property
    def purpose(self) -> str:
        """What the page is taken for, in words."""
        if self.page.purpose == "list":
            return f"A list of {plural(len(self.page.items), 'item')}"
        return _PURPOSES[self.page.purpose]

    def safe(self, text: str) -> str:
        return inert(scrub(text, self.secrets))

    def to_json(self) -> dict[str, Any]:
        page, product = self.page, self.page.product
        notes = (*page.notes, *product.notes, self.warning, self.cannot_fire)
        return {
            "title": self.safe(page.title) if page.title else None,
            "kind": page.kind,
            "blocks": [
                {
                    "text": self.safe(block.text),
                    "role": block.role,
                    "section": self.safe(block.section) or None,
                }
                for block in page.blocks
            ],
            "product": {
                "price": dump_price(product.price),
                "currency": product.currency,
                "in_stock": product.in_stock,
            },
            "notes": [self.safe(note) for note in notes if note],
            "purpose": page.purpose,
            "items": [
                {"title": self.safe(i.title), "link": i.link and self.safe(i.link), "text": self.safe(i.text)}
                for i in page.items
            ],
        }


def is_file(target: str) -> bool:
    try:
        return "://" not in target and Path(target).exists()
    except OSError:  # too long for a path
        return False


def watch_of(target: str, table: dict[str, Any], config: Config) -> Watch:
    """The watch with this name, or a new one for this URL, with the keys in `table` set."""
    if watch := config.watches.get(target):
        tried = watch_from({**edit.watch_table(config.path, target), **table}, config) if table else watch
        return replace(tried, secrets=(*tried.secrets, *watch.secrets))
    host = target.partition("/")[0]
    is_path = host in ("", ".", "..") or host.lower().endswith(
        (".html", ".htm", ".json", ".xml", ".pdf", ".txt", ".csv")
    )
    if is_path or not ("." in host or ":" in host or host == "localhost"):
        raise UsageError(f"'{target}' is no URL, file or watch.{did_you_mean(target, config.watches)}")
    # Without a name of its own, it could pick up the session of a watch that has the derived one.
    return replace(watch_from({"url": normalise_source(target), **table}, config), name="")


class ReadOnlyFetchStore(DatabaseFetchStore):
    """Stores nothing, but still obeys a site's stored pause and delay."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._changed: dict[str, SiteRecord] = {}

    async def site(self, site: str) -> SiteRecord:
        return self._changed.get(site) or await super().site(site)

    async def change_site(self, site: str, change: Callable[[SiteRecord], SiteRecord]) -> SiteRecord:
        self._changed[site] = change(await self.site(site))
        return self._changed[site]

    async def save_session(self, watch: str, session: str) -> None:
        """A preview's cookies end with it."""


@contextmanager
def read_only_fetch_store(config: Config) -> Iterator[FetchStore]:
    """What is known of sites and sessions. No database is created for it."""
    if not config.database.exists():
        yield InMemoryFetchStore()
        return
    with closing(Store(config.database)) as store:
        yield ReadOnlyFetchStore(store)


def preview_target(config: Config, target: str, table: dict[str, Any]) -> Preview | Failure:
    """Read a watch's page, a URL or a file, with the keys in `table` set."""
    if target not in config.watches and is_file(target):
        return _preview_file(
            Path(target), watch_of("http://localhost/", table, config), config.limits.max_size
        )
    if target in config.watches and config.database.exists():
        with App(config) as app:
            config = app.config  # only the database knows the watch's former secrets
    watch = watch_of(target, table, config)
    with read_only_fetch_store(config) as fetch_store:
        return asyncio.run(_preview_watch(config, watch, fetch_store))


def preview_added(app: App, watch: Watch) -> Preview | Failure:
    """Read a new watch's page. The fetch is remembered, so that the first check keeps the site's delay."""
    return asyncio.run(_preview_watch(app.config, watch, DatabaseFetchStore(app.store)))


async def _preview_watch(config: Config, watch: Watch, fetch_store: FetchStore) -> Preview | Failure:
    if watch.problem:
        return Failure(Cause.CONFIG, watch.problem)
    async with aclosing(Fetcher(config.limits, fetch_store, system_clock)) as fetcher:
        fetched = await fetch_whole(fetcher, watch)
    return fetched if isinstance(fetched, Failure) else await in_thread(preview_of, watch, *fetched)


async def fetch_whole(fetcher: Fetcher, watch: Watch) -> tuple[Fetched, tuple[str, ...]] | Failure:
    """The page with its frames and next pages, and notes on what a check would read and follow."""
    reply = await fetcher.fetch(watch, urgent=True)
    return reply if isinstance(reply, Failure) else await survey(fetcher, watch, reply, read, system_clock())


def _preview_file(path: Path, watch: Watch, max_size: int) -> Preview | Failure:
    with path.open("rb") as file:
        body = file.read(max_size + 1)
    if len(body) > max_size:
        raise UsageError(f"{path} is larger than max_size ({max_size:,} bytes). Raise that under [settings].")
    content_type = mimetypes.guess_type(path.name)[0] or ""
    reply = Fetched(path.resolve().as_uri(), body, content_type=content_type)
    return preview_of(watch, reply)


def preview_of(watch: Watch, reply: Fetched, notes: tuple[str, ...] = ()) -> Preview | Failure:
    """The reply under the watch's rules and conditions."""
    found = preview_reply(reply, watch.rules, watch.secrets)
    if isinstance(found, Failure) and watch.follow:  # `select` may be meant for the followed pages
        found = preview_reply(reply, replace(watch.rules, select=()), watch.secrets)
    if isinstance(found, Failure):
        return found
    if notes:
        found = replace(found, page=replace(found.page, notes=found.page.notes + notes))
    met = apply_conditions(conditions_on(found.page, watch), (), found.page, None, {})
    if isinstance(met, Failure):
        return replace(found, cannot_fire=met.clause)
    if watch.follow and watch.conditions.disappears:
        return found
    return replace(found, met=news_in(met[0]), has_conditions=watch.conditions != Conditions())


def conditions_on(page: Page, watch: Watch) -> Conditions:
    """Those that a check holds the watch's own page to. Prices may be on the followed pages alone."""
    if watch.follow and isinstance(apply_conditions(watch.conditions, (), page, None, {}), Failure):
        return without_product(watch.conditions)
    return watch.conditions


def preview_reply(reply: Fetched, rules: Rules, secrets: tuple[str, ...] = ()) -> Preview | Failure:
    snapshot = snapshot_of(reply, None, system_clock())
    page = page_of(snapshot, rules, read)
    if isinstance(page, Failure):
        return Failure(page.cause, inert(scrub(page.message, secrets)))
    wrong = None if snapshot.status >= 400 or reply.url.startswith(COMMAND) else wrong_page(page, None)
    if not wrong and _has_empty_main(page):
        page = replace(page, notes=(*page.notes, f"Its main part is empty; {BROWSER_CURE}"))
    return Preview(page, wrong.message if wrong else None, secrets)


def _has_empty_main(page: Page) -> bool:
    """No failure, since a list with nothing in it yet looks the same."""
    if page.kind != "html" or page.selected or page.tree.find(".//script") is None:
        return False
    return page.tree.find(".//main") is not None and not any("/main" in block.path for block in page.blocks)
