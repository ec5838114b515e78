"""Edge lists: SNAP, KONECT, Network Repository, NetworkX, Gephi and spreadsheets."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hushgraph.errors import InputError
from hushgraph.files.body import read_body
from hushgraph.files.cells import is_number
from hushgraph.files.layout import Layout, find_layout
from hushgraph.files.rows import SPACED_COMMENT, SPACES, Table
from hushgraph.files.text import shown
from hushgraph.files.ties import Ties, check_size, factorize, numbered, two_sides
from hushgraph.graph import NumberNames, counted

_SEPARATORS = {",": "a comma-separated", ";": "a semicolon-separated", "|": "a bar-separated"}
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b", re.IGNORECASE)
_KONECT_SIZES = re.compile(r"%\s*\d+\s+(\d{1,30})\s+(\d{1,30})")
_CLAIM = re.compile(r"\b(?:nodes|vertices):\s*(\d{1,30})", re.IGNORECASE)


def read_edge_list(table: Table, wanted: Sequence[str] | None, *, bipartite: bool = False) -> Ties:
    preamble = table.preamble
    konect = _KONECT.match(preamble[0]) if preamble else None
    sizes = _KONECT_SIZES.fullmatch(preamble[1]) if konect and len(preamble) > 1 else None
    for claim in [*_CLAIM.findall("\n".join(preamble)), *(sizes.groups() if sizes else ())]:
        check_size(int(claim))
    users = _user_count(table)
    if users is not None:
        check_size(users)
        table = replace(table, text=re.sub(r"(?m)^[ \t]*\d+[,; \t]*$", "", table.text, count=1))

    layout = find_layout(table, wanted)
    if konect:
        layout = replace(layout, ragged=True)
    if layout.header and table.separator != SPACES and not layout.numeric:
        table = replace(table, comment=SPACED_COMMENT)
    kind = "a KONECT" if konect else _SEPARATORS.get(table.separator, "an")
    ties = read_body(table, layout, f"{kind} edge list").noting(*_describe(table, layout))
    _check_weights(ties, layout)
    if not (wanted or konect or layout.header):
        _check_first_row(ties, layout)
    if not isinstance(ties.names, NumberNames):
        ties = _check_names(ties)

    if bipartite or (konect and konect[1].lower() == "bip"):
        return _split_sides(ties)
    if users is not None or sizes:
        return _with_loners(ties, int(sizes[1]) if sizes else users or 0, from_zero=not sizes)
    return ties


def _user_count(table: Table) -> int | None:
    """The number that stands alone under a `#nodes` line."""
    if not table.preamble or not table.sample or len(table.sample[0].cells) > 1:
        return None
    announced = re.search(r"nodes|vertices|users", table.preamble[-1], re.IGNORECASE)
    count = table.sample[0].cells[0]
    return int(count) if announced and re.fullmatch(r"[0-9]{1,30}", count) else None


def _describe(table: Table, layout: Layout) -> list[str]:
    first, second, weight, doubtful = layout.columns
    notes = []
    if layout.title:
        notes.append(f"{counted(len(layout.title), 'title line')} skipped")
    if layout.header or layout.width > 2:
        notes.append(f"columns {layout.heading(first)} and {layout.heading(second)}")
    if weight is not None and not doubtful:
        notes.append(f"weights in column {layout.heading(weight)}")
    if not (layout.header or layout.numeric):
        notes.append("no header")
        if table.comment is not SPACED_COMMENT and ("#" in table.text or "%" in table.text):
            comments = len(re.findall(r"(?m)^[ \t]*[#%]", table.text))
            notes += [f"{counted(comments, 'comment line')} skipped"] * (comments > 0)
    return notes


def _check_weights(ties: Ties, layout: Layout) -> None:
    first, second, weight, doubtful = layout.columns
    if weight is None or ties.signs is None:
        return
    if (doubtful and not ties.signs.all()) or not (
        layout.header or layout.ragged or ties.signs.any()
    ):
        ends, name = f"{layout.heading(first)},{layout.heading(second)}", layout.heading(weight)
        raise InputError(
            f"column {name} holds zeros. If a zero means no tie, give --columns {ends},{name}; "
            f"if every row is a tie, give --columns {ends},-"
        )


def _check_first_row(ties: Ties, layout: Layout) -> None:
    """Refuse a first row that stands apart from the rest, as an unknown header would."""
    ends = int(ties.first[0]), int(ties.second[0])
    one, other = (ties.names[end] for end in ends)
    rest = len(ties.first) - 1
    if isinstance(ties.names, NumberNames):
        below = ties.names.numbers[
            max(ties.first[1:].max(initial=0), ties.second[1:].max(initial=0))
        ]
        if int(other) == rest > 10 and int(one) - below in (0, 1) and rest > below + 1:
            raise InputError(
                f"line {layout.start} may count the users and ties. If so, start it with #; "
                "if it is a friendship, give --columns 1,2."
            )
        return
    if rest < 2 or not all(re.fullmatch(r"\D{3,}", name) for name in (one, other)):
        return
    mentions = np.bincount(np.concatenate([ties.first, ties.second]))
    apart = (mentions[ties.first] == 1) & (mentions[ties.second] == 1)
    if apart[0] and 10 * np.count_nonzero(apart[1:]) < rest:
        raise InputError(
            f"line {layout.start} may be a header, as {shown(one)} and {shown(other)} appear "
            f"nowhere else. If it is, give --columns {shown(f'{one},{other}')}; if they are users, "
            "give --columns 1,2."
        )


def _check_names(ties: Ties) -> Ties:
    """Catch the marks of a spreadsheet, and point out names that may be slips."""
    names = ties.names
    last = int(ties.first[-1])
    if names[last].casefold().rstrip(":") in ("total", "totals", "sum", "grand total"):
        mentions = np.count_nonzero(ties.first == last) + np.count_nonzero(ties.second == last)
        if mentions == 1:
            raise InputError(f"the last line, {shown(names[last])}, is a row of totals. Delete it.")
    textual = [name for name in names if not is_number(name)]
    if not textual:
        known = set(names)
        if twin := next((n for n in names if n.endswith(".0") and n[:-2] in known), None):
            raise InputError(
                f"it has both {twin[:-2]} and {twin} as ids. Write each user's id in one way."
            )
    elif 2 * len(textual) < len(names):
        ties = ties.noting(f"ids are numbers but for {len(textual):,}, such as {shown(textual[0])}")
    if alike := len(textual) - len(set(map(str.casefold, textual))):
        ties = ties.noting(f"{counted(alike, 'name')} kept apart by letter case alone")
    return ties


def _split_sides(ties: Ties) -> Ties:
    (left, first), (right, second) = factorize(ties.first), factorize(ties.second)
    names = two_sides(*([ties.names[place] for place in side.tolist()] for side in (left, right)))
    ties = replace(ties, first=first, second=second + len(left), names=names)
    return ties.noting("bipartite, so each column has ids of its own")


def _with_loners(ties: Ties, users: int, *, from_zero: bool) -> Ties:
    """Add the users whom a header counts, but who have no friend."""
    if len(ties.names) == users:
        return ties
    if ends := ties.numbers():
        lowest, highest = int(ties.names[0]), int(ties.names[-1])
        for base in (0, 1) if from_zero else (1, 0):
            if base <= lowest and highest < base + users:
                first, second = ends[0] - base, ends[1] - base
                return replace(ties, first=first, second=second, names=numbered(users, base))
    return ties.noting(f"its header counts {counted(users, 'user')}, which its ids do not fit")
