import base64
import gzip
import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookout.fetch import robots
from lookout.model.fetching import Cause
from tests.support.site import Reply

FORBID = "User-agent: *\nDisallow: /secret\n"


def allowed(body, path, token=robots.TOKEN):
    return robots.allows(robots.lines_for(body, token), f"http://shop.test{path}")


def test_the_standard_cases_pass_except_where_they_depart_from_the_standard(suites):
    cases = [
        case for case in json.loads((suites / "robots/cases.json").read_text()) if not case["google_specific"]
    ]
    missed = []
    for case in cases:
        body = base64.b64decode(case["robots_b64"]) if "robots_b64" in case else case["robots"].encode()
        if robots.allows(robots.lines_for(body, case["agent"]), case["url"]) != case["allowed"]:
            missed.append(case)
    itself = [case for case in missed if case["url"].endswith("/robots.txt")]
    unescaped = [case for case in missed if "non-ascii-paths" in case["id"]]
    assert (len(cases), len(missed), len(itself), len(unescaped)) == (378, 7, 4, 3), missed


@pytest.mark.parametrize(
    "body",
    [
        FORBID.encode("utf-8-sig"),
        FORBID.encode("utf-16"),
        FORBID.replace("\n", "\r").encode(),
        b"\r\n  USER-AGENT : LOOKOUT/2.0 # us\r\n\r\ndisallow:/secret\r\nUser-agent: *\r\nDisallow: /",
        b"User-agent: look\nDisallow: /\nUser-agent: *\nDisallow: /secret",
        b"#" * 500_000 + b"\n" + FORBID.encode() + b"#" * 100_000 + b"\nDisallow: /",
    ],
    ids=lambda body: repr(body[:20]),
)
def test_a_file_means_the_same_however_it_is_written(body):
    assert (allowed(body, "/secret/page"), allowed(body, "/open")) == (False, True)


def test_crawl_delay_belongs_to_the_agents_named_before_it():
    def delay(text):
        return robots.crawl_delay(robots.lines_for(text.encode())).total_seconds()

    assert delay("User-agent: *\nCrawl-delay: 2.5") == 2.5
    assert delay("User-agent: other\nCrawl-delay: 9\nUser-agent: *\nDisallow: /a") == 0
    assert delay("User-agent: *\nCrawl-delay: soon") == 0
    assert delay("User-agent: *\nCrawl-delay: 1e300") == 12 * 3600


@given(
    st.lists(
        st.sampled_from([b"User-agent:", b"Disallow:", b"Crawl-delay:", b"*", b"$", b"\n", b"/"])
        | st.binary()
    )
)
def test_any_file_gives_an_answer_and_allows_itself(parts):
    body = b"User-agent: *\n" + b"".join(parts)
    assert allowed(body, "/robots.txt") and allowed(body, "/a?b") in (True, False)
    assert robots.crawl_delay(robots.lines_for(body)) >= timedelta(0)


def test_a_forbidden_page_is_not_requested_unless_the_watch_is_exempt(fetch, site):
    site["/robots.txt"], site["/secret"] = FORBID, "Hello"
    assert fetch(site.url("/secret"), force=True).cause is Cause.ROBOTS
    assert site.hits("/secret") == []
    assert fetch(site.url("/secret"), robots=False).body == b"Hello"


def test_a_redirect_obeys_the_site_that_it_leads_to(fetch, site, make_site):
    other = make_site()
    other["/robots.txt"] = FORBID
    site["/"] = Reply(status=302, headers={"Location": other.url("/secret")})
    assert fetch(site.url()).cause is Cause.ROBOTS
    assert other.hits("/secret") == []


def test_it_is_fetched_once_for_all_watches_and_processes_and_again_after_a_day(fetch, site, clock):
    site["*"] = "Hello"
    for _ in range(2):
        fetch.start(clock=clock)
        fetch.all([site.url(f"/{number}") for number in range(20)])
    assert len(site.hits("/robots.txt")) == 1
    clock.advance(hours=25)
    fetch(site.url())
    clock.advance(days=-300)
    fetch(site.url())
    assert len(site.hits("/robots.txt")) == 3


@pytest.mark.parametrize("how", ["restart", "an hour"])
def test_a_refusal_is_read_again_sooner(fetch, site, clock, how):
    site["/robots.txt"], site["/secret"] = FORBID, "Hello"
    fetch.start(clock=clock)
    fetch(site.url("/secret"))
    site["/robots.txt"] = ""
    assert fetch(site.url("/secret")).cause is Cause.ROBOTS
    fetch.start(clock=clock) if how == "restart" else clock.advance(minutes=61)
    assert fetch(site.url("/secret")).body == b"Hello"


def test_an_outage_is_shared_by_those_waiting_and_then_forgotten(fetch, site):
    site["/robots.txt"], site["*"] = Reply(status=503), "Hello"
    failures = {(f.cause, f.message) for f in fetch.all([site.url(f"/{number}") for number in range(9)])}
    assert failures == {(Cause.HTTP, "answered 503 Service Unavailable (at /robots.txt)")}
    assert len(site.requests) == 1
    site["/robots.txt"] = ""
    assert fetch(site.url()).body == b"Hello"


@pytest.mark.parametrize(
    "reply", [Reply(FORBID, 403), Reply(status=302, headers={"Location": "/robots.txt"})]
)
def test_a_file_that_is_not_to_be_had_allows_everything(fetch, site, reply):
    site["/robots.txt"], site["/secret"] = reply, "Hello"
    assert fetch(site.url("/secret")).body == b"Hello"


def test_a_moved_and_oversized_file_is_obeyed(fetch, site):
    site["/robots.txt"] = Reply(status=301, headers={"Location": "/rules"})
    site["/rules"] = Reply(
        gzip.compress(FORBID.encode() + b"#\n" * 10**6), headers={"Content-Encoding": "gzip"}
    )
    assert fetch(site.url("/secret")).cause is Cause.ROBOTS
