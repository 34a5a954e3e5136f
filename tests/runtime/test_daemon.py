"""The real process, in real time."""

import json
import signal
import threading

import pytest

from tests.support.waiting import until
from tests.support.watching import pricing


def start(lookout, *args):
    log = lookout.path.with_name(f"daemon-{len(lookout.processes)}.log")
    with log.open("w") as file:
        return lookout.start("run", *args, stdout=file, stderr=file), log.read_text


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGINT])
def test_one_command_with_a_url_tells_a_change_and_ends_cleanly(lookout, site, end):
    site["/page"] = pricing()
    lookout.configure('[defaults]\nevery = "1s"')
    daemon, log = start(lookout, site.url("/page"))
    until(lambda: "first version saved" in log())
    site["/page"] = pricing(59)
    until(lambda: "Pro plan: $49 → $59" in log())
    daemon.send_signal(end)
    assert daemon.wait(20) == 0
    assert "Traceback" not in log()
    assert lookout("alerts", "--count").stdout == "1\n"  # a log file is not a person looking


def test_edits_are_picked_up_and_a_broken_one_is_not(watcher, lookout, site):
    site["*"] = pricing()
    watcher.configure('every = "1s"')
    daemon, log = start(lookout)
    until(lambda: site.hits("/page"))
    watcher.configure('evrey = "1s"')
    until(lambda: "evrey" in log())
    before = len(site.hits("/page"))
    until(lambda: len(site.hits("/page")) > before + 1)
    assert log().count("evrey") == 1
    watcher.configure(path="/other", name="other")
    until(lambda: site.hits("/other"))
    assert daemon.poll() is None


def test_a_second_daemon_says_who_holds_the_database(watcher, lookout, site):
    site["/page"] = pricing()
    daemon, log = start(lookout)
    until(lambda: "first version saved" in log())
    assert f"process {daemon.pid}" in lookout("run", status=2).stderr
    assert "Lookout is running" in lookout("list").stderr
    daemon.kill()
    daemon.wait()
    assert "not running" in lookout("list").stderr


def test_check_beside_the_daemon_raises_no_alert_twice(watcher, lookout, site):
    site["/page"], site["/hook"] = pricing(40), "ok"
    watcher.configure('every = "1s"\nconfirm = false', f'[[notify]]\nwebhook = "{site.url("/hook")}"')
    _, log = start(lookout)
    until(lambda: "first version saved" in log())
    for price in range(41, 47):
        site["/page"] = pricing(price)
        lookout("check")
    assert [alert["edits"][0]["after"] for alert in site.posted("/hook")] == [
        f"${n} a month" for n in range(41, 47)
    ]


def test_a_hanging_site_stops_neither_other_checks_nor_the_end(watcher, lookout, site, make_site):
    slow, release = make_site(), threading.Event()
    slow["/"] = lambda request: release.wait(60) and None
    site["/page"] = pricing()
    watcher.configure('every = "1s"', f'[[watch]]\nurl = "{slow.url()}"')
    daemon, _ = start(lookout)
    until(lambda: slow.hits("/") and len(site.hits("/page")) > 2)
    daemon.terminate()
    assert daemon.wait(15) == 0
    release.set()


def test_the_heartbeat_is_sent(watcher, lookout, site):
    site["/page"], site["/beat"] = pricing(), "ok"
    watcher.configure(settings=f'heartbeat = "{site.url("/beat")}"')
    start(lookout)
    assert until(lambda: site.hits("/beat"))


def test_follow_brings_new_alerts_to_another_terminal(watcher, lookout):
    watcher.check(pricing())
    follower = lookout.start("alerts", "--follow", "--json")
    assert "Waiting" in follower.stderr.readline()
    [alert] = watcher.check(pricing(59)).alerts
    assert json.loads(follower.stdout.readline()) == alert.to_json()


def test_the_demo_holds_noise_back_and_tells_a_price(lookout):
    out, err = lookout.start("demo").communicate(timeout=120)
    assert out.count("●") == 1
    assert "$49 → $59" in out
    assert "held back as noise" in err
