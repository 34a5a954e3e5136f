"""Name the reason, if there is one, for which a change within one block is not news."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lookout.compare import clocks, lexicon
from lookout.compare.align import likeness
from lookout.compare.clocks import Times
from lookout.compare.kinds import KINDS, kind_of_block, kind_of_rewording, kind_of_value
from lookout.compare.rows import LABEL, SHORT, Rows, is_wordy
from lookout.compare.values import Reading, Value, amount, fold, read_values

CLAUSE = 48  # characters on each side of a value that can say what it is
NEAR = 22
_CLAUSE_END = re.compile(r"[·|•;。、！]|[.!?,] | [-–—/] ")
_LIST_SEPARATOR = re.compile(r", | [·|•/] |、|; ")
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_COUNTER_NAME = re.compile(
    r"\b(?:(?:view|like|comment|visitor|hit|share|follower|online) ?count(?:er)?|views|likes)\b"
)


class Finding(NamedTuple):
    kind: str
    noise: str | None = None
    places: tuple[int, ...] = ()  # which of the block's values are unexplained, if only values changed


@dataclass
class Setting:
    """A block where it stands, and when."""

    rows: Rows
    index: int
    times: Times

    @cached_property
    def label(self) -> str:
        """The words outside the block that say what a bare value in it is."""
        rows, index = self.rows, self.index
        block = rows.blocks[index]
        if sum(map(str.isalpha, read_values(block.text).frame)) > 3:
            return ""
        return (rows.column(index) or self._neighbour()).lower()

    @cached_property
    def names(self) -> str:
        return _as_words(self.rows.blocks[self.index].marks)

    def _neighbour(self) -> str:
        """A label may stand before its number or after it. One between two numbers could be either's."""
        blocks, index = self.rows.blocks, self.index

        def text_at(step: int) -> str:
            other = blocks[index + step] if 0 <= index + step < len(blocks) else None
            fits = other and other.group == blocks[index].group and len(other.text) <= LABEL
            return other.text if other and fits else ""

        def is_number(step: int) -> bool:
            return any(map(str.isdigit, text_at(step))) and not is_wordy(text_at(step))

        before, after = ("" if any(map(str.isdigit, text_at(step))) else text_at(step) for step in (-1, 1))
        if blocks[index].tag == "dd" or before.endswith((":", "：")) or not after:
            return before
        counts = [lexicon.mentions("counter", text) for text in (before, after)]
        if counts[1] and (not is_number(2) or not before) and not lexicon.mentions("measure", before):
            return after
        return after if not before or (is_number(-2) and not is_number(2)) else before


class Words(NamedTuple):
    """What stands around one value."""

    left: str
    right: str
    clause: str  # with the label, and across other values


def explain(before: str, after: str, setting: Setting) -> Finding:
    if fold(before) == fold(after):
        return Finding("text", "formatting")
    old, new = read_values(before), read_values(after)
    if old.frame != new.frame and _bare_frame(old) != _bare_frame(new):
        if _is_same_list(before, after):
            return Finding("order", "reorder")
        if _is_stamp(old, setting) and _is_stamp(new, setting):
            return Finding("date", "clock")
        return Finding(kind_of_rewording(before, after, f"{setting.label} {setting.names}"))
    reasons, kinds, places = [], [], []
    for place, (was, now) in enumerate(zip(old.values, new.values, strict=True)):
        if was.text == now.text:
            continue
        if reason := _reason(was, now, _words_around(new, place, setting), setting):
            reasons.append(reason)
        else:
            places.append(place)
            kinds.append(kind_of_value(now, new.text, f"{setting.label} {setting.names}"))
    if places:
        return Finding(min(kinds, key=KINDS.index), None, tuple(places))
    reason = next((reason for reason in reasons if reason != "formatting"), "formatting")
    return Finding({"counter": "figure", "clock": "date"}.get(reason, "text"), reason)


def explain_whole(text: str, setting: Setting) -> Finding:
    """For a block that was added or removed."""
    kind = kind_of_block(text)
    if not fold(text):
        return Finding(kind, "formatting")
    reading = read_values(text)
    if kind == "text" and len(text) <= SHORT and reading.values:
        if _is_stamp(reading, setting):
            return Finding("date", "clock")
        rest = lexicon.pattern("counter").sub("", reading.text)
        if rest != reading.text and not any(map(str.isalpha, lexicon.pattern("filler").sub("", rest))):
            return Finding("figure", None if setting.rows.blocks[setting.index].tag == "li" else "counter")
    return Finding(kind)


def _as_words(names: str) -> str:
    return _NAME_BREAK.sub(" ", names).lower().strip()


def _bare_frame(reading: Reading) -> list[str]:
    """The frame without the words that change with a number: "1 reply" and "2 replies", "Monday" and "Tuesday"."""
    if not reading.values or len(reading.text) > 4 * SHORT:
        return [reading.frame]
    starts = [*(value.start for value in reading.values), len(reading.text)]
    ends = [0, *(value.end for value in reading.values)]
    between = [reading.text[end:start] for end, start in zip(ends, starts, strict=True)]
    counters, fillers = lexicon.pattern("counter"), lexicon.pattern("filler")
    return [
        fold(fillers.sub("", counters.sub("#", text)) if counters.search(text) else text) for text in between
    ]


def _is_same_list(before: str, after: str) -> bool:
    """Whether "Team: Ann, Bo and Cy" only changed its order. Clauses that swap can change the sense."""

    def items(text: str) -> tuple[str, list[str]]:
        lead, _, listed = text.lower().rpartition(": ")
        parts = _LIST_SEPARATOR.split(lexicon.pattern("and").sub(", ", listed))
        return lead, sorted(filter(None, map(fold, parts))) if all(
            len(part) <= CLAUSE for part in parts
        ) else []

    was = items(before)
    is_list = len(was[1]) > 1 and bool(_LIST_SEPARATOR.search(before))
    return is_list and was == items(after) and all(any(map(str.isalpha, item)) for item in was[1])


def _is_stamp(reading: Reading, setting: Setting) -> bool:
    """Whether the block says when the page was updated, and next to nothing else."""
    if len(reading.text) > SHORT or not any(
        value.kind in ("date", "time", "age") for value in reading.values
    ):
        return False
    if any(value.kind in ("price", "version", "figure") for value in reading.values):
        return False
    rest = lexicon.pattern("stamp").sub(" ", reading.text)
    if rest == reading.text:
        return False
    return len(read_values(lexicon.pattern("filler").sub(" ", rest)).frame.replace("\0", "")) <= 4


def _words_around(reading: Reading, place: int, setting: Setting) -> Words:
    text, values = reading.text, reading.values
    value = values[place]
    start = max(values[place - 1].end if place else 0, value.start - CLAUSE)
    end = min(values[place + 1].start if place + 1 < len(values) else len(text), value.end + CLAUSE)
    left, right = (
        _CLAUSE_END.split(text[start : value.start])[-1],
        _CLAUSE_END.split(text[value.end : end])[0],
    )
    if place and left == text[start : value.start] and values[place - 1].kind == value.kind == "figure":
        left = left if ":" in left or "：" in left else ""  # in "12 views 3 cases", the views are taken
    if right.rstrip().endswith((":", "：")):
        right = ""
    # A date and its time are one thing, and share the words before them.
    first = place
    while first and value.start - values[first - 1].end <= CLAUSE and _is_moment(values[first - 1]):
        if values[first].start - values[first - 1].end > 6:
            break
        first -= 1
    lead = _CLAUSE_END.split(text[max(0, values[first].start - CLAUSE) : values[first].start])[-1]
    return Words(
        left, right, f"{setting.label} {lead} {_CLAUSE_END.split(text[value.end : value.end + CLAUSE])[0]}"
    )


def _is_moment(value: Value) -> bool:
    return value.kind in ("date", "time", "age")


def _reason(old: Value, new: Value, words: Words, setting: Setting) -> str | None:
    if old.kind == new.kind == "price":
        same_currency = re.sub(r"[\d\s.,'-]", "", old.text) == re.sub(r"[\d\s.,'-]", "", new.text)
        return "formatting" if same_currency and amount(old.text) == amount(new.text) else None
    if "price" in (old.kind, new.kind):
        return None
    if clocks.is_same_moment(old, new, setting.times):
        return "formatting"
    tests: tuple[tuple[str, Callable[[Value, Value, Words, Setting], bool]], ...] = (
        ("token", _is_token),
        ("clock", _is_clock if _is_moment(old) and _is_moment(new) else _is_ticking),
        ("counter", _is_counter),
    )
    return next((reason for reason, test in tests if test(old, new, words, setting)), None)


def _is_token(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    lead = f"{setting.label} {words.left[-NEAR:]}"
    is_long = min(len(old.text), len(new.text)) >= 6
    if is_long and {old.kind, new.kind} <= {"token", "figure"} and lexicon.mentions("token", lead):
        return "token" in (old.kind, new.kind) or (new.text.isdigit() and not is_wordy(words.right))
    if "token" not in (old.kind, new.kind) or lexicon.mentions("identifier", lead):
        return False
    # A model number changes by a character or two; a random string changes all over.
    return is_long and likeness(old.text, new.text) < 70


def _is_clock(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    times, text = setting.times, setting.rows.blocks[setting.index].text
    is_event = lexicon.mentions("event", words.clause)
    if "age" in (old.kind, new.kind):
        if old.kind == new.kind and clocks.has_aged(old, new, times):
            return True
        is_day_word = any(lexicon.pattern("just_now").fullmatch(value.text) for value in (old, new))
        is_sentence = text.endswith(".") and not lexicon.mentions("stamp", words.clause)
        return not (is_event and is_day_word) and len(words.left + words.right) <= CLAUSE and not is_sentence
    if old.kind != new.kind:
        return not is_event and lexicon.mentions("stamp", words.clause)
    if new.kind == "time" and lexicon.mentions("countdown", words.clause):
        return new.text.count(":") == 2 or clocks.is_counting_down(old, new, times)
    if new.kind == "date" and lexicon.mentions("delivery", words.clause):
        return clocks.keeps_its_distance(old, new, times)
    if is_event:
        return False
    is_date = new.kind == "date"
    if lexicon.mentions("stamp", words.clause):
        # "As of 1 March we charge for it" and "the rules were revised on 1 March" are sentences, not stamps.
        is_brief = (
            len(_CLAUSE_END.split(read_values(text).text[new.end :])[0]) + len(words.left) <= CLAUSE - 12
        )
        return (
            not is_date
            or clocks.is_recent(new, times.now)
            or (is_brief and not clocks.is_ahead(new, times.now))
        )
    if is_date:
        is_bare = read_values(text).frame.strip("\0") == "" and not setting.rows.blocks[setting.index].group
        return len(text) <= SHORT and clocks.is_today(old, new, times, slack=is_bare)
    return _is_time_of_day(old, new, words, setting)


def _is_time_of_day(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    block = setting.rows.blocks[setting.index]
    dates = [value for value in read_values(block.text).values if value.kind == "date"]
    if dates and not any(clocks.is_recent(day, setting.times.now) for day in dates):
        return False
    # A time on the quarter hour is more likely a timetable's than a clock's, unless it stands alone.
    is_round = all(
        clocks.time_of(value.text) % 900 == 0 and value.text.count(":") < 2 for value in (old, new)
    )
    is_alone = not block.group and not is_wordy(words.clause)
    may_be_clock = not is_round or is_alone or bool(dates) or "utc" in words.clause
    return may_be_clock and clocks.is_time_now(old, new, setting.times)


def _is_ticking(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    """Plain numbers that follow the clock: a year of copyright, a Unix time, a countdown, a time to render."""
    was, now = amount(old.text), amount(new.text)
    if was is None or now is None or not old.kind == new.kind == "figure":
        return False
    times, near = setting.times, words.clause
    if any(abs(now / scale - times.now.timestamp()) < clocks.DAY for scale in (1, 1000)):
        return abs(was - now) / now * times.now.timestamp() < times.elapsed + clocks.DAY
    if re.fullmatch(r"20\d\d", new.text) and re.search(r"©|\(c\)|copyright", near):
        return True
    unit = clocks.unit_in(words.right, at_start=True)
    if (unit == 1 or re.match(r" ?(?:ms|milli|毫秒)", words.right)) and lexicon.mentions("timing", near):
        return True
    text = setting.rows.blocks[setting.index].text
    if unit is None or len(text) > SHORT or not lexicon.mentions("countdown", text):
        return False
    return unit < clocks.DAY or abs(was - now) * unit <= times.elapsed + unit


def _is_counter(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    was, now = amount(old.text), amount(new.text)
    block = setting.rows.blocks[setting.index]
    if was is None or now is None or not old.kind == new.kind == "figure" or block.tag == "h1":
        return False
    if new.text.endswith("%") or not (round(was, 6).is_integer() and round(now, 6).is_integer()):
        return False
    near = f"{setting.label} {words.left[-NEAR:]} | {words.right[: NEAR + 8]}"
    is_named = not is_wordy(near) and _COUNTER_NAME.search(setting.names) is not None
    if not (is_named or lexicon.mentions("counter", near)):
        return False
    if clocks.unit_in(words.right, at_start=True) or (max(was, now) <= 5 and lexicon.mentions("grade", near)):
        return False
    rest = lexicon.pattern("counter").sub("", f"{words.clause} {setting.names}")
    if any(lexicon.mentions(name, rest) for name in ("limit", "price", "stock")):
        return False
    if lexicon.mentions("measure", lexicon.pattern("filler").sub("", near)):
        return False
    return not _looks_chosen(was, now, new, setting)


def _looks_chosen(was: float, now: float, new: Value, setting: Setting) -> bool:
    """People choose round numbers and change them in leaps; tallies creep."""
    rows, low, high = setting.rows, min(was, now), max(was, now)
    block = rows.blocks[setting.index]
    is_leap = high >= 1.5 * low > 0
    if new.text[-1].isdigit() and was % 500 == now % 500 == 0 and high > 1.02 * low > 0:
        return True
    if is_leap and was % 5 == now % 5 == 0 and (block.tag in ("li", "td") or was % 50 == now % 50 == 0):
        return True
    is_prose = len(block.text) > SHORT and not _LIST_SEPARATOR.search(block.text.replace(", ", " "))
    return is_prose and not was <= now <= 1.1 * was
