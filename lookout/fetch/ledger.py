"""A ledger for commands that store nothing."""

from collections.abc import Callable

from lookout.model.fetching import SiteRecord


class MemoryLedger:
    def __init__(self) -> None:
        self._sites: dict[str, SiteRecord] = {}
        self._sessions: dict[str, str] = {}

    async def site(self, site: str) -> SiteRecord:
        return self._sites.get(site, SiteRecord())

    async def change_site(self, site: str, change: Callable[[SiteRecord], SiteRecord]) -> SiteRecord:
        self._sites[site] = change(self._sites.get(site, SiteRecord()))
        return self._sites[site]

    async def session(self, watch: str) -> str | None:
        return self._sessions.get(watch)

    async def save_session(self, watch: str, session: str) -> None:
        self._sessions[watch] = session
