"""robots.txt, as RFC 9309 has it. Groups are chosen here, and Protego matches paths."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from protego import Protego

TOKEN = "Lookout"
MOST_BYTES = 512 * 1024
LONGEST_CRAWL_DELAY = timedelta(hours=12)  # leaves room for a page between two readings of robots.txt

_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")  # or what is left of one
_LINE = re.compile(r"[ \t]*(user[- ]?agent|allow|dis+al+ow|crawl[- ]delay)(?:[ \t]*:|[ \t])([^#]*)", re.I)
_PRODUCT = re.compile(r"\*(?!\S)|[a-z_-]*")


@dataclass(slots=True)
class _Group:
    agents: set[str] = field(default_factory=set)
    rules: list[str] = field(default_factory=list)
    delays: dict[str, str] = field(default_factory=dict)


def lines_for(body: bytes, token: str = TOKEN) -> str:
    """The lines that apply to one agent: all that is worth keeping of a file that may be large."""
    token = token.lower()
    groups = _groups(body, (token, "*"))
    agent = token if any(token in group.agents for group in groups) else "*"
    lines = []
    for group in groups:
        if agent in group.agents:
            lines += group.rules
        if agent in group.delays:
            lines.append(f"Crawl-delay: {group.delays[agent]}")
    return "\n".join(lines)


def _groups(body: bytes, agents: tuple[str, ...]) -> list[_Group]:
    if len(body) > MOST_BYTES:  # half a rule could forbid more than the whole one
        body = body[: max(body.rfind(b"\n", 0, MOST_BYTES), body.rfind(b"\r", 0, MOST_BYTES), 0)]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    groups = [_Group()]
    for line in _BOM.sub(b"", body).splitlines():
        if not (match := _LINE.match(line.decode(errors="replace"))):
            continue
        kind, value = match[1][0].lower(), match[2].strip()
        if kind == "u":
            if groups[-1].rules:
                groups.append(_Group())
            groups[-1].agents.update(set(agents) & set(_PRODUCT.findall(value.lower())[:1]))
        elif kind == "c":  # not of the standard, so it does not end the list of agents
            groups[-1].delays = dict.fromkeys(groups[-1].agents, value) | groups[-1].delays
        else:
            groups[-1].rules.append(f"{'Allow' if kind == 'a' else 'Disallow'}: {value}")
    return groups


@lru_cache(maxsize=256)
def _parsed(lines: str) -> "Protego":
    from protego import Protego

    return Protego.parse(f"User-agent: *\n{lines}")


def allows(lines: str, url: str) -> bool:
    return not lines or _parsed(lines).can_fetch(url, TOKEN)


def crawl_delay(lines: str) -> timedelta:
    seconds = (lines and _parsed(lines).crawl_delay(TOKEN)) or 0
    return timedelta(seconds=min(seconds, LONGEST_CRAWL_DELAY.total_seconds()))
