"""The variance of `ranked`'s count, from what the collector was sent.

It has two parts. Each user adds *own* noise at a scale that it keeps secret. And the noise in a
pair's weight is *shared* by the `c` users who have both its ends above them, so it counts `c²`
times. Neither can be known exactly, so both come from a model of the graph that errs toward too
much: it takes friend groups to overlap as far as their sizes allow.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hushgraph_protocol.arrays import Floats, Ints, chunks, ranges
from hushgraph_protocol.noise.smooth import SmoothNoise
from hushgraph_protocol.protocols.ranked.ranking import RankedBroadcast
from hushgraph_protocol.protocols.ranked.rows import RowKind
from hushgraph_protocol.protocols.ranked.tally import TOP_RANKS

# The noisy graph among this many top ranks is read in full, to see how tightly knit they are.
_CORE = 1024
_CORE_BANDS = (0, 64, 128, 256, 512, _CORE)
_SAFETY = 1.3


def noise_variances(
    broadcast: RankedBroadcast,
    kind: RowKind,
    noise: SmoothNoise,
    degrees: Floats,
    reporters: Ints,
    counts: Floats,
) -> tuple[float, float]:
    """The own and the shared variance of the sum of `counts`, sent by the ranks `reporters`.

    `degrees` are by rank, and count only the friends who sent round 1.
    """
    core, step = _core_weights(broadcast, kind)
    seen_above = core.sum(axis=1, dtype=float) * step
    above = _friends_above(degrees, seen_above)
    own = noise.variances(_reaches(above, kind))[reporters] / kind.gain**2
    turnout = len(reporters) / len(degrees)

    # Bands of rank even out the long lists within them, so the core's own second moment counts too.
    seen_pairs = (seen_above**2).sum() - _sum_of_squares(core) * step**2
    pairs = max((above[:_CORE] ** 2).sum(), seen_pairs) + (above[_CORE:] ** 2).sum()
    overlaps = max(
        _modelled_overlaps(degrees - above, pairs / max(above.sum(), 1) ** 2),
        *(_core_overlaps(core[:size, :size], step, kind.variance) for size in _CORE_BANDS[-3:]),
        # In a clique, Σc² is about the sum of the members' counts to the power 1.5.
        float((counts[counts > 3 * np.sqrt(own)] ** 1.5).sum()) / turnout,
    )
    # The squared counts hold the signal too, so they bound the own variance from above.
    own_total = min(float((counts**2).sum()), _SAFETY * float(own.sum()))
    return own_total, _SAFETY * kind.variance * overlaps * turnout**2


def _reaches(above: Floats, kind: RowKind) -> Ints:
    """Near the top, the pull of a friend of all of them, or of the luckiest stranger."""
    top = above[:TOP_RANKS]
    pulls = np.minimum(top, top * kind.gain / kind.unit + 2.6 * np.sqrt(top))
    reaches: Floats = np.ceil(np.concatenate([pulls, above[TOP_RANKS:]]))
    return reaches.astype(np.int64)


def denoised(noisy: Ints, variance: float) -> Floats:
    """Takes falling degrees. Those that stand out of the noise stay; the rest lose their noise."""
    degrees: Floats = noisy.astype(float)
    rest = degrees[degrees < math.sqrt(variance / 2) * math.log(max(len(noisy) / 30, 1))]
    if len(rest) > 1 and rest.var() > 0:
        real = max(rest.var() - variance, 0) / rest.var()
        degrees[-len(rest) :] = rest.mean() + math.sqrt(real) * (rest - rest.mean())
    degrees[degrees < 0] = 0
    return degrees


def _core_weights(broadcast: RankedBroadcast, kind: RowKind) -> tuple[NDArray[np.float32], float]:
    """A lower triangle of whole numbers, and what 1 stands for. Their products add up exactly."""
    ranks = np.arange(min(len(broadcast.ranking.degrees), _CORE))
    core = np.zeros((len(ranks), len(ranks)), np.float32)
    coarse = kind.unit / 127
    for part in chunks(ranks):
        later, earlier = np.repeat(ranks[part], ranks[part]), ranges(0, ranks[part])
        core[later, earlier] = np.rint(broadcast.body.weigh(later, earlier) / coarse)
    return core, coarse / kind.gain


def _sums_of_chances(sizes: Floats, factors: Floats) -> Floats:
    """For each rank `j`, the sum of `min(1, factors[j]·sizes[k])` over the ranks `k` above it."""
    sizes = -np.sort(-sizes)
    totals = np.concatenate([[0], np.cumsum(sizes)])
    ranks = np.arange(len(sizes))
    certain = np.minimum(np.searchsorted(-sizes, -1 / np.maximum(factors, 1e-300)), ranks)
    chances: Floats = certain + factors * (totals[ranks] - totals[certain])
    return chances


def _friends_above(degrees: Floats, seen_above: Floats) -> Floats:
    """Measured by bands of rank in the core. Below it, friends are taken to be chosen by degree."""
    above = _sums_of_chances(degrees, degrees / max(degrees.sum(), 1))
    for start, stop in pairwise(_CORE_BANDS):
        above[start:stop] *= max(seen_above[start:stop].sum(), 0) / max(
            above[start:stop].sum(), 1e-9
        )
    # Every friendship is above exactly one of its ends.
    left = max(degrees.sum() / 2 - above[:_CORE].sum(), 0)
    above[_CORE:] *= left / max(above[_CORE:].sum(), 1e-9)
    capped: Floats = np.minimum(above, np.minimum(degrees, np.arange(len(degrees))))
    return capped


def _modelled_overlaps(below: Floats, sharing: float) -> float:
    """Σc², if two users who share one friend below them share all that they could.

    One user's friend below is also `k`'s with probability `sharing · below[k]`.
    """
    return float((below**2 * _sums_of_chances(below, np.full(len(below), sharing))).sum())


def _core_overlaps(core: NDArray[np.float32], step: float, variance: float) -> float:
    """The least Σc² that the core's 4-cycles show, which catches a dense core in a sparse graph."""
    paths = core.T @ core
    np.fill_diagonal(paths, 0)
    squares = core * core
    one_reader = (squares.sum(axis=1, dtype=float) ** 2).sum() - _sum_of_squares(squares)
    cycles = (_sum_of_squares(paths) - float(one_reader)) / 2
    return cycles * step**4 - 2 * variance**2 * math.sqrt(math.comb(len(core), 4))


def _sum_of_squares(values: NDArray[np.float32]) -> float:
    return float(np.einsum("ij,ij->", values, values, dtype=float))
