"""`run`, `serve` and `check`."""

from __future__ import annotations

import asyncio
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from lookout.cli.common import complete_names, console, json_option, open_app, print_json, progress, say
from lookout.config.urls import normalise_url
from lookout.model.alert import Alert
from lookout.model.settings import Watch
from lookout.model.state import Status
from lookout.model.text import inert, plural, span

if TYPE_CHECKING:  # The commands import these when they run, so that their help is quick.
    from lookout.app.application import App
    from lookout.runtime.checker import Checker, Result
    from lookout.runtime.outbox import Show

Job = Callable[[], Awaitable[None]]

_UNMET = "held back by a condition"

_verbose_option = click.option(
    "-v", "--verbose", is_flag=True, help="Report every check, and what it held back."
)


@click.command("run")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@_verbose_option
@json_option
def run_command(urls: tuple[str, ...], verbose: bool, as_json: bool) -> None:
    """Watch in the foreground until Ctrl-C, adding any URLs first.

    Alerts are printed here and sent to your channels. Edits to the configuration apply as you save them.
    To keep watching after you log out, see `lookout service install`.
    """
    from lookout.runtime.checker import Checker

    wanted = list(dict.fromkeys(map(normalise_url, urls)))
    app = open_app(create=bool(urls))
    for watch in app.add_unless_watched([{"url": url} for url in wanted]):
        every = span(watch.every.total_seconds()).removeprefix("1 ")
        pace = f"at {watch.cron}" if watch.cron else f"every {every}"
        say(f"Added {watch.name}: {watch.url}, checked {pace}. `lookout set` changes that.")
    for watch in filter(None, map(app.watching, wanted)):
        if watch.paused:
            say(f"{watch.name} is paused. `lookout resume {watch.name}` starts it again.")
    run_daemon(Checker(app), _show_json if as_json else show, verbose=verbose)
    say("Stopped.")


def run_daemon(checker: Checker, show: Show, *, verbose: bool, beside: Sequence[Job] = ()) -> None:
    from lookout.runtime.daemon import Daemon

    def report(result: Result) -> None:
        first_failure = result.failures == 1 and not result.alerts
        if result.status is Status.BASELINE or first_failure or (verbose and not result.alerts):
            say(f"{result.watch}: {_describe(result)}")
            _say_notes(result)

    asyncio.run(Daemon(checker, show, say, report).run(beside))


def _say_progress(name: str, done: int, total: int) -> None:
    if total and (done % 10 == 0 or done == total):
        say(f"{name}: {done} of {plural(total, 'followed page')} checked")


def _say_notes(result: Result) -> None:
    for note in result.notes:
        say(f"Note on {result.watch}: {note}")


def show(alerts: Sequence[Alert], *, stderr: bool = False) -> bool:
    """Print alerts, and say whether that was to a terminal, where a person may be looking."""
    from lookout.cli.history import print_alert  # it needs rich, and most checks raise no alert

    out = console(stderr=stderr)
    for alert in alerts:
        print_alert(out, alert)
    return (sys.stderr if stderr else sys.stdout).isatty()


def show_but_leave_unread(alerts: Sequence[Alert]) -> bool:
    """Beside the web page, alerts stay unread for its inbox."""
    show(alerts)
    return False


def _show_json(alerts: Sequence[Alert]) -> bool:
    for alert in alerts:
        print_json(alert.to_json())
    return False


def _is_unmet(result: Result) -> bool:
    return result.status is Status.NOISE and any(edit.noise == "condition" for edit in result.held)


def _describe(result: Result) -> str:
    match result.status:
        case Status.BASELINE:
            return "first version saved; watching for changes"
        case Status.NOISE if any(edit.noise == "gate" for edit in result.held):
            return "changed, but not told: its detector scores below the gate"
        case Status.NOISE if _is_unmet(result):
            return f"changed, but {_UNMET}"
        case Status.NOISE:
            return f"held back as noise ({', '.join(dict.fromkeys(str(edit.noise) for edit in result.held))})"
        case Status.FAILED:
            return f"failed: {result.error}"
        case Status.CHANGED:
            return "changed: " + next(alert.summary for alert in result.alerts if alert.kind == "change")
    return result.status.value


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=complete_names)
@click.option("--force", is_flag=True, help="Try once even though the site has asked for a pause.")
@json_option
def check_command(names: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Check now, due or not, deliver all waiting alerts, and exit.

    Without names, checks every watch that is not paused. It is safe beside a running daemon.
    The exit status is 1 if a watch or a delivery failed.
    """
    from lookout.app.application import active_watches

    app = open_app()
    chosen = [app.watch(name) for name in names] or active_watches(app.config)
    if not chosen:
        say(f"There is no active watch in {app.config.path}. Add one with `lookout add URL`.")
    if not asyncio.run(_check(app, chosen, force, as_json)):
        click.get_current_context().exit(1)


async def _check(app: App, chosen: list[Watch], force: bool, as_json: bool) -> bool:
    from lookout.app.application import active_watches
    from lookout.runtime.checker import Checker
    from lookout.runtime.outbox import Outbox

    tally: Counter[str] = Counter()
    checker = Checker(app)
    checker.on_progress = _say_progress
    try:
        detectors = await checker.prepare()
        detectors.require_one_to_run([*chosen, *active_watches(app.config)])
        with progress("Checking", len(chosen)) as advance:
            async for result in checker.check_now(chosen, force=force):
                tally[_UNMET if _is_unmet(result) else result.status] += 1
                if as_json:
                    print_json(result.to_json())
                else:
                    print(inert(f"{result.watch}: {_describe(result)}"), flush=True)
                _say_notes(result)
                advance()
    finally:
        await checker.aclose()
        outbox = Outbox(app, partial(show, stderr=as_json))
        problems = await outbox.deliver_all()
        for problem in dict.fromkeys(map(str, problems)):
            say(problem)
    if len(chosen) > 1 and not as_json:
        counts = ", ".join(f"{tally[status]} {status}" for status in (*Status, _UNMET) if tally[status])
        say(f"Checked {plural(tally.total(), 'watch', 'watches')}: {counts}.")
    return not (problems or tally[Status.FAILED])


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8377, show_default=True, help="0 takes a free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. Any other address needs LOOKOUT_TOKEN.",
)
@_verbose_option
def serve_command(port: int, host: str, verbose: bool) -> None:
    """Watch until Ctrl-C, with a web page, an API at /api/v1 and a feed at /feed.atom.

    Where LOOKOUT_TOKEN is set, everything but /healthz needs it.
    To keep it running after you log out, see `lookout service install --serve`.
    """
    from lookout.runtime.checker import Checker

    checker = Checker(open_app(create=True))
    run_daemon(checker, show_but_leave_unread, verbose=verbose, beside=[web_server(checker, host, port)])
    say("Stopped.")


def web_server(checker: Checker, host: str, port: int) -> Job:
    """What to run beside the daemon. An address that is taken or unsafe is refused at once."""
    from lookout.web import application, server
    from lookout.web.access import LOOPBACK, Access

    host = LOOPBACK if host.lower() == "localhost" else host.strip("[]")
    access = Access.of(checker.app, host)
    listener = server.bind(host, port)

    async def serve() -> None:
        listener.listen()
        shown = {"0.0.0.0": LOOPBACK, "::": "[::1]"}.get(host) or (f"[{host}]" if ":" in host else host)
        everywhere = "and on every other address of this machine" if host in ("0.0.0.0", "::") else ""
        say(f"The web page is at http://{shown}:{listener.getsockname()[1]}/ {everywhere}".rstrip())
        await server.serve(application(checker.app, access, checker), listener)

    return serve
