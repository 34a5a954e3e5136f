import feedparser

from lookout.store import presence
from tests.support.site import Reply
from tests.support.watching import pricing


def entries(web, path="/feed.atom"):
    reply = web.get(path)
    feed = feedparser.parse(reply.content)
    assert reply.headers["content-type"].startswith("application/atom+xml")
    assert not feed.bozo and feed.version == "atom10" and feed.feed.id and feed.feed.updated
    return feed.entries


def test_the_feed_has_an_entry_for_each_alert_with_a_lasting_id(serve):
    web = serve('tags = ["shop"]')
    web.check(pricing())
    assert entries(web) == []
    alerts = [web.check(pricing(price))["alerts"][0] for price in (59, 69)]
    found = entries(web)
    assert [entry.title for entry in found] == [f"page: {alert['summary']}" for alert in reversed(alerts)]
    assert "<del>$59</del><ins>$69</ins> a month" in found[0].content[0].value
    assert found[0].link == web.site.url("/page")
    web.patch("/api/v1/watches/page", json={"name": "renamed"})
    web.headers["Host"] = "localhost:1"
    assert [entry.id for entry in entries(web)] == [f"urn:lookout:alert:{a['id']}" for a in reversed(alerts)]
    assert [len(entries(web, f"/feed.atom?{query}")) for query in ("tag=Shop", "tag=no", "limit=1")] == [
        2,
        0,
        1,
    ]


def test_healthz_fails_when_the_scheduler_shows_no_life(serve, clock):
    web = serve("paused = true")
    assert web.get("/healthz").json() == {"status": "ok"}
    clock.advance(minutes=4)
    assert web.get("/healthz").status_code == 503
    assert "shown no life" in web.get("/").text and "lookout_stalled 1" in web.get("/metrics").text
    presence.pulse(web.app.store, clock())
    assert web.get("/healthz").status_code == 200


def test_healthz_fails_when_a_due_watch_is_never_checked_but_not_for_a_failing_site(web, clock):
    clock.advance(minutes=7)
    presence.pulse(web.app.store, clock())
    stalled = web.get("/healthz")
    assert stalled.status_code == 503 and "no check has ended" in stalled.json()["error"]
    assert web.check(Reply("Down", 500))["status"] == "failed"
    assert web.get("/healthz").status_code == 200


def test_metrics_are_in_prometheus_format(web):
    for page in (pricing(), pricing(views=107), pricing(59)):
        web.check(page)
    web.patch("/api/v1/watches/page", json={"name": 'a "b" \\'})
    reply = web.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    lines = reply.text.splitlines()
    assert {
        "lookout_stalled 0",
        'lookout_watches{health="ok"} 1',
        "lookout_alerts_unread 1",
        r'lookout_watch_changes_told_total{watch="a \"b\" \\"} 1',
        r'lookout_watch_changes_held_total{watch="a \"b\" \\"} 1',
        "# TYPE lookout_watch_changes_told_total counter",
    } <= set(lines)
    typed = {line.split()[2] for line in lines if line.startswith("# TYPE")}
    assert typed == {line.split()[0].partition("{")[0] for line in lines if not line.startswith("#")}
