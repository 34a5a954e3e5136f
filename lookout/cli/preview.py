"""`add` and `preview`, which both show what Lookout reads from a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lookout.cli.common import (
    complete_names,
    console,
    json_option,
    load_config,
    one_line,
    open_app,
    print_json,
    say,
)
from lookout.cli.editing import table_from
from lookout.model.errors import LookoutError, UsageError
from lookout.model.fetching import Failure
from lookout.model.page import CONTENT
from lookout.model.text import plural, shorten

if TYPE_CHECKING:  # The commands import `app` when they run, so that their help is quick.
    from lookout.app.preview import Preview

F = TypeVar("F", bound=Callable[..., Any])

BLOCKS_SHOWN = 8
ITEMS_SHOWN = 5
_AMOUNTS = ("price_below", "price_above", "price_moves")  # they are written to the file as numbers
_FETCHING = "Fetching the page, after robots.txt and the site's delay"
_PAGE_OPTIONS = (
    click.option(
        "--select", multiple=True, metavar="SELECTOR", help="Read only this: CSS, XPath or JSONPath."
    ),
    click.option("--remove", multiple=True, metavar="SELECTOR", help="Leave this part out."),
    click.option(
        "--ignore", multiple=True, metavar="PATTERN", help="Ignore text that matches this expression."
    ),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="Send this header."),
    click.option(
        "--browser", is_flag=True, help="Render the page in Chromium, for pages that need JavaScript."
    ),
    click.option("--price-below", metavar="AMOUNT", help="Alert when a price is under this."),
    click.option("--price-above", metavar="AMOUNT", help="Alert when a price is over this."),
    click.option("--price-moves", metavar="PERCENT", help="Alert when a price moves this much."),
    click.option("--back-in-stock", is_flag=True, help="Alert when it can be bought again."),
    click.option("--added-contains", multiple=True, metavar="PHRASE", help="Alert when this is added."),
    click.option("--added-matches", multiple=True, metavar="PATTERN", help="Alert when a match is added."),
    click.option("--added-lacks", multiple=True, metavar="PHRASE", help="No alert for what holds this."),
    click.option("--disappears", multiple=True, metavar="PHRASE", help="Alert when this goes."),
    click.option("--appears", multiple=True, metavar="SELECTOR", help="Alert when this starts to match."),
    click.option("--additions-only", is_flag=True, help="Alert only when text is added."),
    click.option("--require", metavar="any|all", help="How many conditions must be met.  [default: any]"),
    click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Any key of a watch."),
)


def _page_options(command: F) -> F:
    for option in reversed(_PAGE_OPTIONS):
        command = option(command)
    return command


def _table_of(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as the keys of a watch."""
    prices = [f"{key}={value}" for key in _AMOUNTS if (value := options.pop(key)) is not None]
    written = table_from([*prices, *options.pop("pairs")])
    table = {
        key: list(v) if isinstance(v, tuple) else v
        for key, v in options.items()
        if v not in (None, False, ())
    }
    if "headers" in table:
        pairs = [header.partition(":") for header in table["headers"]]
        if not all(name.strip() and colon for name, colon, _ in pairs):
            raise UsageError("A --header needs a name, a colon and a value, as in 'Accept-Language: de'.")
        table["headers"] = {name.strip(): value.strip() for name, _, value in pairs}
    if twice := table.keys() & written.keys():
        raise UsageError(f"{min(twice)} is given both by its own option and by --set. Keep one.")
    return table | written


@click.command("add")
@click.argument("url")
@click.option("--name", help="What to call it. Otherwise a name is made from the URL.")
@click.option("--every", metavar="INTERVAL", help="How often to check, such as 15m or 1d.  [default: 1h]")
@click.option("--cron", metavar="EXPRESSION", help="When to check instead, such as '0 9 * * 1-5'.")
@_page_options
@click.option("--always", multiple=True, metavar="SELECTOR", help="Tell every change of text or order here.")
@click.option("--tag", "tags", multiple=True, help="A tag, for routing alerts to channels.")
@click.option("--detector", help="A bundled detector's name, or a Python file.  [default: adaptive]")
@json_option
def add_command(url: str, as_json: bool, **options: Any) -> None:
    """Add a watch, and show what is read from its page.

    \b
    Examples:
      lookout add example.com/pricing
      lookout add example.com/jobs --every 15m --select '#openings'
      lookout add example.com/flats --price-below 900 --added-lacks shared

    Selectors, patterns, phrases, headers, tags and --set can be repeated.
    """
    from lookout.app.application import new_watch_table
    from lookout.app.overview import crowded_sites, running_daemon
    from lookout.app.preview import preview_added
    from lookout.fetch.sites import site_of

    table = new_watch_table(url, _table_of(options))
    app = open_app(create=True)
    rescheduled = app.reschedule(table)
    added = [] if rescheduled else app.add_unless_watched([table])
    watch = added[0] if added else app.watching(table["url"])
    assert watch is not None
    if added:
        say(f"Added {watch.name} to {app.config.path}")
    elif rescheduled:
        say(f"That page is already watched, as {watch.name}, which now has this schedule.")
    else:
        say(f"That page is already watched, as {watch.name}. Give a --name to watch it a second way.")
    with console(stderr=True).status(_FETCHING):
        preview = preview_added(app, watch)
    failed = preview.clause if isinstance(preview, Failure) else None
    if as_json:
        page = None if isinstance(preview, Failure) else preview.to_json()
        print_json({"name": watch.name, "url": watch.url, "error": failed, "preview": page})
    elif not isinstance(preview, Failure):
        _print_preview(preview, most=BLOCKS_SHOWN)
    if not isinstance(preview, Failure):
        _say_conditions(preview)
    if failed:
        say(f"Warning: the page could not be read just now: {failed}")
        say(
            f"The watch is kept. Change it with `lookout set`, or drop it with `lookout remove {watch.name}`."
        )
    if warning := crowded_sites(app.config, app.clock()).get(site_of(watch.request.url)):
        say(f"Warning: {warning}")
    if not running_daemon(app):
        say("Start watching with `lookout run`, or in the background with `lookout service install`.")


@click.command("preview")
@click.argument("target", metavar="URL-or-NAME-or-FILE", shell_complete=complete_names)
@_page_options
@json_option
def preview_command(target: str, as_json: bool, **options: Any) -> None:
    """Show what Lookout reads from a page and what it sets aside, storing nothing.

    Use it to try selectors, patterns and conditions before you put them in a watch.
    """
    from lookout.app.preview import is_file, preview_target

    config, table = load_config(), _table_of(options)
    with console(stderr=True).status("Reading the file" if is_file(target) else _FETCHING):
        preview = preview_target(config, target, table)
    if isinstance(preview, Failure):
        raise LookoutError(f"The page could not be read: {preview.clause}")
    if as_json:
        print_json(preview.to_json())
    else:
        _print_preview(preview)
    _say_conditions(preview)


def _say_conditions(preview: Preview) -> None:
    from lookout.diff.summary import summarise

    if preview.cannot_fire:
        say(f"Warning: a condition cannot fire, so checks will fail: {preview.safe(preview.cannot_fire)}")
    elif preview.met:
        say(f"Already met: {preview.safe(summarise(preview.met))}")
    elif preview.has_conditions:
        say("No condition is met yet.")


def _print_preview(preview: Preview, *, most: int | None = None) -> None:
    """The whole reading; or, with `most`, that many blocks of content and a count of the rest."""
    from rich.text import Text

    from lookout.app.overview import describe_product

    out, page = console(), preview.page
    content = [block for block in page.blocks if block.role == CONTENT]
    aside = [block for block in page.blocks if block.role != CONTENT]
    if page.title:
        out.print(Text(preview.safe(page.title), "bold"))
    product = page.product
    if product.price is not None or product.in_stock is not None:
        out.print(Text(preview.safe(f"Price: {describe_product(product)}"), "green"))
    for each in product.variants if product.followed or len(product.variants) > 1 else ():
        state = describe_product(replace(product, price=each.price, in_stock=each.in_stock))
        mark = " (followed)" if each.name in product.followed else ""
        out.print(Text(preview.safe(f"  {each.name}: {state}{mark}"), "green"))
    out.print(Text(f"Page type: {preview.purpose[0].lower()}{preview.purpose[1:]}", "cyan"))
    for item in page.items[:ITEMS_SHOWN]:
        title, link = (one_line(preview.safe(text or "")) for text in (item.title, item.link))
        out.print(Text.assemble(f"  {shorten(title, 100)}", (link and f"  {link}", "dim")), soft_wrap=True)
    if len(page.items) > ITEMS_SHOWN:
        out.print(Text(f"  … and {len(page.items) - ITEMS_SHOWN:,} more", "dim"))
    out.print(Text(f"Read as {page.kind}: {plural(len(content), 'block')} of content", "cyan"))
    content = [] if most and page.items else content  # the items say it better
    for block in content[:most]:
        text = preview.safe(block.text)
        style = "bold" if block.tag in ("h1", "h2", "h3") else ""
        out.print(Text("  " + (shorten(text, out.width - 3) if most else text), style), soft_wrap=True)
    if most and len(content) > most:
        out.print(Text(f"  … and {len(content) - most:,} more", "dim"))
    if aside:
        roles = ", ".join(
            f"{count} {role}" for role, count in Counter(block.role for block in aside).most_common()
        )
        out.print(Text(f"Set aside: {roles}", "cyan"))
    for block in () if most else aside:
        out.print(Text(f"  {block.role}: {preview.safe(block.text)}", "dim"), soft_wrap=True)
    for note in (*page.notes, *product.notes):
        say(f"Note: {preview.safe(note)}")
    if preview.warning:
        say(f"Warning: a watch would fail on this page: {preview.safe(preview.warning)}")
