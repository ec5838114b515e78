"""Finds the header and the column of names in a roster or friend list. Standard library only."""

import re

from hushgraph.errors import InputError
from hushgraph.files.cells import clean, column_number, find_column, is_number, words
from hushgraph.files.rows import Row
from hushgraph.files.text import shown

WHOLE_LINE = "line"  # as a column, the whole of each line
COMMENT = re.compile(r"\s*#+( |$)|sep=.$")

_MAX_TITLE = 30  # rows above the header


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FRIENDS = _vocabulary("friend friends contact contacts alter target")
_PEOPLE = _FRIENDS | _vocabulary(
    "name names fullname username usernames user users person people member members student "
    "students pupil pupils participant participants employee employees roster label"
)
_HANDLES = _vocabulary("id ids userid login handle email emails mail address")
_PARTS = _vocabulary("first last given family surname firstname lastname forename")
_FILLERS = _vocabulary("full display my your of list s e")
_HEADINGS = _PEOPLE | _HANDLES | _PARTS
_TITLES = _vocabulary("list roster class export exported report survey study sheet table friends")


def find_header(rows: list[Row], column: str | None, known: frozenset[str]) -> int | None:
    """The place of the header among the rows, if there is one. What is above it is a title."""
    top = rows[:_MAX_TITLE]
    wanted = [] if column is None else [name.strip() for name in column.split(",")]
    if column is not None and not all(column_number(name) is not None for name in wanted):
        for place, row in enumerate(top):
            if _named_columns(column, row.cells):
                return place
    for place, row in enumerate(top):
        if any(clean(cell) in known for cell in row.cells):
            return None
        below = rows[place + 1 :]
        if _is_header(row, below) and not any(
            _is_named(r) and r.filled >= row.filled and r.cells != row.cells and not _in(r, known)
            for r in below[: 1 if row.filled > 1 else 3]
        ):
            if known and row.filled == 1 and not _all_title(rows[:place], row):
                return None
            _check_title(rows[:place], row)
            return place
    if column is None and not known:
        _check_first_row(rows)
    return None


def _in(row: Row, known: frozenset[str]) -> bool:
    return any(clean(cell) in known for cell in row.cells)


def _is_heading(cell: str) -> bool:
    found = set(words(cell))
    return bool(found & _HEADINGS) and found <= _HEADINGS | _FILLERS and "@" not in cell


def _is_named(row: Row) -> bool:
    return any(map(_is_heading, row.cells)) and not any(map(_is_datum, row.cells))


def _is_datum(cell: str) -> bool:
    """Whether a cell is an address, a number or a date, which no heading is."""
    return bool(re.fullmatch(r"\S+@\S+|[-+(]?\d[\d\s()./:-]*", cell)) or is_number(cell)


def _is_header(row: Row, below: list[Row]) -> bool:
    if _is_named(row):
        return True
    if row.filled < 2 or not below or any(map(_is_datum, row.cells)):
        return False
    # Words above a column of addresses or numbers; but "n/a" in a person's row is no heading.
    return all(
        len(cell) > 1 and cell.lower() not in ("n/a", "na", "none", "unknown") for cell in row.cells
    ) and any(
        all(_is_datum(other.cell(column)) for other in below) for column in range(len(row.cells))
    )


def _looks_like_title(row: Row) -> bool:
    text = " ".join(row.cells)
    return ":" in text or bool(_TITLES & set(words(text))) or len(words(text)) > 4


def _all_title(title: list[Row], header: Row) -> bool:
    if not title:
        return True
    set_off = header.line > title[-1].line + 1
    narrow = header.filled > 1 and all(row.filled < header.filled for row in title)
    plain = [row for row in title if not (_looks_like_title(row) or _is_named(row))]
    return not plain or narrow or (set_off and (len(plain) == 1 or header.filled > 1))


def _check_title(title: list[Row], header: Row) -> None:
    if not _all_title(title, header):
        heading = next((cell for cell in header.cells if _is_heading(cell)), header.cells[0])
        raise InputError(
            f"line {header.line} looks like a header, but the lines above it may be names. If they "
            f"are a title, give --column {shown(heading)}; if not, move the header to the top."
        )


def _check_first_row(rows: list[Row]) -> None:
    """Refuse a first line that may be a title or an unknown heading, and may be a name."""
    if len(rows) < 2 or rows[0].filled > 1:
        return
    first, rest = rows[0], rows[1:]
    cell = first.cells[-1]
    unlike = not _is_datum(cell) and len(rest) > 1 and all(_is_datum(r.cells[-1]) for r in rest)
    titled = _looks_like_title(first) and 2 * sum(map(_looks_like_title, rest)) < len(rest)
    # Some people have five names, so length alone marks a title only above an empty line.
    if titled and len(words(cell)) > 4 and not (":" in cell or _TITLES & set(words(cell))):
        titled = rest[0].line > first.line + 1
    if unlike or titled:
        raise InputError(
            f"line {first.line}, {shown(cell)}, may be a heading or a name. If it is a heading, "
            "delete it or pass it to --column; if it is a name, give --column 1."
        )


def _named_columns(column: str, header: list[str]) -> list[int]:
    """The places of one heading, or of several with commas between. Empty if any is missing."""
    for names in ([column], column.split(",")):
        places = [find_column(name, header) for name in names]
        if None not in places:
            return [place for place in places if place is not None]
    return []


def find_columns(
    header: list[str], body: list[Row], column: str | None, known: frozenset[str]
) -> list[int]:
    """The column that holds the names, or the columns that do when joined by a space."""
    width = len(header) or max(len(row.cells) for row in body)
    if column is not None:
        numbers = [column_number(name.strip()) for name in column.split(",")]
        places = [place for place in numbers if place is not None and place < width]
        if found := _named_columns(column, header) or (places if places == numbers else []):
            return found
        raise InputError(f"there is no column {shown(column)}. {_choices(header, width)}")
    filled = [place for place in range(width) if any(row.cell(place) for row in body)]
    if len(filled) == 1:
        return filled
    for choices in (_by_roster(header, body, filled, known), _by_heading(header, body, filled)):
        if len(choices) == 1:
            return choices[0]
        if choices:
            break
    raise InputError(
        f"it is not clear where the names are in line {body[0].line}, "
        f"{shown(', '.join(body[0].cells))}. {_choices(header, width)}"
    )


def _by_roster(
    header: list[str], body: list[Row], filled: list[int], known: frozenset[str]
) -> list[list[int]]:
    near = filled[:12]
    choices = [[place] for place in filled] + [[a, b] for a in near for b in near if a != b]
    found = [
        len(
            known
            & {
                clean(" ".join(row.cell(place) for place in choice))
                for row in body
                if all(map(row.cell, choice))
            }
        )
        for choice in choices
    ]
    matching = [choice for choice, matches in zip(choices, found, strict=True) if matches]
    friends = [
        c for c in matching if header and len(c) == 1 and _FRIENDS & set(words(header[c[0]]))
    ]
    # A column of small numbers matches a roster of numbers by chance, so a lead is not enough.
    best = [c for c, matches in zip(choices, found, strict=True) if 2 * matches > max(found)]
    return friends or (best if header else matching)


def _by_heading(header: list[str], body: list[Row], filled: list[int]) -> list[list[int]]:
    found = {p: set(words(header[p])) for p in filled if header and _is_heading(header[p])}
    parts = [place for place in found if found[place] & _PARTS]
    whole = [p for p in found if p not in parts and not found[p] & _HANDLES]
    plain = [
        p for p in whole if found[p] & {"name", "names", "fullname"} and "user" not in found[p]
    ]
    if parts and not (len(parts) > 1 and whole):
        return [[place] for place in parts + whole] if whole or len(parts) > 1 else [parts]
    textual = [
        p for p in filled if not all(_is_datum(row.cell(p)) or not row.cell(p) for row in body)
    ]
    for places in (
        plain,
        whole,
        textual,
        [p for p in filled if "@" in body[0].cell(p)],
        list(found),
    ):
        if places:
            return [[place] for place in places]
    return []


def _choices(header: list[str], width: int) -> str:
    if header:
        headings = ", ".join(shown(heading) for heading in header[:12] if heading)
        return f"Give --column with one of {headings}, or with two to join, like --column 1,2."
    return (
        f"Give --column with a number from 1 to {width}, or --column {WHOLE_LINE} if each whole "
        "line is one name."
    )
