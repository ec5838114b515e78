"""What the collector sees of a fleet's worker, which hosts many clients in one process."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from hushgraph.audit.guards import with_other_terms
from hushgraph.audit.stand_in import SlowNoise, StandIn
from hushgraph.audit.traffic import differences, made_by_the_step, traces
from hushgraph.deployment import ledgers, worker
from hushgraph.deployment.worker_job import Part, Seat, WorkerSettings
from hushgraph_client import Cache, ClientError, Reply, Request
from hushgraph_client.pacing import SEND_DELAY
from hushgraph_client.transport import over
from hushgraph_protocol import FriendLists, Protocol

_SEATS = (0, 1, 2, 3)


def worker_faults(protocol: Protocol, own_noise: bool = False) -> list[str]:
    """With `own_noise` the steps cannot be replayed, so the reports' bytes are not checked."""
    checks = _traffic(protocol, own_noise), _terms(protocol), _cap(protocol)
    return [fault for check in checks if (fault := next(check, None))]


def _traffic(protocol: Protocol, own_noise: bool) -> Iterator[str]:
    """Loners, whose work is quick, against hubs whose work together fills half a slot."""
    hub = range(len(_SEATS), protocol.parameters.users)
    quick = _host(StandIn(protocol, seats=_SEATS), (), 0)
    slow = _host(StandIn(protocol, seats=_SEATS), hub, SEND_DELAY / 2 / len(_SEATS))
    yield from differences("worker", quick, slow)
    yield from traces("worker", slow)
    for shown in () if own_noise else slow.rounds:
        made = [made_by_the_step(shown, FriendLists.of(user, hub)) for user in _SEATS]
        if slow.reports(shown.number) != made:
            yield f"in round {shown.number} the worker sends other bytes than its steps made"


def _terms(protocol: Protocol) -> Iterator[str]:
    if _host(with_other_terms(StandIn(protocol, seats=_SEATS)), (), 0).reports():
        yield "the worker accepts other terms than those in its invites"


def _cap(protocol: Protocol) -> Iterator[str]:
    cache, refused = Cache(), []
    with tempfile.TemporaryDirectory() as folder:
        for collector in (StandIn(protocol, study=name) for name in ("firststudy", "secondstudy")):
            invite, cap = collector.invite(0), 1.99 * protocol.cost.list
            study = cache.study(cache.terms(collector.terms), b"")
            refused = ledgers.charge(Path(folder), cap, invite, study, {0: "Ann"})
    if not refused:
        yield "a fleet lets a user take part in a study that passes its cap"


def _host(collector: StandIn, friends: Sequence[int], seconds_a_report: float) -> StandIn:
    rounds, clock, transport = len(collector.rounds), collector.clock, over(collector.http)

    def one_connection(requests: Iterable[Request]) -> Iterator[tuple[Reply, float]]:
        return ((transport(request), 0) for request in requests)

    settings = WorkerSettings(
        rounds,
        open_pool=lambda url, ca_file: nullcontext(one_connection),
        randomness=SlowNoise(clock, seconds_a_report),
        clock=clock,
        sleep=clock.sleep,
    )
    seats = [Seat(collector.invite(user), friends, rounds) for user in collector.seats]
    with suppress(ClientError):
        worker.host([Part(seats)], settings)
    return collector
