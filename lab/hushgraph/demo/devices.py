"""Real clients, each with its own friend list, behind a tap on the wire."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial

from hushgraph.deployment.connection_pool import socket_pool
from hushgraph.errors import StudyFailed
from hushgraph.graphs.graph import Graph
from hushgraph_client import Cache, Client, Ledger, Reply, Request, Stage, UserNumber
from hushgraph_protocol.wire.invite import Invite

_ON_THE_WAY = (Stage.CONSENT, Stage.RESUMED, Stage.READY)


class Devices:
    """Their ledgers are in memory and end with this object. `cap` is each one's limit on ε."""

    def __init__(self, graph: Graph, url: str, cap: float) -> None:
        self.sent: list[tuple[int, int, bytes]] = []
        """The round, the user and the body of each report, as it was handed to the socket."""
        self.forge: Callable[[Reply], Reply] = lambda honest: honest
        """Every reply passes through this, so that the lab can play a collector that lies."""
        self._held = ExitStack()
        self._carry = self._held.enter_context(socket_pool(url, None))
        self._graph = graph
        self._ledger = Ledger(None, cap=cap)
        self._cache = Cache()

    def start(self, invite: Invite) -> Client:
        """Starting an invite again is a restart of that device: only its ledger is left."""
        friends = map(UserNumber, self._graph.friends_of(invite.user))
        ledger, tapped = self._ledger.of(str(invite.user)), partial(self._exchange, invite.user)
        return Client(invite, friends, ledger, transport=tapped, delay=0, cache=self._cache)

    def close(self) -> None:
        self._held.close()
        self._ledger.close()

    def _exchange(self, user: int, request: Request) -> Reply:
        if request.body is not None:
            self.sent.append((int(request.url.rpartition("/")[2]), user, request.body))
        ((reply, _),) = self._carry([request])
        return self.forge(reply)


def advance(clients: Iterable[Client], wanted: Stage) -> None:
    """Step each client, agreeing to the study when asked, until it reaches a stage."""
    for client in clients:
        while True:
            stage = client.step()
            if stage is Stage.CONSENT:
                client.consent()
            if stage is wanted:
                break
            if stage not in _ON_THE_WAY:
                why = client.trouble or f"it is {stage.value} and should be {wanted.value}"
                raise StudyFailed(f"A device could not go on: {why}.")
