"""Randomized response: rows of bits, each flipped at random.

A *cell* is one bit of a row. It draws a uniform 64-bit word, and is sent as 1 if that word reaches
the bar for its true bit. So the two bars are the whole mechanism, and its chances are exact.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from hushgraph_protocol.arrays import Bytes, Ints, Words, chunks, ranges, starts_of
from hushgraph_protocol.core.randomness import Mechanism, Randomness

# e^-ε is rounded up by this factor, which is far more than the maths library can be wrong.
_ROUNDING_UP = 1 + Fraction(1, 2**40)


@lru_cache(maxsize=64)
def _chance(epsilon: float, precision: int) -> int:
    """Exact fractions are slow, and every site of a study asks for the same one."""
    decay = Fraction(math.exp(-epsilon)) * _ROUNDING_UP
    chance: Fraction = decay / (1 + decay)
    return math.ceil(chance * (1 << precision))


@dataclass(frozen=True)
class TrueRows:
    """A row of `sizes[i]` bytes for each user, before its noise."""

    sizes: Ints
    ones: Ints
    """The cells whose true bit is 1, ascending and numbered across all the rows."""


class Flips(Mechanism[TrueRows]):
    """Each bit is flipped with probability `chance / 2^precision`.

    Privacy: that is at least 1/(e^ε + 1), so either output is at most e^ε times likelier for one
    true bit than for the other.
    """

    def __init__(self, epsilon: float, precision: int = 20) -> None:
        self.precision, self.chance = precision, _chance(epsilon, precision)

    @property
    def p(self) -> float:
        return self.chance / (1 << self.precision)

    @property
    def variance(self) -> float:
        """Of `(bit − p)/(1 − 2p)`, whose mean is the true bit."""
        return self.p * (1 - self.p) / (1 - 2 * self.p) ** 2

    def sample(self, users: Ints, sizes: Ints, ones: Ints, rng: Randomness) -> Bytes:
        """A flipped row of `sizes[i]` bytes for each user, back to back, lowest bit first.

        `ones` holds the bits that are truly 1, ascending and numbered across all the rows.
        """
        return rng.run(self, users, TrueRows(sizes, ones))

    def noiseless(self, users: Ints, request: TrueRows) -> Bytes:
        bits = np.zeros(8 * int(request.sizes.sum()), np.uint8)
        bits[request.ones] = 1
        return np.packbits(bits, bitorder="little")

    def draw(self, users: Ints, request: TrueRows, rng: Randomness) -> Bytes:
        """A word's top byte nearly always settles its cell, so the rest is drawn only on a tie."""
        sizes, ones, starts = request.sizes, request.ones, starts_of(request.sizes)
        packed = np.empty(starts[-1], np.uint8)
        for part in chunks(sizes):
            first, last = starts[part.start], starts[part.stop]
            owners, columns = np.repeat(users[part], sizes[part]), ranges(0, sizes[part])
            words = rng.within("top").words(owners, columns)
            tops = words.astype("<u8", copy=False).view(np.uint8)
            filled = ones[slice(*ones.searchsorted([8 * first, 8 * last]))] - 8 * first
            truth = np.zeros(len(tops), np.uint8)
            truth[filled] = 1
            bits, ties = self._by_top_byte(tops, truth)
            slots = 8 * columns[ties >> 3] + (ties & 7)
            bits[ties] = self._settle(tops[ties], owners[ties >> 3], slots, truth[ties], rng)
            packed[first:last] = np.packbits(bits, bitorder="little")
        return packed

    def bits_at(self, users: Ints, slots: Ints, truth: Ints, rng: Randomness) -> Bytes:
        """Single cells, for a simulation. A repeatable source gives just what `sample` would."""
        words = rng.within("top").words(users, slots >> 3)
        tops = (words >> ((slots & 7) << 3).astype(np.uint64)).astype(np.uint8)
        bits, ties = self._by_top_byte(tops, truth.astype(np.uint8))
        bits[ties] = self._settle(tops[ties], users[ties], slots[ties], truth[ties], rng)
        return bits

    def _by_top_byte(self, tops: Bytes, truth: Bytes) -> tuple[Bytes, Ints]:
        """The bits, and the cells whose top byte ties with their bar's."""
        for_zero, for_one = (self._bars >> 56).astype(np.uint8)
        tops_of_bars = for_zero ^ (for_zero ^ for_one) * truth
        return (tops > tops_of_bars).view(np.uint8), np.flatnonzero(tops == tops_of_bars)

    @property
    def _bars(self) -> Words:
        """For a true 0, and for a true 1."""
        flipped = self.chance << (64 - self.precision)
        return np.array([2**64 - flipped, flipped], np.uint64)

    def _settle(
        self, tops: Bytes, users: Ints, slots: Ints, truth: Ints | Bytes, rng: Randomness
    ) -> Bytes:
        words = tops.astype(np.uint64) << 56 | rng.within("rest").words(users, slots) >> 8
        bits: Bytes = (words >= self._bars[truth]).view(np.uint8)
        return bits
