"""Mail, chat and push services, through Apprise. Their URLs are secrets, and Apprise's log repeats them."""

import logging
import re
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat
from apprise.conversion import convert_between

from lookout.model.alert import Alert, Refusal
from lookout.model.settings import Channel
from lookout.notify import causes, deadline, message
from lookout.text import shorten

_UNKNOWN = "has a URL that Apprise does not accept; check the scheme and that no part is missing"
_LONGEST_CHAT_MESSAGE = 4000  # bytes; some services declare more, then turn the rest into a file
_LONGEST_TITLE = 120
_TITLE_MARKUP = 24  # room for the tags and line break that join a title to its body
_HTTP_STATUS = re.compile(r"\berror=([1-5]\d\d)\b")
_SMTP_STATUS = re.compile(r"Socket Exception: .*?\(([45]\d\d), b?['\"]")
_SMTP_CURES = {
    **dict.fromkeys(("530", "534", "535"), "check its user name and password"),
    **dict.fromkeys(("550", "551", "553"), "check its `from` and `to` addresses"),
}
# What Apprise's log may hold, the most telling first.
_SIGNS = {
    "CERTIFICATE_VERIFY_FAILED": "has a certificate that is not trusted",
    "STARTTLS extension not supported": "offers no encryption; check its port, or use mailto:// without it",
    "AUTH extension not supported": "takes no login on this connection; try mailtos://, or no password",
    r"\[SSL": causes.NO_TLS,
    "Name or service not known|name resolution|nodename nor servname|getaddrinfo": causes.NO_HOST,
    "Connection refused|actively refused": causes.REFUSED,
    "no Email recipients": "has no recipient; add ?to=ADDRESS to its URL",
    "connection error": causes.UNREACHABLE,
}


class _Complaints(logging.Handler):
    """Keeps what Apprise logs from the thread that sends, as it gives no other reason for a failure."""

    def __init__(self) -> None:
        super().__init__()
        self.current = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        is_complaint = record.levelno >= logging.WARNING or str(record.msg).startswith("Socket Exception")
        if is_complaint and hasattr(self.current, "lines"):
            self.current.lines.append(record.getMessage())


_complaints = _Complaints()
_log = logging.getLogger("apprise")
_log.addHandler(_complaints)
_log.setLevel(logging.DEBUG)
_log.propagate = False


def problem(channel: Channel) -> str | None:
    return _UNKNOWN if _service(channel) is None else None


def send(channel: Channel, alerts: Sequence[Alert]) -> Refusal | None:
    service = _service(channel)
    if service is None:
        return Refusal(_UNKNOWN, permanent=True)
    title = _title(service, alerts)
    layout = message.Layout(partial(_fits, service, title), chat=not _is_mail(service))
    bodies = [message.one_alert(alerts[0], layout)] if len(alerts) == 1 else message.digest(alerts, layout)
    for body in bodies:
        try:
            refusal = deadline.within_deadline(partial(_deliver, service, title, body))
        except TimeoutError:
            return deadline.too_slow()
        if refusal:
            return refusal
    return None


def _service(channel: Channel) -> Any:
    asset = AppriseAsset(app_id="Lookout", app_desc="Lookout", image_url_mask="", image_url_logo="")
    try:
        return Apprise.instantiate(channel.target[0], asset=asset)
    except Exception:  # noqa: BLE001 - a hundred parsers of URLs, whose errors may quote the secret
        return None


def _is_mail(service: Any) -> bool:
    return bool(service.secure_protocol == "mailtos")


def _title(service: Any, alerts: Sequence[Alert]) -> str:
    if len(alerts) > 1:
        title = f"Lookout: {len(alerts):,} alerts"
    elif _is_mail(service):
        title = f"{alerts[0].watch}: {alerts[0].summary}"
    else:
        title = alerts[0].watch  # Apprise does not escape titles, so no page text goes there
    longest = min(_LONGEST_TITLE, service.title_maxlen or service.body_maxlen // 4)
    return shorten(message.one_line(title, chat=not _is_mail(service)), max(longest, 1))


def _fits(service: Any, title: str, body: str) -> bool:
    """Whether the text is within the service's limits once it is escaped for it."""
    room = service.body_maxlen if _is_mail(service) else min(service.body_maxlen, _LONGEST_CHAT_MESSAGE)
    if service.title_maxlen <= 0 or service.overflow_amalgamate_title:
        body, room = f"{title}\n{body}", room - _TITLE_MARKUP
    if len(body) > room or 0 < service.body_max_line_count <= body.count("\n"):
        return False
    wanted = service.resolve_format(NotifyFormat.TEXT)
    escaped = convert_between(NotifyFormat.TEXT, wanted, body)  # type: ignore[no-untyped-call]
    return all(len(form.encode()) <= room for form in (escaped, service.dialect_convert(escaped, wanted)))


def _deliver(service: Any, title: str, body: str) -> Refusal | None:
    lines: list[str] = []
    _complaints.current.lines = lines
    try:
        # Without a declared format, page text would reach HTML and Markdown services as markup.
        if service.notify(body=body, title=title, body_format=NotifyFormat.TEXT):
            return None
    except Exception as error:  # noqa: BLE001 - one service's bug must not stop the other channels
        return Refusal(f"made Apprise fail with {type(error).__name__}")
    return _refusal("\n".join(lines))


def _refusal(complaints: str) -> Refusal:
    """Only numbers are taken from the log; the words are ours."""
    if (status := _HTTP_STATUS.search(complaints)) and (refusal := causes.refusal_for(int(status[1]))):
        return refusal
    if status := _SMTP_STATUS.search(complaints):
        cure = f"; {_SMTP_CURES[status[1]]}" if status[1] in _SMTP_CURES else ""
        return Refusal(f"answered {status[1]}{cure}", permanent=status[1].startswith("5"))
    known = (words for sign, words in _SIGNS.items() if re.search(sign, complaints, re.IGNORECASE))
    return Refusal(next(known, "did not take the message; `apprise -vv -b test URL` shows why"))
