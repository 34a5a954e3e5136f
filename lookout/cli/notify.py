"""`notify`: the channels that get alerts."""

import shlex
import sys

import click

from lookout.app import channels
from lookout.cli.common import json_option, local_time, one_line, open_app, print_json, say
from lookout.config.files import variables_file
from lookout.model.errors import UsageError
from lookout.model.text import plural

_NONE = "There is no channel yet. Add one with `lookout notify add URL`."


@click.group("notify", invoke_without_command=True)
@click.pass_context
def notify_command(context: click.Context) -> None:
    """Add, list, test and remove the channels that get alerts. With no command, this lists them."""
    if context.invoked_subcommand is None:
        context.invoke(list_command)


@notify_command.command("add")
@click.argument("url")
@click.option("--name", metavar="NAME", help="What to call it. Otherwise the name of its service.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only alerts of watches with this tag.")
@click.option("--quiet-hours", metavar="22:00-07:00", help="Alerts wait until the end of these hours.")
@click.option("--digest", metavar="08:00", help="Alerts wait for this time of day.")
@click.option("--title", metavar="TEMPLATE", help="The title, such as '{{ watch }}'.")
@click.option("--body", metavar="TEMPLATE", help="The text, such as '{{ summary }}'.")
@click.option("--webhook", is_flag=True, help="Post JSON to the URL, even if it looks like a service's.")
def add_command(url: str, tags: tuple[str, ...], webhook: bool, **options: str | None) -> None:
    """Add a channel, and keep its address in lookout.env.

    URL is an Apprise URL such as ntfys://ntfy.sh/TOPIC, the address that Slack or Discord gave you,
    or a webhook's. With - it is read from standard input, and stays out of your shell's history.
    """
    app, url = open_app(create=True), sys.stdin.readline() if url == "-" else url
    channel = channels.add(app, {"webhook" if webhook else "url": url, "tags": list(tags), **options})
    service = channels.view(app, channel).service
    say(f"Added {channel.label} ({service}). Its address is in {variables_file(app.config.path)}.")
    say(f"Try it with `lookout notify test {shlex.quote(channel.label)}`.")


@notify_command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """Each channel, what waits for it, and why it failed."""
    views = channels.views(open_app())
    for view in views:
        if as_json:
            print_json(view.to_json())
            continue
        options = view.options
        facts = [
            view.service,
            options["tags"] and f"tags {', '.join(options['tags'])}",
            options["quiet_hours"] and f"quiet {options['quiet_hours']}",
            options["digest"] and f"digest at {options['digest']}",
            f"{plural(view.waiting, 'alert')} waiting" if view.waiting else "nothing waiting",
        ]
        until = f" until {local_time(view.held_until)}" if view.held_until else ""
        click.echo(one_line(f"{options['name']}: {', '.join(filter(None, facts))}{until}"))
        if view.error:
            click.echo(f"  {one_line(view.error)}")
    if not views and not as_json:
        say(_NONE)


@notify_command.command("remove")
@click.argument("name")
def remove_command(name: str) -> None:
    """Remove a channel, and the address that was stored for it."""
    channels.remove(open_app(), name, from_web=False)
    say(f"Removed {name}.")


@notify_command.command("test")
@click.argument("name", required=False)
@json_option
def test_command(name: str | None, as_json: bool) -> None:
    """Send a test alert to one channel, or to all. Exits with 1 if any did not take it."""
    app, failed = open_app(), False
    if not (chosen := [channels.find(app, name)] if name else app.channels):
        raise UsageError(_NONE)
    for channel in chosen:
        result = channels.test(app, channel)
        failed |= not result["delivered"]
        if as_json:
            print_json(result)
        else:
            click.echo(one_line(result["error"] or f"{channel.label} accepted the test alert."))
    if failed:
        raise click.exceptions.Exit(1)
