"""`max_download`, a promise in the terms: a device refuses more, and the collector thins to fit."""

from typing import Any

import numpy as np

from hushgraph_protocol import limits
from hushgraph_protocol.arrays import Floats
from hushgraph_protocol.protocols.ranked.degree_code import ladder_for
from hushgraph_protocol.protocols.ranked.head import EVERY_BYTE, CodeTable, most_packed
from hushgraph_protocol.protocols.ranked.teams import Teams
from hushgraph_protocol.wire.download_cap import HTTP_ALLOWANCE

# A Huffman code's own table, and the length before it.
_PACKING_BYTES = 30


def least(users: int, options: Any) -> int:
    """The smallest cap that holds, whatever the degrees turn out to be."""
    teams = Teams(users, options.teams, 0)
    table = CodeTable.size(len(ladder_for(users, options.degree_step)))
    return HTTP_ALLOWANCE + table + _teams_downloaded(teams) * most_packed(teams.size(0))


def share_that_fits(cap: int | None, before_rows: float, rows: float) -> int:
    """Out of `EVERY_BYTE`, for a team with so many bytes of rows. Every device has some limit."""
    cap = min(cap or limits.MAX_DOWNLOAD_BYTES, limits.MAX_DOWNLOAD_BYTES)
    room = cap - HTTP_ALLOWANCE - before_rows
    return EVERY_BYTE if rows <= room else int(room) * EVERY_BYTE // int(np.ceil(rows))


def expected_head(teams: Teams, codes: Floats) -> float:
    """The bytes that a user downloads before any row, given the share of users with each code."""
    shares = codes[codes > 0]
    bits = max(float(-shares @ np.log2(shares)), 1)
    in_use = int(np.flatnonzero(codes * teams.users >= min(0.5, codes.max()))[-1]) + 1
    packed = _PACKING_BYTES + teams.size(0) * bits / 8
    return CodeTable.size(in_use) + _teams_downloaded(teams) * packed


def _teams_downloaded(teams: Teams) -> int:
    """How many teams' degree codes."""
    return teams.count if teams.read_each_other else 1
