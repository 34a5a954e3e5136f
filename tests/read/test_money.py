import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookout.read.product.money import amounts_in, currency_of, prices_in, readings_of, with_cents, written


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("$1,299", "1299"),
        ("1.299,00 €", "1299"),
        ("1\xa0299 €", "1299"),
        ("12,99 zł", "12.99"),
        ("CHF 1'299.50", "1299.5"),
        ("Rs.1,29,999", "129999"),
        ("49,- €", "49"),
        ("19€99", "19.99"),
        ("118, 99 TL", "118.99"),
        ("$0.125", "0.125"),
        ("1.250 KWD", "1.25"),
        ("6,600円（税込）", "6600"),
        ("5 € 7 €", "5 7"),
        ("€ 5 € 7", "5 7"),
        ("pack of 2 $10", "10"),
        ("$5, 10 left", "5"),
        ("3 Rooms, 20% off", ""),
    ],
)
def test_prices_as_people_write_them(text, amounts):
    assert [money.amount for money in prices_in(text)] == list(map(Decimal, amounts.split()))


@pytest.mark.parametrize(
    ("value", "first"),
    [("1,299", "1299"), ("12,99", "12.99"), ("1.299", "1.299"), (19.2, "19.2"), (0.1 + 4.1, "4.2")],
)
def test_prices_in_data(value, first):
    assert readings_of(value)[0] == Decimal(first)


@pytest.mark.parametrize("value", [None, True, "", "free", "-5", [], {}, float("nan")])
def test_what_is_no_price(value):
    assert readings_of(value) == []


def test_a_shared_sign_follows_the_shops_country():
    assert [currency_of("$", f"https://shop.example.{end}/a.ca") for end in ("com", "ca")] == ["USD", "CAD"]
    assert [currency_of("¥", "", language) for language in ("zh-Hans", "ja")] == ["CNY", "JPY"]
    assert currency_of("$", "https://shop.example.com", "en-AU") == "AUD"


def test_the_price_strings_suite(suites):
    cases = json.loads((suites / "price-strings" / "cases.json").read_text(encoding="utf-8"))
    right = 0
    for case in cases:
        text = " ".join((case["text"] or "").split())
        found = [money.amount for money in (prices_in(text) or amounts_in(text))[:1]]
        right += found == ([Decimal(case["amount"])] if case["amount"] else [])
    assert len(cases) == 1185
    assert right >= 1150


@given(st.decimals(0, 10**9, places=2), st.sampled_from(["USD", "EUR", "PLN"]))
def test_what_is_written_reads_back(amount, currency):
    (money,) = prices_in(written(amount, currency))
    assert (with_cents(money.amount), currency_of(money.sign)) == (amount, currency)
