"""What a worker process is given, and what it hands back."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import numpy as np

from hushgraph.deployment.connection_pool import ConnectionPool, httpx_pool
from hushgraph.deployment.ledgers import StudyFolder
from hushgraph.graphs.graph import Graph, counted
from hushgraph.study_setup.plugins import ProtocolSpec
from hushgraph_client import Participant, Tally
from hushgraph_client.pacing import SEND_DELAY, clear_traces
from hushgraph_protocol import Randomness
from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.wire.invite import Invite
from hushgraph_protocol.wire.replies import Status

SHARE_ABOVE_BYTES = 10**10
# A slot grows by about what one client's work takes, so that a batch seldom needs many.
_SLOT_SECONDS_A_CLIENT = 0.001
_NAMES_IN_A_NOTE = 10


def say_nothing(note: str) -> None:
    pass


def skipping(names: Sequence[str], reason: str) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    listed = ", ".join(names[:_NAMES_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")
    return f"Skipped {counted(len(names), 'user')} ({listed}): {reason}."


@dataclass(frozen=True)
class Seat:
    """One user's place in a study."""

    invite: Invite
    friends: Sequence[int]
    """Their numbers on the roster, which is that of the user's site."""
    rounds: int
    """How many rounds this user answers before vanishing."""
    name: str = ""
    place_among_sites: int | None = None
    """In a study with sites, where invites' numbers repeat, its number among all the users."""

    @classmethod
    def in_graph(
        cls, graph: Graph, user: int, invite: Invite, rounds: int, numbers: Ints
    ) -> "Seat":
        """`numbers` has each of the graph's users' number within its site."""
        friends, place = numbers[graph.friends_of(user)].tolist(), user if graph.sites else None
        return cls(invite, friends, int(rounds), graph.names[user], place)

    @property
    def user(self) -> int:
        return self.invite.user if self.place_among_sites is None else self.place_among_sites

    @property
    def ledger_owner(self) -> str:
        """It is the same for every fleet, whichever sites' invites that one holds."""
        site = "" if self.place_among_sites is None else f" {self.invite.digest}"
        return f"{self.invite.user}{site}"


@dataclass(frozen=True, eq=False)
class Part:
    """Users who share a ledger file, in roster order."""

    seats: Sequence[Seat]
    number: int = 0


@dataclass(frozen=True)
class WorkerSettings:
    """What a study's workers are told. The defaults suit a collector that nobody trusts."""

    rounds: int
    protocol: ProtocolSpec | None = None
    ca_file: str | None = None
    allow_http: bool = False
    folder: StudyFolder | None = None
    """Where the ledgers are. With none, they are throwaways."""
    open_pool: Callable[[str, str | None], AbstractContextManager[ConnectionPool]] = httpx_pool
    delay: float = SEND_DELAY
    """The shortest time slot for work on friend lists. With 0, the collector can time that work."""
    quiet_since: float | None = None
    """When the lists began to be prepared, if that was after a request to the collector."""
    share_above: int = SHARE_ABOVE_BYTES
    randomness: Randomness | None = None
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    say: Callable[[str], None] = say_nothing

    def wait_out_slot(self, began: float, clients: int) -> None:
        """Sleep until the end of a slot for so many clients. An overrun takes whole slots."""
        if self.delay:
            end = clear_traces(began, self.delay + _SLOT_SECONDS_A_CLIENT * clients, self.clock)
            self.sleep(max(end - self.clock(), 0))


@dataclass(frozen=True)
class ByteCounts:
    """The bytes of the clients that took part. The last axis of each array follows `users`."""

    users: Ints
    counts: Ints
    """By round, upload or download, and payload or overhead."""
    apart: Ints
    """Setup, waits and retries, in both directions together."""
    requests: Ints
    """Those of the setup and the rounds."""

    @classmethod
    def of(cls, everyone: Mapping[Participant, int], rounds: int, *shared: Tally) -> "ByteCounts":
        """Takes each client with its user. `shared` is the waits and retries made for them all."""
        clients = [client for client in everyone if _delivered(client)]
        counts = np.zeros((rounds, 4, len(clients)), np.int64)
        apart = np.zeros((3, len(clients)), np.int64)
        requests = np.zeros(len(clients), np.int64)
        for column, client in enumerate(clients):
            meter = client.traffic
            for number, t in _delivered(client).items():
                sizes = t.sent_payload, t.sent_overhead, t.received_payload, t.received_overhead
                counts[number - 1, :, column] = sizes
            others = meter.setup, meter.waits, meter.retries
            apart[:, column] = [t.sent + t.received for t in others]
            requests[column] = sum(t.requests for t in (meter.setup, *meter.rounds.values()))
        for row, tally in enumerate(shared, 1):
            apart[row, :1] += tally.sent + tally.received
        users = np.array([everyone[client] for client in clients], np.int64)
        return cls(users, counts.reshape(rounds, 2, 2, len(clients)), apart, requests)

    @classmethod
    def merged(cls, several: Sequence["ByteCounts"]) -> "ByteCounts":
        order = np.concatenate([each.users for each in several]).argsort()
        arrays = zip(*(vars(each).values() for each in several), strict=True)
        return cls(*(np.concatenate(same, axis=-1)[..., order] for same in arrays))


def _delivered(client: Participant) -> dict[int, Tally]:
    """The traffic of each round whose report this client delivered."""
    return {number: each for number, each in client.traffic.rounds.items() if number <= client.sent}


@dataclass(frozen=True)
class WorkerResult:
    """What one worker's clients did."""

    byte_counts: ByteCounts
    status: Status | None
    """The last that was heard."""
    respondents: Sequence[int] = ()
    """Those who are known to have answered round 1, now or earlier."""
    late: int = 0
    """How many found a round closed to them."""
    skipped: Mapping[int, str] = field(default_factory=dict)
    """Why the collector turned each of these users away."""
    shared: bool = False
    round_seconds: Mapping[int, float] = field(default_factory=dict)
    latencies: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The seconds that each request took, by its kind."""
