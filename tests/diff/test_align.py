"""Leaving out the start and end that two pages share is held against aligning them whole."""

import random
from dataclasses import replace

import pytest

from lookout.diff import Rows, align, places
from lookout.model.page import Block
from tests.support.pages import Watcher, document

VALUES = ["$49", "$59", "Sold out", "In stock", "12 views", "Read more", "A sentence that stands alone."]


def page(chance):
    """Rows, and loose labels, each with two values."""
    blocks = []
    for number in range(1, 150):
        place = {"section": f"Part {number // 20}", "group": chance.choice([0, number]), "tag": "p"}
        name = "Kettle " + "".join(chance.choices("abcdefgh", k=5))
        blocks += [Block(text, **place) for text in (name, *chance.choices(VALUES, k=2))]
    return blocks


def edited(blocks, chance):
    blocks, middle = list(blocks), chance.randrange(20, len(blocks) - 40)
    for _ in range(chance.randint(1, 3)):
        at, to = (middle + chance.randrange(-20, 20) for _ in range(2))
        match chance.choice(["edit", "remove", "move"]):
            case "edit":
                blocks[at] = replace(blocks[at], text=chance.choice(VALUES))
            case "remove":
                del blocks[at : at + chance.choice([1, 3])]
            case _:
                blocks.insert(to, blocks.pop(at))
    return blocks


def test_a_cell_that_moves_to_another_column_of_a_long_table_is_news():
    rows = "".join(f"<tr><td>Room {number}<td>Booked<td>" for number in range(60))
    before, after = (
        document(f"<table><tr><th>Room<th>Monday<th>Tuesday<tr><td>Hall{cells}{rows}</table>")
        for cells in ("<td>Free<td>", "<td><td>Free")
    )
    assert Watcher(before).check(after)


def test_rows_that_start_with_an_age_only_grow_older():
    notices = [
        "Bridge closed for repairs",
        "Library opens late",
        "Bins are collected early",
        "Ferry runs again",
    ]
    before, after = (
        "".join(f"<tr><td>{age} hours ago<td>{text}<td>Council" for age, text in enumerate(notices, first))
        for first in (2, 3)
    )
    assert not Watcher(document(f"<table>{before}</table>")).check(document(f"<table>{after}</table>"))


@pytest.mark.parametrize("seed", range(4))
def test_the_shared_start_and_end_change_no_match(seed, monkeypatch):
    chance = random.Random(seed)
    pairs = [(old := page(chance), edited(old, chance)) for _ in range(20)]

    def matches():
        return [[match[:3] for match in align(Rows(old), Rows(new))] for old, new in pairs]

    trimmed = matches()
    monkeypatch.setattr(places, "MARGIN", 10_000)
    assert any(trimmed)
    assert trimmed == matches()
