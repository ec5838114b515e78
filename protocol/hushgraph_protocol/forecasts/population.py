"""What a forecast uses in place of the graph, which nobody has before a study.

It is about a hundred classes of users, each with one degree, and a count of triangles.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import NormalDist

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints, distinct
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.statistics.truth.whole_graph import WholeGraph

_USUAL_MEAN_DEGREE = 30
_USUAL_CLUSTERING = 0.2
# Unless it is given, the largest degree is the mean times this power of the number of users.
_HUB_GROWTH = 0.3

# The next three are fitted to real graphs, and `benchmarks/planning.py --refit` fits them again.
# How fast the degrees' distribution moves away from log-normal as the clustering grows.
_FLATTENING = 0.5
# With no clustering, the share of a hub's pairs of friends who are friends falls as this power of
# its degree.
_HUB_THINNING = 0.7
# How much users of one degree differ in their triangles, beyond what chance gives.
_KNIT_SCATTER = 0.1


@dataclass(frozen=True)
class Shape:
    """A graph's summary figures. `assumed` names those that nobody gave."""

    users: int
    mean_degree: float
    max_degree: float
    clustering: float
    assumed: tuple[str, ...] = ()

    @classmethod
    def guessed(
        cls, users: int, mean: float | None, most: float | None, clustering: float | None
    ) -> "Shape":
        given = {"mean_degree": mean, "max_degree": most, "clustering": clustering}
        for name, degree in (("mean", mean), ("maximum", most)):
            if degree is not None and not 0 < degree <= users - 1:
                raise InvalidStudy(
                    f"among {users:,} users the {name} degree is above 0 and at most "
                    f"{users - 1:,}, not {degree:g}"
                )
        if mean is None:
            mean = float(f"{min(_USUAL_MEAN_DEGREE, users**0.5, (most or math.inf) / 2):.2g}")
        if most is None:
            room = min((users - 1 + mean) / 2, mean * users / 2)
            most = max(int(min(mean * users**_HUB_GROWTH, room)), mean)
        if not mean <= most <= mean * users / 2:
            raise InvalidStudy(
                f"with a mean degree of {mean:g} among {users:,} users, the maximum degree is from "
                f"{mean:g} to {min(mean * users / 2, users - 1):g}, not {most:g}"
            )
        if clustering is None:
            clustering = round(max(_USUAL_CLUSTERING, mean / (users - 1)), 2)
        if not 0 <= clustering <= 1:
            raise InvalidStudy(f"clustering is a share from 0 to 1, not {clustering:g}")
        assumed = tuple(name for name, value in given.items() if value is None)
        return cls(users, mean, most, clustering, assumed)


@dataclass(frozen=True, eq=False)
class Population:
    """`counts[i]` users have `degrees[i]` friends each, from the best connected down."""

    shape: Shape
    counts: Floats
    degrees: Floats

    @classmethod
    def of_graph(cls, graph: WholeGraph) -> "Population":
        degrees, bounds = np.sort(graph.lists.degrees)[::-1], _class_bounds(graph.users)
        clustering = 3 * graph.triangles / (graph.stars(2) or 1)
        shape = Shape(graph.users, float(degrees.mean()), int(degrees[0]), clustering)
        counts = np.diff(bounds).astype(float)
        return cls(shape, counts, np.add.reduceat(degrees, bounds[:-1]) / counts)

    @classmethod
    @lru_cache(maxsize=256)  # choosing the settings asks for one shape many times
    def of_shape(cls, shape: Shape) -> "Population":
        """Degrees are a power of a normal variable, spread until they meet the mean and maximum.

        With no clustering they are log-normal. The more clustered a graph, the more of its users
        have degrees near its largest, since a hub's friends must then be friends too.
        """
        bounds = _class_bounds(shape.users)
        counts, power = np.diff(bounds).astype(float), 0.01 + _FLATTENING * shape.clustering
        middles = (bounds[:-1] + bounds[1:]) / (2 * shape.users)
        scores = -np.array([NormalDist().inv_cdf(share) for share in middles.tolist()])
        low, high = 0.0, 1 / power
        for _ in range(40):
            slope = (low + high) / 2
            fall = np.maximum(1 - power * slope * (scores[0] - scores), 0) ** (1 / power)
            if counts @ fall * shape.max_degree > shape.users * shape.mean_degree:
                low = slope
            else:
                high = slope
        return cls(shape, counts, shape.max_degree * fall)

    def total(self, by_class: Floats) -> float:
        return float(self.counts @ by_class)

    def spread(self, by_class: Floats) -> float:
        """The sum over users of squared deviations from the mean."""
        return self.total((by_class - self.total(by_class) / self.shape.users) ** 2)

    def shared_out(self, total: float, weights: Floats) -> Floats:
        return weights * (total / (self.total(weights) or 1))

    @cached_property
    def pairs(self) -> Floats:
        """Each user's pairs of friends: its 2-stars."""
        return self.degrees * np.maximum(self.degrees - 1, 0) / 2

    @cached_property
    def truth(self) -> dict[str, float]:
        stars, clustering = self.total(self.pairs), self.shape.clustering
        return {
            "edges": self.total(self.degrees) / 2,
            "stars_2": stars,
            "triangles": clustering * stars / 3,
            "clustering": clustering,
        }

    @cached_property
    def corners(self) -> Floats:
        """The triangles through each user. A hub's friends know each other less than others' do."""
        thinning = np.maximum(self.degrees, self.shape.mean_degree + 1e-9) ** -_HUB_THINNING
        weights = self.pairs * thinning ** (1 - self.shape.clustering)
        return self.shared_out(3 * self.truth["triangles"], weights)

    @cached_property
    def corner_scatter(self) -> float:
        """The spread of `corners` that degrees do not explain.

        The more a graph outgrows its hubs, the more its groups differ in how closely they are knit.
        """
        unevenness = self.spread(self.degrees) / (self.total(self.degrees**2) or 1)
        variety = math.log(self.shape.users / max(self.shape.max_degree, 1)) ** 2
        return self.total(self.corners + _KNIT_SCATTER * unevenness * variety * self.corners**2)

    @cached_property
    def friends_degree(self) -> float:
        """The mean degree of a friend, which is more than that of a user."""
        return self.total(self.degrees**2) / (self.total(self.degrees) or 1)

    @cached_property
    def ties(self) -> Floats:
        """The chance that two users of two classes are friends, if only their degrees mattered."""
        pulls = self.degrees / math.sqrt(2 * self.truth["edges"] or 1)
        for _ in range(30):
            chances: Floats = -np.expm1(-np.outer(pulls, pulls))
            pulls = pulls * np.sqrt(self.degrees / np.maximum(chances @ self.counts, 1e-12))
        return chances

    def noisy_degrees(self, variance: float, draws: int = 32) -> tuple[Ints, Floats]:
        """Degrees with Laplace noise, from the highest down, and how many users report each."""
        shares = (np.arange(draws) + 0.5) / draws - 0.5
        noise = -np.sign(shares) * np.log1p(-2 * np.abs(shares)) * math.sqrt(variance / 2)
        values, which = np.unique(-np.rint(self.degrees[:, None] + noise), return_inverse=True)
        counts = np.bincount(which.ravel(), np.repeat(self.counts / draws, draws))
        return -values.astype(np.int64), counts.astype(float)


def _class_bounds(users: int) -> Ints:
    """Hubs get a class each, since they can carry much of a total."""
    bounds = np.concatenate([np.geomspace(1, users, 64), np.linspace(0, users, 40)])
    return distinct(np.rint(bounds).astype(np.int64))
