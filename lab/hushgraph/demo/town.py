"""The graph that the demo shows: a made-up town, or the visitor's own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from hushgraph.errors import InputError
from hushgraph.graphs.counts import count
from hushgraph.graphs.graph import Graph, counted
from hushgraph.output.text import printable
from hushgraph_protocol import limits
from hushgraph_protocol.arrays import Ints, Mask

# The lab tries its guess on every pair, and one process plays every device.
MAX_USERS = 1_000

_NAMES = """
    Abe Ada Aiko Alma Amir Ana Arlo Asha Bao Bea Ben Bo Bram Cai Cara Chen Cleo Cy Dana Dara Dev
    Dina Dov Eda Eli Elsa Emil Enzo Esme Eva Ezra Faye Femi Finn Flor Fritz Gail Gia Gil Greta Gus
    Hana Hari Hugo Ida Ines Ira Isla Ivan Ivy Jae Jin Joy Juan Jude Juno Kai Kemi Kira Kit Kofi
    Lara Lea Leo Lin Lior Lola Luz Mae Malik Max Mei Mila Milo Mira Nadia Ned Nia Nico Noa Noor
    Nora Obi Olga Omar Ona Otto Paz Pia Piet Priya Quinn Raj Ravi Remy Rin Rosa Ruth Sam Sana Seth
    Sol Suki Sven Tara Tess Theo Tia Tom Uma Uri Val Vera Vik Wen Will Xia Yara Yuki Zoe
"""
_CLUBS, _HUBS = 4, 4
_WITHIN_A_CLUB, _BETWEEN_CLUBS, _WITH_A_HUB = 0.7, 0.01, 0.65


def made_up() -> Graph:
    """Four clubs, and four hubs who know most of the town. It is the same every time."""
    names, rng = _NAMES.split(), np.random.default_rng(7)
    places = rng.permutation(len(names))
    club, hub = places % _CLUBS, places < _HUBS
    first, second = np.triu_indices(len(names), 1)
    chance = np.where(club[first] == club[second], _WITHIN_A_CLUB, _BETWEEN_CLUBS)
    tied = rng.random(len(first)) < np.where(hub[first] | hub[second], _WITH_A_HUB, chance)
    return Graph.from_edges(first[tied], second[tied], names)


@dataclass(frozen=True)
class Town:
    """A graph that suits the demo, with all that the lab knows about it."""

    graph: Graph

    def __post_init__(self) -> None:
        users = self.graph.users
        if users > MAX_USERS:
            raise InputError(
                f"The demo shows at most {MAX_USERS:,} users, and this graph has {users:,}. "
                "Take a random part of it, such as with --users 500."
            )
        if users < limits.MIN_USERS or self.graph.edges in (0, users * (users - 1) // 2):
            raise InputError(
                f"The demo needs at least {limits.MIN_USERS} users, some of them friends and some "
                f"not. This graph has {counted(users, 'user')} and "
                f"{counted(self.graph.edges, 'friendship')}. Give another graph or a larger "
                "--users, or leave GRAPH out for a made-up town."
            )

    @cached_property
    def names(self) -> list[str]:
        """A bare number would read as a count in the page's sentences."""
        return [f"#{name}" if name.isdecimal() else printable(name) for name in self.graph.names]

    @cached_property
    def truth(self) -> dict[str, Any]:
        return count(self.graph)

    @cached_property
    def matrix(self) -> Mask:
        graph = self.graph
        matrix = np.zeros((graph.users, graph.users), bool)
        matrix[np.repeat(np.arange(graph.users), graph.degrees), graph.friends] = True
        return matrix

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Every pair once, as its higher-numbered ends and its lower-numbered ends."""
        later, earlier = np.tril_indices(self.graph.users, -1)
        return later, earlier

    @cached_property
    def by_community(self) -> Ints:
        """An order of the users that puts groups of friends next to each other."""
        groups = nx.community.louvain_communities(nx.from_numpy_array(self.matrix), seed=0)
        return np.concatenate([sorted(group) for group in sorted(groups, key=len, reverse=True)])

    @cached_property
    def first_shown(self) -> int:
        """An ordinary user, whose row of bits is long enough to read and short enough to fit."""
        users = np.arange(self.graph.users)
        earlier_friends = np.tril(self.matrix).sum(axis=1)
        hubs = self.graph.degrees > 2 * self.graph.degrees.mean()
        return int(np.lexsort((abs(users - 36), hubs, earlier_friends == 0))[0])

    def corner(self, user: int, size: int = 12) -> Ints:
        """A part small enough to draw: a user with some friends, then strangers with theirs."""
        chosen: list[int] = []
        ordinary_first = np.argsort(abs(self.graph.degrees - np.median(self.graph.degrees)))
        free = np.ones(self.graph.users, bool)
        while free.any() and len(chosen) < size:
            friends = ordinary_first[(free & self.matrix[user])[ordinary_first]]
            chosen += [user, *friends[: size // 2 - 1].tolist()]
            free[chosen] = False
            ties = self.matrix[chosen].sum(axis=0)
            user = int(np.lexsort((self.graph.degrees == 0, ties > 0, ~free))[0])
        return np.array(chosen[:size])
