"""Nothing that is shown or stored holds a secret, which a page may echo, or a control code."""

from dataclasses import replace

from lookout.model.alert import Notice
from lookout.model.detection import Edit
from lookout.text import inert, scrub


def safe(text: str, secrets: tuple[str, ...]) -> str:
    return inert(scrub(text, secrets))


def safe_edit(edit: Edit, secrets: tuple[str, ...]) -> Edit:
    texts = {name: getattr(edit, name) for name in ("before", "after", "context", "link", "headline")}
    changed = {name: made for name, text in texts.items() if text and (made := safe(text, secrets)) != text}
    return replace(edit, **changed) if changed else edit


def safe_notice(notice: Notice, secrets: tuple[str, ...]) -> Notice:
    return Notice(
        notice.kind, safe(notice.summary, secrets), tuple(safe_edit(each, secrets) for each in notice.edits)
    )
