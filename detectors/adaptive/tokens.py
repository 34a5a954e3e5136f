"""Rules for what a server makes up for each reply."""

import re

from lookout.diff import LABEL, SHORT
from lookout.values import is_wordy, lexicon

from .changes import Change, real_words
from .random_strings import NEAR, SHORTEST, are_random

LONGEST_LINE = 400
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_TOKEN_NAME = re.compile(r"^token$|\b(?:nonce|csrf|build stamp|request id)\b")
# A payment address, and a checksum before the name of its file.
_PAYEE = re.compile(r"0x[a-f\d]{40}|\bbc1[qp][a-z\d]{24,}")
_CHECKSUM_LINE = re.compile(r"[a-fA-F\d]{32,128} \*?\S+\.\w+")
_DIGEST = re.compile(r"[a-fA-F\d]{32}")
_SUM = re.compile(r"\b\d\d? ?[+×*] ?\d\d?(?= ?[=?])")


def is_random_string(change: Change) -> bool:
    """A session's id or a build's hash, and not a coupon, a checksum or a model number."""
    old, new = change.was, change.now
    if not change.is_of("random", "token", "figure") or change.is_of("figure") or _holds_a_code(change):
        return False
    if change.is_of("random") or _is_named_a_token(change):
        return True
    is_named = change.says("identifier") and not lexicon.mentions("token", _lead(change))
    return not is_named and are_random(old.text, new.text, _lead(change))


def is_serial_number(change: Change) -> bool:
    """ "Request #482913", or the visitor's address. "Request limit: 100000" is no request's name."""
    if all(_ADDRESS.fullmatch(value.text) for value in (change.was, change.now)):
        return lexicon.mentions("token", _lead(change))
    if not change.is_of("figure"):
        return False
    if not _is_named_a_token(change):
        if not change.now.text.isdigit() or len(change.now.text) < SHORTEST or is_wordy(change.words.right):
            return False
        *earlier, between = lexicon.pattern("token").split(_lead(change))
        if not earlier or len("".join(real_words(between))) > 2:
            return False
    return not _holds_a_code(change)


def is_sum_to_solve(change: Change) -> bool:
    block = change.block
    if not change.is_edit or len(block.text) > SHORT or not (block.tag == "label" or "/form" in block.path):
        return False
    return _SUM.sub("\0", change.before) == _SUM.sub("\0", change.after)


def _lead(change: Change) -> str:
    return f"{change.label} {change.words.left[-NEAR:]}"


def _is_named_a_token(change: Change) -> bool:
    return _TOKEN_NAME.search(change.names) is not None and "/pre" not in change.block.path


def _holds_a_code(change: Change) -> bool:
    """Whether the random string is what a reader came for, going by its form or its heading."""
    block = change.block
    text = block.text
    if len(text) > LONGEST_LINE:
        return False  # this is asked for each value, and must not read a long text each time
    if _PAYEE.search(text.lower()) or _CHECKSUM_LINE.fullmatch(text):
        return True
    label = change.rows.blocks[change.index - 1].text if change.index and " " not in text else ""
    label = label if len(label) <= LABEL else ""
    if lexicon.mentions("token", f"{change.label} {label} {text}"):
        return False
    if _DIGEST.search(text) and lexicon.mentions("checksum", text):
        return True
    is_bare = " " not in text or block.tag in ("li", "td", "pre")
    return is_bare and lexicon.mentions("checksum", f"{block.section} {label}")
