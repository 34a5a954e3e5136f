from tests.support.site import Reply
from tests.support.watching import pricing


def hooks(site, *paths, keys=""):
    for path in paths:
        site[path] = "ok"
    return "".join(f'[[notify]]\nwebhook = "{site.url(path)}"\n{keys}\n' for path in paths)


def prices_posted(site, path):
    return [alert["edits"][0]["after"][:3] for alert in site.posted(path)]


def test_a_failing_channel_is_retried_in_order_and_holds_up_no_other(watcher, site, clock):
    watcher.configure(tables=hooks(site, "/good", "/flaky"))
    site["/flaky"] = Reply("", 500)
    watcher.kinds(pricing(), pricing(59), pricing(69))
    assert len(watcher.deliver()) == 1
    assert prices_posted(site, "/good") == ["$59", "$69"]
    assert len(watcher.shown) == 2

    tries = []
    for _ in range(8):
        clock.advance(seconds=1)
        tries.append(len(watcher.deliver()))
    assert tries == [0, 1, 0, 0, 0, 1, 0, 0]

    site["/flaky"] = "ok"
    clock.advance(minutes=1)
    assert watcher.deliver() == watcher.deliver() == []
    assert prices_posted(site, "/flaky") == ["$59"] * 4 + ["$69"]
    assert len({alert["id"] for alert in site.posted("/flaky")}) == 2
    assert len(site.posted("/good")) == 2


def test_check_delivers_what_waits_whatever_its_retry_time(watcher, site, lookout):
    watcher.configure(tables=hooks(site, "/hook"))
    site["/hook"] = Reply("", 503)
    site["/page"] = pricing()
    lookout("check")
    site["/page"] = pricing(59)
    assert "Not delivered" in lookout("check", status=1).stderr
    site["/hook"] = "ok"
    lookout("check")
    assert prices_posted(site, "/hook") == ["$59", "$59"]


def test_a_permanent_refusal_is_shown_and_kept_for_a_resend(watcher, site, lookout):
    watcher.configure(tables=hooks(site, "/hook"))
    site["/hook"] = Reply("", 404)
    watcher.kinds(pricing(), pricing(59))
    assert watcher.deliver()[0].refusal.permanent
    watcher.clock.advance(days=1)
    assert watcher.deliver() == []
    assert "1 alert refused" in lookout("list").stdout
    site["/hook"] = "ok"
    lookout("alerts", "--resend")
    watcher.deliver()
    assert prices_posted(site, "/hook") == ["$59", "$59"]
    assert "refused" not in lookout("list").stdout


def test_a_mended_address_inherits_what_the_mistyped_one_was_owed(watcher, site):
    watcher.configure(tables=f'[[notify]]\nwebhook = "{site.url("/hoko")}"')
    watcher.kinds(pricing(), pricing(59))
    watcher.deliver()
    watcher.configure(tables=hooks(site, "/hook"))
    watcher.deliver()
    assert prices_posted(site, "/hook") == ["$59"]


def test_tags_route_watches_to_channels(watcher, site):
    tables = (
        hooks(site, "/all")
        + hooks(site, "/shop", keys='tags = ["shop"]')
        + hooks(site, "/law", keys='tags = ["law"]')
    )
    watcher.configure('tags = ["shop"]', tables)
    watcher.kinds(pricing(), pricing(59))
    watcher.deliver()
    assert [len(site.posted(path)) for path in ("/all", "/shop", "/law")] == [1, 1, 0]


def test_quiet_hours_and_a_digest_delay_alerts_and_drop_none(watcher, site, clock):
    tables = hooks(site, "/quiet", keys='quiet_hours = "10:00-14:00"') + hooks(
        site, "/daily", keys='digest = "18:00"'
    )
    watcher.configure(tables=tables, settings='timezone = "UTC"')
    watcher.kinds(pricing(), pricing(59), pricing(69))
    counts = []
    for _ in ("12:00", "15:00", "18:00"):
        watcher.deliver()
        counts.append([len(watcher.shown), len(site.posted("/quiet")), len(site.posted("/daily"))])
        clock.advance(hours=3)
    assert counts == [[2, 0, 0], [2, 2, 0], [2, 2, 2]]


def test_a_channel_without_its_secret_keeps_its_alerts(watcher, site, monkeypatch):
    site["/hook"] = "ok"
    watcher.configure(tables='[[notify]]\nwebhook = "${HOOK}"')
    watcher.kinds(pricing(), pricing(59))
    assert "HOOK" in str(watcher.deliver()[0])
    monkeypatch.setenv("HOOK", site.url("/hook"))
    watcher.clock.advance(minutes=1)
    watcher.deliver()
    assert prices_posted(site, "/hook") == ["$59"]
