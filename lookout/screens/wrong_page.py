"""Recognise a reply with a good status that is not the page being watched."""

import re
from dataclasses import replace
from itertools import pairwise
from urllib.parse import urlsplit

from lookout.model.page import CONTENT, Page, WrongPage
from lookout.values import lexicon

NOTICE_LENGTH = 700  # an error page says little
WORTH_LOSING = 400  # a page shorter than this can be replaced whole by one honest edit
KEPT_SHARE = 0.25
LONGEST_ERROR = 6  # values in a JSON reply
_PASSWORD_FIELD = re.compile(rb"type\s*=\s*[\"']?password", re.IGNORECASE)
_CLOSING_TAG = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)
_LANGUAGE = re.compile(rb"<html[^>]{0,500}?\slang=[\"']?([a-z]{2,3})", re.IGNORECASE)
_CAPTCHA = re.compile(rb"captcha|turnstile", re.IGNORECASE)
BROWSER_CURE = "if it is drawn by JavaScript, set `browser = true`"
_DATA_KINDS = ("json", "xml", "feed")
_ERROR_KEY = re.compile(r"\$\.(?:errors?|message|detail)\b", re.IGNORECASE)
_CUT_OFF = WrongPage("cut-off", "was cut off before its end", may_be_rewrite=True)

# By word list, in the order in which they are tried.
_NOTICES = {
    "challenge": WrongPage("challenge", "answered with a check for robots instead of the page"),
    "consent_wall": WrongPage(
        "consent", "answered with a consent form instead of the page; set `cookies` to pass it"
    ),
    "maintenance": WrongPage(
        "maintenance", "answered with a maintenance or error notice instead of the page"
    ),
    "loading": WrongPage("shell", f"answered with an empty shell; {BROWSER_CURE}"),
    "missing": WrongPage("not-found", "answered that the page was not found", may_be_rewrite=True),
    "login": WrongPage(
        "login", "answered with a login form; if it needs a session, set `cookies` or `steps`"
    ),
}


def wrong_page(new: Page, seen: Page | None) -> WrongPage | None:
    """`seen` is the last good page; without one, only a challenge or an empty shell can be told."""
    if seen is None:
        return _wrong_at_first_sight(new)
    if new.kind != seen.kind and "html" in (new.kind, seen.kind):
        return _notice(new, seen) or WrongPage(
            "kind", f"answered with {new.kind} instead of {seen.kind}", True
        )
    if seen.kind in _DATA_KINDS:
        return _wrong_data(new, seen)
    if new.kind not in ("html", "text") or new.blocks == seen.blocks:
        return None
    old_text, new_text = _content(seen), _content(new)
    everywhere = {block.text for block in new.blocks}
    size, new_size = sum(map(len, old_text)), sum(map(len, new_text))
    kept = sum(len(text) for text in old_text if text in everywhere)
    if 2 * kept <= size and new_size <= NOTICE_LENGTH and (notice := _notice(new, seen)):
        return notice
    if _is_cut_off(new, seen):
        # The very same bytes, only fewer, are never a rewrite.
        return replace(_CUT_OFF, may_be_rewrite=not seen.body.startswith(new.body))
    if new.selected or size < WORTH_LOSING or kept > KEPT_SHARE * size:
        return None
    if (
        4 * sum("cookie" in text.lower() for text in new_text) > len(new_text)
        and "cookie" not in (seen.title or "").lower()
    ):
        return _NOTICES["consent_wall"]
    return _replaced(new, seen, " ".join(old_text), " ".join(new_text))


def _wrong_data(new: Page, seen: Page) -> WrongPage | None:
    if new.kind == "text" and new.notes and new.body.rstrip()[-1:] != seen.body.rstrip()[-1:]:
        return _CUT_OFF
    if new.kind != "json" or len(new.blocks) > LONGEST_ERROR:
        return None
    paths = {block.path for block in new.blocks} - {block.path for block in seen.blocks}
    is_error = len(paths) == len(new.blocks) and any(_ERROR_KEY.match(path) for path in paths)
    return WrongPage("error", "answered with an error instead of its data", True) if is_error else None


def _content(page: Page) -> list[str]:
    return [block.text for block in page.blocks if block.role == CONTENT and block.in_main]


def _wrong_at_first_sight(page: Page) -> WrongPage | None:
    if page.kind != "html" or page.selected or len(page.blocks) > 15:
        return None
    size = sum(len(block.text) for block in page.blocks)
    if size > 2 * NOTICE_LENGTH:
        return None
    if _opens_with("challenge", page) or (not size and _CAPTCHA.search(page.body)):
        return _NOTICES["challenge"]
    if size > NOTICE_LENGTH:
        return None
    if _opens_with("consent_wall", page):
        return _NOTICES["consent_wall"]
    if _opens_with("missing", page, lines=0):
        return _NOTICES["missing"]
    if size <= 300 and b"<script" in page.body.lower():
        said = [block.text for block in page.blocks if block.role == CONTENT and block.in_main]
        if all(
            line == page.title or (len(line) <= 100 and lexicon.mentions("loading", line)) for line in said
        ):
            return _NOTICES["loading"] if said != [page.title] else None
    return None


def _opens_with(name: str, page: Page, lines: int = 4) -> bool:
    """Whether such a phrase is much of the title or of an early line, and not just mentioned in it."""
    opening = [page.title or "", *(block.text for block in page.blocks[:lines])]
    return any(len(phrase) * 3.5 >= len(line) for line in opening for phrase in lexicon.found(name, line))


def _notice(new: Page, seen: Page) -> WrongPage | None:
    known = {block.text for block in seen.blocks}
    fresh = " | ".join(block.text for block in new.blocks if block.text not in known)[: 4 * NOTICE_LENGTH]
    is_retitled = new.title != seen.title
    headings = [[block.text for block in page.blocks if block.tag == "h1"] for page in (seen, new)]
    keeps_heading = bool(headings[0]) and headings[0] == headings[1]
    is_small = sum(map(len, _content(seen))) < WORTH_LOSING
    for name, notice in _NOTICES.items():
        if not lexicon.mentions(name, f"{new.title if is_retitled else ''} | {fresh}"):
            continue
        if name == "login" and not (
            _PASSWORD_FIELD.search(new.body) or _opens_with(name, new) or not keeps_heading
        ):
            continue
        # "Down for maintenance" is what a status page, or the part that `select` picks, is there to say.
        is_own_voice = not is_retitled and (new.selected or (is_small and (keeps_heading or not headings[0])))
        is_status_page = keeps_heading and lexicon.mentions("status_page", new.title or "")
        if name == "maintenance" and (is_own_voice or is_status_page):
            continue
        if name in ("missing", "login") and (
            is_own_voice or (keeps_heading and lexicon.mentions("empty", fresh))
        ):
            continue
        return notice
    return None


def _is_cut_off(new: Page, seen: Page) -> bool:
    """The old page closed its tags; the new one is shorter, does not, and lacks the old one's last words."""
    if new.kind != "html" or len(new.body) >= len(seen.body) or not seen.blocks:
        return False
    if _CLOSING_TAG.search(new.body, max(0, len(new.body) - 2000)) or _CLOSING_TAG.search(new.body):
        return False
    ending = seen.blocks[-1].text
    return bool(_CLOSING_TAG.search(seen.body)) and all(block.text != ending for block in new.blocks[-3:])


def _replaced(new: Page, seen: Page, old_text: str, new_text: str) -> WrongPage | None:
    """Most blocks are gone. That is an edit if their words remain, or if a list turned over."""
    old_pairs, new_pairs = _word_pairs(old_text), _word_pairs(new_text)
    if len(old_pairs & new_pairs) > KEPT_SHARE * len(old_pairs):
        return None
    headings = [[block.text for block in page.blocks if block.tag == "h1"] for page in (seen, new)]
    is_same_page = new.title == seen.title and headings[0] == headings[1]
    if is_same_page and lexicon.mentions("empty", new_text[: 2 * NOTICE_LENGTH]):
        return None
    if len(new_text) < KEPT_SHARE * len(old_text):
        if is_same_page and _was_a_list(seen) and new_text and (headings[0] or _was_a_list(new)):
            return None
        return WrongPage("shrunk", "lost most of its content", may_be_rewrite=True)
    languages = [_LANGUAGE.search(page.body, 0, 4000) for page in (seen, new)]
    if languages[0] and languages[1] and languages[0][1].lower() != languages[1][1].lower():
        return WrongPage("language", "answered in another language", may_be_rewrite=True)
    # What usually takes a page's place is the home page, which cannot happen to the home page itself.
    is_home = urlsplit(new.url).path in ("", "/") and urlsplit(seen.url)[1:4] == urlsplit(new.url)[1:4]
    is_same_list = not set(new.shapes).isdisjoint(seen.shapes)  # every headline of a front page may be new
    if is_same_page or is_same_list or (is_home and new.title and new.title == seen.title):
        return None
    return WrongPage("replaced", "answered with what looks like another page", may_be_rewrite=True)


def _was_a_list(page: Page) -> bool:
    content = [block for block in page.blocks if block.role == CONTENT and block.in_main]
    listed = sum(
        len(block.text) for block in content if block.tag in ("li", "td") or (block.group and block.link)
    )
    in_rows = {block.group for block in content if block.group and block.link}
    listed += sum(len(block.text) for block in content if block.group in in_rows and not block.link)
    return 2 * listed > sum(len(block.text) for block in content)


def _word_pairs(text: str) -> set[tuple[str, str]]:
    words = re.findall(r"[\u3040-\u9fff]|[^\W\d]+", text.lower())
    return set(pairwise(words))
