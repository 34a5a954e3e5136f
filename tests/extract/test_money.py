import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookout.values.currencies import currency_of
from lookout.values.money import amounts_in, prices_in, readings_of, with_cents, written
from tests.support.documents import page_of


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
        ("12.9万円", "129000"),
        ("129:- kr", "129"),
        ("1 GBP = 1.2031 EUR", "1.2031"),
        ("£1 buys €1.203", "1.203"),
        ("1 USD = 149.523 JPY", "149.523"),
        ("£1 (€1.17)", "1 1.17"),
        ("at 12:30 EUR 5", "5"),
        ("PHP 8.3, or try 5 km", ""),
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


def selected(text, language="", others=""):
    return page_of(f"<html lang='{language}'><h1>Thing</h1><p id='p'>{text}</p><p>{others}</p>", select="#p")


@pytest.mark.parametrize(
    ("text", "language", "others", "price"),
    [
        ("$3.049", "", "", "3.049"),
        ("$3,049", "", "", "3049"),
        ("$3.049", "es-CL", "", "3049"),
        ("£1.459", "en", "", "1.459"),
        ("1.299 €", "de", "", "1299"),
        ("1,799 €", "de", "", "1.799"),
        ("€1.799", "en-IE", "", "1.799"),
        ("€1,799", "en-IE", "", "1799"),
        ("1,799 €/l", "", "", "1.799"),
        ("1,799 €", "en", "Coffee 2,50 €", "1.799"),
        ("1.799 €", "", "Coffee 2.50 €", "1.799"),
        ("CHF 1.799", "de-CH", "", "1.799"),
        ("R$ 5,899", "pt-BR", "", "5.899"),
        ("1,299 KWD", "", "", "1.299"),
        ("1,299 KWD", "en", "Or 1,450.500 KWD", "1299"),
        ("0.949 €", "de", "", "0.949"),
        ("¥1.299", "en", "", "1299"),
        ("Rp 15.000", "en", "", "15000"),
        ("₹1,29,999", "", "", "129999"),
        ("1 GBP = 1.203 EUR", "", "", "1.203"),
        ("1 EUR = 17.500 IDR", "id", "", "17500"),
        ("-5,20 €", "de", "", "-5.2"),
    ],
)
def test_the_currency_the_language_and_other_prices_decide_a_mark(text, language, others, price):
    product = selected(text, language, others).product
    assert (product.price, product.notes) == (Decimal(price), ())


def test_what_stays_ambiguous_is_said_to_be():
    product = selected("€1.299").product
    assert (product.price, product.other_price) == (1299, Decimal("1.299"))
    assert "ambiguous" in product.notes[0]


def test_a_rate_in_data_keeps_its_decimals():
    assert readings_of(1.20315)[0] == Decimal("1.20315")


@pytest.mark.parametrize(
    "token", ["b9733efa45fbc871cad4a6e40b106533", "4F9A77C1-7CAD-4E55-9C1D-B03E55D24E7A"]
)
def test_a_currency_spelled_by_chance_in_an_id_is_no_price(token):
    assert [(each.amount, each.sign) for each in prices_in(f"Order {token}: 49CAD")] == [(49, "CAD")]
