"""True counts, for measuring estimates against. A real study never has the graph that they need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.statistics.headcount import Headcount
from hushgraph_protocol.statistics.truth import subgraphs, triads, triangles

TrueRow = dict[str, int | float | str]


@dataclass(frozen=True, eq=False, repr=False)
class WholeGraph:
    """Every user's list. Each count is worked out once, when it is first asked for."""

    lists: FriendLists
    directed: bool = False
    group_names: Sequence[str] = ()
    group_of: Ints | None = None
    site_of: Ints | None = None
    _stars: dict[int, int] = field(default_factory=dict, init=False, repr=False)

    def among(self, users: Ints) -> "WholeGraph":
        """The graph among these users, who are in ascending order, numbered afresh."""
        number = np.full(self.users, -1)
        number[users] = np.arange(len(users))
        lists = self.lists.select(users)
        lists = lists.keep(number[lists.friends] >= 0)
        return replace(
            self,
            lists=FriendLists(number[users], lists.starts, number[lists.friends]),
            group_of=None if self.group_of is None else self.group_of[users],
            site_of=None if self.site_of is None else self.site_of[users],
        )

    def whole_lists_of(self, users: Ints) -> "WholeGraph":
        """These users' lists, which still name the others. Only sums over lists mean anything."""
        return replace(self, lists=self.lists.select(users), site_of=self._sites)

    @cached_property
    def headcount(self) -> Headcount:
        sizes = np.bincount(self._sites)
        listed = np.bincount(self._sites[self.lists.users], minlength=len(sizes))
        return Headcount.of_whole_lists(sizes, listed)

    @property
    def pairs(self) -> float:
        return self.headcount.total(lambda users: math.comb(users, 2))

    @property
    def _sites(self) -> Ints:
        return np.zeros(self.users, np.int64) if self.site_of is None else self.site_of

    @property
    def users(self) -> int:
        return len(self.lists.users)

    @property
    def edges(self) -> float:
        return _exactly(len(self.lists.friends), 2)

    @property
    def max_degree(self) -> int:
        return len(self._users_by_degree) - 1

    def stars(self, k: int) -> int:
        if k not in self._stars:
            self._stars[k] = _sum_of_choices(self._users_by_degree, k)
        return self._stars[k]

    def in_stars(self, k: int) -> int:
        return _sum_of_choices(np.bincount(np.bincount(self.lists.friends)), k)

    def triad_census(self) -> list[TrueRow]:
        counts = triads.census(self.lists, np.bincount(self._sites), self._sites)
        return [
            {"triad": code, "ties": ties, "count": count}
            for (code, ties), count in zip(triads.TRIADS.items(), counts, strict=True)
        ]

    @property
    def triangles(self) -> float:
        return _exactly(self.transitive_triplets, 6)

    @cached_property
    def transitive_triplets(self) -> int:
        if self.directed:
            return subgraphs.transitive_triplets(self.lists)
        return 6 * triangles.count(self.lists)

    @cached_property
    def mutual_pairs(self) -> int:
        return int(subgraphs.returned(self.lists).sum()) // 2

    @cached_property
    def cycles_4(self) -> int:
        return subgraphs.cycles_4(self.lists)

    def k_triangles(self, k: int) -> int:
        return _sum_of_choices(self._friendships_by_triangles, k)

    @cached_property
    def cliques_4(self) -> int:
        return subgraphs.cliques_4(self.lists)

    def degree_distribution(self) -> list[TrueRow]:
        """A row for each degree that somebody has."""
        at_most = np.cumsum(self._users_by_degree) / self.users
        return [
            {"degree": degree, "share": users / self.users, "at_most": float(at_most[degree])}
            for degree, users in enumerate(self._users_by_degree.tolist())
            if users
        ]

    @property
    def within_share(self) -> float | None:
        return float(self.entries_by_group.trace() / 2 / self.edges) if self.edges else None

    @property
    def assortativity(self) -> float | None:
        """Newman's (2003) coefficient for categories."""
        if (within := self.within_share) is None:
            return None
        shares = self.entries_by_group / self.entries_by_group.sum()
        by_chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (within - by_chance) / (1 - by_chance) if by_chance < 1 else None

    def mixing(self) -> list[TrueRow]:
        """If only some lists are counted, each end's entry is half of a symmetric tie."""
        rows: list[TrueRow] = []
        for first, second in np.ndindex(self.entries_by_group.shape):
            if self.directed or first <= second:
                pairs = self._cell(self.pairs_by_group, first, second)
                ties = self._cell(self.entries_by_group, first, second)
                ends = {"from": self.group_names[first], "to": self.group_names[second]}
                rows.append({**ends, "pairs": pairs, "ties": ties, "density": ties / (pairs or 1)})
        return rows

    def _cell(self, entries: Ints, first: int, second: int) -> float:
        if self.directed:
            return int(entries[first, second])
        both_ways = int(entries[first, second] + entries[second, first])
        return _exactly(both_ways, 4 if first == second else 2)

    @cached_property
    def pairs_by_group(self) -> Ints:
        """How often a member of the row's group could list a member of the column's."""
        assert self.group_of is not None
        return room_by_group(self._sites, self.group_of, len(self.group_names), self.lists.users)

    @cached_property
    def _users_by_degree(self) -> Ints:
        return np.bincount(self.lists.degrees, minlength=1)

    @cached_property
    def _friendships_by_triangles(self) -> Ints:
        return np.bincount(subgraphs.triangles_on_friendships(self.lists))

    @cached_property
    def entries_by_group(self) -> Ints:
        """How often a member of the row's group lists a member of the column's."""
        assert self.group_of is not None
        groups = len(self.group_names)
        cells = self.group_of[self.lists.holders] * groups + self.group_of[self.lists.friends]
        return np.bincount(cells, minlength=groups**2).reshape(groups, groups)


def room_by_group(
    site_of: Ints, group_of: Ints, groups: int, listers: Ints | slice = np.s_[:]
) -> Ints:
    """The pairs within sites, from a lister in the row's group to anyone in the column's."""
    members, listing = np.zeros((2, site_of.max(initial=0) + 1, groups))
    np.add.at(members, (site_of, group_of), 1)
    np.add.at(listing, (site_of[listers], group_of[listers]), 1)
    room: Ints = (listing.T @ members - np.diag(listing.sum(axis=0))).astype(np.int64)
    return room


def _exactly(total: int, parts: int) -> float:
    """An integer wherever it divides evenly, as it always does when lists agree."""
    return total // parts if total % parts == 0 else total / parts


def _sum_of_choices(histogram: Ints, k: int) -> int:
    """The sum of C(value, k), where `histogram[value]` items have each value."""
    values = np.flatnonzero(histogram)
    counted = zip(values.tolist(), histogram[values].tolist(), strict=True)
    return sum(items * math.comb(value, k) for value, items in counted)
