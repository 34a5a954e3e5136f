"""The pages that people read, and the forms on them. All of it works without JavaScript."""

from lookout.web.calls import Routes
from lookout.web.pages import detectors, editor, frame, guests, inbox, timeline, watches

ROUTES: Routes = {
    "/": {"GET": inbox.inbox},
    "/alerts/read": {"POST": inbox.mark_all_read},
    "/alerts/{id}": {"GET": inbox.alert},
    "/alerts/{id}/read": {"POST": inbox.mark_read},
    "/checks/{id}": {"GET": timeline.check},
    "/checks/{id}/label": {"POST": inbox.label},
    "/add": {"GET": editor.start, "POST": editor.submit},
    "/watches": {"GET": watches.watches},
    "/watches/{name}": {"GET": timeline.watch},
    "/watches/{name}/diff": {"GET": timeline.diff},
    "/watches/{name}/edit": {"GET": editor.start, "POST": editor.submit},
    "/watches/{name}/check": {"POST": watches.check},
    "/watches/{name}/pause": {"POST": watches.pause},
    "/watches/{name}/remove": {"POST": watches.remove},
    "/guests": {"GET": guests.queue, "POST": guests.rule},
    "/detectors": {"GET": detectors.detectors},
    "/connect": {"GET": frame.connect},
    "/login": {"GET": frame.logged_in},
    "/logout": {"POST": frame.log_out},
}
