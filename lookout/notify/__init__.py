"""Hands alerts to the outside world. Each kind of channel is the module of that name.

Each module has `send(channel, alerts) -> Refusal | None` and `problem(channel) -> str | None`,
and is imported on first use. Their words complete a sentence that starts with the channel's label:
"answered 503", "could not be reached".
"""

import importlib
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType

from lookout.model.alert import Alert, Refusal
from lookout.model.settings import Channel
from lookout.notify.desktop import desktop_channel
from lookout.text import inert, scrub, shorten

__all__ = ["can_bundle", "channel_problem", "desktop_channel", "heartbeat", "send"]

_LONGEST_REFUSAL = 300
# People read these, so several alerts can share a message. A program gets one at a time.
_BUNDLING_KINDS = ("apprise", "desktop")


def can_bundle(channel: Channel) -> bool:
    return channel.kind in _BUNDLING_KINDS


def send(channel: Channel, alerts: Sequence[Alert]) -> Refusal | None:
    """Deliver one alert, or a digest of several. It blocks, but never past the channel's deadline."""
    if channel.problem:
        return Refusal(f"cannot be used: {channel.problem}", permanent=True)
    refusal: Refusal | None = _module(channel).send(channel, alerts)
    return refusal and replace(refusal, message=_safe(refusal.message, channel))


def channel_problem(channel: Channel) -> str | None:
    """Why the channel cannot work, as far as that can be told without sending anything."""
    problem = f"cannot be used: {channel.problem}" if channel.problem else _module(channel).problem(channel)
    return _safe(problem, channel) if problem else None


def heartbeat(url: str) -> Refusal | None:
    """Tell an outside monitor that the daemon is alive."""
    from lookout.notify.web import request

    return request("GET", url)


def _module(channel: Channel) -> ModuleType:
    return importlib.import_module(f"{__name__}.{channel.kind}")


def _safe(message: str, channel: Channel) -> str:
    return shorten(inert(scrub(message, channel.secrets)), _LONGEST_REFUSAL)
