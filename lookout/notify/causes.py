"""Why a delivery over the network failed, in the same words for every channel."""

from http.client import responses

from lookout.model.alert import Refusal

UNTRUSTED = "has a certificate that is not trusted; SSL_CERT_FILE can name a private authority"
NO_TLS = "made no secure connection; check its scheme and port"
NO_HOST = "has a host name that was not found"
REFUSED = "refused the connection"
UNREACHABLE = "could not be reached"

# Every other 3xx and 4xx will come again until the user changes something.
_PASSING = {408, 409, 421, 423, 425, 429}
_CURES = {
    **dict.fromkeys((301, 302, 303, 307, 308), "redirects are not followed, so give the final address"),
    **dict.fromkeys((401, 403), "check its credentials"),
    **dict.fromkeys((404, 405, 410), "check its address"),
}


def refusal_for(status: int, retry_after: float | None = None) -> Refusal | None:
    if 200 <= status < 300:
        return None
    message = f"answered {status} {responses.get(status, '')}".rstrip()
    if status in _CURES:
        message += f"; {_CURES[status]}"
    permanent = 300 <= status < 500 and status not in _PASSING
    return Refusal(message, permanent, None if permanent else retry_after)
