import json

import pytest

from tests.support.watching import pricing

HOST = "t.pixel.example"
PAGE = pricing(
    extra=f'<img src="https://{HOST}/p.gif?visitor=42"><iframe src="//form.jotform.com/1"></iframe>'
)


@pytest.fixture(autouse=True)
def checked(watcher):
    watcher.configure('screens = ["guests"]', settings='sanctioned_hosts = ["jotform.com"]')
    assert watcher.kinds(PAGE) == [["guest"]]


def listed(lookout):
    rows = map(json.loads, lookout("guests", "list", "--json").stdout.splitlines())
    return [(row["watch"], row["host"], row["ruling"], row["reason"]) for row in rows]


def test_the_queue_comes_first_with_its_evidence(lookout):
    assert [row[:3] for row in listed(lookout)] == [
        ("page", HOST, "flagged"),
        ("page", "form.jotform.com", "sanctioned"),
    ]
    shown = " ".join(lookout("guests").output.split())
    assert "/p.gif" in shown
    assert "not run" in shown
    assert "visitor" not in shown


def test_a_ruling_keeps_its_reason_and_no_check_edits_it(lookout, watcher):
    lookout("guests", "allow", f"https://{HOST.upper()}/p.gif", "--reason", "our own counter")
    before = listed(lookout)
    assert ("page", HOST, "allowed", "our own counter") in before
    watcher.clock.advance(days=8)
    assert watcher.kinds(PAGE, PAGE + "<!-- again -->") == [[], []]
    assert listed(lookout) == before


def test_a_denied_host_alerts_when_it_returns(lookout, watcher):
    watcher.check(pricing())
    lookout("guests", "deny", HOST, "--reason", "tracks visitors", "--watch", "page")
    assert watcher.kinds(pricing(), PAGE, PAGE) == [[], ["guest"], []]


def test_a_later_ruling_replaces_an_earlier_one(lookout):
    lookout("guests", "allow", "new.example", "--reason", "planned")
    lookout("guests", "deny", "new.example", "--reason", "dropped")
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
