"""Masks secrets, which a page may echo, and takes control codes out of all that is shown or stored."""

import re
from copy import deepcopy
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any
from urllib.parse import unquote

from lookout.decide.evidence import Evidence, whole_page
from lookout.model.alert import Notice
from lookout.model.detection import Edit
from lookout.model.fetching import Failure, Fetched
from lookout.model.page import Block, Page
from lookout.model.settings import DEFAULT_DETECTOR, Conditions, Rules, Watch
from lookout.model.state import Snapshot, WatchState
from lookout.model.text import MASK, Fingerprint, found_in, inert, scrub, scrub_bytes

_CONTEXT = 20  # characters before a secret that say where it stands
_TEXTS_OF_EDIT = ("before", "after", "context", "link", "headline", "title")


def safe(text: str, secrets: tuple[str, ...]) -> str:
    return inert(scrub(text, secrets))


def safe_edit(edit: Edit, secrets: tuple[str, ...]) -> Edit:
    texts = ((name, text) for name in _TEXTS_OF_EDIT if (text := getattr(edit, name)))
    changed: dict[str, Any] = {name: made for name, text in texts if (made := safe(text, secrets)) != text}
    return replace(edit, **changed) if changed else edit


def safe_notice(notice: Notice, secrets: tuple[str, ...]) -> Notice:
    return Notice(
        notice.kind, safe(notice.summary, secrets), tuple(safe_edit(each, secrets) for each in notice.edits)
    )


def masking(watch: Watch, evidence: Evidence) -> Evidence:
    """Once a secret has been replaced, pages are read with all secrets masked, so the new one is no news."""
    if not any(isinstance(secret, Fingerprint) for secret in watch.secrets):
        return evidence

    def read(snapshot: Snapshot, rules: Rules) -> Page | Failure:
        page = evidence.read(snapshot, rules)
        if isinstance(page, Failure):
            return page
        echoed = [each for each in echoed_by(page, watch.secrets) if not _is_awaited(each, watch.conditions)]
        page = masked(page, echoed)
        return page if watch.detector == DEFAULT_DETECTOR else _with_masked_markup(page, watch.secrets)

    return replace(evidence, read=read, cached=None)  # the cache is for pages as they were served


def _is_awaited(secret: str, conditions: Conditions) -> bool:
    """A variable may hold a word or a number that a condition must see. It is still masked when shown."""
    phrases = (*conditions.added_contains, *conditions.added_matches, *conditions.disappears)
    phrases += conditions.added_lacks
    is_named = any(secret.casefold() in phrase.casefold() for phrase in phrases)
    return is_named or (secret.isdigit() and conditions != Conditions())


def echoed_by(page: Page, secrets: tuple[str, ...]) -> list[str]:
    return found_in(_all_text(page), secrets)


def _all_text(page: Page) -> str:
    texts = (text for block in page.blocks for text in _texts(block).values())
    said = (text for block in page.blocks for each in block.attributes for text in (each.words, each.value))
    return "\n".join([page.title or "", *dict.fromkeys(chain(texts, said))])


def _texts(block: Block) -> dict[str, Any]:
    names = ("text", "section", "link", "link_text", "path")
    return {name: text for name in names if (text := getattr(block, name))}


def masked(page: Page, secrets: list[str]) -> Page:
    if not secrets:
        return page

    def mask(block: Block) -> Block:
        texts: dict[str, Any] = {name: scrub(text, secrets) for name, text in _texts(block).items()}
        said = (
            each._replace(words=scrub(each.words, secrets), value=scrub(each.value, secrets))
            for each in block.attributes
        )
        return replace(block, **texts, attributes=tuple(said))

    blocks, title = tuple(map(mask, page.blocks)), page.title and scrub(page.title, secrets)
    return replace(page, blocks=blocks, title=title, load_product=lambda _: page.product)


def _with_masked_markup(page: Page, secrets: tuple[str, ...]) -> Page:
    """Any detector but the default may compare the bytes or the tree."""

    def load_tree() -> Any:
        if (tree := deepcopy(page.tree)) is not None:
            echoed = found_in("\n".join(tree.itertext()), secrets)
            for element in tree.iter("*") if echoed else ():
                element.text = element.text and safe(element.text, tuple(echoed))
                element.tail = element.tail and safe(element.tail, tuple(echoed))
        return tree

    body = scrub_bytes(page.body, secrets)
    return replace(page, body=body, load_tree=load_tree, load_product=lambda _: page.product)


def replaced_unseen(watch: Watch, state: WatchState, evidence: Evidence) -> list[Fingerprint]:
    """Finds old secrets in a baseline of database format 1, which kept no fingerprints of secrets.

    Where the new page shows a present secret for the first time, the word that stood there is the old one.
    """
    seen, reply = state.seen, evidence.reply
    if state.keys.get("secrets") != "unknown" or not (watch.secrets and seen and isinstance(reply, Fetched)):
        return []
    old, new = (whole_page(each, watch.rules, evidence.read) for each in (seen, Snapshot.of(reply, seen.at)))
    if not (fresh := set(echoed_by(new, watch.secrets)) - set(echoed_by(old, watch.secrets))):
        return []
    found, shown = set(), _all_text(new)
    for block in new.blocks:
        for name, text in _texts(block).items():
            for before, after in pairwise(scrub(text, fresh).split(MASK)):
                start = re.escape(before[-_CONTEXT:]) or "^"
                place = re.compile(rf"{start}(\S{{6,}}?){re.escape(after[:2]) or '$'}")
                for other in (other for other in old.blocks if other.path == block.path):
                    found.update(place.findall(getattr(other, name) or ""))
    return [Fingerprint.of(each) for word in found if word not in shown for each in {word, unquote(word)}]
