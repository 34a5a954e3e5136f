"""What a watch sends, and what its browser does."""

import json
from typing import Any

from lookout.importers.drafts import Draft
from lookout.importers.source import Fields, items, table, word

# By operation: the action, and whether it may find nothing.
_ACTIONS = {
    "Click element": ("click", False),
    "Click element if exists": ("click", True),
    "Check checkbox": ("click", False),
    "Uncheck checkbox": ("click", False),
    "Click element containing text": ("click", False),
    "Click element containing text if exists": ("click", True),
    "Enter text in field": ("fill", False),
    "Select by label": ("select", False),
    "<select> by option text": ("select", False),
    "Wait for text": ("wait_for", False),
    "Wait for text in element": ("wait_for", False),
    "Press Enter": ("press", False),
    "Goto URL": ("goto", False),
    "Goto site": ("goto", False),
}
NO_TEMPLATES = "it is a template, which Lookout does not fill in"


def is_template(text: str) -> bool:
    return ("{{" in text and "}}" in text) or ("{%" in text and "%}" in text)


def carry_request(
    draft: Draft, watch: Fields, settings: Fields, file_headers: dict[str, str], proxies: dict[str, str]
) -> None:
    headers = table(settings.get("headers")) | table(watch.get("headers")) | file_headers
    for name, value in headers.items():
        if is_template(word(value)):
            draft.lose(f"header {word(name)}", NO_TEMPLATES)
        else:
            draft.add_pairs("headers", [(name, word(value))])
    method, body = word(watch.get("method")).upper() or "GET", word(watch.get("body"))
    if is_template(body):
        draft.lose("body", NO_TEMPLATES)
    elif body:
        draft.set("body", body)
    if method != "GET" or body:
        draft.set("method", method)
    _carry_proxy(draft, watch, table(settings.get("requests")), proxies)
    backend = word(watch.get("fetch_backend"))
    if backend in ("", "system"):
        backend = word(table(settings.get("application")).get("fetch_backend"))
    steps = [table(step) for step in items(watch.get("browser_steps"))]
    steps = [step for step in steps if step.get("operation") not in (None, "", "Choose one")]
    if backend not in ("", "html_requests"):
        draft.set("browser", True)
        _carry_steps(draft, steps)
    elif steps:
        draft.lose("browser_steps", "the watch used no browser")


def _carry_proxy(draft: Draft, watch: Fields, requests: Fields, proxies: dict[str, str]) -> None:
    known = dict(proxies)
    for place, extra in enumerate(map(table, items(requests.get("extra_proxies")))):
        if extra.get("proxy_url"):
            known[f"ui-{place}{word(extra.get('proxy_name'))}"] = word(extra["proxy_url"])
    key = word(watch.get("proxy") or requests.get("proxy")) or next(iter(known), "")
    if key in ("", "no-proxy"):
        return
    if not known.get(key) or not draft.set("proxy", known[key]):
        # Without its proxy the site would see this machine's address.
        draft.set("paused", True)
        draft.lose(
            "proxy", "its address is not in the datastore, so the watch is paused; set `proxy` and resume"
        )


def _carry_steps(draft: Draft, written: list[Fields]) -> None:
    steps: list[dict[str, Any]] = []
    for step in written:
        operation, target, value = (
            word(step.get(key)) for key in ("operation", "selector", "optional_value")
        )
        if operation == "Remove elements":
            draft.add("remove", [target])
        elif is_template(value):
            draft.lose(f"step '{operation}'", NO_TEMPLATES)
        elif operation not in _ACTIONS:
            draft.lose(f"step '{operation}'", "Lookout has no such step")
        elif operation != "Goto site" or steps:  # Lookout goes there first by itself
            steps.append(_step(operation, target, value, draft.url))
    if steps:
        draft.set("steps", steps)


def _step(operation: str, target: str, value: str, url: str) -> dict[str, Any]:
    action, optional = _ACTIONS[operation]
    quoted = json.dumps(value, ensure_ascii=False)
    if action == "goto":
        target = value if operation == "Goto URL" else url
    elif action == "press":
        target, value = ":focus", "Enter"
    elif operation == "Wait for text in element":
        target = f"{target} >> text={value}"
    elif "containing text" in operation or action == "wait_for":
        target = f":text({quoted})"
    step: dict[str, Any] = {"action": action, "target": target}
    if action in ("fill", "select", "press"):
        step["value"] = value
    return step | ({"optional": True} if optional else {})
