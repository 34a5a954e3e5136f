"""The declarations that a page's own style sheets give to an element."""

from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2

Declared = dict[str, list[Any]]  # a property's winning value, as tokens without white space

MOST_CSS = 2_000_000  # characters
MOST_STEPS = 2_000_000  # between elements, for one page; some selectors take exponential time
_PROPERTIES = frozenset({
    "display", "visibility", "content-visibility", "opacity", "filter", "font", "font-size", "color",
    "-webkit-text-fill-color", "background", "background-color", "background-image", "width", "height",
    "max-width", "max-height", "overflow", "overflow-x", "overflow-y", "clip", "clip-path", "transform",
    "scale", "position", "left", "top", "right", "bottom", "margin-left", "margin-top", "text-indent",
})  # fmt: skip
_SHORTHANDS = {"background-color": "background", "font": "font-size", "-webkit-text-fill-color": "color"}
_ALWAYS = ("", "all", "screen")


class _TooCostlyError(Exception):
    pass


class Cascade:
    def __init__(self, root: Any) -> None:
        self.is_partial = False  # some of the page's own CSS was too much to apply
        self._matcher = cssselect2.Matcher()
        self._steps = 0
        self._wrappers = {root: self._wrapper_class().from_html_root(root)}
        room = MOST_CSS
        for style in root.iter("style"):
            room -= len(style.text or "")
            if room < 0:
                self.is_partial = True
            elif _applies(style):
                try:
                    self._add(tinycss2.parse_stylesheet(style.text or "", True, True))
                except RecursionError:
                    self.is_partial = True

    def declared(self, element: Any) -> Declared:
        """Ask for an element's ancestors before the element."""
        if element not in self._wrappers:
            siblings = self._wrappers[element.getparent()].iter_children()
            self._wrappers.update((child.etree_element, child) for child in siblings)
        try:
            matches = self._matcher.match(self._wrappers[element])
            inline = _declarations(tinycss2.parse_blocks_contents(element.get("style", ""), True, True))
        except (_TooCostlyError, RecursionError):
            self.is_partial, matches, inline = True, [], []
        in_order = [each for _, _, pseudo, block in matches if pseudo is None for each in block] + inline
        return {
            _SHORTHANDS.get(each.lower_name, each.lower_name): [
                t for t in each.value if t.type != "whitespace"
            ]
            for each in sorted(in_order, key=lambda each: each.important)
        }

    def _add(self, rules: list[Any], parent: str = "", only_revealing: bool = False) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                self._add_rule(rule, parent, only_revealing)
            elif rule.type == "at-rule" and rule.content and rule.lower_at_keyword in ("media", "layer"):
                condition = tinycss2.serialize(rule.prelude).strip().lower()
                always = rule.lower_at_keyword == "layer" or condition in _ALWAYS
                # Conditional rules hide nothing. But what they show on a wide screen is not hidden either.
                if always or "min-width" in condition:
                    inner = tinycss2.parse_rule_list(rule.content, True, True)
                    self._add(inner, parent, only_revealing or not always)

    def _add_rule(self, rule: Any, parent: str, only_revealing: bool) -> None:
        contents = tinycss2.parse_blocks_contents(rule.content, True, True)
        selector = tinycss2.serialize(rule.prelude).strip()
        if parent:
            selector = (
                selector.replace("&", f":is({parent})") if "&" in selector else f":is({parent}) {selector}"
            )
        block = [each for each in _declarations(contents) if not only_revealing or _reveals(each)]
        if len(selector) > MOST_CSS // 100:
            self.is_partial = True
            return
        try:
            for compiled in cssselect2.compile_selector_list(selector) if block else ():
                self._matcher.add_selector(compiled, block)
        except (cssselect2.SelectorError, SyntaxError, NotImplementedError):
            return  # browsers drop a rule whose selector they cannot read
        self._add([each for each in contents if each.type == "qualified-rule"], selector, only_revealing)

    def _spend(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise _TooCostlyError

    def _wrapper_class(self) -> Any:
        """The library's view of an element, but counting each step that a selector takes."""
        spend = self._spend

        def chain(first: Any, link: str) -> Iterator[Any]:
            while first is not None:
                spend()
                yield first
                first = getattr(first, link)

        def iter_subtree(wrapper: Any) -> Iterator[Any]:
            for each in cssselect2.ElementWrapper.iter_subtree(wrapper):
                spend()
                yield each

        members = {
            "ancestors": property(lambda wrapper: chain(wrapper.parent, "parent")),
            "previous_siblings": property(lambda wrapper: chain(wrapper.previous, "previous")),
            "iter_subtree": iter_subtree,
        }
        return type("CountingWrapper", (cssselect2.ElementWrapper,), members)


def _applies(style: Any) -> bool:
    is_inert = next(style.iterancestors("template", "noscript"), None) is not None
    return not is_inert and style.get("media", "").strip().lower() in _ALWAYS


def _declarations(contents: list[Any]) -> list[Any]:
    declarations = (each for each in contents if each.type == "declaration")
    return [each for each in declarations if each.lower_name in _PROPERTIES or each.name.startswith("--")]


def _reveals(declaration: Any) -> bool:
    value = tinycss2.serialize(declaration.value).strip().lower()
    return declaration.lower_name in ("display", "visibility") and value not in ("none", "hidden", "collapse")
