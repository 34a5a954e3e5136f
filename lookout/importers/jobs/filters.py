"""A job's chain of filters, as selectors and patterns."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from lookout.importers import rules
from lookout.importers.drafts import NO_COMMANDS, Draft
from lookout.importers.source import items, number, table, word, words

Options = dict[str, Any]
_PLAIN = ""  # the key of the value in `- name: value`
_NEEDLESS = {
    name: why
    for names, why in {
        "html2text beautify format-json jsontoyaml pretty-xml format-xml csv2text pdf2text pypdf ical2text "
        "absolute_links sha1sum sha256sum hexdump base64 ascii85": "Lookout reads documents itself",
        "strip striplines": "a change of spacing is no news",
        "sort reverse remove-duplicate-lines remove_repeated remove_duplicates": "order is no news",
    }.items()
    for name in names.split()
}
_ELEMENT_BY = {"element-by-id": "id", "element-by-class": "class", "element-by-style": "style"}


def _chain(written: Any) -> Iterator[tuple[str, Options]]:
    """Each filter's name and options, from any of the ways to write them."""
    for entry in written.split(",") if isinstance(written, str) else items(written):
        name, _, argument = word(entry).partition(":")
        for key, options in (table(entry) or {name: argument}).items():
            if key.strip():
                yield key.strip().lower(), table(options) or {_PLAIN: options}


def _option(options: Options, name: str) -> str:
    return word(options.get(name, options.get(_PLAIN)))


def carry_filters(draft: Draft, written: Any) -> None:
    is_text = False
    for name, options in _chain(written):
        is_text = is_text or name in ("html2text", "pdf2text", "pypdf")
        if name in _NEEDLESS:
            draft.lose(f"filter {name}", f"not needed: {_NEEDLESS[name]}")
        elif name in ("shellpipe", "execute"):
            draft.lose(f"filter {name}", NO_COMMANDS)
        elif name in ("grep", "keep_lines_containing"):
            _keep_lines(draft, name, options, is_text)
        elif name in _CARRIERS:
            _CARRIERS[name](draft, name, options)
        else:
            draft.lose(f"filter {name}", "Lookout has no such filter, so more of the page is watched")


def carry_diff_filters(draft: Draft, written: Any) -> None:
    for name, options in _chain(written):
        is_grep = name in ("grep", "keep_lines_containing")
        if is_grep and _option(options, "re") in ("^[@+]", "^[+@]", "^\\+", "^[+]"):
            draft.set("additions_only", True)
        else:
            why = (
                NO_COMMANDS
                if name in ("shellpipe", "execute")
                else "use a condition, such as `added_matches`"
            )
            draft.lose(f"diff filter {name}", why)


def _as_xpath(selector: str) -> str | None:
    from cssselect import HTMLTranslator, SelectorError

    if selector.startswith(("/", "(", "$")):
        return None if selector.startswith("$") else selector
    try:
        return f"({HTMLTranslator().css_to_xpath(selector, prefix='//')})"
    except (SelectorError, RecursionError):
        return None


def _select(draft: Draft, name: str, selector: str) -> None:
    """A later filter picks from what an earlier one left."""
    if outer := draft.values.get("select"):
        if not (inner := _within(outer[0], selector)):
            draft.lose(f"filter {name}", "it cannot be joined to the selector before it, which stays alone")
            return
        selector = inner
    draft.set("select", [selector])


def _within(outer: str, inner: str) -> str | None:
    if inner.startswith("$"):
        return outer + inner[1:] if outer.startswith("$") else None
    if not re.search(r"^[/($]|,", outer) and not re.search(r"^[/(]|,", inner):
        return f"{outer} {inner}"
    outer_path, inner_path = _as_xpath(outer), (_as_xpath(inner) or "")
    inner_path = inner_path if inner.startswith(("/", "(")) else inner_path[1:-1]
    if outer_path and inner_path.startswith("//") and "|" not in inner_path:
        return f"({outer_path})/descendant-or-self::{inner_path[2:]}"
    return None


def _css_or_xpath(draft: Draft, name: str, options: Options) -> None:
    form = rules.xpath if name == "xpath" else str.strip
    selector = form(_option(options, "path" if name == "xpath" else "selector"))
    skip, most = int(number(options.get("skip"))), int(number(options.get("maxitems")))
    _select(draft, name, selector)
    if (skip or most) and "select" in draft.values and (path := _as_xpath(draft.values["select"][0])):
        last = f" and position() <= {skip + most}" if most else ""
        draft.set("select", [f"({path})[position() > {skip}{last}]"])
    draft.add("remove", map(_anywhere if name == "xpath" else form, words(options.get("exclude"))))


def _anywhere(path: str) -> str:
    return f"//{path}" if re.match(r"[\w*@]", path) else rules.xpath(path)


def _element(draft: Draft, name: str, options: Options) -> None:
    attribute = _ELEMENT_BY.get(name)
    value = _option(options, attribute or "tag")
    _select(draft, name, f"[{attribute}={json.dumps(value, ensure_ascii=False)}]" if attribute else value)


def _jq(draft: Draft, name: str, options: Options) -> None:
    if path := rules.jsonpath_of_jq(_option(options, "query")):
        _select(draft, name, path)
    else:
        draft.lose("filter jq", "only a plain path is carried over; write the rest as JSONPath in `select`")


def _line_pattern(name: str, options: Options) -> str:
    if name.startswith("grep") or "re" in options:
        return _option(options, "re")
    return rules.escaped(_option(options, "text"))


def _delete_lines(draft: Draft, name: str, options: Options) -> None:
    draft.add("ignore", [rules.whole_line(_line_pattern(name, options))])


def _keep_lines(draft: Draft, name: str, options: Options, is_text: bool) -> None:
    pattern = _line_pattern(name, options)
    # A pattern for markup or Markdown would never match Lookout's text, and the watch would go silent.
    if not is_text or re.search(r"<|\^#|\\[\[*#]|\^ |\^\\s", pattern):
        draft.lose(f"filter {name}", "it matches markup, so all lines are watched; narrow them with `select`")
        return
    draft.add("added_matches", [pattern])
    draft.lose(
        f"filter {name}, in part", "it became `added_matches`, which does not tell when such a line goes"
    )


def _substitute(draft: Draft, name: str, options: Options) -> None:
    if re.search(r"\\(?:\d|g<)", word(options.get("repl"))):
        draft.lose(f"filter {name}", "Lookout does not rewrite text; use `ignore` for what should not count")
    else:
        draft.add("ignore", [_option(options, "pattern")])


_CARRIERS: dict[str, Callable[[Draft, str, Options], None]] = {
    "css": _css_or_xpath,
    "xpath": _css_or_xpath,
    **dict.fromkeys((*_ELEMENT_BY, "element-by-tag"), _element),
    "jq": _jq,
    "grepi": _delete_lines,
    "delete_lines_containing": _delete_lines,
    "re.sub": _substitute,
}
