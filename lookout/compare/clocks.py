"""Tell a date or time that follows the clock from one that somebody changed."""

import re

from lookout.compare import dates, lexicon
from lookout.compare.rows import SHORT, is_wordy
from lookout.compare.setting import CLAUSE, CLAUSE_END, Setting, Words, is_moment
from lookout.compare.values import Reading, Value, amount, read_values
from lookout.model.page import CONTENT


def is_stamp(reading: Reading) -> bool:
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


def is_clock(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    if not (is_moment(old) and is_moment(new)):
        return _is_ticking(old, new, words, setting)
    if "age" in (old.kind, new.kind):
        return _is_age(old, new, words, setting)
    if old.kind == new.kind == "time" and lexicon.mentions("countdown", words.clause):
        return new.text.count(":") == 2 or dates.is_counting_down(old, new, setting.times)
    if old.kind == new.kind == "date" and lexicon.mentions("delivery", words.clause):
        return dates.keeps_its_distance(old, new, setting.times)
    if lexicon.mentions("event", words.clause):
        return False
    if lexicon.mentions("stamp", words.clause):
        return new.kind == "time" or _is_stamped_date(new, words, setting)
    if old.kind != new.kind:
        return False
    return (
        _is_date_today(old, new, setting) if new.kind == "date" else _is_time_of_day(old, new, words, setting)
    )


def _is_age(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    if old.kind == new.kind and dates.has_aged(old, new, setting.times):
        return True
    is_day_word = any(lexicon.pattern("just_now").fullmatch(value.text) for value in (old, new))
    if (is_day_word or old.kind != new.kind) and lexicon.mentions("event", words.clause):
        return False
    if new.kind == "date" and dates.is_ahead(new, setting.times.now):
        return False
    is_sentence = setting.block.text.endswith(".") and not lexicon.mentions("stamp", words.clause)
    return len(words.left + words.right) <= CLAUSE and not is_sentence


def _is_stamped_date(new: Value, words: Words, setting: Setting) -> bool:
    """A line such as "As of 1 March we charge for parking" is a sentence, not a stamp."""
    rest = CLAUSE_END.split(read_values(setting.block.text).text[new.end :])[0]
    is_brief = len(rest) <= 12 and len(words.left) < CLAUSE
    return dates.is_recent(new, setting.times.now) or (
        is_brief and not dates.is_ahead(new, setting.times.now)
    )


def _is_date_today(old: Value, new: Value, setting: Setting) -> bool:
    block = setting.block
    is_bare = not read_values(block.text).frame.strip("\0")
    if is_bare and not (block.in_main and block.role == CONTENT) and dates.is_recent(new, setting.times.now):
        return True
    return len(block.text) <= SHORT and dates.is_today(
        old, new, setting.times, slack=is_bare and not block.group
    )


def _is_time_of_day(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    block = setting.block
    days = [value for value in read_values(block.text).values if value.kind == "date"]
    if days and not any(dates.is_recent(day, setting.times.now) for day in days):
        return False
    # A time on the quarter hour is more likely a timetable's than a clock's, unless it stands alone.
    is_round = all(dates.time_of(value.text) % 900 == 0 and value.text.count(":") < 2 for value in (old, new))
    is_alone = not block.group and not is_wordy(words.clause)
    may_be_clock = not is_round or is_alone or bool(days) or "utc" in words.clause
    return may_be_clock and dates.is_time_now(old, new, setting.times)


def _is_ticking(old: Value, new: Value, words: Words, setting: Setting) -> bool:
    """Plain numbers that follow the clock: a year of copyright, a Unix time, a countdown, a time to render."""
    was, now = amount(old.text), amount(new.text)
    if was is None or now is None or not old.kind == new.kind == "figure":
        return False
    times, near = setting.times, words.clause
    if any(abs(now / scale - times.now.timestamp()) < dates.DAY for scale in (1, 1000)):
        return abs(was - now) / now * times.now.timestamp() < times.elapsed + dates.DAY
    if re.fullmatch(r"20\d\d", new.text) and re.search(r"©|\(c\)|copyright", near):
        return True
    unit = dates.unit_in(words.right, at_start=True)
    if (unit == 1 or re.match(r" ?(?:ms|milli|毫秒)", words.right)) and lexicon.mentions("timing", near):
        return True
    text = setting.block.text
    if unit is None or len(text) > SHORT or not lexicon.mentions("countdown", text):
        return False
    return unit < dates.DAY or abs(was - now) * unit <= times.elapsed + unit
