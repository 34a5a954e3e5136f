"""Other watchers' selectors and line rules, in Lookout's forms."""

import re

_JQ_STEP = re.compile(r'\.([A-Za-z_]\w*)|\.?\[(-?\d*|"[^"\\]*")\]|\.("[^"\\]*")')


def xpath(path: str) -> str:
    """Lookout tells XPath from CSS by its first sign."""
    path = path.strip()
    return path if path.startswith(("/", "(")) else f"({path})"


def jsonpath_of_jq(query: str) -> str | None:
    """For a query that is only a path, such as `.items[] | .name`."""
    parts = [part.strip() for part in query.split("|") if part.strip() != "."]
    if any(not part.startswith(".") or _JQ_STEP.sub("", part) for part in parts):
        return None
    steps = "".join(parts)
    return "$" + _JQ_STEP.sub(lambda step: step[0] if step[1] else f"[{step[2] or step[3] or '*'}]", steps)


def escaped(text: str) -> str:
    return re.escape(text).replace("\\ ", " ")


def whole_line(pattern: str) -> str:
    """Other watchers ignore the line around a match, and Lookout only the match."""
    flags = found[0] if (found := re.match(r"\(\?[a-z]+\)", pattern)) else ""
    pattern = pattern.removeprefix(flags)
    return f"{flags}^.*{f'(?:{pattern})' if '|' in pattern or pattern[:1] in '*+?' else pattern}.*"
