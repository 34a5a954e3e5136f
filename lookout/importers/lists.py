"""A list of URLs, or a table of them with a header, as people and spreadsheets save it."""

import csv
import io
import re
from typing import Any

from lookout.config import keys, values
from lookout.errors import UsageError
from lookout.importers.drafts import Draft, Haul, Loss
from lookout.importers.source import Source

# What a column may be called, with spaces and signs left out.
_COLUMNS = {
    heading: key
    for key, headings in {
        "url": "url urls uri link links address webaddress website pageurl watchurl href",
        "name": "name title pagename watchname",
        "tags": "tags tag group groups category folder",
        "every": "every interval frequency",
        "minutes": "intervalminutes minutes",
        "select": "select selector css xpath includefilters",
        "remove": "remove exclude",
        **{
            key: key.replace("_", "")
            for key in ("cron", "ignore", "always", "paused", "browser", *keys.CONDITIONS)
        },
    }.items()
    for heading in headings.split()
}
_LISTS = ("select", "remove", "ignore", "always", "added_contains", "added_matches", "disappears")
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "x"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_ADDRESS = re.compile(
    r"(?i)[a-z]{2,8}:/+\S|(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?:[/?]\S*)?$|[\w.]+:\d+(?:/\S*)?$"
)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # lines


def recognises(source: Source) -> bool:
    return bool(source.start) and not source.start.startswith(("<", "{", "[")) and "\0" not in source.start


def read(source: Source) -> Haul:
    lines = source.text.split("\n")
    try:
        for place, line in enumerate(lines[:_HEADER_WITHIN]):
            if delimiter := _header_delimiter(line):
                return _from_table(lines, place, delimiter)
            if _ADDRESS.match(line.strip()):
                break
        return _from_lines(lines)
    except csv.Error as error:
        raise UsageError(f"{source.path} is not valid CSV ({error}). Look for an open quote.") from None


def _column(heading: str) -> str | None:
    return _COLUMNS.get(re.sub("[^a-z]", "", heading.lower()))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _header_delimiter(line: str) -> str | None:
    rows = {delimiter: _cells(line, delimiter) for delimiter in _DELIMITERS}
    fitting = [delimiter for delimiter, cells in rows.items() if "url" in map(_column, cells)]
    return None if "://" in line else max(fitting, key=lambda delimiter: len(rows[delimiter]), default=None)


def _from_table(lines: list[str], start: int, delimiter: str) -> Haul:
    haul = Haul("a table of URLs")
    header = _cells(lines[start], delimiter)
    if len(header) == 1:  # its URLs may hold any delimiter, unquoted
        return _from_lines([""] * (start + 1) + lines[start + 1 :])
    columns = [_column(heading) for heading in header]
    unread: dict[str, None] = {}
    rows = csv.reader(io.StringIO("\n".join(lines[start + 1 :])), delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        cells = [_unguarded(cell.strip()) for cell in row]
        if (
            not any(cells)
            or cells == header
            or (cells[0].startswith("#") and not any(map(_ADDRESS.match, cells)))
        ):
            continue
        named: dict[str, str] = {}
        for place, cell in enumerate(cells):
            if cell and (key := columns[place] if place < len(columns) else None) and key not in named:
                named[key] = cell
            elif cell:
                unread[f"'{header[place]}'" if place < len(header) and header[place] else str(place + 1)] = (
                    None
                )
        haul.drafts.append(_from_row(named, start + 1 + rows.line_num))
    haul.losses += [Loss(f"column {name}", "it is no key that a table can set") for name in unread]
    return haul


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return re.sub("(^|[;\n])'(?=[=+@-])", r"\1", cell)


def _from_row(named: dict[str, str], line: int) -> Draft:
    draft = _draft(named.pop("url", ""), named.pop("name", ""), line)
    draft.add_tags(re.split("[,;\n]", named.pop("tags", "")))
    if "minutes" in named:
        named["every"] = f"{named.pop('minutes')}m"
    if "cron" in named and named.pop("every", ""):
        draft.lose("every", "the row has a cron schedule too")
    for key, cell in named.items():
        if key in _LISTS:
            draft.add(key, filter(None, map(str.strip, cell.split("\n"))))
        elif (value := _value(key, cell)) is not False:
            draft.set(key, value)
    return draft


def _value(key: str, cell: str) -> Any:
    if keys.WATCH[key] is values.flag:
        return _FLAGS.get(cell.lower(), cell)
    if (
        key in keys.CONDITIONS
    ):  # a decimal comma; before three digits it might group thousands, and is refused
        return re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", cell)
    return cell


def _draft(url: str, title: str, line: int) -> Draft:
    draft = Draft.of(url, title)
    if draft.refusal:
        draft.title = draft.title or f"line {line}"
        draft.refusal = draft.refusal if url else "It has no URL."
    return draft


def _from_lines(lines: list[str]) -> Haul:
    """One URL a line. Words after a space are tags; other cells of a row are its name, then tags."""
    haul = Haul("a list of URLs")
    content = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip(' \t,;|"')]
    content = [(number, _BULLET.sub("", line)) for number, line in content if not line.startswith("#")]
    delimiter = _delimiter([line for _, line in content])
    for number, line in content:
        if delimiter:
            cells = list(filter(None, _cells(line, delimiter)))
            url = next((cell for cell in cells if "://" in cell), "") or next(
                filter(_ADDRESS.match, cells), ""
            )
            title, *tags = [cell for cell in cells if cell != url] or [""]
        else:
            url, *rest = line.split(maxsplit=1)
            url, title, tags = url.strip("\"'<>").rstrip(",;"), "", "".join(rest).partition("#")[0].split(",")
        if _ADDRESS.match(url):
            haul.drafts.append(_draft(url, title, number))
            haul.drafts[-1].add_tags(tags)
        else:
            haul.losses.append(Loss(f"line {number}", "it does not start with a URL"))
    return haul


def _delimiter(lines: list[str]) -> str | None:
    """The sign between the cells of a table that has no header. A URL may hold such signs too."""
    rows = [line for line in lines if "://" in line][:_HEADER_WITHIN] or lines[:_HEADER_WITHIN]
    for delimiter in "\t;,|":
        split = [_cells(row, delimiter) for row in rows]
        is_table = all(
            len(cells) > 1 and any(_ADDRESS.match(cell) and " " not in cell for cell in cells)
            for cells in split
        )
        if is_table and not all(_is_one_url(row, delimiter) for row in rows):
            return delimiter
    return None


def _is_one_url(row: str, delimiter: str) -> bool:
    """Whether the sign lies inside the address: in its query, or before what no name starts with."""
    address, _, rest = row.partition(delimiter)
    is_unbroken = bool(_ADDRESS.match(address)) and not re.search(r'[\s"]', row) and bool(rest)
    return is_unbroken and ("?" in address or "=" in rest or "/" in rest or not rest[0].isalpha())
