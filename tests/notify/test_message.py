from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from lookout.model.alert import Alert, AlertKind
from lookout.model.detection import Edit
from lookout.notify.message import Layout, one_alert, one_line


def up_to(length):
    return Layout(lambda text: len(text) <= length, chat=True)


def test_a_change_deep_in_a_long_block_is_still_shown(alert):
    lead = "The same words. " * 500
    text = one_alert(alert(edits=[Edit(f"{lead}30 days. {lead}", f"{lead}14 days. {lead}")]), up_to(600))
    assert "30 days" in text and "14 days" in text


def test_the_summary_is_the_last_to_give_way(alert):
    assert one_alert(alert(), up_to(50)) == "Pro plan: $49 → $59\nhttps://shop.example/pricing"
    assert one_alert(alert(), up_to(20)) == "Pro plan: $49 → $59"
    assert one_alert(alert(), up_to(10)) == "Pro plan:…"


def test_mail_addresses_can_still_be_copied():
    assert one_line("Write to ann@example.org @ noon", chat=True) == "Write to ann@example.org @ noon"


@given(st.text(), st.lists(st.tuples(st.none() | st.text(), st.text())), st.integers(1, 300))
def test_any_alert_fits_any_limit(summary, sides, limit):
    edits = tuple(Edit(*pair) for pair in sides)
    alert = Alert("a", "w", "https://x.example", AlertKind.CHANGE, datetime.now(UTC), summary, edits)
    assert 0 < len(one_alert(alert, up_to(limit))) <= limit
