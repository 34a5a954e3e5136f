import json
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from lookout import config
from lookout.app.doctor import examine
from lookout.store import Store, database
from tests.support.site import Reply


@pytest.fixture
def shop(lookout, site):
    """A watched page and a webhook. Call it to add to the configuration."""
    site["/"], site["/hook"] = "<h1>Plans</h1><p>Pro $49 a month</p>", "ok"

    def configure(watch="", hook="", settings=""):
        tables = f'[[watch]]\nname = "shop"\nurl = "{site.url()}"\n{watch}\n'
        lookout.configure(f'{tables}[[notify]]\nwebhook = "{site.url("/hook")}"\n{hook}', settings)

    configure()
    return configure


def said(lookout, level, *options, status=None):
    report = json.loads(lookout("doctor", "--json", *options, status=status).stdout)
    assert report["ok"] == all(finding["level"] != "problem" for finding in report["findings"])
    return "\n".join(f"{f['topic']}: {f['message']}" for f in report["findings"] if f["level"] == level)


def problems(lookout, now):
    return {f.topic: f.message for f in examine(config.load(lookout.path), now) if f.level == "problem"}


def test_a_sound_installation(lookout, shop, site):
    lookout("check")
    requests = len(site.requests)
    topics = {line.partition(":")[0] for line in said(lookout, "ok", status=0).splitlines()}
    assert topics >= {"configuration", "gate", "channels", "database", "checks"}
    assert "No daemon is running" in lookout("doctor").stdout
    assert len(site.requests) == requests


def test_before_the_first_check_it_creates_no_database(lookout, shop, tmp_path):
    assert "Nothing has been checked yet" in said(lookout, "warning", status=0)
    assert not (tmp_path / "lookout.db").exists()


def test_a_broken_configuration_is_a_finding_too(lookout):
    lookout.configure(settings="concurency = 3")
    assert "concurrency" in said(lookout, "problem", status=2)


def test_missing_variables_and_unusable_channels(lookout, shop):
    channels = '[[notify]]\nurl = "nonesuch://hunter2"\n[[notify]]\ncommand = ["./absent"]'
    shop('headers = { X-Key = "${KEY}" }', channels, 'heartbeat = "${BEAT}"')
    found = said(lookout, "problem", status=1)
    assert all(words in found for words in ("${KEY}", "${BEAT}", "Apprise does not accept", "not found"))
    assert "hunter2" not in found


def test_exposed_secrets_and_a_channel_that_no_watch_reaches(lookout, shop, tmp_path):
    shop(hook='tags = ["work"]')
    (tmp_path / "lookout.env").touch()
    (tmp_path / "lookout.env").chmod(0o644)
    found = said(lookout, "warning")
    assert f"chmod 600 {tmp_path}/lookout.env" in found and "no watch is tagged work" in found


def test_a_detector_below_the_gate(lookout, shop):
    shop('detector = "raw-hash"')
    assert "gate: No change is told for shop" in said(lookout, "problem", status=1)
    shop('detector = "raw-hash"\ngate = false')
    assert said(lookout, "problem") == ""


@pytest.mark.parametrize(
    ("timing", "fits"), [('every = "1m"', False), ('cron = "* * * * *"', False), ('every = "90s"', True)]
)
def test_a_schedule_that_cannot_fit(lookout, timing, fits):
    watches = "".join(f'[[watch]]\nurl = "http://127.0.0.1/{n}"\n{timing}\n' for n in range(3))
    lookout.configure(watches, 'site_delays = { "127.0.0.1" = "30s" }')
    assert ("cannot fit" in said(lookout, "warning")) != fits


def test_a_test_alert_goes_out_at_once_and_is_not_stored(lookout, shop, site):
    shop(hook='digest = "08:00"')
    assert "accepted the test alert" in said(lookout, "ok", "--test-alert", status=0)
    assert [alert["watch"] for alert in site.posted("/hook")] == ["lookout-test"]
    assert lookout("alerts", "--json").stdout == ""
    site["/hook"] = Reply(status=403)
    assert "403" in said(lookout, "problem", "--test-alert", status=1)


@pytest.mark.parametrize(("status", "words"), [(410, "1 alert refused"), (503, "1 alert waiting")])
def test_undelivered_alerts(lookout, shop, site, status, words):
    lookout("check")
    site["/"], site["/hook"] = "<h1>Plans</h1><p>Pro $59 a month</p>", Reply(status=status)
    lookout("check", status=1)
    assert words in said(lookout, "problem", status=1)
    lookout.configure()
    assert "no longer set up is owed 1 alert" in said(lookout, "warning")


def test_a_failing_watch_is_a_warning_and_then_a_problem(lookout, shop, site):
    shop(settings="failures_before_alert = 2")
    site["/"] = Reply(status=500)
    lookout("check", status=1)
    assert "shop failed:" in said(lookout, "warning", status=0)
    lookout("check", status=1)
    assert "shop failed 2 times in a row" in said(lookout, "problem", status=1)


def test_checks_that_stopped_and_a_daemon_that_stalled(lookout, shop, tmp_path):
    lookout("check")
    now = datetime.now(UTC)
    assert problems(lookout, now + timedelta(hours=2)) == {}
    assert "overdue; shop by 3 days" in problems(lookout, now + timedelta(days=3))["checks"]
    with closing(Store(tmp_path / "lookout.db")) as store, database.sole_daemon(store, now):
        assert problems(lookout, now) == {}
        assert set(problems(lookout, now + timedelta(hours=2))) == {"daemon", "checks"}


def test_a_damaged_database_and_a_full_disk(lookout, shop, tmp_path, monkeypatch):
    (tmp_path / "lookout.db").write_text("rubbish" * 999)
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    found = said(lookout, "problem", status=1)
    assert "lookout restore" in found and "Only 1 MB free" in found
