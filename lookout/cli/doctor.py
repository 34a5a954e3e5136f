"""`lookout doctor`."""

from collections.abc import Sequence

import click

from lookout.cli.common import console, json_option, load_config, print_json
from lookout.doctor import Finding, Level, examine
from lookout.errors import ConfigError
from lookout.model.fetching import system_clock
from lookout.text import inert, plural

_STYLES = {Level.OK: "green", Level.WARNING: "yellow", Level.PROBLEM: "bold red"}


@click.command("doctor")
@click.option(
    "--test-alert", is_flag=True, help="Also send a test alert to every channel, quiet hours or not."
)
@json_option
@click.pass_context
def doctor_command(ctx: click.Context, test_alert: bool, as_json: bool) -> None:
    """Check the configuration, gate, channels, disk and database, and that checks really happen.

    Exits with 1 if it finds a problem, and with 2 if the configuration cannot be read.
    """
    try:
        config = load_config()
    except ConfigError as error:
        findings, status = [Finding("configuration", Level.PROBLEM, str(error))], error.exit_status
    else:
        findings = list(examine(config, system_clock(), test_alert=test_alert))
        status = int(any(finding.level is Level.PROBLEM for finding in findings))
    if as_json:
        print_json({"ok": status == 0, "findings": [finding.to_json() for finding in findings]})
    else:
        _show(findings)
    ctx.exit(status)


def _show(findings: Sequence[Finding]) -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, style="bold")
    table.add_column(overflow="fold")
    for finding in findings:
        table.add_row(
            Text(finding.level, _STYLES[finding.level]), finding.topic, Text(inert(finding.message))
        )
    counts = [
        plural(count, level.value)
        for level in (Level.PROBLEM, Level.WARNING)
        if (count := sum(finding.level is level for finding in findings))
    ]
    console().print(table, f"\n{' and '.join(counts) or 'All is in order'}.")
