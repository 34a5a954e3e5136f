"""A fetch without a browser: one request, and its redirects."""

from lookout.fetch.cookies import Jar
from lookout.fetch.failing import conceal
from lookout.fetch.hops import (
    MOST_REDIRECTS,
    PLAIN_HEADERS,
    body_would_leave,
    location_of,
    redirect_target,
    too_many_redirects,
    type_of_body,
    url_digest,
    web_url,
)
from lookout.fetch.stack import httpx
from lookout.fetch.statuses import MISSING, SUCCESS
from lookout.fetch.visit import Visit
from lookout.fetch.wire import Hop, Reading, Reply
from lookout.model.fetching import Fetched, Validators

_PAGE_OR_ITS_ABSENCE = frozenset((*SUCCESS, *MISSING))


async def fetch_plainly(visit: Visit, jar: Jar, validators: Validators | None) -> Fetched:
    request = visit.watch.request
    body = None if request.body is None else request.body.encode(errors="replace")
    url, method, route = visit.url, request.method.upper(), visit.route
    if request.redirect_only:
        reply = await visit.wire.send(_hop(visit, jar, url, method, body), route, Reading((), 0))
        jar.learn(reply)
        return await _where_it_leads(visit, reply)
    statuses = _PAGE_OR_ITS_ABSENCE if request.await_page else SUCCESS
    reading = Reading(statuses, visit.manners.max_size, visit.body_begins)
    for _ in range(MOST_REDIRECTS + 1):
        hop = _hop(visit, jar, url, method, body)
        target = None if url is visit.url else url_digest(url)
        conditions = _conditions(validators, target) if method == "GET" else {}
        hop.headers.update(conditions)
        reply = await visit.wire.send(hop, route, reading)
        jar.learn(reply)
        if (location := location_of(reply)) is None:
            unchanged = reply.status == 304 and bool(conditions)
            await visit.accept(reply, expected=unchanged)
            kept = validators if validators and unchanged else _validators(reply, target)
            return visit.fetched(reply, kept)
        url, route = redirect_target(location), await visit.wire.onward(route, reply)
        if reply.status == 303 or (reply.status < 303 and method == "POST"):
            method, body = "HEAD" if method == "HEAD" else "GET", None
        if body is not None and not visit.credentials.belong_to(url):
            raise body_would_leave(url)
        await visit.admit(url, route)
    raise too_many_redirects()


def _hop(visit: Visit, jar: Jar, url: httpx.URL, method: str, body: bytes | None) -> Hop:
    headers = dict(PLAIN_HEADERS)
    if cookies := jar.header_for(url):
        headers["Cookie"] = cookies
    if body:
        headers["Content-Type"] = type_of_body(body)
    return Hop(url, visit.credentials.added_to(headers, url), method, body)


def _conditions(validators: Validators | None, target: str | None) -> dict[str, str]:
    """Validators go only to the URL that gave them: another could answer 304 for a page never seen."""
    if validators is None or validators.target != target:
        return {}
    conditions = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
    return {name: value for name, value in conditions.items() if value}


def _validators(reply: Reply, target: str | None) -> Validators:
    etag, modified = reply.headers.get("etag"), reply.headers.get("last-modified")
    if modified == reply.headers.get("date"):
        modified = None  # it could change again within this second, and keep its date
    if reply.status not in SUCCESS or not (etag or modified):
        return Validators()
    return Validators(etag, modified, target)


async def _where_it_leads(visit: Visit, reply: Reply) -> Fetched:
    location = location_of(reply)
    await visit.accept(reply, expected=location is not None)
    if location is None:
        text = "Does not redirect"
    else:
        target = str(web_url(location, with_fragment=True) or location)
        text = f"Redirects to {conceal(target, visit.watch.secrets)}"
    status = reply.status if reply.status in MISSING else 200
    return Fetched(visit.watch.url, f"{text}\n".encode(), status, "text/plain; charset=utf-8")
