"""Noise that is missing or repeats itself, which no single report shows."""

import math
import multiprocessing
import random
import warnings
from collections import Counter
from collections.abc import Callable

import numpy as np

from hushgraph.audit.broadcasts import honest_round
from hushgraph.audit.stand_in import StandIn
from hushgraph_protocol import FriendLists, Protocol, SystemRandomness

_STEP_DRAWS = 200
_CLIENT_DRAWS = 24
# Honest noise repeats itself less often than once in this many checks.
_COINCIDENCE = 10**12

_Transcripts = list[tuple[bytes, ...]]
"""For each draw, its report in each round."""


def can_fork() -> bool:
    return "fork" in multiprocessing.get_all_start_methods()


def step_faults(protocol: Protocol) -> list[str]:
    """Finds a step that keeps or seeds a generator of its own."""
    if not can_fork():
        return []
    first, second = _in_two_forks(lambda: _from_steps(protocol))
    by_round = zip(zip(*first, strict=True), zip(*second, strict=True), strict=True)
    return [
        f"round {number} draws the same noise in two forked processes"
        for number, (these, those) in enumerate(by_round, 1)
        if these == those and _orders(Counter(these)) > _COINCIDENCE
    ]


def client_faults(protocol: Protocol) -> list[str]:
    """Finds a client whose usual source of noise is not the operating system."""

    def take_part() -> _Transcripts:
        runs = (StandIn(protocol).take_part(delay=0) for _ in range(_CLIENT_DRAWS))
        return [tuple(run.reports()) for run in runs]

    if len(sent := set(take_part())) == 1:
        # Were clients and steps alike, these equal reports could have been any of the draws.
        equal = _CLIENT_DRAWS + _from_steps(protocol).count(*sent)
        ways = math.comb(_CLIENT_DRAWS + _STEP_DRAWS, _CLIENT_DRAWS)
        if ways > _COINCIDENCE * _STEP_DRAWS * math.comb(equal, _CLIENT_DRAWS):
            return ["the client adds no noise, or the same noise in every run"]
    if can_fork():
        first, second = _in_two_forks(take_part)
        if first == second and _orders(Counter(first)) > _COINCIDENCE:
            return ["clients in two forked processes send the same noise"]
    return []


def _from_steps(protocol: Protocol) -> _Transcripts:
    """Of the user whom a stand-in collector invites, with no friends."""
    loner = FriendLists.of(protocol.parameters.users - 1, ())
    lists, by_round = loner.select(np.zeros(_STEP_DRAWS, np.int64)), []
    for number in range(1, len(protocol.rounds) + 1):
        shown = honest_round(protocol, number)
        reports = protocol.report(number, lists, shown.broadcast, SystemRandomness())
        by_round.append([shown.format.encode(reports, row) for row in range(_STEP_DRAWS)])
    return list(zip(*by_round, strict=True))


def _orders(counts: Counter[object]) -> int:
    """Independent draws fall in each of so many orders with the same chance."""
    return math.factorial(counts.total()) // math.prod(map(math.factorial, counts.values()))


def _in_two_forks(draw: Callable[[], _Transcripts]) -> tuple[_Transcripts, _Transcripts]:
    draw()  # Any generator that is made on first use now exists, for both children to inherit.
    return _in_a_fork(draw), _in_a_fork(draw)


def _in_a_fork(draw: Callable[[], _Transcripts]) -> _Transcripts:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        random.seed(0)  # Python reseeds this one in a child, but a program may seed it again.
        sender.send(draw())

    child = context.Process(target=work, daemon=True)
    with receiver:
        with sender, warnings.catch_warnings():
            # Python warns of forking beside threads, and NumPy keeps some idle ones.
            warnings.simplefilter("ignore", DeprecationWarning)
            child.start()
        drawn: _Transcripts = receiver.recv()
    child.join()
    return drawn
