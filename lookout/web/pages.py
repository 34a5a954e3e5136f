"""The pages that people read, and the forms on them. All of them work without JavaScript."""

import re
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Literal

from starlette.responses import Response

from lookout.app import editing, inbox, labels
from lookout.app.guests import guests
from lookout.app.labels import Teaching
from lookout.app.overview import price_history
from lookout.app.pictures import has_pictures
from lookout.config import keys
from lookout.decide.masking import safe
from lookout.model.errors import NotFoundError, UsageError
from lookout.model.state import Status
from lookout.model.text import plural
from lookout.runtime.checker import Result
from lookout.screens.guests import FLAGGED
from lookout.screens.hidden import findings_in, whereabouts
from lookout.screens.site import MEANINGS, SERVES, describe_site
from lookout.web.handlers import Button, Call, Routes, whole_number
from lookout.web.pictures import show_picture
from lookout.web.rendering import CONDITION, event_kind, price_steps, reason_words, reasons
from lookout.web.watches import all_tags

ALERTS_ON_A_PAGE = 40
GROUPS_ON_A_PAGE = 15
ALERTS_IN_A_GROUP = 3
CHECKS_ON_A_PAGE = 60
EDITS_ON_A_PAGE = 300
BLOCKS_ON_A_PAGE = 2000
TROUBLES_SHOWN = 5
SPOTS_SHOWN = 8


def show_inbox(
    call: Call,
    *,
    q: str = "",
    watch: str = "",
    tag: str = "",
    kind: str = "",
    only: Literal["read", "unread"] | None = None,
    group: Literal["watch"] | None = None,
    before: int | None = None,
    among: Literal["read", "unread"] = "unread",
    offset: int = 0,
) -> Response:
    """The unread alerts, newest first, and then the read. A search lists both together."""
    is_mixed = bool(q) and not (only or group)
    app, chosen = call.app, inbox.Filter(q, watch, tag, kind, None if is_mixed else (only or among) == "read")
    shown, groups, older = [], [], None
    if group:
        counts = inbox.count_by_watch(app, chosen)
        for name, count, newest in counts[offset : offset + GROUPS_ON_A_PAGE]:
            latest = inbox.alerts(app, replace(chosen, watch=name, tag=None), ALERTS_IN_A_GROUP, newest + 1)
            groups.append((name, count, latest))
            shown += latest
        if len(counts) > offset + GROUPS_ON_A_PAGE:
            older = call.address(offset=offset + GROUPS_ON_A_PAGE)
    else:
        found = inbox.alerts(app, chosen, ALERTS_ON_A_PAGE + 1, before)
        if not only and chosen.read is False and len(found) <= ALERTS_ON_A_PAGE:
            found += inbox.alerts(app, replace(chosen, read=True), ALERTS_ON_A_PAGE + 1 - len(found))
        shown = found[:ALERTS_ON_A_PAGE]
        if len(found) > len(shown):
            older = call.address(before=shown[-1].number, among="read" if shown[-1].is_read else None)
    return call.page(
        "inbox.html",
        alerts=shown,
        groups=groups,
        is_mixed=is_mixed,
        older=older,
        is_first_page=before is None and not offset,
        filters={
            name: value for name, value in {"q": q, "watch": watch, "tag": tag, "kind": kind}.items() if value
        },
        only=only,
        group=group,
        tags=all_tags(call),
        troubles=inbox.views_of(app, inbox.in_trouble(app)[:TROUBLES_SHOWN]),
    )


def show_alert(call: Call) -> Response:
    stored = inbox.alert(call.app, call.path_part("id"))
    pictured = stored.alert.id if has_pictures(call.app, stored.alert.id) else None
    return call.page("alert.html", stored=stored, pictured=pictured)


def mark_alerts(call: Call) -> Response:
    """Mark the ticked alerts, all that a filter finds, or those of an earlier marking to undo it."""
    form, word = call.form, call.form.get("as")
    if word not in ("read", "unread"):
        raise UsageError("An alert is marked as read or unread.")
    if "newest" in form:  # an alert that came after the page was drawn is left alone
        chosen = inbox.Filter(form.get("q", ""), form.get("watch"), form.get("tag"), form.get("kind"))
        numbers = inbox.numbers_of(call.app, chosen, whole_number("newest", form["newest"]))
    elif "undo" in form:
        numbers = _unpack(form["undo"])
    elif not (numbers := [whole_number("alert", number) for number in form.getlist("alert")]):
        return call.redirect("Tick the alerts to mark first.")
    if not (changed := inbox.mark(call.app, numbers, word == "read")):
        return call.redirect(f"Already {word}.")
    undo = {"as": "unread" if word == "read" else "read", "undo": _pack(changed)}
    return call.redirect(f"Marked {plural(len(changed), 'alert')} as {word}.", ("Undo", "/alerts/mark", undo))


def _pack(numbers: list[int]) -> str:
    """The lowest number, and a bit for each from there up, so that 100,000 alerts fit in one field."""
    members, lowest = set(numbers), min(numbers)
    bits = "".join("01"[number in members] for number in range(max(numbers), lowest - 1, -1))
    return f"{lowest}-{int(bits, 2):x}"


def _unpack(packed: str) -> list[int]:
    if not (parts := re.fullmatch("([0-9]{1,16})-([0-9a-f]+)", packed)):
        raise UsageError("That cannot be undone. Reload the page, and try again.")
    bits = reversed(f"{int(parts[2], 16):b}")
    return [number for number, bit in enumerate(bits, int(parts[1])) if bit == "1"]


def set_label(call: Call) -> Response:
    check, word = labels.find(call.app, call.path_part("id")), call.form.get("label")
    edits = [whole_number("edit", number, 1) for number in call.form.getlist("edit")]
    if word == "undo":
        labels.unlabel(call.app, check, edits)
        return call.redirect("The label is gone, and so is what it taught.")
    if word not in ("news", "noise"):
        raise UsageError("A label is news, noise or undo.")
    if word == "news" and not edits and len(labels.disputed(check, True)) > 1:
        return call.redirect("Which of these edits is news?", to=f"/checks/{check.id}")
    teaching = inbox.label_and_mark_read(call.app, check, word == "news", "mute" in call.form, edits)
    path, which = f"/checks/{check.id}/label", {"edit": edits[0]} if edits else {}
    buttons: list[Button] = [("Undo", path, {"label": "undo", **which})]
    if teaching.spared:
        buttons.insert(0, ("Mute it too", path, {"label": "noise", "mute": "yes", **which}))
    return call.redirect(_describe_teaching(word, teaching), *buttons)


def _describe_teaching(word: str, teaching: Teaching) -> str:
    sentences = [f"Marked as {word}."]
    if teaching.taught:
        these = "this" if len(teaching.taught) == 1 else f"these {len(teaching.taught)}"
        sentences.append(f"Edits like {these} will be {'told' if word == 'news' else 'held back'}.")
    if teaching.spared:
        kinds = " or ".join(dict.fromkeys(edit.kind for edit in teaching.spared))
        sentences.append(f"A change of {kinds} there will still be told.")
    return " ".join([*sentences, *teaching.notes])


def check_watch(call: Call) -> Response:
    result = call.check_now()
    return call.redirect(f"{result.watch}: {_describe_result(result)}")


def _describe_result(result: Result) -> str:
    match result.status:
        case Status.BASELINE:
            return "read for the first time. Lookout is watching it for changes."
        case Status.NOISE if CONDITION in reasons(result.held):
            return "it changed, but the change meets none of its conditions."
        case Status.NOISE:
            why = ", ".join(reason_words(reason)[0] for reason in reasons(result.held))
            return f"nothing to tell. A change was held back ({why})."
        case Status.FAILED:
            return f"the check failed: {result.error}"
        case Status.CHANGED:
            return next(alert.summary for alert in result.alerts if alert.kind == "change")
    return "no change."


def remove_watch(call: Call) -> Response:
    name = call.path_part("name")
    try:
        editing.remove(call.app, name)
    except NotFoundError:
        call.app.watch_id(name)  # if it has a history, the first of two clicks has just removed it
    return call.redirect(f"Removed {name}. Its history comes back if you add it again.", to="/watches")


def show_watch(
    call: Call, *, before: int | None = None, only: Literal["changed", "noise", "failed"] | None = None
) -> Response:
    app, name = call.app, call.watch.name
    [view] = inbox.views_of(app, [call.watch])
    found = inbox.timeline(app, name, CHECKS_ON_A_PAGE + 1, before, only)
    shown, older = call.paged(found, CHECKS_ON_A_PAGE, lambda event: event.first_id)

    def stretch(event: inbox.Event) -> tuple[str, str, int]:
        """Unlabelled changes that were held back one after another are folded into one row."""
        check = event.check
        month = check.at.astimezone(app.config.timezone).strftime("%B %Y")
        return (
            month,
            event_kind(check),
            0 if check.status == "noise" and check.meaningful is None else check.id,
        )

    months: dict[str, list[tuple[str, list[inbox.Event]]]] = {}
    for (month, kind, _), events in groupby(shown, stretch):
        months.setdefault(month, []).append((kind, list(events)))
    prices = price_history(app, view.standing.id, view)
    return call.page(
        "watch.html",
        view=view,
        settings=keys.shown_settings(view.watch),
        only=only,
        months=months,
        said=inbox.labels_by_edit(app, [event.check for event in shown]),
        taken_for=inbox.taken_for(app, view.watch),
        older=older,
        versions=inbox.versions(app, name),
        prices=prices,
        steps=price_steps(prices, app.clock()) if prices else [],
        lessons=inbox.lessons(app, name),
        quiet_spots=list(islice(inbox.quiet_spots(app, name, CHECKS_ON_A_PAGE), SPOTS_SHOWN)),
        screens=_screen_findings(call),
        scrubbed=partial(safe, secrets=view.watch.secrets),
    )


def _screen_findings(call: Call) -> dict[str, object]:
    """What each of the watch's screens found, or None before it has seen the page."""
    found: dict[str, object] = {}
    for screen, memory in inbox.screen_memories(call.app, call.watch).items():
        if not memory:
            found[screen] = None
        elif screen == "site":
            state = memory.get("answer", SERVES)
            found[screen] = {"doubt": MEANINGS.get(state), "readings": describe_site(memory)}
        elif screen == "hidden":
            found[screen] = [(finding, whereabouts(finding)) for finding in findings_in(memory)]
        elif screen == "guests":
            own = [each.guest for each in guests(call.app, call.watch.name)]
            found[screen] = {"hosts": len(own), "flagged": sum(guest.ruling == FLAGGED for guest in own)}
    return found


def show_check(call: Call, *, offset: int = 0) -> Response:
    check = inbox.check_named(call.app, call.path_part("id"))
    said = inbox.labels_by_edit(call.app, [check])
    pictured = inbox.pictured_alert(call.app, check)
    return call.page(
        "check.html", check=check, said=said, pictured=pictured, offset=offset, step=EDITS_ON_A_PAGE
    )


def show_version(call: Call, *, offset: int = 0) -> Response:
    check = inbox.check_named(call.app, call.path_part("id"))
    page = inbox.stored_page(call.app, check)
    earlier, later = inbox.versions_around(call.app, check)
    blocks = page.blocks[offset : offset + BLOCKS_ON_A_PAGE]
    # The cells of a table's row stand on one line.
    rows = groupby(blocks, lambda block: block.group if block.column and block.group else object())
    return call.page(
        "version.html",
        check=check,
        page=page,
        rows=[list(cells) for _, cells in rows],
        earlier=earlier,
        later=later,
        offset=offset,
        step=BLOCKS_ON_A_PAGE,
    )


def show_diff(
    call: Call, *, from_: int = 0, to: int = 0, layout: Literal["inline", "side"] = "inline", offset: int = 0
) -> Response:
    app, name = call.app, call.watch.name
    older, newer = inbox.pair_to_compare(app, name, from_, to)
    offered = inbox.versions(app, name)
    known = {version.id for version in offered}
    is_one_step = newer.before_id == older.snapshot_id
    return call.page(
        "diff.html",
        watch=call.watch,
        older=older,
        newer=newer,
        versions=[*offered, *{each.id: each for each in (newer, older) if each.id not in known}.values()],
        pieces=inbox.compared(app, older, newer),
        found=newer.edits[:EDITS_ON_A_PAGE] if is_one_step else (),
        pictured=inbox.pictured_alert(app, newer) if is_one_step else None,
        layout=layout,
        offset=offset,
        step=EDITS_ON_A_PAGE,
    )


def skip_login(call: Call) -> Response:
    """Whoever gets here is logged in. The guard shows the form to everyone else."""
    return call.redirect(to="/")


def log_out(call: Call) -> Response:
    access = call.site.access
    access.log_out(call.request.cookies.get(access.cookie, ""))
    response = call.redirect(to="/")
    response.delete_cookie(access.cookie)
    return response


ROUTES: Routes = {
    "/": {"GET": show_inbox},
    "/alerts/mark": {"POST": mark_alerts},
    "/alerts/{id}": {"GET": show_alert},
    "/alerts/{id}/{view}.png": {"GET": show_picture},
    "/checks/{id}": {"GET": show_check},
    "/checks/{id}/page": {"GET": show_version},
    "/checks/{id}/label": {"POST": set_label},
    "/watches/{name}": {"GET": show_watch},
    "/watches/{name}/diff": {"GET": show_diff},
    "/watches/{name}/check": {"POST": check_watch},
    "/watches/{name}/remove": {"POST": remove_watch},
    "/login": {"GET": skip_login},
    "/logout": {"POST": log_out},
}
