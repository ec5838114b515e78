"""`ranked`'s broadcast: every user's noisy degree, then the rows from the top rank down.

A user reads only the rows above its own, so it downloads only that prefix.
"""

import numpy as np

from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.base import Broadcast
from hushgraph_protocol.errors import MalformedMessage
from hushgraph_protocol.protocols.ranked.rows import Body, RowKind
from hushgraph_protocol.reports import Number, Reports

_DEGREE = np.dtype("<i4")
_ABSENT = np.iinfo(_DEGREE).min


class Ranking:
    """Users by falling noisy degree, ties by number. Rank 0 is the top; the absent have rank -1."""

    def __init__(self, head: bytes, users: int, degree: Number, kind: RowKind) -> None:
        if len(head) != self.head_size(users):
            raise MalformedMessage("the broadcast is cut short")
        by_user = np.frombuffer(head, _DEGREE).astype(np.int64)
        present = np.flatnonzero(by_user != _ABSENT)
        degrees = by_user[present]
        if not len(present) or degrees.min() < degree.low or degrees.max() > degree.high:
            raise MalformedMessage("the broadcast holds degrees that no client could have sent")
        self.head = head
        self.order: Ints = np.sort(-degrees << 32 | np.arange(len(present))) & 0xFFFFFFFF
        """Which of round 1's reports has each rank."""
        self.degrees: Ints = degrees[self.order]
        self.mean_degree = int(degrees.sum()) / len(degrees)
        self.ranks = np.full(users, -1)
        self.ranks[present[self.order]] = np.arange(len(present))
        self.shelf = kind.shelf(present[self.order], self.degrees)

    @staticmethod
    def head_size(users: int) -> int:
        return _DEGREE.itemsize * users

    @staticmethod
    def head_of(first: Reports, users: int) -> bytes:
        degrees = np.full(users, _ABSENT, _DEGREE)
        degrees[first.users] = first["degree"]
        return degrees.tobytes()


class RankedBroadcast(Broadcast):
    def __init__(self, ranking: Ranking, body: Body) -> None:
        super().__init__(ranking.head)
        self.ranking, self.body = ranking, body

    def encode(self) -> bytes:
        return self.head + self.body.encode()

    def needs(self, users: Ints) -> Ints:
        rows_above: Ints = self.ranking.shelf.starts[self.ranking.ranks[users]]
        return len(self.head) + rows_above

    @property
    def size(self) -> int:
        return len(self.head) + int(self.ranking.shelf.starts[-1])

    def admits(self, user: int) -> bool:
        return bool(self.ranking.ranks[user] >= 0)
