"""Nothing that is shown or stored holds a secret, which a page may echo, or a control code."""

from dataclasses import replace

from lookout.model.alert import Notice
from lookout.model.detection import Edit
from lookout.text import inert, scrub


def safe(text: str, secrets: tuple[str, ...]) -> str:
    return inert(scrub(text, secrets))


def safe_edit(edit: Edit, secrets: tuple[str, ...]) -> Edit:
    def made_safe(text: str | None) -> str | None:
        return text and safe(text, secrets)

    return replace(
        edit,
        before=made_safe(edit.before),
        after=made_safe(edit.after),
        context=safe(edit.context, secrets),
        link=made_safe(edit.link),
        headline=made_safe(edit.headline),
    )


def safe_notice(notice: Notice, secrets: tuple[str, ...]) -> Notice:
    return Notice(
        notice.kind, safe(notice.summary, secrets), tuple(safe_edit(each, secrets) for each in notice.edits)
    )
