"""Round 1's row: a user's friendships within its own team, as bits that are flipped at random.

A *full* row has a cell for each pair that the user owns. A *sketched* row is shorter: a public hash
puts each pair in a cell, whose true bit is 1 if any friendship falls in it.

Privacy: one friendship changes at most one true bit, in its owner's row. A row's length follows the
noisy degree, which is public anyway. None of this depends on the hash being any good.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushgraph_protocol.arrays import Ints, Mask, Words, distinct, starts_of
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.randomness import GOLDEN, Randomness, scramble
from hushgraph_protocol.mechanisms.flips import Flips
from hushgraph_protocol.protocols.ranked.batches import batches
from hushgraph_protocol.protocols.ranked.degree_code import DegreeLadder
from hushgraph_protocol.protocols.ranked.teams import Positions, Teams, first_owns, steps_round
from hushgraph_protocol.wire.reports import PackedRows, RowFormat, Rows

# In bytes, for a sketch. It bounds what a false degree can make the collector store.
_LONGEST_ROW = 1 << 17


class TeamRows(RowFormat):
    def __init__(
        self, options: Any, teams: Teams, ladder: DegreeLadder, epsilon: float, seed: int
    ) -> None:
        self.teams, self.ladder, self._seed = teams, ladder, seed
        self.flips = Flips(epsilon)
        self.unit = (1 << self.flips.precision) - self.flips.chance
        """The largest size of a pair's weight, which is an integer."""
        self.is_full: Mask
        self.sizes: Ints
        """By degree code, as is `is_full`: a row's length in bytes."""
        self.is_full, self.sizes = row_lengths(options, teams, ladder)

    def size(self, user: int, numbers: Mapping[str, int]) -> int:
        return int(self.sizes[self.ladder.encode(np.array(numbers["degree"], np.int64))])

    def check(self, user: int, row: bytes) -> None:
        """Every cell is flipped at random, so an honest client could send any bytes."""

    def report(self, lists: FriendLists, noisy_degrees: Ints, rng: Randomness) -> Rows:
        """Clients run this."""
        codes = self.ladder.encode(noisy_degrees)
        sizes = self.sizes[codes]
        starts = starts_of(sizes)
        teams, ones = self.teams, []
        for part, batch in batches(lists):
            own_teams = np.repeat(teams.team_of[batch.users], batch.degrees)
            mates = batch.keep(teams.team_of.take(batch.friends) == own_teams)
            owned = mates.keep(self._owns(mates.holders, mates.friends))
            cells = self.cells(owned.holders, owned.friends, np.repeat(codes[part], owned.degrees))
            cells += np.repeat(8 * starts[part], owned.degrees)
            ones.append(distinct(cells))
        return PackedRows(starts, self.flips.sample(lists.users, sizes, np.concatenate(ones), rng))

    def owners(self, first: Ints, second: Ints) -> Ints:
        """The end whose row has each pair, or -1 for a pair across teams."""
        team_of, owns = self.teams.team_of, self._owns(first, second)
        return np.where(team_of[first] == team_of[second], np.where(owns, first, second), -1)

    def cells(self, owners: Ints, others: Ints, codes: NDArray[np.uint8]) -> Ints:
        """Each pair's cell in the row of its owner, who has that degree code."""
        cells = hashed_cells(self.tags(owners), self.tags(others), (8 * self.sizes).take(codes))
        full = np.flatnonzero(self.is_full.take(codes))
        owners, others, position_of = owners[full], others[full], self.teams.position_of
        seats = steps_round(position_of[owners], position_of[others], self._team_sizes(owners))
        cells[full] = seats - 1
        return cells

    def tags(self, users: Ints | Positions) -> Words:
        """A public odd number for each user, as good as random."""
        tags = scramble((users.astype(np.uint64) + 1) * GOLDEN + self._seed)
        tags |= 1
        return tags

    def _owns(self, first: Ints, second: Ints) -> Mask:
        position_of = self.teams.position_of
        return first_owns(
            position_of.take(first), position_of.take(second), self._team_sizes(first)
        )

    def _team_sizes(self, users: Ints) -> Positions:
        sizes = np.array([self.teams.size(team) for team in range(self.teams.count)], np.int32)
        return sizes.take(self.teams.team_of.take(users))


def hashed_cells(owner_tags: Words, other_tags: Words, cells: Ints) -> Ints:
    """Multiply-shift hashing (Dietzfelbinger and others 1997), keyed by the owner's tag."""
    hashes = owner_tags * other_tags
    hashes >>= 32
    scaled: Ints = hashes.view(np.int64)
    scaled *= cells
    scaled >>= 32
    return scaled


def row_lengths(options: Any, teams: Teams, ladder: DegreeLadder) -> tuple[Mask, Ints]:
    """By degree code: whether the row is full, and its length in bytes."""
    full = max(-(-(teams.size(0) // 2) // 8), 1)
    if options.rows == "full":
        return np.ones(len(ladder), bool), np.full(len(ladder), full, np.int64)
    friends, every = np.maximum(ladder.degrees, options.least_friends), options.widen_every
    widths = np.clip(
        ladder.degrees, options.width * every, max(options.hub_width, options.width) * every
    )
    sketched = np.minimum(-(-friends * widths // (8 * every * teams.count)), _LONGEST_ROW)
    # A sketch of half a full row's length saves few bytes for the noise that it adds.
    is_full = (2 * sketched >= full) & (options.rows == "mixed")
    return is_full, np.where(is_full, full, sketched)
