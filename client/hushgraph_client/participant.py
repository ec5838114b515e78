"""One user's part in one study, with no I/O: `life` is the table, and this is what each state does.

A driver waits for `pause` seconds, and then does what `state` needs: it carries out `request()`
and hands the reply to `receive`, or it calls `consent` or `work`. The friend list is read in
`review`, `consent` and `work`. Each reads it in a time slot of fixed length, makes no request, and
starts only once all that the collector sent has been validated.
"""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from hushgraph_client.address import check_address
from hushgraph_client.cache import Cache, Study
from hushgraph_client.errors import Held, Refused, Rejected, TooManyFriends, Unavailable, WrongSeat
from hushgraph_client.exchange import (
    MAX_OVERVIEW_BYTES,
    Reply,
    Request,
    Requests,
    Resumption,
    accepted,
    parse,
    tally_of,
)
from hushgraph_client.ledger import Ledger
from hushgraph_client.life import TRANSITIONS, Event, State
from hushgraph_client.long_slot import LongSlot
from hushgraph_client.meter import Allowance, Meter, Tally
from hushgraph_client.pacing import SEND_DELAY, Pace
from hushgraph_client.roster import Friend, Review
from hushgraph_client.standing import Standing, has_ended
from hushgraph_client.store import StoredReport
from hushgraph_client.text import short_digest
from hushgraph_protocol import (
    Broadcast,
    FriendLists,
    ProtocolError,
    Randomness,
    Result,
    SystemRandomness,
)
from hushgraph_protocol.wire.invite import DIGEST_DIGITS, Invite
from hushgraph_protocol.wire.replies import Status
from hushgraph_protocol.wire.roster import roster_limit

_FRIENDS_IN_A_REHEARSAL = 500

_Outcome = tuple[Event, Tally]
"""What a reply leads to, and where its bytes are counted."""


class Participant(Standing):
    """Holds one friend list: names, or numbers where the study has no roster of names.

    `delay` is the short slot, which hides how long the work on that list takes. Set it to 0 only
    where no one can time this client by itself. `choosing` is the long slot, which hides what a
    person does before agreeing. Left out, there is one if `review` is called before `consent`, or
    if `consent` checks a list's length. `me` refuses an invite for any other name.
    `expect_digests` refuses any other broadcast. Pass `randomness` only in tests: anything but the
    default voids all privacy.

    If an earlier run was shown this study, its slots carry on with no request. The first state is
    then a later one than OPENING, and the constructor can refuse the study. `fresh` ends those
    slots and asks the collector again, so pass it only if nobody has been working on the list.
    Left out, that happens once two slots have passed with no consent. `arrived` is an overview, a
    roster and the time when they were shown, for a driver that fetched them itself.
    """

    def __init__(
        self,
        invite: Invite | str,
        friends: Iterable[Friend],
        ledger: Ledger,
        *,
        allow_http: bool = False,
        delay: float = SEND_DELAY,
        choosing: float | None = None,
        clock: Callable[[], float] = time.time,
        randomness: Randomness | None = None,
        cache: Cache | None = None,
        me: str | None = None,
        expect_digests: Collection[str] | None = None,
        fresh: bool | None = None,
        arrived: tuple[bytes, bytes, float] | None = None,
    ) -> None:
        super().__init__(Invite.decode(invite) if isinstance(invite, str) else invite, ledger)
        check_address(self.invite.url, allow_http)
        self.friends = friends
        self.traffic = Meter()
        self.state = State.OPENING
        self.outgoing: StoredReport | None = None
        self.failures = 0
        """How many attempts in a row have failed."""
        self.trouble: Unavailable | None = None
        self._me, self._clock = me, clock
        self._allowance = Allowance(clock, MAX_OVERVIEW_BYTES)
        self._expected = None if expect_digests is None else set(map(_digits, expect_digests))
        self._pace = Pace(clock, delay)
        self._slot = LongSlot(self.invite, choosing, delay, clock)
        self._randomness = randomness or SystemRandomness()
        self._cache = cache or Cache(serves_many=False)
        self._requests, self._resumption = Requests(self.invite), Resumption()
        self._asked: tuple[Request, Callable[[Request, Reply], _Outcome]] | None = None
        self._overview = b""
        """It is kept only while the roster is on its way."""
        self._study: Study | None = None
        self._input: tuple[Broadcast | None, str | None] = (None, None)
        earlier = self._slot.carry_on(ledger, fresh) if delay or choosing else None
        self._known_roster = earlier.roster if earlier else None
        if (offer := self._slot.offer) and not self.reports:
            self._start_from(offer.overview, offer.roster, offer.shown)
        elif arrived and not ledger.entry(self.invite):
            self._start_from(*arrived)

    @property
    def friends(self) -> Iterable[Friend]:
        return self._friends

    @friends.setter
    def friends(self, friends: Iterable[Friend]) -> None:
        if isinstance(friends, str):
            raise TypeError("friends is a collection of names, not one string")
        self._friends = tuple(friends)
        self._found: set[int] | None = None

    @property
    def study(self) -> Study:
        if self._study is None:
            raise RuntimeError("the study's terms have not arrived yet: call step() first")
        return self._study

    @property
    def has_study(self) -> bool:
        return self._study is not None

    @property
    def pause(self) -> float:
        """Seconds until the next request may be made."""
        return self._pace.pause

    @property
    def slot_ends(self) -> float | None:
        """When the long slot that is now running ends, by the clock, if there is one."""
        return self._slot.ends

    @property
    def result(self) -> Result | None:
        """The collector's estimates, under the cost that this device computed."""
        if self.status is None or self.status.result is None:
            return None
        protocol = self.study.protocol
        return self.status.result.model_copy(
            update={"protocol": protocol.name, "epsilon": protocol.cost}
        )

    def request(self, wait: float = 0) -> Request:
        """What to ask of the collector now. It may hold a request for news for `wait` seconds."""
        ask, number = self._requests, self.sent + 1
        match self.state:
            case State.OPENING:
                terms = self._valid.text if self._valid else None
                self._asked = ask.overview(terms), self._read_overview
            case State.READING_ROSTER:
                self._asked = ask.roster(self._terms.terms), self._read_roster
            case State.DOWNLOADING:
                limit = self.study.protocol.download_limit
                self._asked = ask.broadcast(number, limit), self._read_broadcast
            case State.SENDING:
                if not self.ledger.committed:
                    raise RuntimeError("a report may not be sent from inside a ledger transaction")
                assert self.outgoing
                self._asked = ask.report(number, self.outgoing.body), self._read_acknowledgement
            case State.WAITING if wait and 1 < number <= len(self.study.protocol.rounds):
                limit = self.study.protocol.download_limit
                self._asked = ask.broadcast(number, limit, wait), self._read_broadcast_or_status
            case State.WAITING:
                reader = self._read_held_status if wait else self._read_status
                self._asked = ask.status(self.sent, wait), reader
            case _:
                raise RuntimeError(f"no request is due in the state {self.state.name}")
        if not self._study and self._slot.length:
            # A connection left open in the long slot would show the collector if the user quits.
            self._asked[0].headers["Connection"] = "close"
        self._resumption.narrow(self._asked[0])
        return self._asked[0]

    def receive(self, reply: Reply) -> None:
        """Take the reply to the last request. Passing trouble sets a pause; the rest is raised."""
        if self._asked is None:
            raise RuntimeError("no request is waiting for a reply")
        (request, read), self._asked = self._asked, None
        self._pace.release()
        self._release_roster()
        tally, allowance = self.traffic.retries, self._allowance
        try:
            with self._ending_on_refusal():
                event, tally = read(request, self._resumption.complete(request, reply))
        except Unavailable as trouble:
            self._put_up_with(trouble)
        else:
            self.failures, self.trouble = 0, None
            self._take(event)
        finally:
            tally.add(counted := tally_of(request, reply))
        if self.state is not State.DONE:
            allowance.spend(counted.received, is_error=reply.status >= 400)

    def observe(self, status: Status) -> None:
        """Take in a status that another client of the same study fetched, if this one waits."""
        if self.state is State.WAITING:
            self._take(self._hear(status))

    @contextmanager
    def review(self, may_correct: bool = True) -> Iterator[Review]:
        """How the list meets the roster. Show that inside the block, whose time is hidden."""
        # Slow public work comes first. After the slot, its end would show when the list's did.
        self.study.roster.prepare(for_review=True)
        self.study.roster.close_to(self.invite.user, at_least=1)
        if may_correct:
            self._slot.expect_corrections(self.ledger)
        with self._pace.slot() as has_time:
            self._find_friends()
            yield self.study.roster.review(self.invite.user, self._friends, has_time)

    def consent(self, friends: Iterable[Friend] | None = None, *, any_length: bool = False) -> None:
        """Agree to the study, and charge all of it to the ledger. `friends` replaces the list.

        After `TooManyFriends`, nothing has changed, so call it again with a shorter list. Where
        nobody is there to shorten it, pass `any_length`, and the whole list is used. To drop out
        would tell the collector, which chose the roster and the limit, that it is too long.
        """
        if friends is not None:
            self.friends = friends
        if self.state is State.ASKING:
            if not any_length:
                self._check_length()
            self.ledger.charge(self.invite, self.study.text, self.study.protocol.cost)
            self.consented = True
            self._slot.expect_no_more_corrections()
            self._take(self._after_any_long_slot())

    def work(self) -> None:
        """Make the next report and store it. It may be sent when the short slot has ended."""
        if self.state is not State.COMPUTING:
            raise RuntimeError(f"no work is due in the state {self.state.name}")
        if self._found is None:
            self.study.roster.prepare()
        self._release_roster()
        self._pace.fit_slot_to(self.rehearse)
        with self._pace.slot():
            self.outgoing = self._make_report(self.sent + 1, *self._input)
        self._check_same_broadcast(self.outgoing, self._input[1])
        self._input = (None, None)
        self._take(Event.REPORT_STORED)

    def rehearse(self) -> None:
        """Make the next report from a long list of random people, to time it, and drop it."""
        protocol, users = self.study.protocol, range(self.study.roster.users)
        anyone = secrets.SystemRandom().sample(users, min(len(users), _FRIENDS_IN_A_REHEARSAL))
        lists = FriendLists.of(self.invite.user, anyone)
        protocol.report(self.sent + 1, lists, self._input[0], SystemRandomness())

    def _take(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state][event]
        if self.state is State.DONE:
            self._forget_offer()

    def _forget_offer(self) -> None:
        if self._slot.offer or self._known_roster is not None:
            self.ledger.forget_offer(self.invite)

    def _check_length(self) -> None:
        """The only check of the limit. Later, a refusal would show, and no ε rests on the limit."""
        if most := self.study.terms.parameters.max_friends:
            # Everyone waits, so that those who have to shorten their list do not stand out.
            self._slot.expect_corrections(self.ledger)
            self.study.roster.prepare()
            with self._pace.slot():
                named = len(self._find_friends() - {self.invite.user})
            if named > most:
                raise TooManyFriends(named, most)

    def _find_friends(self) -> set[int]:
        if self._found is None:
            self._found = self.study.roster.find_all(self._friends)
        return self._found

    def _release_roster(self) -> None:
        """On a large roster, the tables for finding names take as much memory as a broadcast."""
        if self._found is not None and not self._cache.serves_many:
            self.study.roster.release()

    def _make_report(
        self, number: int, broadcast: Broadcast | None, digest: str | None
    ) -> StoredReport:
        protocol = self.study.protocol
        form = protocol.report_format(number, broadcast.head if broadcast else b"")
        lists = FriendLists.of(self.invite.user, self._find_friends())
        body = form.encode(protocol.report(number, lists, broadcast, self._randomness))
        return self._store(StoredReport(number, body, digest))

    # What each reply means.

    def _read_overview(self, request: Request, reply: Reply) -> _Outcome:
        overview = accepted(request, reply, 200)
        valid = self._take_overview(overview, self._cache)
        if self._study is None:
            if valid.terms.roster_digest and self._known_roster is None:
                self._overview = overview
                self._allowance = Allowance(self._clock, roster_limit(valid.terms))
                return Event.ROSTER_NEEDED, self.traffic.setup
            self._meet(overview, self._known_roster or b"")
        return self._next(), self.traffic.setup

    def _read_roster(self, request: Request, reply: Reply) -> _Outcome:
        self._meet(self._overview, accepted(request, reply, 200))
        self._overview = b""
        return self._next(), self.traffic.setup

    def _read_broadcast(self, request: Request, reply: Reply) -> _Outcome:
        number, data = self.sent + 1, accepted(request, reply, 200)
        tally = self.traffic.rounds[number]
        broadcast, digest = self._cache.broadcast(
            self.study.protocol, number, self.invite.user, data
        )
        if stored := self._stored(number):
            self._check_same_broadcast(stored, digest)
            self.outgoing = stored
            return Event.REPORT_STORED, tally
        if self._expected is not None and _digits(digest) not in self._expected:
            raise Held(
                f"Round {number} is held, and nothing was sent for it. Its broadcast's digest is "
                f"{short_digest(digest)}, which is not one that you said to expect.",
                digest,
            )
        self._input = broadcast, digest
        return Event.INPUT_READY, tally

    def _read_broadcast_or_status(self, request: Request, reply: Reply) -> _Outcome:
        if reply.status == 202:
            return self._read_held_status(request, reply)
        outcome = self._read_broadcast(request, reply)
        self.status = Status(state="open", round=self.sent + 1)
        return outcome

    def _read_acknowledgement(self, request: Request, reply: Reply) -> _Outcome:
        accepted(request, reply, 204)
        self.sent, self.outgoing = self.sent + 1, None
        return self._next(), self.traffic.rounds[self.sent]

    def _read_status(self, request: Request, reply: Reply) -> _Outcome:
        return self._hear(parse(Status, accepted(request, reply, 200, 202))), self.traffic.waits

    def _read_held_status(self, request: Request, reply: Reply) -> _Outcome:
        event, tally = self._read_status(request, reply)
        if event is Event.NOTHING_DUE:
            self._pace.rest(reply.retry_after)
        return event, tally

    def _put_up_with(self, trouble: Unavailable) -> None:
        self.trouble, self.failures = trouble, self.failures + 1
        self._pace.back_off(self.failures, trouble.retry_after)
        # A collector that was down, or is back in an earlier round, may have been restored from a
        # backup. Only the overview says which reports it still has.
        was_down = self.state is State.WAITING and not trouble.code
        if self._study and (was_down or trouble.code == "round-not-open"):
            self.outgoing = None
            self._take(Event.NEWS_IS_OLD)

    @contextmanager
    def _ending_on_refusal(self) -> Iterator[None]:
        """A user whose part ends before any report is made pays nothing, and is not asked again."""
        try:
            with _refusing():
                yield
        except (Refused, Rejected) as refusal:
            had_agreed = self.consented
            if self._refund_if_unused():
                self._forget_offer()
                if had_agreed or isinstance(refusal, Rejected):
                    refusal.args = (f"{refusal} Nothing was charged.",)
            raise

    # Opening a study.

    def _start_from(self, overview: bytes, roster: bytes, shown: float) -> None:
        with _refusing():
            self._take_overview(overview, self._cache)
            self._meet(overview, roster, shown)
        self._take(self._after_any_long_slot())

    def _meet(self, overview: bytes, roster: bytes, shown: float | None = None) -> None:
        """Validate the roster and the user's seat on it. The long slot begins after that."""
        study = self._cache.study(self._terms, roster)
        self._check_seat(study)
        broadcasts = study.protocol.download_limit * (len(study.protocol.rounds) - 1)
        self._study, self._allowance = study, Allowance(self._clock, broadcasts, len(study.text))
        if not self.consented:
            self._slot.begin(self.ledger, overview, roster, shown)

    def _check_seat(self, study: Study) -> None:
        if self._me is not None and study.roster.find(self._me) != self.invite.user:
            raise WrongSeat(
                f"This invite is for {study.roster.name(self.invite.user)!r}, and you said that "
                f"you are {self._me!r}. No report was sent. Ask the organiser for your own invite."
            )

    # What is due.

    def _after_any_long_slot(self) -> Event:
        if not (self.consented and (offer := self._slot.offer)):
            return self._next()
        self._pace.hold(offer.shown, offer.slot)
        return Event.NEWS_IS_OLD

    def _hear(self, status: Status) -> Event:
        self._take_status(status)
        if status.round < self.sent and not has_ended(status):
            self._pace.rest(0)
            return Event.NEWS_IS_OLD
        return self._next()

    def _next(self) -> Event:
        if (due := self._what_is_due()) is Event.REPORT_STORED:
            self.outgoing = self._stored(self.sent + 1)
        return due

    def _check_same_broadcast(self, report: StoredReport, digest: str | None) -> None:
        if report.broadcast_digest != digest:
            raise Refused(
                f"The collector asks for round {report.round} a second time, with another "
                "broadcast than the one that this device answered. It gets no second answer."
            )


def _digits(digest: str) -> str:
    return "".join(digest.lower().split())[:DIGEST_DIGITS]


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ProtocolError as error:
        raise Refused(f"This device refuses the study: {error}.") from None
