"""`list`, `remove`, `pause`, `resume` and `rename`."""

import shutil
from collections.abc import Sequence
from datetime import datetime

import click

from lookout.app.application import App
from lookout.app.overview import (
    WatchView,
    count_unread,
    delivery_troubles,
    describe_product,
    last_unmet,
    running_daemon,
    watch_views,
)
from lookout.cli.common import complete_names, json_option, open_app, print_json, say
from lookout.model.page import Product
from lookout.model.text import inert, plural, relative, shorten

names_argument = click.argument(
    "names", nargs=-1, required=True, metavar="NAME...", shell_complete=complete_names
)


_HEADINGS = ("Watch", "Health", "Last change", "Next check", "Alerts", "Held back", "URL")
_COLOURS = {"ok": "green", "failing": "red", "limited": "yellow"}


@click.command("remove")
@names_argument
@click.option("--forget", is_flag=True, help="Delete the history too. It works on a watch removed earlier.")
def remove_command(names: tuple[str, ...], forget: bool) -> None:
    """Stop watching a page. Its history is kept, and comes back if you add the URL again."""
    app = open_app()
    for name in names:  # a mistyped name stops the command before anything is removed
        (app.watch_id if forget else app.watch)(name)
    for name in dict.fromkeys(names):
        app.remove(name, forget=forget)
        kept = f". Its history is kept; `lookout remove --forget {name}` deletes it."
        say(f"Removed {name}{' and its history.' if forget else kept}")


@click.command("pause")
@names_argument
def pause_command(names: tuple[str, ...]) -> None:
    """Stop checking a watch until `lookout resume`."""
    app = open_app()
    for watch in [app.watch(name) for name in names]:
        say(f"Paused {app.pause(watch.name, True).name}.")


@click.command("resume")
@names_argument
def resume_command(names: tuple[str, ...]) -> None:
    """Check a paused watch again. What changed meanwhile is told."""
    app = open_app()
    for watch in [app.watch(name) for name in names]:
        say(f"Resumed {app.pause(watch.name, False).name}.")


@click.command("rename")
@click.argument("name", shell_complete=complete_names)
@click.argument("new_name")
def rename_command(name: str, new_name: str) -> None:
    """Rename a watch. Its history and alerts go with it."""
    say(f"Renamed {name} to {open_app().change(name, {'name': new_name}).name}.")


@click.command("list")
@click.option("--tag", help="Only the watches with this tag.")
@json_option
def list_command(tag: str | None, as_json: bool) -> None:
    """Show each watch's health, last change and next check.

    Told counts its change alerts, and Held back the checks whose changes were all held back, as noise or
    by a condition.
    """
    app = open_app()
    views = [view for view in watch_views(app) if tag is None or tag.lower() in view.watch.tags]
    if as_json:
        for view in views:
            print_json(view.to_json())
    elif views:
        click.echo("\n".join(_table(app, views)))
        say(f"\n{plural(len(views), 'watch', 'watches')} in {app.config.path}. {_state(app)}")
    else:
        tagged = f" tagged '{tag}'" if tag else ""
        say(f"There is no watch{tagged} in {app.config.path}. Add one with `lookout add URL`.")
    for trouble in delivery_troubles(app):
        say(trouble) if as_json else click.secho(inert(trouble), fg="red")


def _table(app: App, views: Sequence[WatchView]) -> list[str]:
    """Lined up by hand, because a rich table of a thousand rows takes a second."""
    now = app.clock()
    rows = [_cells(view, now) for view in views]
    widths = [max(map(_width, column)) for column in zip(_HEADINGS[:-1], *rows, strict=False)]
    room = max(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths), 12)

    def padded(cells: Sequence[str]) -> list[str]:
        return [
            *(c + " " * (w - _width(c)) for c, w in zip(cells, widths, strict=False)),
            shorten(cells[-1], room),
        ]

    lines = [click.style("  ".join(padded(_HEADINGS)), bold=True)]
    for view, row in zip(views, rows, strict=True):
        cells = padded(row)
        colour = _COLOURS.get(view.health)
        cells[1] = click.style(cells[1], fg=colour)
        lines.append("  ".join(cells))
        if view.error and not view.watch.paused:
            lines.append(click.style(f"  {inert(view.error)}", fg=colour))
        if (product := view.product) != Product():
            lines.append(f"  price: {inert(describe_product(product))}")
        if unmet := last_unmet(app, view):
            lines.append(f"  changed {relative(unmet, now)}, but held back by a condition")
        if rhythm := view.rhythm:
            lines.append(f"  rhythm: {inert(rhythm)}")
        lines += (click.style(f"  muted by you: {inert(muted)}", fg="yellow") for muted in view.muted)
    return lines


def _cells(view: WatchView, now: datetime) -> tuple[str, ...]:
    standing = view.standing
    due = standing.due_at
    return (
        inert(view.watch.name),
        view.health,
        relative(standing.changed_at, now) if standing.changed_at else "none yet",
        "-" if due is None else "now" if (due - now).total_seconds() < 1 else relative(due, now),
        str(standing.changes_told),
        str(standing.changes_held),
        inert(view.watch.url),
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _state(app: App) -> str:
    daemon = running_daemon(app)
    if daemon is None:
        state = "Lookout is not running: start it with `lookout run`."
    elif daemon.is_stalled(app.clock()):
        state = f"Lookout ({daemon}) has stalled: see `lookout doctor`."
    else:
        state = "Lookout is running."
    unread = count_unread(app)
    return f"{state}\n{plural(unread, 'unread alert')}: see `lookout alerts`." if unread else state
