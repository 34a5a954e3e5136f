"""`serve`: the daemon, with the web page beside it."""

import click


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
def serve_command(port: int, host: str) -> None:
    """Watch, with a web page, an API and a feed."""
    raise click.UsageError("The web page is not built yet. Use `lookout run`.")
