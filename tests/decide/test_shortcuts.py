"""Work that a check leaves out. Each shortcut is held against the plain path."""

import random
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from lookout.config.plugins import load_detector
from lookout.decide.evidence import Evidence, Known
from lookout.decide.judge import judge
from lookout.decide.prices import with_product_edits
from lookout.extract.documents import read
from lookout.extract.html.attributes import names_disabled
from lookout.model.detection import Edit
from lookout.model.fetching import Fetched
from lookout.model.page import Product, Variant
from lookout.model.settings import Request, Rules, Watch
from lookout.model.state import Need, Snapshot, WatchState

URL = "http://localhost/kettle"
WATCH = Watch("kettle", URL, Request(URL))
NOW = datetime(2027, 1, 1, tzinfo=UTC)
ADAPTIVE = load_detector("adaptive")


def reply(body):
    html = f"<!doctype html><title>Kettle</title><h1>Kettle</h1><p>It boils water in a minute.</p>{body}"
    return Fetched(URL, html.encode(), 200, "text/html; charset=utf-8")


def test_the_detector_is_not_asked_the_same_again_after_a_second_fetch():
    asked = []

    def detect(comparison):
        asked.append(comparison)
        return replace(ADAPTIVE(comparison), wants_second_fetch=True)

    state = judge(WATCH, WatchState(), Evidence(reply("<p>We open at nine.</p>"), detect), NOW).state
    evidence = Evidence(reply("<p>We are closed for good.</p>"), detect)
    assert judge(WATCH, state, evidence, NOW) == Need(again=True)
    evidence = replace(evidence, again=evidence.reply)
    outcome = judge(WATCH, state, evidence, NOW)
    assert len(asked) == 1
    assert outcome == judge(WATCH, state, replace(evidence, known=Known()), NOW)


@pytest.mark.parametrize(
    "before", [Product(49, "USD", True), Product(49, "USD", False, variants=(Variant("Red", 49, False),))]
)
def test_the_old_product_says_nothing_of_a_page_without_one(before):
    page, edits = read(Snapshot.of(reply(""), NOW), Rules()), [Edit("$49", None, kind="price")]
    assert page.product == Product()
    assert with_product_edits(edits, page, before) == with_product_edits(edits, page, page.product)


def test_every_sign_of_a_next_page_is_found():
    plain = re.compile(r"""rel=["']?next\b|[?&;/](?:page|seite|pagina|p)[=/]2\b|paginat|pager\b""")
    chance = random.Random(1)
    parts = [["?", "/", ";", "x", "rel=", "rel='"], ["p", "page", "seite", "pagina", "next", "pa"]]
    parts += [["=", "/", "r", "t", ""], ["2", "1", ""], ["", "0", "&"]]
    for _ in range(400):
        sign = "".join(map(chance.choice, parts))
        page = read(Snapshot.of(reply(f"<!-- {sign} -->"), NOW), Rules())
        assert page.is_paged == bool(plain.search(sign)), sign


@pytest.mark.parametrize(
    "names",
    [
        "a isDisabled",
        "Unavailable",
        "notAvailable",
        "unselectable",
        "soldOut",
        "OUTOFSTOCK",
        "booked",
        "x-taken",
    ],
)
def test_every_name_for_a_disabled_control_passes_the_quick_search(names):
    assert names_disabled(names)
