import asyncio

import pytest

from lookout.extract import documents
from lookout.store import alerts, history, watches
from lookout.store.snapshots import load_snapshot
from tests.support.site import Reply
from tests.support.watching import PROSE, check_now, pricing

MAINTENANCE = "<html><title>Maintenance</title><body><h1>We are down for maintenance</h1></body></html>"


def test_each_status_in_turn(watcher):
    pages = [pricing(), pricing(), pricing(views=101), pricing(59, views=102), Reply("", 500)]
    results = [watcher.check(page) for page in pages]
    assert [each.status for each in results] == ["baseline", "unchanged", "noise", "changed", "failed"]
    [alert] = results[3].alerts
    assert alert.summary == "Pro plan: $49 → $59 (+20%)"
    assert alert.to_json()["edits"] == [{"before": "$49 a month", "after": "$59 a month"}]


@pytest.mark.parametrize(
    "bad", [Reply("", 429), Reply("busy", 503), Reply("", 200), Reply("", 404), MAINTENANCE, pricing()[:40]]
)
def test_a_failed_fetch_leaves_the_baseline(watcher, bad):
    results = [watcher.check(page) for page in (pricing(), bad, pricing(), pricing(59))]
    assert [each.status for each in results] == ["baseline", "failed", "unchanged", "changed"]
    assert [len(each.alerts) for each in results] == [0, 0, 0, 1]


def tagged(body, tag):
    def reply(request):
        fresh = request.headers["If-None-Match"] == tag
        return Reply("" if fresh else body, 304 if fresh else 200, {"ETag": tag})

    return reply


def test_a_304_is_healthy_and_a_new_tag_on_the_same_text_is_taken_up(watcher, site):
    pages = [tagged(pricing(), tag) for tag in ('"a"', '"a"', '"b"', '"b"')]
    assert [watcher.check(page).status for page in pages] == ["baseline", *["unchanged"] * 3]
    assert [hit.headers["If-None-Match"] for hit in site.hits("/page")] == [None, '"a"', '"a"', '"b"']


def test_a_change_that_could_not_be_read_is_not_lost_behind_a_304(watcher, tmp_path):
    broken = tmp_path / "broken"
    (tmp_path / "flaky.py").write_text(
        "import os\nfrom lookout import Edit, Verdict\n"
        f"def detect(c):\n    assert not os.path.exists({str(broken)!r})\n"
        "    return Verdict([Edit(c.seen.text, c.new.text)])\n"
    )
    watcher.configure('detector = "flaky.py"\ngate = false')
    watcher.check(tagged(pricing(), '"a"'))
    broken.touch()
    assert "AssertionError" in watcher.check(tagged(pricing(59), '"b"')).error
    broken.unlink()
    assert watcher.check().status == "changed"


@pytest.mark.parametrize(
    "edit",
    ['select = "#price"', 'remove = ".plan"', "ignore = ['\\d+']", 'detector = "word-set"\ngate = false'],
)
def test_editing_a_watch_raises_no_alert(watcher, edit):
    watcher.check(tagged(pricing(), '"a"'))
    watcher.configure(edit)
    assert watcher.kinds(None, pricing(views=101)) == [[], []]
    watcher.configure()
    assert watcher.kinds(None, pricing(59, views=102)) == [[], ["change"]]


def test_what_changed_outside_a_selector_is_no_news_once_the_selector_goes(watcher):
    watcher.configure('select = "#price"')
    watcher.kinds(pricing(), pricing(extra="<p>A new paragraph on refunds.</p>"))
    watcher.configure()
    assert watcher.kinds(pricing(extra="<p>A new paragraph on refunds.</p>", views=101)) == [[]]


def test_a_change_made_while_a_selector_is_edited_is_told(watcher):
    watcher.check(pricing())
    watcher.configure('select = "#price"')
    assert watcher.kinds(pricing(59)) == [["change"]]


def test_an_edited_selector_that_misses_fails_even_on_a_304(watcher):
    watcher.check(tagged(pricing(), '"a"'))
    watcher.configure('select = "#nothing"')
    assert "#nothing" in watcher.check().error


def test_a_new_url_starts_a_new_baseline(watcher, site):
    watcher.check(tagged(pricing(), '"a"'))
    site["/other"] = tagged(pricing(99), '"a"')
    watcher.configure(path="/other")
    result = watcher.check()
    assert (result.status, result.alerts) == ("baseline", ())


def test_a_mistyped_url_that_is_put_right_loses_nothing(watcher):
    watcher.check(pricing())
    watcher.configure(path="/typo")
    assert watcher.check().status == "failed"
    watcher.configure()
    assert watcher.kinds(pricing(59)) == [["change"]]


def test_a_new_name_on_a_vanished_url_keeps_the_history(watcher):
    watcher.check(pricing())
    watcher.configure(name="renamed")
    assert watcher.kinds(pricing(59)) == [["change"]]


def test_a_changed_guess_of_the_encoding_is_no_change(watcher):
    def page(token):
        text = f"<html><body><!-- {token} --><p>Цена на сегодня прежняя, заходите завтра.</p></body></html>"
        return Reply(text.encode("cp1251"), headers={"Content-Type": "text/html"})

    assert watcher.kinds(page("a"), page("ЁЁ ъъъ ЮЮ " * 40)) == [[], []]


def test_an_awaited_page_is_told_when_it_comes_and_when_it_goes(watcher):
    watcher.configure("await_page = true")
    pages = (Reply("No", 404), Reply("Still no", 404), pricing(), pricing(), Reply("", 410), Reply("", 404))
    summaries = [[alert.summary for alert in watcher.check(page).alerts] for page in pages]
    assert summaries == [[], [], ["The page is there now: Pricing"], [], ["The page is gone (404)"], []]


def test_every_raw_page_is_kept_and_takes_little_room(watcher):
    filler = "".join(f"<p>Clause {n}: {n**7:x} applies.</p>" for n in range(2000))
    pages = [pricing(40 + n, filler) for n in range(8)]
    watcher.kinds(*pages)
    with watcher.open() as app:
        checks = reversed(history.history(app.store, app.ids["page"]))
        assert [load_snapshot(app.store, check.snapshot_id).body().decode() for check in checks] == pages
        with app.store.read() as connection:
            sizes = connection.exec_driver_sql("SELECT length(data) FROM snapshots").scalars().all()
    assert sum(sizes[1:]) < sizes[0] < len(pages[0]) / 2


def test_rival_checks_raise_one_alert(watcher, site):
    watcher.check(pricing())
    site["/page"] = pricing(59)

    async def check(app):
        [result] = await check_now(app, ["page"])
        return result.status

    async def race(*apps):
        return await asyncio.gather(*map(check, apps))

    with watcher.open() as one, watcher.open() as two, watcher.open() as three:
        assert sorted(asyncio.run(race(one, two, three))) == ["changed", "unchanged", "unchanged"]
        assert len(alerts.list_alerts(one.store)) == 1
        assert watches.standings(one.store)["page"].changes_told == 1


def test_a_secret_that_the_page_echoes_is_in_no_alert(watcher, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "marmalade-sandwich")
    watcher.configure('headers = { X-Api-Key = "${SHOP_TOKEN}" }')
    watcher.check(pricing())
    [alert] = watcher.check(
        pricing(extra="<p>We have withdrawn your key marmalade-sandwich today.</p>")
    ).alerts
    assert "withdrawn" in alert.summary
    assert "marmalade" not in str(alert.to_json())


def test_data_that_turns_malformed_is_compared_as_text_on_both_sides(watcher):
    watcher.check('{\n"name": "kettle",\n"colour": "blue"\n}')
    [alert] = watcher.check('{\n"name": "kettle",\n"colour": "green",\n}').alerts
    assert [(edit.before, edit.after) for edit in alert.edits] == [('"colour": "blue"', '"colour": "green",')]


def test_a_new_token_in_the_markup_is_stored_without_a_parse(watcher, monkeypatch):
    watcher.check(pricing(extra="<!-- 4f9a -->"))
    monkeypatch.setattr("lookout.extract.documents.read", None)
    assert watcher.check(pricing(extra="<!-- 77c1 -->")).status == "unchanged"


def test_another_product_at_the_same_address_is_no_move_in_price(watcher):
    def product(name, price):
        return f"<html><body><h1>{name}</h1><p class='price'>${price}</p><button>Add to cart</button>{PROSE}"

    watcher.check(product("Oar", 49))
    [alert] = watcher.check(product("Sail", 300)).alerts
    assert "%" not in alert.summary


@pytest.mark.parametrize(
    "spoiling",
    [
        "UPDATE readings SET data = substr(data, 1, 40)",
        "UPDATE readings SET key = 'of another version'",
        "DELETE FROM readings",
    ],
)
def test_a_baseline_that_the_cache_has_lost_is_read_again(watcher, spoiling):
    watcher.check(pricing())
    with watcher.open() as app, app.store.write() as connection:
        assert connection.exec_driver_sql(spoiling).rowcount == 1
    assert [alert.summary for alert in watcher.check(pricing(59)).alerts] == ["Pro plan: $49 → $59 (+20%)"]


def test_a_restart_finds_the_baseline_in_the_cache(watcher, monkeypatch):
    watcher.check(pricing(extra="<p>We open at nine.</p>"))
    parsed = []
    monkeypatch.setattr(documents, "read", lambda *args, read=documents.read: parsed.append(1) or read(*args))
    assert watcher.check(pricing(extra="<p>We open at ten.</p>")).status == "changed"
    assert len(parsed) == 1
