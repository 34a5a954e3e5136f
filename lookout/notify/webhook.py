"""POSTs each alert's JSON."""

import json
from collections.abc import Sequence

from lookout.model.alert import Alert, Refusal
from lookout.model.settings import Channel
from lookout.notify.web import address_problem, request


def problem(channel: Channel) -> str | None:
    return address_problem(channel.target[0])


def send(channel: Channel, alerts: Sequence[Alert]) -> Refusal | None:
    for alert in alerts:
        headers = (("Content-Type", "application/json"), ("Idempotency-Key", alert.id), *channel.headers)
        if refusal := request("POST", channel.target[0], json.dumps(alert.to_json()).encode(), headers):
            return refusal
    return None
