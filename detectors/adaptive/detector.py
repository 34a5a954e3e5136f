"""Finds the changes, puts each to the table of rules, and words the answers as edits."""

from collections.abc import Sequence

from lookout import Comparison, Verdict

from .attributes import attribute_changes
from .changes import Change, Context, Ruling, value_changes
from .data import data_changes, new_order
from .edits import edits_of
from .history import in_doubt, remember
from .lists import lists_of
from .memory import Memory
from .rules import RULES, WAIT, Rule
from .text import item_changes, text_changes

RULE_NAMES = tuple(rule.name for rule in RULES)
TEXT_ONLY = True  # it looks at neither the markup nor `told`, so Lookout need not read them


def detect(comparison: Comparison) -> Verdict:
    if comparison.seen.blocks == comparison.new.blocks:
        return Verdict(memory=comparison.memory)
    context = Context(comparison, Memory(comparison.memory, comparison.now))
    context.lists = lists_of(comparison, context.memory)
    context.changes = _changes(context)
    skipped = comparison.options.get("skip_rules", ())
    rules = [rule for rule in RULES if rule.name not in skipped and rule.applies_to(context)]
    item_rules = [rule for rule in RULES if rule.name not in skipped and rule.scope in ("item", "any")]
    rulings = [judge(change, item_rules if change.is_whole_item else rules) for change in context.changes]
    attribute_rules = [
        rule for rule in RULES if rule.name not in skipped and rule.scope in ("attribute", "any")
    ]
    rulings += [judge(change, attribute_rules) for change in attribute_changes(context)]
    remember(rulings, context)
    verdict = Verdict(edits_of(rulings), context.memory.saved(), wants_second_fetch=in_doubt(rulings))
    vars(context).clear()  # it and its changes refer to each other, which would keep both pages in memory
    return verdict


def _changes(context: Context) -> list[Change]:
    """Items are compared with themselves alone, and the rest of the page with the rest."""
    lists, compare = context.lists, data_changes if context.is_data else text_changes
    ours, theirs = range(len(context.old.blocks)), range(len(context.new.blocks))
    order = new_order(context) if context.is_data else []
    if lists is None:
        return compare(context, ours, theirs) + order
    changes = [Change(context, (), tuple(item.span), item=item, is_whole_item=True) for item in lists.came]
    for was, now in lists.changed:
        changes += (
            data_changes(context, was.span, now.span, now)
            if context.is_data
            else item_changes(context, was, now)
        )
    changes += [
        Change(context, (was.span[0],), (now.span[0],), "moved", item=now) for was, now in lists.moved
    ]
    changes += compare(context, *lists.outside) + order
    return changes + [
        Change(context, tuple(item.span), (), item=item, is_whole_item=True) for item in lists.went
    ]


def judge(change: Change, rules: Sequence[Rule]) -> Ruling:
    """Where only values changed, each is judged alone, and one that is news makes the block news."""
    parts = value_changes(change) or [change]
    answers = [next((rule for rule in rules if rule.test(part)), None) for part in parts]
    pairs = list(zip(parts, answers, strict=True))
    news = [(part, rule) for part, rule in pairs if rule is None or rule.reason in (None, WAIT)]
    unexplained = tuple(part for part, rule in pairs if rule is None or not rule.explains)
    if news:
        waits = all(rule is not None and rule.reason == WAIT for _, rule in news)
        return Ruling(change, None, unexplained, waits, news[0][1].name if news[0][1] else "")
    excuses = [rule for rule in answers if rule]
    rule = next((rule for rule in excuses if rule.reason != "formatting"), excuses[0])
    return Ruling(change, rule.reason, unexplained, rule=rule.name)
