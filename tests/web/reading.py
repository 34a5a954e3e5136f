import re

from lookout.web import api, feed, monitoring, pages


def texts(page, selector):
    return [" ".join(each.text_content().split()) for each in page.cssselect(selector)]


def every_route(name="page", id="1"):
    """Each method and path that the server answers."""
    return [
        (method, re.sub("{id}", id, path.replace("{name}", name)))
        for table in (api.ROUTES, feed.ROUTES, monitoring.ROUTES, pages.ROUTES)
        for path, handlers in table.items()
        for method in handlers
    ]
