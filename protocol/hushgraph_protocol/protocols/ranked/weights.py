"""The *weight* that a team's published rows give any pair of its members.

A weight is an integer of size at most `unit`, whatever the bytes are. Its mean is 0 for strangers,
and for friends a *gain* that the collector knows.

- In a full row a 1 weighs `1 − p` and a 0 weighs `−p`, where `p` is the chance of a flip.
- In a sketched row with `o` ones and `z` zeros, a 1 weighs `z` and a 0 weighs `−o`. The row's
  weights then add up to 0, and a stranger's cell is as likely to be any of them.

Each row's weights are scaled so that the larger is its *strength*, which is at most `unit`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushgraph_protocol.arrays import CHUNK, Bytes, Ints, chunks, ranges, run_sums, starts_of
from hushgraph_protocol.protocols.ranked.head import EVERY_BYTE, FULL_STRENGTH, CodeTable
from hushgraph_protocol.protocols.ranked.ranking import Ranking
from hushgraph_protocol.protocols.ranked.rows import TeamRows, hashed_cells
from hushgraph_protocol.protocols.ranked.teams import Positions, first_owns, steps_round

Weights = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class PublishedRows:
    """The rows of one team, from the top rank down. A device holds only those above its own."""

    form: TeamRows
    ranking: Ranking
    table: CodeTable
    data: Bytes

    def bytes_before(self, ranks: Ints) -> Ints:
        return self.table.thinning.kept_before(self.ranking.starts[ranks])

    def among(self, ranks: Ints) -> "PairWeights":
        return PairWeights(self, ranks, self.ranking.positions[ranks])

    def about_everyone(self, ranks: Ints) -> Weights:
        """What the rows of these ranks say of each position in the team, the absent's included."""
        everyone = np.arange(len(self.ranking.members), dtype=np.int32)
        weights = PairWeights(self, ranks, np.append(self.ranking.positions[ranks], everyone))
        return weights.owned(np.arange(len(ranks)), len(ranks) + everyone.astype(np.int64))


class PairWeights:
    """The weights among some of a team's members. Its methods take indices into `positions`."""

    def __init__(self, rows: PublishedRows, ranks: Ints, positions: Positions) -> None:
        """`positions` starts with those of `ranks`, whose rows alone can be read."""
        form, ranking = rows.form, rows.ranking
        codes = ranking.codes[ranks]
        # Every read must land on a byte, even where thinning left none or it is the last that went.
        self._data = rows.data if len(rows.data) else np.zeros(1, np.uint8)
        self._thinning, self._team_size = rows.table.thinning, len(ranking.members)
        self._positions, self._tags = positions, form.tags(ranking.members[positions])
        self._first_cells, self._cells = 8 * ranking.starts[ranks], 8 * form.sizes[codes]
        self._is_full = form.is_full[codes]

        first = rows.bytes_before(ranks)
        sizes = rows.bytes_before(ranks + 1) - first
        ones = np.where(self._is_full, form.flips.chance, _count_ones(rows.data, first, sizes))
        zeros = np.where(self._is_full, form.unit, 8 * sizes - ones)
        strengths = rows.table.strengths[codes] * form.unit // FULL_STRENGTH
        larger = np.maximum(np.maximum(ones, zeros), 1)
        of_one, of_zero = ((strengths * n + larger // 2) // larger for n in (zeros, ones))
        self._of_zero: Weights = -of_zero.astype(np.int32)
        self._rise: Weights = (of_one + of_zero).astype(np.int32)

    def of_pairs(self, first: Ints, second: Ints) -> Ints:
        """The two of a pair must differ."""
        owns = first_owns(
            self._positions.take(first), self._positions.take(second), self._team_size
        )
        # `np.where` is slow at choices that cannot be foreseen.
        swap = (first - second) * owns
        return self._read(second + swap, first - swap).astype(np.int64)

    def between(self, first: Ints, second: Ints) -> Weights:
        """A row for each of `first` and a column for each of `second`, with 0 for one user."""
        weights = self.owned(first, second)
        weights += (weights if first is second else self.owned(second, first)).T
        return weights

    def owned(self, owners: Ints, others: Ints) -> Weights:
        """As `between`, but with 0 too for the pairs that are in the rows of `others`."""
        weights = np.empty((len(owners), len(others)), np.int32)
        step, is_full = max(CHUNK // max(len(others), 1), 1), self._is_full.take(owners)
        for alike in np.flatnonzero(is_full), np.flatnonzero(~is_full):
            for at in range(0, len(alike), step):
                rows = alike[at : at + step]
                some = owners[rows, None]
                read = self._read(some, others)
                read *= first_owns(self._positions[some], self._positions[others], self._team_size)
                weights[rows] = read
        return weights

    def _read(self, owners: Ints, others: Ints) -> Weights:
        cells = self._cells_of(owners, others)
        cells += self._first_cells.take(owners)
        lanes = cells.astype(np.uint8) & 7
        cells >>= 3
        offsets = self._thinning.kept_before(cells)
        bits = self._data.take(offsets.astype(np.intp, copy=False), mode="clip") >> lanes & 1
        weights: Weights = bits * self._rise.take(owners)
        weights += self._of_zero.take(owners)
        if self._thinning.share != EVERY_BYTE:
            weights *= self._thinning.kept_before(cells + 1) > offsets
        return weights

    def _cells_of(self, owners: Ints, others: Ints) -> Ints:
        """Where the rows are not all of one kind, the pairs must come as two flat arrays."""
        full = np.flatnonzero(self._is_full.take(owners))
        if len(full) == owners.size:
            return self._seats(owners, others).astype(np.int64)
        tags = self._tags.take(owners), self._tags.take(others)
        cells = hashed_cells(*tags, self._cells.take(owners))
        if len(full):
            cells[full] = self._seats(owners.take(full), others.take(full))
        return cells

    def _seats(self, owners: Ints, others: Ints) -> Positions:
        ends = self._positions.take(owners), self._positions.take(others)
        return steps_round(*ends, self._team_size) - 1


def _count_ones(data: Bytes, firsts: Ints, sizes: Ints) -> Ints:
    ones = np.empty(len(sizes), np.int64)
    for part in chunks(sizes):
        by_byte = np.bitwise_count(data[ranges(firsts[part], sizes[part])]).astype(np.int64)
        ones[part] = run_sums(by_byte, starts_of(sizes[part]))
    return ones
