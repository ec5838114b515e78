"""One model of the error in `ranked`'s count, for `plan` and for a study's interval.

The error has three parts.

- Each user adds its *own* noise, at a scale that follows `S` and is kept secret.
- The noise in a pair's weight is *shared* by the `c` users who have both its ends above them, so
  it counts `c²` times. Σc(c − 1), over all pairs, is called the *overlap*.
- The public *shuffles* decide which triangles are counted at all.

All three depend on who is friends with whom, which nobody knows. The model takes users to choose
some friends by degree alone, and the rest in communities that are tight enough to give the graph's
triangles. `benchmarks/ranked_exact.py` has the exact variances, and `benchmarks/fit_ranked.py`
refits the model's constants against them.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.protocols.ranked.design import Design
from hushgraph_protocol.protocols.ranked.publishing import Scaling


@dataclass(frozen=True)
class ModelConstants:
    peers: float = 0.79
    """In tight communities, the share of a user's friends who have about its own degree."""
    luckiest: float = 0.95
    """The largest pull of a stranger, in multiples of the expected largest of normal ones."""
    open_hubs: float = 0.69
    """The share of a user's pairs in `S` who are friends falls as this power of its degree."""
    uneven_counts: float = 0.24
    """How much the counts of users of one degree and rank differ, in tight communities."""
    community_overlap: float = 1.0
    """The overlap within communities, over the sum of the users' counts to the power 1.5."""
    shuffle_by_communities: float = 1.61
    """With two teams, the shuffle's variance over that same sum. For cliques it is 1.9."""
    shuffle_by_chance: float = 0.4
    """And its variance for each unit of the overlap that chance gives, among pairs of friends."""
    order_by_hubs: float = 0.03
    """Where lists disagree, the variance from the users' order, over their squared counts."""
    order_by_communities: float = 0.4
    """And more, over their counts to the power 1.5, which is most of it where lists are short."""


FIT = ModelConstants()
_SHUFFLED_BANDS = 12
"""A directed study's ranks are a shuffle, and are modelled in this many equal bands."""
# Where only one of two names the other, the choice of owner is a fair coin, of variance 1/4. In
# real nominations there are about 0.6 such pairs for each two nominations.
_ONE_WAY_VARIANCE = 0.6 / 4
# Once this share of the pairs that users read are friends, the triangles show the communities.
_CLOSED_ENOUGH = 0.2
# Three points that stand for a normal variable, and their weights.
_SCORES, _ODDS = np.array([-math.sqrt(3), 0, math.sqrt(3)]), np.array([1, 4, 1]) / 6


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """Arrays have a row for each of the population's classes, and a column for each band of ranks.

    Variances are those of the estimate of the triangles among the senders, if all of them report.
    """

    design: Design
    scaling: Scaling
    people: Population
    codes: Floats
    """How many senders of each class have each degree code."""
    triangles: float
    """Among the senders."""
    fit: ModelConstants = FIT

    @cached_property
    def bands(self) -> Floats:
        """How many senders there are. In a symmetric study a band is a degree code in use."""
        if self.design.parameters.directed:
            return np.outer(self.codes.sum(axis=1), np.full(_SHUFFLED_BANDS, 1 / _SHUFFLED_BANDS))
        return self.codes[:, np.flatnonzero(self.codes.sum(axis=0) > 0)[::-1]]

    @cached_property
    def own(self) -> float:
        teams = self.design.teams
        mean = self.sizes / teams.count
        variance = mean * (1 - self.community_triangle_share / teams.count)
        # The square root of a count is close to normal.
        root = np.maximum(mean**2 - variance / 2, (mean / 2) ** 2) ** 0.25
        sizes = (root + _SCORES[:, None, None] * np.sqrt(np.maximum(mean - root**2, 0))) ** 2
        variances = self.design.sum_noise.variances(self._reaches(sizes))
        worth = self.scaling.gain * teams.chance_read(2)
        return self._total(np.tensordot(_ODDS, variances, 1)) / worth**2

    @cached_property
    def sizes(self) -> Floats:
        """The mean number of a user's friends who rank above it, on any team."""
        peers, ties, above = (
            self.fit.peers * self.community_triangle_share,
            self.people.ties,
            _above(self.bands),
        )
        own_class = self.bands.sum(axis=1, keepdims=True)
        among_peers = ties @ own_class * above / np.maximum(own_class, 1e-12)
        sizes: Floats = (1 - peers) * (ties @ above) + peers * among_peers
        return sizes.clip(max=above.sum(axis=0))

    @cached_property
    def reads(self) -> float:
        """Σc: how many pairs all the users would read if there were no teams."""
        return self._total(self.sizes**2) / 2

    @cached_property
    def closed_share(self) -> float:
        """The share of those pairs who are friends."""
        return min(self.triangles / max(self.reads, 1e-9), 1)

    @cached_property
    def counts(self) -> Floats:
        """The triangles that one user counts, on average."""
        degrees = np.maximum(self.people.degrees, self.people.shape.mean_degree + 1e-9)[:, None]
        pairs: Floats = self.sizes**2 * degrees ** (-self.fit.open_hubs * (1 - self.closed_share))
        return pairs * (self.triangles / max(self._total(pairs), 1e-9))

    @property
    def triangle_concentration(self) -> float:
        """The sum of the users' counts to the power 1.5. In cliques it is about the overlap."""
        return self._total(self.counts**1.5) * (
            1 + self.fit.uneven_counts * self.community_triangle_share
        )

    @property
    def chance_overlap(self) -> float:
        return self._by_chance[1]

    def community_overlap(self, concentration: float) -> float:
        """In a community whose pairs are friends with the chance ρ, it is the concentration/√ρ."""
        in_communities = self.community_triangle_share / max(self.closed_share, _CLOSED_ENOUGH)
        return self.fit.community_overlap * math.sqrt(in_communities) * concentration

    @property
    def unseen_overlap(self) -> float:
        """If users came in blocks with the same friends, which only triangles would give away."""
        return self._total(self.sizes**3) / 3 * max(1 - self.closed_share / _CLOSED_ENOUGH, 0)

    def overlap_share(self, reader_ranks: Ints, pair_ranks: Ints) -> Floats:
        """How much of the overlap comes from readers down to some ranks, and pairs down to some."""
        edges = np.append(0, np.cumsum(self.bands.sum(axis=0)))
        middles, by_user = (edges[1:] + edges[:-1]) / 2, self.bands * self.counts**1.5
        sizes_at = np.array([np.interp(pair_ranks, middles, sizes) for sizes in self.sizes])
        friends_within = np.minimum(sizes_at.T[:, :, None] / (self.sizes + 1e-9), 1)
        readers_within = np.clip((reader_ranks[:, None] - edges[:-1]) / np.diff(edges), 0, 1)
        by_band = (by_user * friends_within**2).sum(axis=1)
        shares: Floats = readers_within @ by_band.T / max(by_user.sum(), 1e-9)
        return shares

    def shared(self, overlap: float) -> float:
        teams = self.design.teams.count
        weight = self.weight_variance + self.closed_share * (1 / self.scaling.kept - 1)
        if self.design.parameters.directed:
            weight += _ONE_WAY_VARIANCE * self.closed_share
        return weight * teams * (overlap + teams * self.reads)

    def shuffle(self, concentration: float) -> float:
        """Over friendships, it is `(K − 1)(c² + l²) − 2cl`, with `l` their other triangles."""
        teams, fit = self.design.teams.count, self.fit
        if teams == 1:
            return 0
        by_chance = fit.shuffle_by_chance * self.chance_overlap * math.sqrt(self.closed_share)
        two_teams = (
            fit.shuffle_by_communities * math.pow(self.closed_share, 0.25) * concentration
            + by_chance
        )
        # In a clique `2cl` adds up to as much as `(c − l)²` does, and each further team adds both.
        return two_teams * (2 * teams - 3) + (teams**2 - 1) * self.triangles

    def shuffle_for_overlap(self, overlap: float) -> float:
        """The `(K − 1)c²` of the friendships among pairs that have this much more overlap."""
        return (self.design.teams.count - 1) * self.closed_share * overlap

    def order(self, squared_counts: float, concentration: float) -> float:
        """In a directed study, the variance from which end of each pair the shuffle picked."""
        if not self.design.parameters.directed:
            return 0
        fit = self.fit
        return fit.order_by_hubs * squared_counts + fit.order_by_communities * concentration

    @property
    def rest(self) -> float:
        """All but the own noise."""
        concentration = self.triangle_concentration
        overlap = self.chance_overlap + self.community_overlap(concentration)
        order = self.order(self._total(self.counts**2), concentration)
        return self.shared(overlap) + self.shuffle(concentration) + order

    @cached_property
    def weight_variance(self) -> float:
        """Over the rows, each counted as the overlap counts it: about as its degree cubed."""
        reads = self.people.degrees**3 @ self.codes + 1e-9
        return float(reads @ self.scaling.variances / reads.sum())

    @cached_property
    def community_triangle_share(self) -> float:
        """The share of the triangles that there would not be if only degrees mattered."""
        return max(1 - self._by_chance[0] / max(self.triangles, 1e-9), 0) if self.triangles else 0

    @cached_property
    def _by_chance(self) -> tuple[float, float]:
        """If only degrees mattered: the triangles, and the overlap."""
        ties, bands, above = self.people.ties, self.bands.T, _above(self.bands).T
        common = (ties * (bands.sum(axis=0) - above)[:, None, :]) @ ties
        # Nobody is paired with itself, which matters where a class is one hub.
        others = 1 - np.diag(1 / np.maximum(bands.sum(axis=0), 1))
        reads = bands[:, :, None] * above[:, None, :] * common * others
        return float((reads * ties).sum()), float((reads * common).sum())

    def _total(self, by_user: Floats) -> float:
        return float((self.bands * by_user).sum())

    def _reaches(self, sizes: Floats) -> Floats:
        """A top user's largest pull is that of a close friend, or of the luckiest stranger."""
        ranks = _above(self.bands).sum(axis=0) / self.design.teams.count
        signal = self.scaling.gain / self.design.rows.unit
        swing = signal * np.sqrt(self.weight_variance * sizes)
        of_friend = signal * math.sqrt(self.closed_share) * sizes + np.sqrt(np.log1p(sizes)) * swing
        of_stranger = self.fit.luckiest * np.sqrt(2 * np.log(ranks + 2)) * swing
        pulls = np.minimum(np.maximum(of_friend, of_stranger), sizes)
        return np.where(ranks < self.design.options.top_ranks, pulls, sizes - 0.5)


def _above(bands: Floats) -> Floats:
    """How many of each class rank above a user in the middle of each band."""
    return np.cumsum(bands, axis=1) - bands / 2
