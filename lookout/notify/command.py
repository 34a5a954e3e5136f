"""Runs the user's program once for each alert, with the alert's JSON on its standard input."""

import json
import shutil
from collections.abc import Sequence

from lookout.model.alert import Alert, Refusal
from lookout.model.settings import Channel
from lookout.notify.programs import run_program


def problem(channel: Channel) -> str | None:
    return None if shutil.which(channel.target[0]) else "was not found, or is not executable"


def send(channel: Channel, alerts: Sequence[Alert]) -> Refusal | None:
    for alert in alerts:
        line = f"{json.dumps(alert.to_json())}\n".encode()
        if refusal := run_program(channel.target, line, folder=channel.folder):
            return refusal
    return None
