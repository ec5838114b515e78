"""`degrees`: edges and every k-star from one noisy degree, with no bound on degrees."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.base import FirstRound, Protocol
from hushgraph_protocol.budget import Budget, Step
from hushgraph_protocol.estimates import Estimate
from hushgraph_protocol.lists import FriendLists
from hushgraph_protocol.noise.laplace import Laplace
from hushgraph_protocol.parameters import Parameters
from hushgraph_protocol.randomness import Randomness
from hushgraph_protocol.reports import Number, ReportFormat, Reports
from hushgraph_protocol.turnout import roster_total

SENDS_DEGREE = "your number of friends, with noise added"


class NoisyDegree:
    """The degree report, which most protocols share.

    Privacy: one entry of a list moves its degree by 1. A friendship moves both its ends' degrees.
    """

    def __init__(self, users: int, epsilon: float) -> None:
        self._users = users
        self.noise = Laplace(1, epsilon)
        self.number = Number("degree", -self.noise.extent, users - 1 + self.noise.extent)

    def report(self, lists: FriendLists, rng: Randomness) -> Ints:
        return self.number.clamp(
            lists.degrees + self.noise.sample(lists.users, rng.within("degree"))
        )

    def estimate(self, degrees: Ints, stars: Sequence[int]) -> dict[str, Estimate]:
        values, which = np.unique(degrees, return_inverse=True)
        totals = {}
        for k in sorted({1, *stars}):
            terms, variances = np.array([self._unbiased(y, k) for y in values.tolist()]).T
            # The variance estimate is unbiased, so on a small roster it can fall under the least
            # that the variance can be: its value when nobody has a friend.
            variance = max(variances[which].sum(), len(degrees) * self._friendless_variance(k))
            totals[k] = roster_total(terms[which], float(variance), self._users)
        return {"edges": totals.pop(1) * 0.5} | {f"stars_{k}": totals[k] for k in totals}

    def _unbiased(self, y: int, k: int) -> tuple[float, float]:
        """Unbiased estimates, from a noisy degree, of C(degree, k) and of that estimate's variance.

        For any φ, `φ(y) − c·(φ(y+1) − 2φ(y) + φ(y−1))` has mean `φ(degree)`, where `c` is half the
        noise's variance. The second estimate applies that to φ².
        """
        c = self.noise.variance / 2
        below, at, above = (math.comb(max(y + step, 0), k) for step in (-1, 0, 1))
        bend = above - 2 * at + below
        return at - c * bend, (c * bend) ** 2 + c * ((above - at) ** 2 + (at - below) ** 2)

    def _friendless_variance(self, k: int) -> float:
        decay = math.exp(-self.noise.rate)
        step = max(1, self.noise.extent // 400)
        chances = ((y, decay**y * (1 - decay) / (1 + decay)) for y in range(0, 400 * step, step))
        return sum(
            chance * self._unbiased(y, k)[0] ** 2 * (step if y > 0 else 1) for y, chance in chances
        )


class Degrees(Protocol):
    reads = ()

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self.budget = Budget(parameters, Step("degree", 1, ends=2))
        self.degree = NoisyDegree(parameters.users, self.budget["degree"])
        self.rounds = [FirstRound(SENDS_DEGREE, ReportFormat([self.degree.number]), self._report)]

    def _report(self, lists: FriendLists, rng: Randomness) -> Reports:
        return Reports(lists.users, {"degree": self.degree.report(lists, rng)})

    def estimate(self, reports: Sequence[Reports]) -> Mapping[str, Estimate]:
        return self.degree.estimate(reports[0]["degree"], self.parameters.stars or (2, 3))
