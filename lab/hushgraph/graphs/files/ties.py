"""The ties that an input lists, and how they become a graph whose users are in sorted order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushgraph.errors import InputError
from hushgraph.graphs import graph as graphs
from hushgraph.graphs.graph import Graph, NumberNames, Reading, counted
from hushgraph.graphs.options import ReadOptions
from hushgraph.graphs.tie_values import check_values
from hushgraph_protocol.arrays import Ints, distinct

Array = NDArray[Any]

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")


@dataclass(frozen=True)
class Ties:
    """Ties as listed, repeats and all. `first` and `second` are places in `names`."""

    format: str
    first: Ints
    second: Ints
    names: Sequence[str]
    values: Array = field(default_factory=lambda: np.empty(0))  # weights, if any; NaN is missing
    notes: tuple[str, ...] = ()
    # Whether the input says that a tie runs both ways: one answer for all, or one for each.
    undirected: bool | NDArray[np.bool_] = False
    sites: Array | None = None  # the site of each tie, where ids restart

    @classmethod
    def listed(cls, format: str, triples: Sequence[float], names: Sequence[str]) -> "Ties":
        """From a flat run of first, second, value, first, second, value and so on."""
        first, second, values = np.asarray(triples, dtype=float).reshape(-1, 3).T
        return cls(format, first.astype(np.int64), second.astype(np.int64), names, values)

    def noting(self, *notes: str) -> "Ties":
        return replace(self, notes=self.notes + notes)

    def numbers(self) -> tuple[Ints, Ints] | None:
        """Both ends of each tie as the integers that name them, if integers do."""
        numbers = self.names.numbers if isinstance(self.names, NumberNames) else None
        return None if numbers is None else (numbers[self.first], numbers[self.second])

    def to_graph(self, options: ReadOptions) -> Graph:
        """The graph of friendships or of nominations."""
        if not self.names:
            raise InputError("there are no users in it. Give at least one friendship.")
        check_size(len(self.names), len(self.first))
        first, second, names = self.first, self.second, self.names
        if not isinstance(names, NumberNames):
            # Numbering users as they appear would tell a roster's reader of their ties.
            rank = name_ranks(names)
            first, second, names = rank[first], rank[second], [names[n] for n in np.argsort(rank)]
        notes, undirected = self.notes, np.broadcast_to(self.undirected, first.shape)
        values, tied = self.values, np.abs(self.values) > 0
        if missing := int(np.isnan(values).sum()):
            notes += (f"{counted(missing, 'missing value')} taken as no tie",)
        if options.tie_values:
            tied, note = options.tie_values.select(values)
            notes += (note,)
        elif len(values):
            check_values(values[tied & (first != second)])
        if not tied.all():
            first, second, undirected = first[tied], second[tied], undirected[tied]
        graph, directed = Graph.from_edges(first, second, names), options.directed
        pairs, apart = graph.edges, first != second
        listed = int(np.count_nonzero(apart))
        different = len(distinct((first << 32 | second)[apart])) if listed > pairs else listed
        nominations = 2 * pairs if undirected.all() else different
        if directed or (undirected.any() and not undirected.all()):
            namers, named = np.r_[first, second[undirected]], np.r_[second, first[undirected]]
            lists = Graph.from_edges(namers, named, names, directed=True)
            nominations, graph = lists.edges, lists if directed else graph
        reading = Reading(
            self.format,
            graph.users,
            graph.edges,
            repeats=listed - different,
            reverse_pairs=0 if directed else different - pairs,
            self_loops=len(first) - listed,
            zero_weights=int(np.count_nonzero(values == 0)),
            notes=notes,
            directed=directed,
            one_way_pairs=2 * pairs - nominations,
            two_way_pairs=nominations - pairs,
        )
        return replace(graph, reading=reading)


def check_size(users: int, ties: int = 0) -> None:
    for size, limit, noun in ((users, graphs.MAX_USERS, "users"), (ties, graphs.MAX_EDGES, "ties")):
        if size > limit:
            raise InputError(f"it has or claims {size:,} {noun}, and the limit is {limit:,}.")


def numbered(users: int, base: int = 1) -> NumberNames:
    check_size(users)
    return NumberNames(np.arange(base, base + users))


def two_sided(ties: Ties, left: Sequence[str], right: Sequence[str]) -> Ties:
    """A bipartite graph, whose ties run from places in `left` to places in `right`."""
    check_size(len(left) + len(right))
    names = [f"left:{name}" for name in left] + [f"right:{name}" for name in right]
    ties = replace(ties, second=ties.second + len(left), names=names, undirected=True)
    return ties.noting("bipartite, so each side has ids of its own")


def split_sides(ties: Ties, sizes: Sequence[int] = (0, 0)) -> Ties:
    """Give each column ids of its own. `sizes` are the numbers of users, if a header has them."""
    ends = ties.numbers() or ()
    if ends and all(1 <= e.min() <= e.max() <= n for e, n in zip(ends, sizes, strict=True)):
        ties = replace(ties, first=ends[0] - 1, second=ends[1] - 1)
        return two_sided(ties, *map(numbered, sizes))
    (left, first), (right, second) = factorize(ties.first), factorize(ties.second)
    names = ([ties.names[end] for end in side.tolist()] for side in (left, right))
    return two_sided(replace(ties, first=first, second=second), *names)


def labels_or(labels: Sequence[str], ids: Sequence[str]) -> Sequence[str]:
    """The labels, if they tell all the users apart."""
    return labels if len(set(labels) - {""}) == len(ids) else ids


def factorize(ids: Ints) -> tuple[Ints, Ints]:
    """The distinct ids, ascending, and the place of each id among them."""
    if not len(ids) or ids.min() < 0 or ids.max() > 4 * len(ids):
        return np.unique(ids, return_inverse=True)
    present = np.zeros(ids.max() + 1, dtype=bool)
    present[ids] = True
    return np.flatnonzero(present), ids if present.all() else (np.cumsum(present) - 1)[ids]


def all_plain_integers(names: Sequence[str]) -> bool:
    return all(map(_PLAIN_INTEGER.fullmatch, names))


def name_ranks(names: Sequence[str]) -> Ints:
    """The place of each name in sorted order, which is by value if all are plain integers."""
    keys: Sequence[Any] = list(map(int, names)) if all_plain_integers(names) else names
    return np.argsort(sorted(range(len(names)), key=keys.__getitem__))
