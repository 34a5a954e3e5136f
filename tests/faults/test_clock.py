"""The time of day jumps under a running daemon."""

import subprocess
import sys

import pytest

from tests.support.site import Reply
from tests.support.waiting import until

DAY = 86_400

# Lookout, with a clock that jumps by the number of seconds on each line of its standard input.
ON_A_JUMPING_CLOCK = """
import sys, threading, time, time_machine
from lookout.cli import main

def jump(clock):
    for line in open(0, buffering=1, closefd=False):
        clock.shift(float(line))

threading.Thread(target=jump, args=(time_machine.travel(time.time()).start(),), daemon=True).start()
main()
"""


@pytest.fixture
def start(lookout, shop):
    """Starts the daemon, and returns a function that moves its clock."""

    def start_daemon():
        command = [sys.executable, "-c", ON_A_JUMPING_CLOCK, "--config", lookout.path, "run"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        lookout.processes.append(daemon := subprocess.Popen(command, text=True, **pipes))
        shop.follow(daemon)
        return lambda seconds: print(seconds, file=daemon.stdin, flush=True)

    return start_daemon


@pytest.mark.parametrize("seconds", [400 * DAY, -DAY])
def test_checks_go_on_and_an_hourly_watch_catches_up_once(shop, site, start, seconds):
    site["/terms"] = "<h1>Terms</h1><p>Returns are free for 30 days.</p>"
    shop.configure(f'[[watch]]\nurl = "{site.url("/terms")}"\nevery = "1h"\nscreens = []')
    jump = start()
    until(lambda: site.hits("/terms"))
    shop.await_checks(1)
    jump(seconds)
    until(lambda: len(site.hits("/terms")) > 1)
    shop.sell_at(59)
    shop.await_prices(59)
    shop.await_checks(2)
    assert len(site.hits("/terms")) == 2


def test_a_retry_does_not_wait_for_a_clock_that_went_back(shop, site, start):
    jump = start()
    site["/hook"] = Reply(status=503)
    shop.sell_at(59)
    until(lambda: shop.said("503"))
    jump(-3600)
    site["/hook"] = "ok"
    until(lambda: len(site.hits("/hook")) > 1)
    shop.await_prices(59)


def test_a_site_is_not_left_alone_for_as_long_as_the_clock_went_back(shop, site, start):
    shop.configure(settings='site_delays = { "127.0.0.1" = "1s" }')
    start()(-DAY)
    shop.await_checks(2)
    shop.sell_at(59)
    shop.await_prices(59)
