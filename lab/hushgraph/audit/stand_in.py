"""A collector in this process that notes all that it can see of real clients.

The clients make their requests through httpx as usual, but no socket is opened. Time is made up
too, so no pause is waited out, and the time of each request is known exactly.
"""

import gc
import hashlib
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx

from hushgraph.audit.broadcasts import honest_round
from hushgraph_client import Client, ClientError, Ledger
from hushgraph_client.roster import Friend
from hushgraph_protocol import KeyedRandomness, Protocol, Randomness
from hushgraph_protocol.arrays import Ints, Words
from hushgraph_protocol.wire import routes
from hushgraph_protocol.wire.invite import DIGEST_DIGITS, Invite
from hushgraph_protocol.wire.replies import Overview, Problem, Status, for_users
from hushgraph_protocol.wire.terms import Terms

ADDRESS = "https://audit.invalid"
_MOST_REQUESTS = 500


@dataclass(frozen=True)
class SeenRequest:
    """One request, as the collector sees it."""

    seconds: float
    method: str
    url: str
    headers: Sequence[tuple[str, str]]
    """All but the body's length."""
    body: bytes
    has_traces: bool
    """Whether Python's count of objects still follows the last work on a list."""

    @property
    def envelope(self) -> "SeenRequest":
        return replace(self, seconds=0, body=b"", has_traces=False)


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self._collections_before_work = -1

    def __call__(self) -> float:
        return self.now

    def sleep(self, seconds: float) -> None:
        self.now += seconds

    def work(self, seconds: float) -> None:
        self.sleep(seconds)
        self._collections_before_work = _full_collections()

    @property
    def has_traces(self) -> bool:
        return self._collections_before_work == _full_collections()


def _full_collections() -> int:
    return int(gc.get_stats()[-1]["collections"])


class SlowNoise(Randomness):
    """Repeatable noise, with which each report takes `seconds` on the clock to make."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock, self._seconds, self._keyed = clock, seconds, KeyedRandomness(0)

    def within(self, purpose: str | int) -> Randomness:
        self._clock.work(self._seconds)
        return self._keyed.within(purpose)

    def words(self, users: Ints, slots: Ints | int = 0) -> Words:
        return self._keyed.words(users, slots)


def names_for(users: int) -> list[str]:
    return [f"Person {user}" for user in range(users)]


class StandIn:
    """It is honest until a check changes what it serves. A round ends when all `seats` answer."""

    def __init__(
        self,
        protocol: Protocol,
        names: Sequence[str] = (),
        seats: Sequence[int] = (),
        study: str = "auditstudy",
        site: str | None = None,
    ) -> None:
        self.protocol, self.study, self.clock = protocol, study, Clock()
        self.seats = list(seats) or [protocol.parameters.users - 1]
        self.user = self.seats[0]
        text = "\n".join(names).encode()
        self.roster = zlib.compress(text)
        roster_digest = hashlib.sha256(text).hexdigest() if names else None
        parameters = protocol.public_parameters
        terms = Terms(id=study, site=site, parameters=parameters, roster_digest=roster_digest)
        self.terms = terms.encode()
        self.digest = hashlib.sha256(self.terms.encode()).hexdigest()
        """Of the terms that it began with. The invites carry it."""
        self.rounds = [honest_round(protocol, n + 1) for n in range(len(protocol.rounds))]
        self.answered = dict.fromkeys(self.seats, 0)
        self.claims_answered = 0
        """It tells every user that at least so many of its rounds have arrived."""
        self.replies_to_lose = 0
        """So many reports, from now on, are noted but not acknowledged."""
        self.refuses_reports = False
        """It notes each report, and then says that the invite is not valid."""
        self.seen: list[SeenRequest] = []
        self.http = httpx.Client(transport=httpx.MockTransport(self._handle), trust_env=False)

    def invite(self, user: int) -> Invite:
        digest, token = self.digest[:DIGEST_DIGITS], f"{user:016}"
        return Invite(url=ADDRESS, study=self.study, user=user, token=token, digest=digest)

    def ledger(self, studies: float = 2) -> Ledger:
        """A throwaway, whose cap has room for so many studies like this one."""
        return Ledger(None, cap=studies * self.protocol.cost.list)

    def client(self, friends: Iterable[Friend], ledger: Ledger, **options: Any) -> Client:
        invite = self.invite(self.user)
        return Client(invite, friends, ledger, http=self.http, clock=self.clock, **options)

    def run(self, client: Client) -> None:
        """The user agrees to anything. It ends with the study, or when the device refuses."""
        with suppress(ClientError):
            client.run(lambda _: True, self.clock.sleep)

    def take_part(self, friends: Iterable[Friend] = (), **options: Any) -> "StandIn":
        """Runs a new client with a new ledger."""
        self.run(self.client(friends, self.ledger(), **options))
        return self

    def reports(self, number: int | None = None) -> list[bytes]:
        """All that were sent, or those of one round."""
        ending = routes.ROUND.format(round=number) if number else ""
        puts = (seen for seen in self.seen if seen.method == "PUT")
        return [seen.body for seen in puts if httpx.URL(seen.url).path.endswith(ending)]

    @property
    def _status(self) -> Status:
        done = min(self.answered.values())
        if done < len(self.rounds):
            return Status(state="open", round=done + 1)
        return Status(state="failed", round=done, failure="The audit estimates nothing.")

    def _handle(self, request: httpx.Request) -> httpx.Response:
        if len(self.seen) >= _MOST_REQUESTS:
            raise RuntimeError(f"a client has not finished after {_MOST_REQUESTS} requests")
        headers = [item for item in request.headers.multi_items() if item[0] != "content-length"]
        seconds, url = round(self.clock.now, 6), str(request.url)
        self.seen.append(
            SeenRequest(
                seconds, request.method, url, headers, request.content, self.clock.has_traces
            )
        )
        user = int(request.headers["authorization"].removeprefix("Bearer "))
        path = request.url.path.removeprefix(routes.STUDY.format(study=self.study))
        if not path:
            answered = max(self.answered[user], self.claims_answered)
            overview = Overview(terms=self.terms, status=self._status, answered=answered)
            return httpx.Response(200, content=for_users(overview))
        if path == routes.ROSTER:
            return httpx.Response(200, content=self.roster)
        if path == routes.STATUS:
            return httpx.Response(200, content=for_users(self._status))
        if not path[1:].isdecimal():
            return httpx.Response(404)
        return self._handle_round(request, user, int(path[1:]))

    def _handle_round(self, request: httpx.Request, user: int, number: int) -> httpx.Response:
        if request.method == "GET":
            if number > self._status.round:
                return httpx.Response(202, content=for_users(self._status))
            shown = self.rounds[number - 1]
            if shown.broadcast and "whole" in request.url.params:
                return httpx.Response(200, content=shown.broadcast.encode())
            return httpx.Response(200, content=shown.download(user))
        if self.replies_to_lose:
            self.replies_to_lose -= 1
            raise httpx.ReadError("the reply was lost")
        if self.refuses_reports:
            kind = "urn:hushgraph:problem:unauthorized"
            problem = Problem(type=kind, title="", status=401, detail="revoked")
            return httpx.Response(401, content=problem.model_dump_json())
        self.answered[user] = number
        return httpx.Response(204)
