"""Discrete Laplace noise, which is the difference of two geometric draws."""

import math
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from hushgraph_protocol.arrays import Integers, Ints
from hushgraph_protocol.core.randomness import Mechanism, Randomness
from hushgraph_protocol.mechanisms.geometric import geometric

_SCALE_BITS = 22


@lru_cache(maxsize=1024)
def _rate(sensitivity: int, epsilon: float) -> Fraction:
    """Exact fractions are slow, and every site of a study asks for the same few."""
    wanted = Fraction(epsilon) / sensitivity
    bits = math.ceil(1 / wanted).bit_length() + _SCALE_BITS
    return Fraction(math.floor(wanted * 2**bits), 2**bits)


class Laplace(Mechanism[int | None]):
    """Noise `z` with probability proportional to `exp(-|z|·rate)`.

    Privacy: moving the statistic by `sensitivity` changes the probability of any output by a factor
    of at most `exp(sensitivity·rate)`, and the rate is `ε/sensitivity` rounded down.
    """

    def __init__(self, sensitivity: int, epsilon: float) -> None:
        self.rate = _rate(sensitivity, epsilon)

    @cached_property
    def variance(self) -> float:
        return 2 * math.exp(-self.rate) / math.expm1(-self.rate) ** 2

    @cached_property
    def extent(self) -> int:
        """The noise passes this with a probability under 2^-115."""
        return math.ceil(80 / self.rate)

    def sample(self, users: Ints, rng: Randomness, length: int | None = None) -> Integers:
        """One noise for each user, to add to its statistic; or a row of `length` for a vector.

        For a vector, `sensitivity` bounds the sum of the moves of all its entries.
        """
        return rng.run(self, users, length)

    def noiseless(self, users: Ints, request: int | None) -> Integers:
        shape = len(users) if request is None else (len(users), request)
        return np.zeros(shape, np.int64 if self.extent < 2**56 else object)

    def draw(self, users: Ints, request: int | None, rng: Randomness) -> Integers:
        if request is not None:
            # Each entry of each vector gets an address of its own, as if it were a user.
            entries = users.astype(np.int64)[:, None] * request + np.arange(request)
            return self.draw(entries.ravel(), None, rng).reshape(entries.shape)
        side = geometric(self.rate)
        noise = side.draw(users, rng.within("up")) - side.draw(users, rng.within("down"))
        return noise.astype(self.noiseless(users[:0], None).dtype, copy=False)
