"""One HTTP request to an address that the user gave. The address is a secret: no message repeats it."""

import base64
import contextlib
import socket
import ssl
import urllib.request
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache

import httpx

from lookout.model.alert import Refusal
from lookout.notify import causes, deadline

_LONGEST_PAUSE = 86_400.0
_LONGEST_REPLY_READ = 4096

# Bare transports, as a client would follow redirects, keep cookies and log each URL.
# They are kept, so that a run of alerts shares one connection.
_transports: dict[str, httpx.HTTPTransport] = {}


def address_problem(url: str) -> str | None:
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) <= 0xFFFF:
            return None
    return "is not a valid http:// or https:// URL"


def request(
    method: str, url: str, body: bytes | None = None, headers: Iterable[tuple[str, str]] = ()
) -> Refusal | None:
    if problem := address_problem(url):
        return Refusal(problem, permanent=True)
    answers: list[Refusal | None] = []

    def exchange() -> None:
        with contextlib.closing(_transport(url).handle_request(_build(method, url, body, headers))) as reply:
            answers.append(
                causes.refusal_for(reply.status_code, _pause(reply.headers.get("Retry-After", "")))
            )
            _drain(reply)

    try:
        deadline.within_deadline(exchange)
    except (TimeoutError, httpx.TimeoutException):
        if stuck := _transports.pop(url, None):
            stuck.close()
        answers.append(deadline.too_slow())
    except (httpx.LocalProtocolError, UnicodeError):
        answers.append(Refusal("has a character that HTTP forbids in its host or a header", permanent=True))
    except (ValueError, ImportError, httpx.InvalidURL):
        answers.append(Refusal("cannot be reached through the proxy that the environment names"))
    except (httpx.TransportError, OSError) as error:
        answers.append(Refusal(_in_words(error)))
    # Once the status has come, it stands, whatever becomes of the rest of the reply.
    return answers[0]


def _build(method: str, url: str, body: bytes | None, given: Iterable[tuple[str, str]]) -> httpx.Request:
    address = httpx.URL(url)
    headers = httpx.Headers({"User-Agent": "Lookout"}, encoding="utf-8")
    if address.userinfo:
        credentials = base64.b64encode(f"{address.username}:{address.password}".encode())
        headers["Authorization"] = f"Basic {credentials.decode()}"
    for name, value in given:
        headers[name] = value
    timeouts = httpx.Timeout(deadline.SECONDS).as_dict()
    return httpx.Request(method, address, content=body, headers=headers, extensions={"timeout": timeouts})


def _transport(url: str) -> httpx.HTTPTransport:
    if url not in _transports:
        address = httpx.URL(url)
        proxies = {} if urllib.request.proxy_bypass(address.host) else urllib.request.getproxies()
        proxy = proxies.get(address.scheme) or proxies.get("all")
        if proxy and "://" not in proxy:
            proxy = f"http://{proxy}"
        # Loading the authorities costs more than a hundred plain requests.
        tls = _authorities() if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        _transports[url] = httpx.HTTPTransport(verify=tls, proxy=proxy)
    return _transports[url]


@cache
def _authorities() -> ssl.SSLContext:
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context


def _drain(reply: httpx.Response) -> None:
    """Read a short reply to its end, which lets its connection be used again."""
    read = 0
    for chunk in reply.iter_raw():
        read += len(chunk)
        if read > _LONGEST_REPLY_READ:
            return


def _pause(retry_after: str) -> float | None:
    try:
        if retry_after.strip().isdecimal():
            seconds = float(retry_after)
        else:
            until = parsedate_to_datetime(retry_after)
            seconds = (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), _LONGEST_PAUSE)


def _in_words(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return causes.UNTRUSTED
        if isinstance(cause, ssl.SSLError):
            return causes.NO_TLS
        if isinstance(cause, socket.gaierror):
            return causes.NO_HOST
        if isinstance(cause, ConnectionRefusedError):
            return causes.REFUSED
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.ConnectError | httpx.ProxyError):
        return causes.UNREACHABLE
    return "broke the connection before it answered"
