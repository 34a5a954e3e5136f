"""The table of rules. The first that applies to a change decides. If none does, the change is news.

The order is: the user's settings, rules that protect news, rules that excuse noise, and history.

To add a rule, write a function from a `Change` to true or false in the file of its family, and add a row.
Where only values changed, each is judged alone, as `was` and `now`. Words belong in
`lookout/values/lexicon/`, and `change.says("LIST")` looks for them in the value's clause. A new reason needs
its words in `lookout/web/rendering.py`. `lookout bench --ablate` then shows what the rule earns.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from . import (
    attributes,
    boilerplate,
    clocks,
    counters,
    data,
    formatting,
    history,
    items,
    status,
    tokens,
    user,
)
from .changes import Change, Context

NEWS = None
WAIT = "pending"  # news, if it is still there at the next check


class Rule(NamedTuple):
    name: str
    test: Callable[[Change], bool]
    reason: str | None  # why the change is held back; or NEWS, or WAIT
    scope: Literal["text", "data", "item", "attribute", "any"] = "text"

    def applies_to(self, context: Context) -> bool:
        return self.scope in ("any", "data" if context.is_data else "text")

    @property
    def explains(self) -> bool:
        """Whether it says what a value is, and not only where it stands or what it has done before."""
        return self.reason in ("formatting", "counter", "clock", "token")


RULES = (
    # The user's word.
    Rule("always", user.is_always, NEWS, "any"),
    Rule("selected-value", user.is_selected_value, NEWS),
    # News that a later rule would take for noise.
    Rule("ranking", formatting.is_ranking, NEWS),
    Rule("telling-case", formatting.is_telling_case, NEWS),
    Rule("changed-section", items.has_changed_section, NEWS),
    Rule("price-anywhere", boilerplate.is_price, NEWS),
    Rule("stock-anywhere", boilerplate.is_stock, NEWS),
    # Items that come and go, and are no news.
    Rule("paid-slot", items.is_in_paid_slot, "advert", "any"),
    Rule("seen-before", items.was_seen_before, "seen before", "item"),
    Rule("pushed-off", items.is_pushed_off, "pushed off", "item"),
    Rule("past-item", clocks.is_past_item, "clock", "item"),
    # Noise, by what it says.
    Rule("formatting", formatting.is_formatting, "formatting"),
    Rule("same-value", formatting.is_same_value, "formatting"),
    Rule("moved", formatting.is_moved, "reorder"),
    Rule("shuffled-line", formatting.is_shuffled_line, "reorder"),
    Rule("random-string", tokens.is_random_string, "token"),
    Rule("serial-number", tokens.is_serial_number, "token"),
    Rule("sum-to-solve", tokens.is_sum_to_solve, "token"),
    Rule("request-id", data.is_request_id, "token", "data"),
    Rule("reply-time", data.is_reply_time, "clock", "data"),
    Rule("rolling-dates", clocks.is_rolling_window, "clock"),
    Rule("age", clocks.is_age, "clock"),
    Rule("countdown", clocks.is_countdown, "clock"),
    Rule("last-updated", clocks.is_last_updated, "clock"),
    Rule("today", clocks.is_today, "clock"),
    Rule("time-of-day", clocks.is_time_of_day, "clock"),
    Rule("ticking-number", clocks.is_ticking_number, "clock"),
    Rule("time-zone", clocks.is_time_zone_shift, "clock"),
    Rule("short-age", clocks.is_short_age, "clock"),
    Rule("bumped", items.is_bumped, "clock"),
    Rule("day-heading", items.is_day_heading, "clock"),
    Rule("past-event", clocks.is_past_event, "clock"),
    Rule("counter", counters.is_counter, "counter"),
    Rule("points", counters.is_points, "counter"),
    Rule("rating", counters.is_rating, "counter"),
    Rule("result-count", items.is_result_count, "counter"),
    Rule("item-tally", items.is_tally, "counter"),
    Rule("measurement", status.is_measurement, "counter"),
    Rule("quiet-day", status.is_quiet_day, "clock"),
    Rule("badge", items.is_badge, "boilerplate"),
    # Noise in a link, a label, the main picture or the title.
    Rule("count-in-label", attributes.is_count_in_label, "counter", "attribute"),
    Rule("description", attributes.is_description, "boilerplate", "attribute"),
    Rule("link-in-text", attributes.is_link_in_text, "boilerplate", "attribute"),
    Rule("past-slot", attributes.is_past_slot, "clock", "attribute"),
    Rule("rebuilt", attributes.is_rebuilt, "formatting", "attribute"),
    Rule("repeated-in-title", attributes.is_repeated_in_title, "boilerplate", "attribute"),
    Rule("slogan", attributes.is_slogan, "boilerplate", "attribute"),
    Rule("new-each-time", attributes.is_new_each_time, "rotation", "attribute"),
    # Noise, by where it stands.
    Rule("teaser", boilerplate.is_teaser, "rotation"),
    Rule("latest-customer", boilerplate.is_latest_customer, "rotation"),
    Rule("weather", boilerplate.is_weather, "boilerplate"),
    Rule("option-list", boilerplate.is_option_list, "boilerplate"),
    Rule("boilerplate", boilerplate.is_boilerplate, "boilerplate"),
    # History. It can only delay the main content.
    Rule("flapping-box", history.is_flapping_box, "rotation"),
    Rule("moved-again", history.has_moved_again, WAIT, "any"),
    Rule("came-back", history.has_come_back, WAIT, "any"),
)
