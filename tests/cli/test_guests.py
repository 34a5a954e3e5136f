import json

import pytest

from tests.support.watching import pricing

HOST, FORMS = "127.0.0.2", "127.0.0.3"


@pytest.fixture(autouse=True)
def page(watcher, make_site):
    """A page with a pixel and a form, checked once on a machine with no browser."""
    pixel, form = make_site(host=HOST).url("/p.gif?visitor=42"), make_site(host=FORMS).url()
    markup = pricing(extra=f'<img src="{pixel}"><iframe src="{form}"></iframe>')
    watcher.configure(
        'screens = ["guests"]', settings=f'sanctioned_hosts = ["{FORMS}"]\nbrowser_path = "none"'
    )
    assert watcher.kinds(markup) == [["guest"]]
    return markup


def listed(lookout):
    rows = map(json.loads, lookout("guests", "list", "--json").stdout.splitlines())
    return [(row["watch"], row["host"], row["ruling"], row["reason"]) for row in rows]


def test_the_queue_comes_first_with_its_evidence(lookout):
    assert [row[:3] for row in listed(lookout)] == [
        ("page", HOST, "flagged"),
        ("page", FORMS, "sanctioned"),
    ]
    shown = " ".join(lookout("guests").output.split())
    assert "/p.gif" in shown
    assert "not run" in shown
    assert "visitor" not in shown


def test_a_ruling_keeps_its_reason_and_no_check_edits_it(lookout, watcher, page):
    lookout("guests", "allow", f"https://{HOST}/p.gif", "--reason", "our own counter")
    before = listed(lookout)
    assert ("page", HOST, "allowed", "our own counter") in before
    watcher.clock.advance(days=8)
    assert watcher.kinds(page, page + "<!-- again -->") == [[], []]
    assert listed(lookout) == before


def test_a_denied_host_alerts_when_it_returns(lookout, watcher, page):
    watcher.check(pricing())
    lookout("guests", "deny", HOST, "--reason", "tracks visitors", "--watch", "page")
    assert watcher.kinds(pricing(), page, page) == [[], ["guest"], []]


def test_a_later_ruling_replaces_an_earlier_one(lookout):
    lookout("guests", "allow", "new.example", "--reason", "planned")
    lookout("guests", "deny", "NEW.example", "--reason", "dropped")
    assert [row for row in listed(lookout) if row[1] == "new.example"] == [
        (None, "new.example", "denied", "dropped")
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["not a host", "--reason", "x"], "not a host name"),
        ([HOST, "--reason", " "], "needs a reason"),
        ([HOST], "--reason"),
        ([HOST, "--reason", "x", "--watch", "other"], "other"),
    ],
)
def test_a_bad_ruling_is_refused_and_nothing_is_written(lookout, arguments, said):
    before = listed(lookout)
    assert said in lookout("guests", "allow", *arguments, status=2).stderr
    assert listed(lookout) == before
