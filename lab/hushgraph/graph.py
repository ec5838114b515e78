"""A whole graph, which only the lab ever holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple undirected graph on users `0..n-1`.

    User `i` is called `names[i]`, and its friends, ascending, are `friends[starts[i]:starts[i+1]]`.
    """

    starts: Ints
    friends: Ints
    names: Sequence[str]

    @classmethod
    def from_edges(cls, first: Ints, second: Ints, names: Sequence[str]) -> "Graph":
        """Build from pairs of user numbers, merging directions and repeats, dropping self-loops."""
        users = len(names)
        apart = first != second
        first, second = first[apart].astype(np.int64), second[apart].astype(np.int64)
        keys = np.concatenate([first << 32 | second, second << 32 | first])
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) != 0]
        starts = np.searchsorted(keys, np.arange(users + 1) << 32)
        return cls(starts, keys & 0xFFFFFFFF, names)

    @property
    def users(self) -> int:
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        return len(self.friends) // 2

    @property
    def degrees(self) -> Ints:
        return np.diff(self.starts)

    def friends_of(self, user: int) -> Ints:
        return self.friends[self.starts[user] : self.starts[user + 1]]

    def subgraph(self, users: Ints) -> "Graph":
        """The graph among `users`, numbered in the order given."""
        number = np.full(self.users, -1)
        number[users] = np.arange(len(users))
        degrees = self.starts[users + 1] - self.starts[users]
        owners = np.repeat(np.arange(len(users)), degrees)
        shift = self.starts[users] - (np.cumsum(degrees) - degrees)
        others = number[self.friends[np.arange(len(owners)) + shift[owners]]]
        kept = others > owners
        return Graph.from_edges(owners[kept], others[kept], [self.names[u] for u in users.tolist()])

    def __repr__(self) -> str:
        return f"Graph({self.users:,} users, {self.edges:,} friendships)"
