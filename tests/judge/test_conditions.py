import json
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookout.model.fetching import Cause
from lookout.model.watch import Conditions
from lookout.read import patterns
from tests.support.documents import Watched, summary_of

FIFTY = Decimal(50)
BUY = "<button>Add to cart</button>"


def watching(select=(), **conditions):
    return Watched(conditions=Conditions(**conditions), select=select)


def shop(price=49, offer=BUY, note="A steel kettle that whistles."):
    shown = f"<p class='price'>${price}</p>" if price else ""
    return f"<html><title>Kettle</title><main><h1>Kettle</h1>{shown}{offer}<p>{note}</p></main>"


def board(*lines):
    return "<html><main><h1>Jobs</h1><p>We are hiring in these roles.</p>" + "".join(
        f"<p>{n}</p>" for n in lines
    )


def test_price_below_is_told_on_passing_the_limit_and_on_each_new_low():
    assert watching(price_below=FIFTY).told(*map(shop, (60, 50, 45, 47, 45, 40, 55, 48))) == [
        None,
        None,
        "Kettle: $50 → $45 (-10%), below $50",
        None,
        None,
        "Kettle: $45 → $40 (-11%), below $50",
        None,
        "Kettle: $55 → $48 (-13%), below $50",
    ]


def test_price_above():
    assert watching(price_above=FIFTY).told(shop(50), shop(60)) == [
        None,
        "Kettle: $50 → $60 (+20%), above $50",
    ]


def test_small_moves_add_up_from_the_price_last_told():
    assert watching(price_moves=Decimal(10)).told(*map(shop, (100, 96, 92, 90, 95, 99))) == [
        *[None] * 3,
        "Kettle: $100 → $90 (-10%)",
        None,
        "Kettle: $90 → $99 (+10%)",
    ]


@pytest.mark.parametrize(
    ("condition", "summary"),
    [
        ({"price_below": FIFTY}, "Kettle: $49, below $50"),
        ({"price_above": Decimal(5)}, "Kettle: $49, above $5"),
        ({"back_in_stock": True}, "Kettle: In stock"),
        ({"disappears": ("Sold out",)}, "“Sold out” is not on the page"),
    ],
)
def test_what_is_already_true_is_told_at_once_and_once(condition, summary):
    assert watching(**condition).told(shop(), shop(), shop(note="New words")) == [summary, None, None]


def test_an_edited_limit_is_weighed_at_once_and_another_condition_repeats_nothing():
    watched = watching(price_below=Decimal(40))
    assert watched.told(shop()) == [None]
    watched.watch = replace(watched.watch, conditions=Conditions(price_below=FIFTY))
    assert watched.told(shop()) == ["Kettle: $49, below $50"]
    watched.watch = replace(
        watched.watch, conditions=Conditions(price_below=Decimal("50.0"), additions_only=True)
    )
    assert watched.told(shop()) == [None]


def test_what_is_held_back_is_kept_and_does_not_leak():
    watched = watching(price_below=FIFTY)
    watched(shop(60))
    outcome = watched(shop(55, note="Now in red."))
    assert (outcome.status, {edit.noise for edit in outcome.edits}) == ("noise", {"condition"})
    (alert,) = watched(shop(45, note="Now in blue.")).notices
    assert [(edit.before, edit.after) for edit in alert.edits] == [("$55", "$45")]


def test_a_price_condition_with_no_price_fails_rather_than_wait_for_ever():
    failure = watching(price_below=FIFTY)(board("Cook")).failure
    assert (failure.cause, "`select`" in failure.message) == (Cause.RULES, True)


def test_a_price_may_be_away_while_the_thing_is_sold_out():
    told = watching(price_below=FIFTY).told(shop(45), shop(None, "<p>Sold out</p>"), shop(45))
    assert list(map(bool, told)) == [True, False, False]


def test_any_selected_number_can_be_held_to_a_limit():
    versions = (json.dumps({"degrees": degrees}) for degrees in (1.125, -2.5))
    assert watching("$.degrees", price_below=Decimal(0)).told(*versions)[1].startswith("1.125 → -2.50")


@pytest.mark.parametrize("away", ["<p>Sold out</p>", "<button>Read more</button>", ""])
def test_every_restock_is_told_and_nothing_else(away):
    versions = shop(49, away), shop(45, away), shop(45), shop(40), shop(40, away), shop(40)
    told = watching(back_in_stock=True).told(*versions)
    assert list(map(bool, told)) == [False, False, True, False, False, True]
    assert told[-1] == "Kettle: Back in stock"


def test_a_restock_in_a_list_is_told_but_a_dropped_row_is_not():
    def shelf(**states):
        rows = (f"<tr><td>{name}<td>${len(name)}<td>{state}" for name, state in states.items())
        return f"<h1>Shelf</h1><table>{''.join(rows)}</table>"

    told = watching(back_in_stock=True).told(
        shelf(Pan="In stock", Kettle="Sold out", Toaster="Sold out"),
        shelf(Pan="In stock", Kettle="Sold out"),
        shelf(Pan="In stock", Kettle="In stock"),
    )
    assert list(map(bool, told)) == [False, False, True]


@pytest.mark.parametrize(
    "condition", [{"added_contains": ("PYTHON",)}, {"added_matches": (r"(?i)\bpython\b",)}]
)
def test_only_added_words_count(condition):
    watched = watching(**condition)
    old = "Python developer in Leeds"
    assert (
        watched.told(board(old), board(old, "Cook"), board(old.replace("Leeds", "York")), board())
        == [None] * 4
    )
    (alert,) = watched(board("Baker", "Python tester")).notices
    assert [edit.after for edit in alert.edits] == ["Python tester"]


def test_a_pattern_that_matches_something_new_in_a_changed_line():
    assert watching(added_matches=(r"v\d+",)).told(board("Get v1 today"), board("Get v2 today"))[1]


def test_the_users_words_outweigh_the_detectors_doubt():
    watched = watching(added_contains=("Python",))
    assert all(watched.told(*[board("Cook"), board("Cook", "Python developer wanted in Leeds")] * 4)[1::2])


def test_a_slow_pattern_is_a_failure(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.02)
    watched = watching(added_matches=("(a|aa)+$",))
    watched(board())
    assert watched(board("a" * 80 + "!")).failure.cause is Cause.RULES


def test_text_that_disappears_is_told_each_time():
    there, gone = board("Applications are CLOSED"), board("Apply below")
    said = "“are closed” is no longer on the page"
    assert watching(disappears=("are closed",)).told(there, gone, gone, there, gone) == [
        None,
        said,
        None,
        None,
        said,
    ]


def test_text_that_only_moves_has_not_disappeared():
    assert (
        watching(disappears=("closed",)).told(board("We are closed"), board("Still closed today"))
        == [None] * 2
    )


def test_additions_only():
    told = watching(additions_only=True).told(
        board("Cook", "Head baker, nights"),
        board("Head baker, nights"),
        board("Head baker"),
        board("Head baker", "Porter"),
    )
    assert list(map(bool, told)) == [False, False, False, True]


def test_any_one_condition_is_enough():
    watched = watching(price_below=FIFTY, added_contains=("recall",))
    told = watched.told(shop(60), shop(60, note="Safety recall"), shop(45, note="Safety recall"))
    assert list(map(bool, told)) == [False, True, True]


def test_an_awaited_page_is_told_when_it_arrives():
    watched = watching(disappears=("Sold out",), price_below=FIFTY)
    assert summary_of(watched("", status=404)) is None
    assert "there now" in summary_of(watched(shop(60, "<p>Sold out</p>")))


@given(st.lists(st.integers(45, 55), min_size=1, max_size=6))
def test_every_fall_below_the_limit_is_told_and_nothing_above_it(prices):
    told = watching(price_below=FIFTY).told(*map(shop, prices))
    for earlier, price, summary in zip([99, *prices], prices, told, strict=False):
        if price >= 50 or earlier >= 50:
            assert bool(summary) == (price < 50)


@pytest.mark.parametrize("form", ["{}", "Kettle: ${}", '{{"left": {}}}', "{} left"])
def test_a_limit_needs_no_selector_where_there_is_one_figure(form):
    assert list(map(bool, watching(price_below=FIFTY).told(form.format(60), form.format(40)))) == [
        False,
        True,
    ]


def test_a_button_that_is_switched_off_and_on_again_is_a_restock():
    off = shop(offer="<button disabled>Add to cart</button>")
    assert list(map(bool, watching(back_in_stock=True).told(off, shop(), off, shop()))) == [False, True] * 2


def test_a_run_of_digits_too_long_to_be_a_number_is_no_crash():
    value = json.dumps({"level": f"x.50{'9' * 30} at {'9' * 30}"})
    assert watching(price_below=FIFTY)(value).status == "baseline"
