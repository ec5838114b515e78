"""The check for users who name everyone, which several of them cannot escape by hiding each other.

A report's *odds* are the log of how much likelier it is from one who names everyone than from one
with an ordinary list: at most `max_friends` names, or else at most a quarter of the roster. The
odds of one user's independent reports add. One user's odds may prove little, so all are weighed
together, against there being any number of such users.

If every list is ordinary, that likelihood ratio has a mean of at most 1. So by Markov's inequality
it passes `1/FALSE_ALARMS` in at most that share of studies, and far fewer if most lists are short.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from hushgraph_protocol.arrays import Floats, Integers, Ints
from hushgraph_protocol.mechanisms.laplace import Laplace
from hushgraph_protocol.statistics.estimates import Findings, Poolable
from hushgraph_protocol.wire.parameters import Parameters

FALSE_ALARMS = 0.025
# With no limit on names, an ordinary list has up to this share of the roster. In a small class it
# may have more, up to this many names.
_ORDINARY_SHARE, _ORDINARY_NAMES = 0.25, 12
# The numbers of such users that are tried double from 1, up to this share of all.
_MOST_WHO_DO = 0.5
# Odds beyond this, either way, are as good as certain.
_CERTAIN = 50

DOUBT = (
    "Some reports look like those of users who named all or most of the others. If they are false, "
    "the counts are too high and the shares are distorted, and the intervals do not allow for that."
)


def ordinary_names(parameters: Parameters) -> float:
    """The most names on a list that raises no doubt."""
    others = parameters.users - 1
    return min(parameters.max_friends or max(_ORDINARY_SHARE * others, _ORDINARY_NAMES), others)


def bit_odds(
    ones: Ints, bits: Ints | int, p: float, if_everyone: Floats | float, if_ordinary: Floats | float
) -> Floats:
    """For rows flipped with the chance `p`, whose shares of true ones would be the last two."""
    full, ordinary = (p + (1 - 2 * p) * share for share in (if_everyone, if_ordinary))
    by_one, by_zero = np.log(full / ordinary), np.log((1 - full) / (1 - ordinary))
    return np.asarray(ones * by_one + (bits - ones) * by_zero)


def ordinary_share(covered: Ints | int, parameters: Parameters) -> Floats:
    """The share that an ordinary list names of some of the others.

    In a directed study those must be all the others, or a random sample. In a symmetric one they
    may be any, and so may hold the whole of a list.
    """
    spread_over = parameters.users - 1 if parameters.directed else np.maximum(covered, 1)
    return np.minimum(ordinary_names(parameters) / spread_over, 1.0)


def row_odds(ones: Ints, bits: Ints | int, p: float, parameters: Parameters) -> Floats:
    """For rows with a bit for each of some others, as in `ordinary_share`."""
    return bit_odds(ones, bits, p, 1, ordinary_share(bits, parameters))


def whole_row_odds(ones: Ints, p: float, parameters: Parameters) -> Floats:
    """For rows with a bit for each of the others, whose number of ones has a known law.

    Most lists are far shorter than the longest ordinary one, and their rows would outvote a few
    full ones. So rows under that list's median count for nothing, and the rest are weighed given
    that they reach it. The ratio rises with the ones, so for a shorter list its mean is under 1.
    """
    return _odds_by_ones(parameters.users - 1, math.floor(ordinary_names(parameters)), p)[ones]


# Sites of one size share it.
@lru_cache(maxsize=256)
def _odds_by_ones(bits: int, names: int, p: float) -> Floats:
    ordinary, of_strangers = np.full(bits + 1, -np.inf), _log_binomial(bits - names, p)
    for kept, chance in enumerate(_log_binomial(names, p)[::-1]):
        span = ordinary[kept : kept + len(of_strangers)]
        np.logaddexp(span, chance + of_strangers, out=span)
    median = int(np.exp(ordinary).cumsum().searchsorted(0.5))
    full, ordinary = _log_binomial(bits, p)[::-1][median:], ordinary[median:]
    odds = full - np.logaddexp.reduce(full) - (ordinary - np.logaddexp.reduce(ordinary))
    return np.append(np.zeros(median), odds)


def _log_binomial(bits: int, p: float) -> Floats:
    """The log of the chance of each number of flips among so many bits."""
    flips = np.arange(1, bits + 1)
    steps = np.log((bits + 1 - flips) / flips * p / (1 - p))
    return np.append(bits * math.log1p(-p), steps).cumsum()


def count_odds(counts: Integers, full: Integers, ordinary: float, noise: Laplace) -> Floats:
    """For a row of noisy counts from each user, held against the ordinary list that fits it best.

    One who names everyone has the counts `full`, and an ordinary list's add up to `ordinary`.
    """
    likeliest = np.clip(counts, 0, full)
    too_many = np.maximum(likeliest.sum(axis=1) - ordinary, 0)
    odds: Floats = float(noise.rate) * (too_many - (full - likeliest).sum(axis=1))
    return odds


def degree_odds(
    degrees: Ints, noise: Laplace, parameters: Parameters, covered: Ints | int | None = None
) -> Floats:
    """For noisy counts of friends among all the others, or among so many of them."""
    full = np.reshape(parameters.users - 1 if covered is None else covered, (-1, 1))
    return count_odds(degrees[:, None], full, ordinary_names(parameters), noise)


def naming_everyone(odds: Floats) -> Findings:
    """The check, from the odds of each user in one site."""
    return Findings({}, poolable={"naming everyone": _UsersOdds(odds)})


@dataclass(frozen=True)
class _UsersOdds(Poolable):
    odds: Floats

    @classmethod
    def pool(cls, sites: Sequence[Self]) -> Findings:
        odds = np.concatenate([site.odds for site in sites])
        ratios = np.exp(np.minimum(odds[odds > -_CERTAIN], _CERTAIN))
        cleared = len(odds) - len(ratios)
        tried = max(math.floor(math.log2(_MOST_WHO_DO * len(odds))), 0) + 1
        by_share = [
            float(np.log1p(share * (ratios - 1)).sum()) + cleared * math.log1p(-share)
            for share in (2**power / len(odds) for power in range(tried))
        ]
        doubtful = np.logaddexp.reduce(by_share) > math.log(tried / FALSE_ALARMS)
        return Findings({}, doubts=[DOUBT] if doubtful else [])
