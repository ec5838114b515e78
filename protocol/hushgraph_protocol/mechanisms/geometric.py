"""Exact geometric noise, drawn a binary digit at a time.

The chance of `g` is in proportion to `q^g`, which is the product of `q^(2^i)` over the digits of
`g` that are 1. So the digits are independent coins, and digit `i` has the odds `q^(2^i)`. They are
tossed together, so a large draw takes the same steps as a small one.
"""

import math
from decimal import Context
from fractions import Fraction
from functools import lru_cache
from itertools import count

import numpy as np

from hushgraph_protocol.arrays import CHUNK, Integers, Ints, Mask
from hushgraph_protocol.core.randomness import Randomness

# There are enough digits for all but e^-16 of the draws. One more coin finds those that go on.
_SCALES_COVERED = 16
# Up to this many digits, a draw passes 63 bits with a chance under e^-2000.
_NATIVE_DIGITS = 56
_WORTHS = 1 << np.arange(_NATIVE_DIGITS, dtype=np.int64)[:, None]


class Geometric:
    """Integers `g ≥ 0`, with probability proportional to `exp(-g·rate)`."""

    def __init__(self, rate: Fraction) -> None:
        self._rate = rate
        self._digits = (math.ceil(_SCALES_COVERED / rate) - 1).bit_length()
        self._kind = np.int64 if self._digits <= _NATIVE_DIGITS else object
        self._bars = np.array([self._bar(coin, 64) for coin in range(self._digits + 1)], np.uint64)

    def draw(self, users: Ints, rng: Randomness) -> Integers:
        drawn, goes_on = np.zeros(len(users), self._kind), np.zeros(len(users), bool)
        step = max(CHUNK // len(self._bars), 1)
        for part in (slice(at, at + step) for at in range(0, len(users), step)):
            coins = self._toss(users[part], rng)
            for lowest in range(0, self._digits, _NATIVE_DIGITS):
                digits = coins[:-1][lowest : lowest + _NATIVE_DIGITS]
                worth = (digits * _WORTHS[: len(digits)]).sum(axis=0)
                drawn[part] += worth.astype(self._kind) << lowest
            goes_on[part] = coins[-1]
        if goes_on.any():
            # The law has no memory: what lies beyond the digits, less 1, is as in a fresh draw.
            beyond = self.draw(users[goes_on], rng.within("again")) >> self._digits
            drawn[goes_on] += (beyond + 1) << self._digits
        return drawn

    def _toss(self, users: Ints, rng: Randomness) -> Mask:
        """A row for each coin. It is 1 if a uniform number, read by words, is under its chance."""
        words = rng.words(users, np.arange(len(self._bars))[:, None])
        coins: Mask = words < self._bars[:, None]
        is_close = words - (self._bars[:, None] - np.uint64(1)) <= 2
        for coin, row in np.argwhere(is_close).tolist() if is_close.any() else ():
            coins[coin, row] = self._settle(coin, int(words[coin, row]), users[[row]], rng)
        return coins

    def _settle(self, coin: int, word: int, user: Ints, rng: Randomness) -> bool:
        """Lengthen the uniform number until the bar's own error cannot matter."""
        for words in count(2):
            word = word << 64 | int(rng.within(f"word {words}").words(user, coin)[0])
            if abs(word - (bar := self._bar(coin, 64 * words))) > 1:
                break
        return word < bar

    def _bar(self, coin: int, bits: int) -> int:
        """The coin's chance, times 2^bits, is between one less than this and two more."""
        # Both steps are correctly rounded, and with this many digits err by far less than 2^-bits.
        context, exponent = Context(prec=bits // 2), self._rate * 2**coin
        decay = Fraction(context.exp(context.divide(-exponent.numerator, exponent.denominator)))
        return math.floor((decay / (1 + decay) if coin < self._digits else decay) * (1 << bits))


# Sites of one size share it.
@lru_cache(maxsize=1024)
def geometric(rate: Fraction) -> Geometric:
    return Geometric(rate)
