"""What a watch keeps between fetches, its cookies or its browser's state, as text for the ledger."""

import hashlib
import json
from typing import Any

from lookout.model.watch import Request


def _owner(request: Request) -> str:
    """A session belongs to the request that began it. With new credentials, it must not outvote them."""
    parts = (
        request.url,
        request.headers,
        request.cookies,
        request.auth,
        request.browser,
        request.redirect_only,
    )
    return hashlib.sha256(json.dumps([parts, [step.value for step in request.steps]]).encode()).hexdigest()


def pack_session(request: Request, state: Any) -> str:
    return json.dumps({"owner": _owner(request), "state": state}, sort_keys=True)


def unpack_session(request: Request, session: str | None) -> Any:
    """The state that was packed, or None if there is none for this request."""
    try:
        stored = json.loads(session) if session else None
        return stored["state"] if stored and stored["owner"] == _owner(request) else None
    except (ValueError, KeyError, TypeError):
        return None
