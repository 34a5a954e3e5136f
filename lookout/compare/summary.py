"""Say what changed in one line that a person can act on."""

from collections.abc import Sequence

from lookout.compare.words import word_diff
from lookout.model.detection import Edit
from lookout.text import shorten

LINE = 160
NAME = 48
PHRASE = 60
WORDS_AROUND = 3


def summarise(news: Sequence[Edit]) -> str:
    """The first edit in words, and how many more there are."""
    if not news:
        return "No change"
    line = shorten(" ".join((news[0].headline or _describe(news[0])).split()), LINE)
    return line if len(news) == 1 else f"{line} (and {len(news) - 1:,} more)"


def _describe(edit: Edit) -> str:
    name = shorten(edit.context.rstrip(":： "), NAME)
    if edit.before is None or edit.after is None:
        verb, joint = ("Added", "under") if edit.before is None else ("Removed", "from")
        text = (edit.after or edit.before or "").replace("\n", " · ")
        return f"{verb} {joint} {name}: {text}" if name and name != text else f"{verb}: {text}"
    if edit.kind == "order" or edit.before == edit.after:
        return f"Order changed under {name}" if name else "Order changed"
    lead, change = _change(edit.before, edit.after, is_value=edit.kind in ("price", "figure", "version"))
    if lead and (not name or edit.kind != "price" or name.lower() in lead.lower()):
        name = lead if not name or name.lower() in lead.lower() else f"{name}, {lead}"
    return f"{name}: {change}" if name else change


def _change(before: str, after: str, is_value: bool) -> tuple[str, str]:
    """The words that lead up to the change, where they make a name for it, and the change itself."""
    runs = word_diff(before, after)
    changed = [place for place, (mark, _) in enumerate(runs) if mark != "same"]
    first = last = changed[0]
    for place in changed[1:]:
        if sum(len(text) for _, text in runs[last + 1 : place]) > PHRASE // 3:
            break
        last = place
    head = "".join(text for _, text in runs[:first])
    tail = runs[last + 1][1] if last + 1 < len(runs) else ""
    old, new = (
        "".join(text for mark, text in runs[first : last + 1] if mark != other)
        for other in ("added", "removed")
    )
    lead = head.strip(" :：-–—·|(")
    if is_value and old and new and 1 < len(lead) <= NAME and any(map(str.isalpha, lead)):
        unit = "" if not new[0].isdigit() else _first_words(tail, 1).rstrip(".,;")
        return lead, f"{shorten(old, PHRASE)}{unit} → {shorten(new, PHRASE)}{unit}"
    if is_value and old and new and not head and not new[0].isdigit():
        return "", f"{shorten(old, PHRASE)} → {shorten(new, PHRASE)}"
    if max(len(before), len(after)) <= PHRASE:
        return "", f"{before} → {after}"
    left, right = _last_words(head), _first_words(tail, WORDS_AROUND)
    opening = "…" if left != head else ""
    return "", " → ".join(shorten(f"{opening}{left}{text}{right}", PHRASE + 10) for text in (old, new))


def _last_words(text: str) -> str:
    return " ".join(text.split(" ")[-WORDS_AROUND - 1 :])[-PHRASE // 2 :]


def _first_words(text: str, count: int) -> str:
    return " ".join(text.split(" ")[: count + 1])[: PHRASE // 2].rstrip()
