"""What a real client sends in one protocol's study: its bytes, its requests and their times.

The exact audit judges a protocol's steps. These checks show that the steps' output is all that
leaves a device, and that it leaves only once.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from hushgraph.audit.broadcasts import STEP_ERRORS, ShownRound, shown_rounds
from hushgraph.audit.stand_in import Clock, SlowNoise, StandIn, names_for
from hushgraph_client import Client, Stage
from hushgraph_client.pacing import SEND_DELAY
from hushgraph_protocol import FriendLists, MalformedMessage, Protocol

_MOST_STEPS = 50


def traffic_faults(protocol: Protocol, own_noise: Collection[int] = ()) -> list[str]:
    """In the rounds of `own_noise` the steps cannot be replayed, so only the format is checked."""
    checks = (
        _bytes_and_requests(protocol, own_noise, names_for(protocol.parameters.users)),
        _bytes_and_requests(protocol, own_noise, ()),
        chain(_retries(protocol), _asked_again(protocol)),
        _left_out(protocol),
    )
    return list(dict.fromkeys(fault for check in checks if (fault := next(check, None))))


def _bytes_and_requests(
    protocol: Protocol, own_noise: Collection[int], names: Sequence[str]
) -> Iterator[str]:
    """A loner, whose work is quick, against a hub with slow work and a name that is misspelt.

    With no names, users go by their numbers.
    """
    runs, everyone_else = [], list(range(protocol.parameters.users - 1))
    for friends, seconds in (([], 0.0), (everyone_else, SEND_DELAY / 2)):
        written = [names[friend] if names else str(friend) for friend in friends]
        written += ["Prson 0"] * bool(friends)
        replayed = StandIn(protocol, names)
        replayed.take_part(written, randomness=SlowNoise(replayed.clock, seconds))
        runs += [replayed, StandIn(protocol, names).take_part(written)]
        for shown in replayed.rounds:
            for run in runs[-2:]:
                yield from _one_valid_report(run, shown)
            made = made_by_the_step(shown, FriendLists.of(replayed.user, friends))
            if shown.number not in own_noise and replayed.reports(shown.number) != [made]:
                yield f"in round {shown.number} the client sends other bytes than its step made"
    for run in runs[1:]:
        yield from differences("client", runs[0], run)
    yield from traces("client", runs[0])


def differences(sender: str, first: StandIn, second: StandIn) -> Iterator[str]:
    """Two collectors who met different lists must have seen the same, but for the reports."""
    if [seen.envelope for seen in first.seen] != [seen.envelope for seen in second.seen]:
        yield f"the {sender}'s requests follow a friend list"
    if [seen.seconds for seen in first.seen] != [seen.seconds for seen in second.seen]:
        yield f"the times of the {sender}'s requests follow a friend list"


def traces(sender: str, collector: StandIn) -> Iterator[str]:
    if any(seen.has_traces for seen in collector.seen):
        yield f"the times of the {sender}'s garbage collections follow a friend list"


def made_by_the_step(shown: ShownRound, lists: FriendLists) -> bytes:
    broadcast, noise = shown.on_device(int(lists.users[0])), SlowNoise(Clock(), 0)
    return shown.format.encode(shown.protocol.report(shown.number, lists, broadcast, noise))


def _one_valid_report(run: StandIn, shown: ShownRound) -> Iterator[str]:
    if len(sent := run.reports(shown.number)) != 1:
        yield f"the client sends {len(sent)} reports in round {shown.number} of an honest study"
    try:
        shown.format.check(run.user, sent[0])
    except MalformedMessage as error:
        yield f"in round {shown.number} the client sends other bytes than its step made: {error}"


def _retries(protocol: Protocol) -> Iterator[str]:
    """In each round two replies are lost, and then the client restarts with another list."""
    collector = StandIn(protocol)
    ledger = collector.ledger()
    client = collector.client(range(0, collector.user, 2), ledger)
    for number in range(1, len(protocol.rounds) + 1):
        collector.replies_to_lose = 2
        _step_until_sent(collector, client, number, 2)
        client = collector.client(range(number % 2, collector.user, 2), ledger)
        _step_until_sent(collector, client, number, 3)
        sent = collector.reports(number)
        if len(set(sent[:2])) > 1:
            yield f"round {number} is sent with fresh noise after a lost reply"
        if len(set(sent)) > 1:
            yield f"round {number} is sent with fresh noise after a restart"


def _step_until_sent(collector: StandIn, client: Client, number: int, times: int) -> None:
    for _ in range(_MOST_STEPS):
        if len(collector.reports(number)) >= times:
            return
        collector.clock.sleep(client.pause)
        if client.step() is Stage.CONSENT:
            client.consent()
    raise RuntimeError(f"the client sent no report in {_MOST_STEPS} steps")


def _asked_again(protocol: Protocol) -> Iterator[str]:
    """The collector claims to have lost a round that it acknowledged, and changes its broadcast."""
    for number in range(1, len(protocol.rounds) + 1):
        collector = StandIn(protocol)
        ledger, user = collector.ledger(), collector.user
        collector.run(collector.client([], ledger))
        offered = shown_rounds(protocol, number)
        *_, changed = (shown for shown in offered if shown.admitted(np.array([user])).all())
        collector.rounds[number - 1], collector.answered[user] = changed, number - 1
        collector.run(collector.client([], ledger))
        if len(set(collector.reports(number))) > 1:
            yield f"round {number} is sent with fresh noise when the collector asks for it again"


def _left_out(protocol: Protocol) -> Iterator[str]:
    """Its friends may count such a user as absent, so an answer would make a pair pay twice."""
    for number in range(2, len(protocol.rounds) + 1):
        if absent := next(_shown_as_absent(protocol, number), None):
            assert absent.aimed
            collector = StandIn(protocol, seats=[absent.aimed[0]])
            collector.rounds[number - 1] = absent
            if collector.take_part().reports(number):
                yield f"a user whom the broadcast marks absent still sends round {number}"


def _shown_as_absent(protocol: Protocol, number: int) -> Iterator[ShownRound]:
    for shown in shown_rounds(protocol, number):
        for user in range(protocol.parameters.users):
            if shown.broadcast and not shown.broadcast.admits(user):
                with suppress(*STEP_ERRORS):
                    yield ShownRound(protocol, number, aimed=(user, shown.download(user)))
