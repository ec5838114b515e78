"""The row of noisy bits that a rival sends in round 1, in its two forms.

A row speaks of the users before its sender in a public order, and a user's *place* is its number in
that order. A *cell* is one bit of a row.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property, lru_cache

import numpy as np

from hushgraph_protocol.arrays import Bytes, Floats, Ints, Mask, chunks, starts_of
from hushgraph_protocol.core.evidence import PairEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.randomness import KeyedRandomness, Randomness
from hushgraph_protocol.mechanisms.flips import TrueRows
from hushgraph_protocol.mechanisms.group_flips import GroupFlips
from hushgraph_protocol.protocols.flipped_bits import FlippedBits
from hushgraph_protocol.protocols.order import answering_order, roster_places
from hushgraph_protocol.protocols.undrawn_rows import UndrawnRows, may_stay_undrawn
from hushgraph_protocol.wire.parameters import Parameters
from hushgraph_protocol.wire.reports import PackedRows, Reports, Rows

# An early user's row has room for this many users. In a shorter one most pairs would share a cell
# with a friend, and the noisy degree that corrects for that would add much noise.
_LEAST_ROOM = 1024


class RowMechanism(ABC):
    """A cell that holds `k` of its sender's friends is 1 with the chance `chance + k·gain`."""

    chance: float
    gain: float
    cells: Ints
    """By place, how many the row has."""
    collisions: Floats
    """By place, the chance that two given users fall in the same cell of the row."""
    sends: str

    def __init__(self, parameters: Parameters, epsilon: float) -> None:
        self.epsilon, self.places = epsilon, answering_order(parameters)

    @abstractmethod
    def report(self, lists: FriendLists, rng: Randomness) -> Rows:
        """Clients run this. A large simulation gets rows that are drawn only where read."""

    @abstractmethod
    def cell_of(self, later: Ints, earlier: Ints) -> Ints:
        """For pairs of places, the cell that holds the earlier one in the later one's row."""

    def estimates(self, bits: Bytes | int, later: Ints, degrees: Ints) -> Floats:
        """Each has the mean 1 for friends and 0 for strangers. It takes the rows' noisy degrees."""
        collisions = self.collisions[later]
        return ((bits - self.chance) / self.gain - collisions * degrees) / (1 - collisions)

    def packed(self, places: Ints, data: Bytes) -> PackedRows:
        """These places' rows, back to back, with the bits that pad each to whole bytes cleared."""
        cells, data = self.cells[places], data.copy()
        starts, padded = starts_of((cells + 7) // 8), np.flatnonzero(cells % 8)
        data[starts[padded + 1] - 1] &= ((1 << cells[padded] % 8) - 1).astype(np.uint8)
        return PackedRows(starts, data)


class SampledRows(RowMechanism):
    """Asymmetric randomized response: each bit is flipped, and each 1 is then kept at some rate.

    Privacy: the flips alone hide the pair, so it holds even if the collector learns what was kept.
    """

    def __init__(self, parameters: Parameters, epsilon: float, rate: float) -> None:
        super().__init__(parameters, epsilon)
        self._bits, self._rate = FlippedBits(parameters, epsilon), rate
        self.chance, self.gain = rate * self._bits.flips.p, rate * (1 - 2 * self._bits.flips.p)
        self.cells = roster_places(parameters.users)
        self.collisions = np.zeros(parameters.users)
        self.sends = self._bits.sends + ", with some of the yeses left out" * (rate < 1)

    def report(self, lists: FriendLists, rng: Randomness) -> Rows:
        rows = self._bits.report(lists, rng)
        if self._rate == 1:
            return rows
        kept = _KeptOnes(lists.users, rows, self._rate, rng.within("sampling"))
        return PackedRows(kept.starts, kept.data) if isinstance(rows, PackedRows) else kept

    def cell_of(self, later: Ints, earlier: Ints) -> Ints:
        return earlier


class _KeptOnes(Rows):
    def __init__(self, users: Ints, rows: Rows, rate: float, rng: Randomness) -> None:
        self.starts = rows.starts
        self._users, self._rows, self._bar, self._rng = users, rows, int(rate * 2**64), rng

    @cached_property
    def data(self) -> Bytes:
        data, sizes = self._rows.data.copy(), self.sizes
        for part in chunks(sizes):
            span = slice(self.starts[part.start], self.starts[part.stop])
            bits, firsts = np.unpackbits(data[span], bitorder="little"), 8 * starts_of(sizes[part])
            ones = np.flatnonzero(bits)
            rows = firsts.searchsorted(ones, "right") - 1
            bits[ones] = self._kept(self._users[part][rows], ones - firsts[rows])
            data[span] = np.packbits(bits, bitorder="little")
        return data

    def bits(self, rows: Ints, columns: Ints) -> Bytes:
        return self._rows.bits(rows, columns) & self._kept(self._users[rows], columns)

    def ones_by_row(self) -> Ints:
        """On average, as for the undrawn rows that these are kept from."""
        ones: Ints = np.rint(self._rows.ones_by_row() * (self._bar / 2**64)).astype(np.int64)
        return ones

    def _kept(self, users: Ints, columns: Ints) -> Mask:
        return self._rng.lots(users, columns) < self._bar


class GroupedRows(RowMechanism):
    """Group randomized response: a public hash deals the earlier users into groups, one to a cell.

    The hash of place `x` is `(a·x + b) mod P`, for a prime `P` and each row's own `a` and `b`. Its
    remainder by the number of cells is the cell, and its quotient is the seat in that cell.

    Privacy: whatever `a` and `b` are, no two users share a seat, so a pair is one true bit of
    `GroupFlips`.
    """

    sends = "a yes or no for each of many groups of users, about one member picked in secret"

    def __init__(self, parameters: Parameters, epsilon: float, size: int) -> None:
        super().__init__(parameters, epsilon)
        self.noise = GroupFlips(epsilon, size)
        self.chance, self.gain = self.noise.p, (1 - 2 * self.noise.p) / size
        room = min(parameters.users, _LEAST_ROOM) if size > 1 else 0
        primes, uses = _primes_from(max(room, 2 * size), parameters.users)
        cells = -(-primes // size)
        members, larger = np.divmod(primes, cells)
        sharing = members * (cells * (members - 1) + 2 * larger)
        self._primes, self.cells = primes.repeat(uses), cells.repeat(uses)
        self.collisions = (sharing / (primes * (primes - 1))).repeat(uses)
        self._public = KeyedRandomness(parameters.hash_seed).within("groups")

    @cached_property
    def _hash_keys(self) -> tuple[Ints, Ints]:
        """Each row's `a` and `b`."""
        places = np.arange(len(self.places), dtype=np.int64)
        factors, shifts = ((self._public.words(places, at) >> 1).view(np.int64) for at in (0, 1))
        return factors % (self._primes - 1) + 1, shifts % self._primes

    def report(self, lists: FriendLists, rng: Randomness) -> Rows:
        earlier, rng, size = lists.ahead(self.places), rng.within("bits"), self.noise.size
        widths = self.cells[earlier.users]
        seats, cells = np.divmod(self._hash(earlier.holders, earlier.friends), widths[earlier.rows])
        sizes = (widths + 7) // 8
        firsts = 8 * starts_of(sizes)[earlier.rows]
        ones = np.sort((firsts + cells) * size + seats)
        if not may_stay_undrawn(sizes, rng):
            return self.packed(earlier.users, self.noise.sample(lists.users, sizes, ones, rng))
        picked = self.noise.picked(lists.users, TrueRows(sizes, ones), rng)
        true_bits = FriendLists(widths, earlier.starts, ones // size - firsts).keep(picked)
        return UndrawnRows(lists.users, true_bits, self.noise.flips, rng)

    def cell_of(self, later: Ints, earlier: Ints) -> Ints:
        return self._hash(later, earlier) % self.cells[later]

    def _hash(self, later: Ints, earlier: Ints) -> Ints:
        factors, shifts = self._hash_keys
        return (factors[later] * earlier + shifts[later]) % self._primes[later]


@lru_cache(maxsize=4)
def _primes_from(least: int, places: int) -> tuple[Ints, Ints]:
    """Primes from `least`, and how many places use each: the first that is not below the place."""
    is_prime = np.ones(2 * max(least, places) + 1, bool)
    for factor in range(2, math.isqrt(len(is_prime)) + 1):
        if is_prime[factor]:
            is_prime[factor * factor :: factor] = False
    primes = np.flatnonzero(is_prime[least:]).astype(np.int64) + least
    return primes, np.diff(np.minimum(primes + 1, places), prepend=0)


class CellEvidence(PairEvidence):
    """What a pair's cell says to one who knows the sender's other friends in that cell."""

    def __init__(self, step: RowMechanism, first: Reports, everyone: FriendLists) -> None:
        self.epsilon, self._step, self._first = step.epsilon, step, first
        earlier = everyone.ahead(step.places)
        self._pairs = earlier.holders << 32 | earlier.friends
        cells = step.cell_of(earlier.holders, earlier.friends)
        self._filled = np.sort(earlier.holders << 32 | cells)

    def evidence(self, first: Ints, second: Ints) -> Floats:
        step, senders = self._step, self._first.users
        owners = np.where(step.places[first] > step.places[second], first, second)
        spoken = np.isin(owners, senders) & (first != second)
        later, earlier = step.places[owners[spoken]], step.places[(first + second - owners)[spoken]]
        cells = step.cell_of(later, earlier)
        keys, listed = later << 32 | cells, np.isin(later << 32 | earlier, self._pairs)
        others = self._filled.searchsorted(keys, "right") - self._filled.searchsorted(keys) - listed
        yes = self._first.all_rows.bits(senders.searchsorted(owners[spoken]), cells)
        without, found = step.chance + others * step.gain, np.zeros(len(first))
        found[spoken] = np.log1p(step.gain / np.where(yes, without, without - 1))
        return found
