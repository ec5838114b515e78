"""Noise that follows a user's own sensitivity, without revealing it and without clipping.

This is smooth sensitivity (Nissim, Raskhodnikova and Smith 2007) with polynomial tails. A list has
an integer *reach*. Two neighbouring lists have reaches at most 1 apart, and statistics at most the
smaller reach apart, in units.
"""

import math
from functools import cached_property
from itertools import count

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints, Words
from hushgraph_protocol.randomness import Randomness

# Covers floating-point error, and rounding each scale up to the grid.
_MARGIN = 1 - 2**-11
_LARGEST = 2**62


class SmoothNoise:
    """Noise with density proportional to `(s + |z|)^-shape`, rounded to the grid.

    Privacy: let `g` be the shape, `s ≤ s'` the scales for the reaches `d` and `d + 1`, and
    `r = ln(s'/s)`. The log ratio of two such densities, centred at most `d` apart, is largest at
    one of the centres or at infinity, where it is at most

        r + g·ln(1 + d/s'),    g·ln(1 + d/s),    (g − 1)·r.

    From `d = g/ε` on, the scale `g·(d + 1/ε)/ε` keeps all three within ε. Below a reach a little
    past that, each scale is the least that the three allow, given the next. Rounding statistic plus
    noise to the grid is post-processing.
    """

    def __init__(self, epsilon: float, shape: int, unit: int) -> None:
        self.shape = shape
        self.unit = unit
        self._epsilon = epsilon * _MARGIN

    def scales(self, reaches: Ints) -> Ints:
        """In steps of the grid. A scale is as private as its reach, and is never sent."""
        table = self._least_scales
        tabled = table[np.minimum(reaches, len(table) - 1)]
        scales = np.where(reaches < len(table), tabled, self._linear_scale(reaches))
        return np.ceil(scales * self.unit).astype(np.int64)

    def variances(self, reaches: Ints) -> Floats:
        return 2 * self.scales(reaches).astype(float) ** 2 / ((self.shape - 2) * (self.shape - 3))

    def sample(self, users: Ints, reaches: Ints, rng: Randomness) -> Ints:
        """`±s·(1/M − 1)`, where `M` is the largest of `shape − 1` uniform numbers."""
        scales = self.scales(reaches)
        words = rng.within("size").words(users[:, None], np.arange(self.shape - 1))
        inverse = 2.0**64 / np.maximum(words.max(axis=1), 1)
        size = scales * (inverse - 1)
        # Floats settle a draw only when it lies further from a rounding boundary than their own
        # error and the bits not yet drawn could move it.
        doubt = scales * inverse * (2.0**-48 + inverse * 2.0**-62)
        close = np.abs(size % 1 - 0.5) <= doubt
        noise = np.rint(np.where(close, 0, size)).astype(np.int64)
        for row in np.flatnonzero(close):
            noise[row] = _exact_size(int(scales[row]), words[row], users[row : row + 1], rng)
        return np.where(rng.within("sign").words(users) & 1, -noise, noise)

    def _linear_scale(self, reaches: Ints | int) -> Floats:
        return np.asarray(self.shape * (reaches + 1 / self._epsilon) / self._epsilon)

    @cached_property
    def _least_scales(self) -> Floats:
        epsilon, shape = self._epsilon, self.shape
        top = math.ceil(shape / epsilon) + 256
        scales = [float(self._linear_scale(top))]
        for reach in reversed(range(top)):
            above = scales[-1]
            shrink = min(epsilon - shape * math.log1p(reach / above), epsilon / (shape - 1))
            # The floor keeps rounding to the grid a negligible share of any scale.
            floor = max(reach, 0.25) / math.expm1(epsilon / shape)
            scales.append(max(above * math.exp(-shrink), floor))
        return np.array(scales[::-1])


def _exact_size(scale: int, words: Words, user: Ints, rng: Randomness) -> int:
    """Lengthen the uniform numbers until every value that they could still take rounds alike."""
    uniforms, whole = words.tolist(), 2**64
    for depth in count():
        largest: int = max(uniforms)
        if largest:
            most, least = ((2 * scale * (whole - m) + m) // (2 * m) for m in (largest, largest + 1))
            if most == least:
                break
        more = rng.within(f"more {depth}").words(user, np.arange(len(uniforms))).tolist()
        uniforms = [known << 64 | word for known, word in zip(uniforms, more, strict=True)]
        whole <<= 64
    # Any size past this is clamped to the same end of the report's range.
    return min(most, _LARGEST)
