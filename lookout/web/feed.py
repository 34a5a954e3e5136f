"""`/feed.atom`: an entry for each alert."""

from uuid import NAMESPACE_URL, uuid5

from starlette.responses import Response

from lookout.store.alerts import list_alerts
from lookout.web.calls import Call, Routes
from lookout.web.listing import watch_ids
from lookout.web.replies import TEMPLATES

USUAL_ENTRIES, MOST_ENTRIES = 100, 1000


def feed(call: Call) -> Response:
    app, name, tag = call.app, call.query.get("watch") or None, call.query.get("tag") or None
    limit = call.number("limit", 1, MOST_ENTRIES) or USUAL_ENTRIES
    found = list_alerts(
        app.store, watch_ids=watch_ids(app, name, tag), before=call.number("before"), limit=limit + 1
    )
    alerts = [stored.alert for stored in found[:limit]]
    body = TEMPLATES.get_template("feed.xml").render(
        # Ids hold no address or name, so a move to another port or a renamed watch brings nothing back.
        id=uuid5(NAMESPACE_URL, repr((call.site.access.salt, name, tag))).urn,
        title=": ".join(filter(None, ("Lookout", tag, name))),
        origin=call.origin,
        here=call.address(),
        following=call.address(before=found[limit - 1].number) if len(found) > limit else None,
        updated=max((alert.at for alert in alerts), default=app.clock()),
        alerts=alerts,
        watches=app.config.watches,
        content=TEMPLATES.get_template("entry.html").render,
    )
    return Response(body, media_type="application/atom+xml; charset=utf-8")


ROUTES: Routes = {"/feed.atom": {"GET": feed}}
