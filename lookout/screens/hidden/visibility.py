"""Whether a person can see an element's text, by the definition's mechanisms, and whose text it is."""

from dataclasses import dataclass, field
from typing import Any

from tinycss2.color4 import Color, parse_color

from lookout.screens.hidden.cascade import Cascade, Declared
from lookout.screens.hidden.regions import FIRST_PARTY, marked_region

Colour = tuple[float, float, float, float]

WHITE, BLACK = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0)
FAINT = 0.05  # an opacity, or a difference between colours, that the eye misses
TINY = 1.5  # pixels
FAR = 900  # pixels outside the page
_PIXELS = {"px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "vw": 12, "vh": 9, "cm": 38, "mm": 3.8, "in": 96}
_UNRENDERED = ("template", "noscript", "noembed", "noframes", "iframe")
_EXAMPLES = ("code", "pre", "samp", "kbd")


@dataclass(frozen=True, slots=True)
class Place:
    """What an element's text inherits."""

    sealed: str | None = None  # a mechanism that no descendant can undo
    is_invisible: bool = False
    is_tiny: bool = False
    colour: Colour | None = BLACK  # None where it is not known
    backdrop: Colour | None = WHITE
    variables: Declared = field(default_factory=dict)
    marked: str | None = None
    is_example: bool = False  # set as code

    @property
    def region(self) -> str:
        return self.marked or FIRST_PARTY

    @property
    def mechanism(self) -> str | None:
        if self.sealed or self.is_invisible:
            return self.sealed or "css_concealment"
        return "effectively_invisible" if self.is_tiny or _blends(self.colour, self.backdrop) else None


class Places:
    """Works out the place of only those elements that are asked for, and of their ancestors."""

    def __init__(self, root: Any, *, rendered: bool, has_external_css: bool) -> None:
        self._cascade = None if rendered else Cascade(root)
        # An unread sheet may set any colour, so only those that the page itself gives can be compared.
        self._known = {None: Place(colour=None, backdrop=None) if has_external_css else Place()}

    @property
    def is_partial(self) -> bool:
        return self._cascade is not None and self._cascade.is_partial

    def of(self, element: Any) -> Place:
        unknown = []
        while element not in self._known:
            unknown.append(element)
            element = element.getparent()
        place = self._known[element]
        for each in reversed(unknown):
            place = self._known[each] = self._within(place, each)
        return place

    def _within(self, outer: Place, element: Any) -> Place:
        declared = self._cascade.declared(element) if self._cascade else {}
        variables = outer.variables
        if own := {name: value for name, value in declared.items() if name.startswith("--")}:
            variables = variables | own
        style = _Style({name: _filled(value, variables) for name, value in declared.items()})
        computed = None if self._cascade else element.get("data-lookout-hidden")
        size, visibility = style.pixels("font-size"), style.word("visibility")
        # A size in ems or per cent is a share of the parent's, and any share of nothing is nothing.
        stays_tiny = outer.is_tiny and (size is None or style.is_relative("font-size"))
        return Place(
            outer.sealed or _by_markup(element, style) or computed or style.concealment(),
            visibility in ("hidden", "collapse") or (outer.is_invisible and visibility != "visible"),
            stays_tiny or (size is not None and size <= TINY),
            style.colour("color", outer.colour) if "color" in declared else _old_colour(element, outer),
            style.backdrop(element, outer.backdrop),
            variables,
            FIRST_PARTY if outer.marked == FIRST_PARTY else marked_region(element) or outer.marked,
            outer.is_example or element.tag in _EXAMPLES,
        )


@dataclass(frozen=True, slots=True)
class _Style:
    declared: Declared

    def word(self, name: str) -> str:
        return next((token.lower_value for token in self.declared.get(name, ()) if token.type == "ident"), "")

    def pixels(self, name: str) -> float | None:
        lengths = (
            _pixels(token, 16 if name == "font-size" else 1000) for token in self.declared.get(name, ())
        )
        return next((length for length in lengths if length is not None), None)

    def is_relative(self, name: str) -> bool:
        return any(
            t.type == "percentage" or getattr(t, "lower_unit", "") == "em" for t in self.declared[name]
        )

    def calls(self, name: str, *functions: str) -> list[list[Any]]:
        """The numeric arguments of each call of one of these functions."""
        calls = (t for t in self.declared.get(name, ()) if t.type == "function" and t.lower_name in functions)
        return [[argument for argument in call.arguments if hasattr(argument, "int_value")] for call in calls]

    def colour(self, name: str, inherited: Colour | None) -> Colour | None:
        if self.word(name) in ("inherit", "currentcolor", "unset"):
            return inherited
        return next(filter(None, map(_colour, self.declared[name])), None)

    def backdrop(self, element: Any, behind: Colour | None) -> Colour | None:
        layers = [*self.declared.get("background", ()), *self.declared.get("background-image", ())]
        if any(t.type == "url" or getattr(t, "lower_name", "").endswith(("url", "gradient")) for t in layers):
            return None
        if "background" not in self.declared or self.word("background") == "none":
            # Positioned text may lie over anything.
            over_unknown = self.word("position") in ("absolute", "fixed")
            return _colour(element.get("bgcolor")) or (None if over_unknown else behind)
        colour = self.colour("background", behind)
        return behind if colour and colour[3] == 0 else colour if colour and colour[3] == 1 else None

    def concealment(self) -> str | None:
        if self.word("display") == "none" or self.word("content-visibility") == "hidden":
            return "css_concealment"
        if self._is_faded() or self._is_collapsed():
            return "effectively_invisible"
        return "offscreen" if self._is_far() else None

    def _is_faded(self) -> bool:
        shares = [*self.declared.get("opacity", ())[:1], *self.declared.get("scale", ())[:2]]
        for arguments in self.calls("filter", "opacity") + self.calls(
            "transform", "scale", "scalex", "scaley"
        ):
            shares += arguments
        numbers = (share for share in shares if hasattr(share, "int_value"))
        return any(abs(n.value) / (100 if n.type == "percentage" else 1) <= FAINT for n in numbers)

    def _is_collapsed(self) -> bool:
        clips = any(
            self.word(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y")
        )
        sizes = (self.pixels(name) for name in ("width", "height", "max-width", "max-height"))
        return (
            (clips and any(size is not None and size <= TINY for size in sizes))
            or any(
                edges and all(edge.value <= TINY for edge in edges) for edges in self.calls("clip", "rect")
            )
            or any(
                e and e[0].type == "percentage" and e[0].value >= 50 for e in self.calls("clip-path", "inset")
            )
            or any(radii and radii[0].value == 0 for radii in self.calls("clip-path", "circle"))
        )

    def _is_far(self) -> bool:
        names = ["margin-left", "margin-top", "text-indent"]
        if self.word("position") in ("absolute", "fixed", "relative"):
            names += ["left", "top", "right", "bottom"]
        offsets = [self.pixels(name) or 0 for name in names]
        for arguments in self.calls("transform", "translate", "translatex", "translatey", "translate3d"):
            offsets += [_pixels(argument, 0) or 0 for argument in arguments]
        return any(offset <= -FAR or offset >= 5 * FAR for offset in offsets)


def _by_markup(element: Any, style: _Style) -> str | None:
    if element.tag in _UNRENDERED and element.get("shadowrootmode") is None:
        return "markup_only"
    is_closed = element.tag == "dialog" and element.get("open") is None
    if (element.get("hidden") is not None or is_closed) and not style.word("display"):
        return "css_concealment"
    return "hidden_from_at" if element.get("aria-hidden", "").strip().lower() == "true" else None


def _pixels(token: Any, whole: float) -> float | None:
    if token.type == "dimension" and token.lower_unit in _PIXELS:
        return float(token.value * _PIXELS[token.lower_unit])
    if token.type == "percentage":
        return float(token.value * whole / 100)
    return 0.0 if token.type == "number" and token.value == 0 else None


def _filled(value: list[Any], variables: Declared) -> list[Any]:
    """The value with each `var(--name)` replaced, one level deep."""
    filled = []
    for token in value:
        is_variable = token.type == "function" and token.lower_name == "var"
        names = [each.lower_value for each in token.arguments if each.type == "ident"] if is_variable else []
        filled += variables.get(names[0], [token]) if names else [token]
    return filled


def _colour(written: Any) -> Colour | None:
    try:
        colour = parse_color(written) if written else None
    except (ValueError, ArithmeticError, AttributeError):  # the library trips on an empty or odd color()
        return None
    if not isinstance(colour, Color) or colour.space not in ("srgb", "hsl", "hwb"):
        return None
    red, green, blue = (part or 0.0 for part in colour.to("srgb").coordinates)
    return red, green, blue, colour.alpha


def _old_colour(element: Any, outer: Place) -> Colour | None:
    return (_colour(element.get("color")) if element.tag == "font" else None) or outer.colour


def _blends(colour: Colour | None, backdrop: Colour | None) -> bool:
    if colour is None:
        return False
    if backdrop is None:
        return colour[3] <= FAINT
    return (
        colour[3] * max(abs(ink - paper) for ink, paper in zip(colour[:3], backdrop[:3], strict=True))
        <= FAINT
    )
