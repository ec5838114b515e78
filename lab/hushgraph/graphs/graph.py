"""A whole graph, which only the lab ever holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from hushgraph.errors import InputError
from hushgraph_protocol.arrays import Ints, distinct
from hushgraph_protocol.core.partition import Partition

MAX_USERS = 20_000_000
MAX_EDGES = 100_000_000
_BLOCK_ENTRIES = 1 << 16


class NumberNames(Sequence[str]):
    """Names that are plain integers, spelled out only when they are asked for."""

    def __init__(self, numbers: Ints) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return NumberNames(self.numbers[index])
        return str(self.numbers[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | NumberNames) and list(self) == list(other)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())


@dataclass(frozen=True)
class Reading:
    """How an input was read. Its `str()` is a line or two for the person who gave it."""

    format: str
    users: int
    friendships: int  # or nominations, if `directed`
    repeats: int = 0
    reverse_pairs: int = 0
    self_loops: int = 0
    zero_weights: int = 0
    notes: tuple[str, ...] = ()
    directed: bool = False
    one_way_pairs: int = 0
    two_way_pairs: int = 0
    remarks: tuple[str, ...] = ()  # whole sentences, said last
    sites: int = 0
    between_sites: int = 0

    def __str__(self) -> str:
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        ties = counted(self.friendships, "nomination" if self.directed else "friendship")
        reverse = "" if self.directed else f"{counted(self.reverse_pairs, 'reverse pair')}, "
        sites = f" in {counted(self.sites, 'site')}" if self.sites else ""
        between = f", {counted(self.between_sites, 'tie')} between sites" if self.sites else ""
        summary = (
            f"Read as {self.format}{notes}: {counted(self.users, 'user')}{sites}, {ties}; dropped "
            f"{counted(self.repeats, 'repeat')}, {reverse}{counted(self.self_loops, 'self-loop')}, "
            f"{counted(self.zero_weights, 'zero weight')}{between}."
        )
        if self.one_way_pairs and self.two_way_pairs and not self.directed:
            summary += (
                f" It has {counted(self.one_way_pairs, 'one-way pair')} and "
                f"{counted(self.two_way_pairs, 'two-way pair')}, and both kinds count as "
                "friendships. To keep who names whom, give --ties directed."
            )
        elif self.one_way_pairs and not self.two_way_pairs and self.directed:
            summary += (
                " No pair is mutual. If the two users on a line name each other, "
                "give --format undirected."
            )
        return " ".join([summary, *self.remarks])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_users(users: int, max_users: int) -> None:
    """Refuse a graph that is too large for what the caller means to do with it."""
    if users > max_users:
        raise InputError(
            f"The graph has {users:,} users, and the limit here is {max_users:,}. "
            "Give a smaller graph."
        )


def check_not_noisy(attributes: Iterable[object]) -> None:
    """Refuse a study's export, given the names of a graph's own attributes."""
    if any(name in ("flip_chance", "flipchance") for name in attributes):  # igraph's GML drops _
        raise InputError(
            "it is a noisy network, in which many ties are false. Give it to `hushgraph analyse`."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph on users `0..n-1`, with no repeated tie and no self-loop.

    User `i` is called `names[i]`, and its friends, ascending, are `friends[starts[i]:starts[i+1]]`.
    In a directed graph those are the people whom `i` names, who need not name `i` in return.
    """

    starts: Ints
    friends: Ints
    names: Sequence[str]
    reading: Reading | None = None
    directed: bool = False
    groups: Partition | None = None
    name: str = "a graph"  # such as a file's name without its folder, or a generator's spec
    sampled_from: int = 0  # if this is part of a larger graph, the number of users in that one
    sites: Partition | None = None  # no tie crosses these, and names need differ only within one

    @classmethod
    def from_edges(
        cls, first: Ints, second: Ints, names: Sequence[str], *, directed: bool = False
    ) -> "Graph":
        """Build from pairs of user numbers, dropping repeats and self-loops.

        If `directed`, each `first` names its `second`. Otherwise the two directions are merged.
        """
        users = len(names)
        apart = first != second
        if not apart.all():
            first, second = first[apart], second[apart]
        directions = [(first, second)] if directed else [(first, second), (second, first)]
        keys = np.empty((len(directions), len(first)), dtype=np.int64)
        for row, (owner, friend) in zip(keys, directions, strict=True):
            row[:] = owner
            row <<= 32
            row |= friend
        friends = distinct(keys.ravel())
        starts = np.searchsorted(friends, np.arange(users + 1) << 32)
        friends &= 0xFFFFFFFF
        return cls(starts, friends, names, directed=directed)

    @property
    def title(self) -> str:
        """What plots and reports call this graph."""
        if self.sampled_from <= self.users:
            return self.name
        return (
            f"a random sample of {self.users:,} of the {self.sampled_from:,} users of {self.name}"
        )

    @property
    def users(self) -> int:
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        """The number of friendships or, in a directed graph, of nominations."""
        return len(self.friends) if self.directed else len(self.friends) // 2

    @property
    def degrees(self) -> Ints:
        """The length of each user's list."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """For each entry of `friends`, the user whose list it is on."""
        return np.repeat(np.arange(self.users), self.degrees)

    @property
    def site_names(self) -> list[str]:
        """The name of each user's site, which is empty if there are no sites."""
        if self.sites is None:
            return [""] * self.users
        return [self.sites.names[site] for site in self.sites.of_user.tolist()]

    def friends_of(self, user: int) -> Ints:
        return self.friends[self.starts[user] : self.starts[user + 1]]

    def as_directed(self) -> "Graph":
        """The same lists, as nominations: the two ends of a friendship name each other."""
        return self if self.directed else replace(self, directed=True, reading=None)

    def as_symmetric(self) -> "Graph":
        """The graph in which two users are friends if either names the other."""
        if not self.directed:
            return self
        both = Graph.from_edges(self.owners, self.friends, self.names)
        return replace(self, starts=both.starts, friends=both.friends, directed=False, reading=None)

    def subgraph(self, users: Ints) -> "Graph":
        """The graph among `users`, numbered in the order given, with its groups and sites."""
        number = np.full(self.users, -1, np.int32)
        number[users] = np.arange(len(users))
        firsts, sizes = self.starts[users], self.degrees[users]
        friends, starts = np.empty(int(sizes.sum()), np.int64), np.zeros(len(users) + 1, np.int64)
        # A block of users at a time stays in the processor's cache, and needs little memory.
        step = max(_BLOCK_ENTRIES * len(users) // max(len(friends), 1), 1)
        for at in range(0, len(users), step):
            first, size = firsts[at : at + step], sizes[at : at + step]
            places = np.repeat(first - (np.cumsum(size) - size), size)
            places += np.arange(len(places))
            # The key of a friend who is left out is -1.
            keys = np.repeat(np.arange(len(size)) << 32, size) | number[self.friends[places]]
            keys = keys[keys >= 0]
            keys.sort()
            friends[starts[at] : starts[at] + len(keys)] = keys & 0xFFFFFFFF
            ends = keys.searchsorted(np.arange(1, len(size) + 1) << 32)
            starts[at + 1 : at + 1 + len(size)] = starts[at] + ends
        return replace(
            self,
            starts=starts,
            friends=friends[: starts[-1]],
            names=self._names_of(users),
            reading=None,
            groups=self.groups.among(users) if self.groups else None,
            sites=self.sites.among(users) if self.sites else None,
            sampled_from=self.sampled_from or self.users,
        )

    def _names_of(self, users: Ints) -> Sequence[str]:
        if isinstance(self.names, NumberNames):
            return NumberNames(self.names.numbers[users])
        return [self.names[user] for user in users.tolist()]

    def __repr__(self) -> str:
        ties = "nominations" if self.directed else "friendships"
        return f"Graph({self.users:,} users, {self.edges:,} {ties})"
