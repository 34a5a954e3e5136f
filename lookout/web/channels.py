"""The Channels page, and `/api/v1/channels`."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from lookout.app import channels
from lookout.config.channel_forms import SERVICES, FieldError
from lookout.model.settings import Channel
from lookout.web.handlers import Call, Routes, parse_object
from lookout.web.openapi import described
from lookout.web.rendering import json_reply


def _path(name: str) -> str:
    return f"/channels/{quote(name, safe='')}"


def _named(call: Call) -> Channel:
    return channels.find(call.app, call.path_part("name"))


def _page(
    call: Call, adding: str, editing: str | None = None, problems: Mapping[str, str] | None = None
) -> Response:
    """After a refusal, the form that was sent comes back as it was typed: a channel's own, or the new one."""
    return call.page(
        "channels.html",
        400 if problems else 200,
        channels=channels.views(call.app),
        services=SERVICES,
        adding=adding if adding in SERVICES else "mail",
        editing=editing,
        typed=call.form,
        problems=problems or {},
        path_of=_path,
    )


def _typed(call: Call) -> dict[str, Any]:
    typed: dict[str, Any] = {
        key: value.replace("\r\n", "\n") for key, value in call.form.items() if key != "back"
    }
    return typed | {"tags": [tag.strip() for tag in typed.get("tags", "").split(",") if tag.strip()]}


def show_page(call: Call, *, add: str = "") -> Response:
    return _page(call, add)


def add_from_form(call: Call) -> Response:
    try:
        name = channels.add(call.app, _typed(call)).label
    except FieldError as error:
        return _page(call, call.form.get("service", "apprise"), None, error.problems)
    return call.redirect(f"Added {name}.", ("Send a test", f"{_path(name)}/test", {}), to="/channels")


def change_from_form(call: Call) -> Response:
    name = call.path_part("name")
    if call.form.get("do") == "remove":
        channels.remove(call.app, name, from_web=True)
        return call.redirect(f"Removed {name}.", to="/channels")
    try:
        changed = channels.change(call.app, name, _typed(call))
    except FieldError as error:
        return _page(call, "", name, error.problems)
    return call.redirect(f"Saved {changed.label}.", to="/channels")


def test_from_form(call: Call) -> Response:
    result = channels.test(call.app, _named(call))
    failure = result["error"] and f"The test did not arrive: {result['error']}"
    return call.redirect(failure or f"{result['channel']} accepted the test alert.", to="/channels")


def retry_from_form(call: Call) -> Response:
    channels.retry(call.app, _named(call))
    return call.redirect("Trying again.", to="/channels")


@described("Channels")
def list_channels(call: Call) -> Response:
    """List channels, with what waits for each and why it failed. No address is shown."""
    return json_reply({"channels": [view.to_json() for view in channels.views(call.app)]})


@described("Channel", body="NewChannel", status=201)
def add_channel(call: Call) -> Response:
    """Add a channel: a url, a webhook, or a service with the fields of its form."""
    channel = channels.add(call.app, parse_object(call.body))
    location = {"Location": f"/api/v1{_path(channel.label)}"}
    return json_reply(channels.view(call.app, channel).to_json(), 201, location)


@described("Channel")
def show_channel(call: Call) -> Response:
    """Show a channel."""
    return json_reply(channels.view(call.app, _named(call)).to_json())


@described("Channel", body="ChannelChanges")
def change_channel(call: Call) -> Response:
    """Change a channel, except for its address. Null deletes a key."""
    channel = channels.change(call.app, call.path_part("name"), parse_object(call.body))
    return json_reply(channels.view(call.app, channel).to_json())


@described(None)
def remove_channel(call: Call) -> Response:
    """Remove a channel, and the address that was stored for it."""
    channels.remove(call.app, call.path_part("name"), from_web=True)
    return Response(status_code=204)


@described("Test")
def test_channel(call: Call) -> Response:
    """Send a test alert."""
    return json_reply(channels.test(call.app, _named(call)))


@described(None)
def retry_channel(call: Call) -> Response:
    """Try a channel's failed alerts again at once."""
    channels.retry(call.app, _named(call))
    return Response(status_code=204)


API: Routes = {
    "/api/v1/channels": {"GET": list_channels, "POST": add_channel},
    "/api/v1/channels/{name}": {"GET": show_channel, "PATCH": change_channel, "DELETE": remove_channel},
    "/api/v1/channels/{name}/test": {"POST": test_channel},
    "/api/v1/channels/{name}/retry": {"POST": retry_channel},
}
ROUTES: Routes = {
    "/channels": {"GET": show_page, "POST": add_from_form},
    "/channels/{name}": {"POST": change_from_form},
    "/channels/{name}/test": {"POST": test_from_form},
    "/channels/{name}/retry": {"POST": retry_from_form},
}
