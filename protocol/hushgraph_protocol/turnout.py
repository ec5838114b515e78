"""From the users who answered to the whole roster, if who answers has nothing to do with lists."""

import math
from dataclasses import dataclass

import numpy as np

from hushgraph_protocol.arrays import Floats
from hushgraph_protocol.base import AMONG_RESPONDENTS
from hushgraph_protocol.estimates import Estimate


def spread(values: Floats) -> float:
    """The sum of squared deviations from the mean."""
    return float(values.var(ddof=1)) * len(values)


def chance_all_answer(size: int, answered: int, users: int) -> float:
    return math.perm(answered, size) / math.perm(users, size)


def unseen_hub(largest: float, answered: int, users: int) -> float:
    """Slack for a total that a few hubs dominate: a missing hub leaves no trace in the spread."""
    return max(largest, 0) * min(4 * (1 - answered / users), 1) * users / answered


def roster_total(terms: Floats, noise_variance: float, users: int) -> Estimate:
    """The roster's sum, from an unbiased term for each user who answered.

    `noise_variance` is that of the terms' sum, given who answered.
    """
    answered = len(terms)
    sampling = (1 - answered / users) * max(spread(terms) - noise_variance, 0)
    total = Estimate(math.fsum(terms.tolist()), noise_variance + sampling) * (users / answered)
    return total + Estimate(0, 0, unseen_hub(float(terms.max()), answered, users))


@dataclass(frozen=True)
class TriangleSample:
    """Triangles that `second` users reported, each among the `first` who sent round 1."""

    count: Estimate
    first: int
    second: int
    report_spread: float
    """Of the triangles that each reporter counted, without their noise."""
    corners: Floats
    """A guess at the triangles through each of the `first` users, in the whole graph."""

    def estimates(self, users: int) -> dict[str, Estimate]:
        lost_reports = Estimate(0, (1 - self.second / self.first) * self.report_spread)
        among = (self.count + lost_reports) * (self.first / self.second)
        scale = 1 / chance_all_answer(3, self.first, users)
        # A triangle has three corners and one reporter, so the reports put a floor under the guess.
        corner_spread = max(
            spread(self.corners), 3 * self.report_spread * scale * self.first / self.second
        )
        lost_corners = Estimate(0, (users / self.first - 1) * corner_spread * users / self.first)
        return {"triangles": among * scale + lost_corners, AMONG_RESPONDENTS: among}


def corner_guess(triangles: float, degrees: Floats) -> Floats:
    """Share out the triangles' corners in proportion to each user's pairs of friends."""
    pairs = np.maximum(degrees, 1) ** 2
    guess: Floats = np.minimum(3 * pairs / pairs.sum(), 1) * max(triangles, 0)
    return guess
