"""One tab's visit to the page: it drives a `Participant`, one turn for each event.

A turn runs inside one of the browser's storage transactions, so tabs take turns. It returns what to
store, and the request or the timer that is due. The script acts on those only once the transaction
is on the disk, so nothing is ever sent that a reload or another tab could make differently.
"""

import gc
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from hushgraph_client.browser import views
from hushgraph_client.browser.saved import KEYS, Participation, Saved, seat_of
from hushgraph_client.browser.views import View
from hushgraph_client.cache import Cache
from hushgraph_client.errors import (
    AlreadyAnswered,
    ClientError,
    InvalidInvite,
    OverCap,
    Refused,
    SharedLedger,
    StudyGone,
    TooLate,
)
from hushgraph_client.exchange import Reply
from hushgraph_client.ledger import Ledger
from hushgraph_client.life import State
from hushgraph_client.pacing import SEND_DELAY, clear_traces
from hushgraph_client.participant import Participant
from hushgraph_client.roster import UserNumber
from hushgraph_protocol import ProtocolError
from hushgraph_protocol.limits import MAX_WAIT_SECONDS
from hushgraph_protocol.wire.invite import Invite

MAX_USERS = 100_000
"""The page holds every name, and sorts them for the person to search."""
LONGEST_SLOT = 3600


@dataclass(frozen=True)
class PageSettings:
    slot: float
    """How many seconds a person has for reading and picking, before a report may leave."""
    from_presenter: bool = False
    """The demo's presenter supplies the page over plain HTTP, and says when each slot ends."""
    delay: float = SEND_DELAY
    """The least length of the short slot, in which a report is made."""


def start(settings: str, site: str) -> "Visit":
    gc.freeze()  # On a slow phone, searching all that was imported would take much of a slot.
    return Visit(PageSettings(**json.loads(settings)), site)


class Visit:
    """`site` is the page's own address."""

    def __init__(
        self, settings: PageSettings, site: str, clock: Callable[[], float] = time.time
    ) -> None:
        self._settings, self._site, self._clock = settings, site, clock
        self._saved, self._cache = Saved(), Cache()
        self._slots_ended, self._is_counted = 0, False
        self._requests_made = 0
        self._close_link()

    def _close_link(self) -> None:
        self._invite: Invite | None = None
        self._participant: Participant | None = None
        self._problem: ClientError | ProtocolError | None = None
        self._arrived: tuple[bytes, bytes, float] | None = None
        """The overview and the roster that the page showed before Python had started, and when."""
        self._picking_until = 0.0
        self._declined = False
        self._awaited: int | None = None
        self._unread: Reply | None = None
        self._example: View | None = None
        self._picks_in_memory: list[int] | None = None
        """They outlive the stored ones, so that this tab can still mark the flipped answers."""
        self._reports: list[View] = []
        """What the screens show of each report that has been made."""

    def keys(self) -> str:
        return json.dumps(KEYS)

    def handle(self, event: str, stored: str, body: Any = None) -> str:
        """One turn. `stored` has the value under each key, and `body` is that of a reply."""
        details = json.loads(event)
        self._saved.read(dict(zip(KEYS, json.loads(stored), strict=True)))
        due: dict[str, Any] = {}
        try:
            self._catch_up()
            if (name := details.pop("do")) == "reply":
                details["body"] = bytes(body.to_py() if hasattr(body, "to_py") else body or b"")
            _EVENTS[name](self, **details)
            due = self._advance()
        except (ClientError, ProtocolError) as problem:
            self._problem = problem
        self._update_part()
        return json.dumps({"store": self._saved.changes(), "request": None, "wake": None} | due)

    def view(self) -> str:
        """The screen to show. The script asks for it after any request has left."""
        return json.dumps(self._screen() | {"ledger": views.budget(self._saved, self._ledger)})

    # Events.

    def _open(self, invite: str, picking: float = 0.0, arrived: View | None = None) -> None:
        """`picking` is the end of the last slot in which someone picked here."""
        self._close_link()
        self._invite = Invite.decode(invite) if invite else None
        self._picking_until = picking
        if arrived:
            self._arrived = arrived["overview"].encode(), bytes(arrived["roster"]), arrived["shown"]
        if self._settings.from_presenter:
            # A room has one study at a time, so any other has been given up.
            for part in self._saved.parts.values():
                if part is not self._part:
                    self._saved.stop(part)
        if self._invite:
            # The study may have changed since this browser last heard of it.
            self._restart(fresh=self._silent_until <= self._clock())

    def _reply(self, ticket: int, reply: dict[str, Any], body: bytes) -> None:
        if ticket == self._awaited:
            self._unread = Reply(**reply, body=body)

    def _make_example(self, picks: list[int]) -> None:
        if participant := self._asking:
            self._example = views.example(participant, picks)

    def _agree(self, picks: list[int], compare: bool) -> None:
        if participant := self._asking:
            participant.consent(map(UserNumber, picks))
            invite, digests = participant.invite, list[str]() if compare else None
            part = Participation(invite.encode(), picks, digests, self._slots_ended)
            part.agreed_until = participant.slot_ends or 0.0
            self._saved.parts[seat_of(invite)] = part
            self._restart()

    def _decline(self) -> None:
        self._declined = True
        if part := self._part:
            self._saved.stop(part)

    def _change_hands(self) -> None:
        invite = self._invite
        if invite and isinstance(self._problem, SharedLedger) and not self._unsent_by_another:
            self._saved.siblings.append(seat_of(invite))
            self._restart()

    def _accept_digest(self, digest: str) -> None:
        if (part := self._part) and part.digests is not None:
            part.digests = [*part.digests, digest]
            self._restart()

    def _set_cap(self, cap: float) -> None:
        self._saved.ledger.cap = cap
        if isinstance(self._problem, OverCap):
            self._restart()

    def _hear_presenter(self, count: int, counted: bool = False) -> None:
        """Once the reports are counted, no slot will end, and a latecomer has to be told so."""
        self._slots_ended, self._is_counted = count, counted

    # Driving the participant.

    def _restart(self, fresh: bool = False) -> None:
        """Carry on from what is stored. With `fresh`, ask the collector again first."""
        assert self._invite
        invite, part, settings = self._invite, self._part, self._settings
        self._participant = self._problem = self._awaited = self._unread = None
        if not settings.from_presenter and urlsplit(invite.url)[:2] == urlsplit(self._site)[:2]:
            raise Refused("This page comes from the collector itself, which could read your picks.")
        self._participant = Participant(
            invite,
            (),
            self._ledger,
            allow_http=settings.from_presenter,
            delay=settings.delay,
            choosing=0 if settings.from_presenter else settings.slot,
            clock=self._clock,
            cache=self._cache,
            expect_digests=part.digests if part else None,
            fresh=fresh,
            arrived=self._arrived,
        )
        self._arrived = None

    def _catch_up(self) -> None:
        """Take in what other tabs have done. Nothing done for another study causes a request."""
        if (invite := self._invite) and isinstance(self._problem, SharedLedger):
            entries = self._ledger.entries_in(invite.study)
            if not any(invite.covers(entry.terms) for entry in entries):
                self._restart()  # The first was refunded, so this person has to be charged.
        if (participant := self._participant) is None:
            return
        participant.ledger, part = self._ledger, self._part
        if part is None or part.stopped:
            return
        self._picks_in_memory = part.picks if part.picks is not None else self._picks_in_memory
        if self._is_charged:
            self._declined = False  # They have since agreed in another tab.
        # Another tab has agreed, or has been turned away and refunded.
        is_behind = not self._problem and participant.consented != self._is_charged
        has_asked = participant.has_study and participant.state is not State.DONE
        is_compared = getattr(self._problem, "digest", None) in (part.digests or ())
        if (is_behind and has_asked) or is_compared:
            self._restart()

    def _advance(self) -> dict[str, Any]:
        """Do the work that is due. Returns the request to make, or the time at which to wake."""
        participant, part = self._participant, self._part
        if participant and self._unread:
            # This turn may have waited for another tab's work, so it must start no timer yet.
            if (quiet := self._quiet_until(participant, now := self._clock())) > now:
                return {"wake": quiet}
            self._read(participant, self._unread)
        if participant is None or self._problem or self._has_stopped or self._awaited:
            return {}
        if self._unsent_by_another:
            return {}
        if participant.state is State.ASKING:
            if participant.study.roster.users > MAX_USERS:
                raise Refused(
                    f"This page takes a roster of at most {MAX_USERS:,} people. "
                    "Take part with `hushgraph join` in a terminal."
                )
            return {"wake": participant.slot_ends}
        if participant.state is State.DONE or self._waits_for_presenter:
            return {}
        began = self._clock()
        if participant.state is State.COMPUTING:
            if part is None or part.picks is None:
                raise Refused("Your picks have been erased, so no further report can be made.")
            participant.friends = map(UserNumber, part.picks)
            participant.work()
            participant.friends = ()  # Freed after the slot, they would move the count of objects.
            pause = participant.pause
            part.quiet_until = self._clock() + pause
        if self._describe_new_reports() and part and self._picks_in_memory is not None:
            # Another tab wakes when the work ends, so a slot that began then would show that time.
            anchor = max(began, part.quiet_until)
            described = clear_traces(anchor, self._settings.delay, self._clock)
            part.quiet_until = max(part.quiet_until, described)
        now = self._clock()
        quiet = self._quiet_until(participant, now) - now
        silence = 0 if participant.reports else self._silent_until - now
        if (pause := max(participant.pause, quiet, silence)) > 0:
            return {"wake": now + pause}
        request = participant.request(MAX_WAIT_SECONDS)
        self._awaited = self._requests_made = self._requests_made + 1
        return {
            "request": {
                "ticket": self._awaited,
                "method": request.method,
                "url": request.url,
                "headers": request.headers,
                "body": None if request.body is None else list(request.body),
                "limit": max(request.room(200), request.room(400)),
                "timeout": request.timeout,
            }
        }

    def _quiet_until(self, participant: Participant, now: float) -> float:
        """A link that has just been opened need not wait for a study that is only being read."""
        is_new = not (participant.has_study or participant.failures)
        return self._saved.working_until(now) if is_new else self._saved.quiet_until(now)

    def _read(self, participant: Participant, reply: Reply) -> None:
        self._awaited = self._unread = None
        participant.receive(reply)
        if (part := self._part) and reply.status == 200:
            # This may be a new invite for the same seat, and the collector has accepted it.
            part.invite, part.is_invite_valid = participant.invite.encode(), True

    def _describe_new_reports(self) -> bool:
        """Marking the flipped answers is work on the picks, so it is done once, and in a slot."""
        participant = self._participant
        if participant is None or not participant.has_study:
            return False
        new = participant.reports[len(self._reports) :]
        self._reports += [views.report(participant, each, self._picks_in_memory) for each in new]
        return bool(new)

    def _update_part(self) -> None:
        """Erase picks that no report can need, and mark an invite that has stopped working."""
        participant, part, problem = self._participant, self._part, self._problem
        if part is None or participant is None:
            return
        if isinstance(problem, InvalidInvite) and part.invite == participant.invite.encode():
            part.is_invite_valid = False
        # After a revoked invite, a new one can still answer round 2.
        is_over = isinstance(problem, TooLate | AlreadyAnswered | StudyGone)
        has_made_all = participant.has_study and (
            len(participant.reports) == len(participant.study.protocol.rounds)
        )
        if is_over or has_made_all or participant.state is State.DONE or not self._is_charged:
            part.picks = None

    # Where things stand.

    @property
    def _part(self) -> Participation | None:
        return self._saved.parts.get(seat_of(self._invite)) if self._invite else None

    @property
    def _ledger(self) -> Ledger:
        return self._saved.ledger_for(self._invite) if self._invite else self._saved.ledger

    @property
    def _is_charged(self) -> bool:
        return bool(self._invite and self._ledger.entry(self._invite))

    @property
    def _silent_until(self) -> float:
        """The end of the last slot in which anyone here picked, or agreed to any study.

        A request before then, as on opening a second link, would show how long they had taken. A
        time that is too far ahead comes from a clock that has since been set back.
        """
        agreed = [part.agreed_until for part in self._saved.parts.values()]
        latest = self._clock() + LONGEST_SLOT
        return max((end for end in (self._picking_until, *agreed) if end <= latest), default=0.0)

    @property
    def _unsent_by_another(self) -> str | None:
        """People who share a browser take turns, so that neither's requests can time the other."""
        if self._invite is None or self._is_charged:
            return None
        return self._saved.unsent_by_another(self._invite)

    @property
    def _asking(self) -> Participant | None:
        participant = self._participant
        is_asking = participant and participant.state is State.ASKING
        return participant if is_asking and not self._problem and not self._declined else None

    @property
    def _has_stopped(self) -> bool:
        """Someone who stopped before any report was made has been refunded, and may come back."""
        part, had_agreed = self._part, self._participant and self._participant.consented
        return self._declined or bool(part and part.stopped and (had_agreed or self._is_charged))

    @property
    def _waits_for_presenter(self) -> bool:
        part = self._part
        is_held = part and self._is_charged and self._slots_ended <= part.slots_ended
        return self._settings.from_presenter and bool(is_held) and not self._is_counted

    def _screen(self) -> View:
        participant, problem = self._participant, self._problem
        if self._invite is None:
            stage = "connecting" if self._settings.from_presenter else "home"
            return {"stage": stage, "why": problem and views.sentence(problem)}
        if self._has_stopped:
            return {"stage": "declined", "charged": self._is_charged}
        if first := self._unsent_by_another:
            return {"stage": "shared", "first": first}
        if problem or (participant and participant.state is State.DONE):
            self._describe_new_reports()  # No request follows.
        if problem:
            return views.problem(problem, self._reports) | {
                "has_picks": bool(self._part and self._part.picks is not None),
                "arrived": participant.sent if participant else 0,
            }
        assert participant
        if self._waits_for_presenter:
            return {"stage": "holding", "by_presenter": True}
        if self._asking:
            return views.consent(participant, urlsplit(self._site).netloc) | {
                "example": self._example
            }
        if not participant.has_study and self._silent_until > self._clock():
            return {"stage": "connecting", "waits": True, "until": self._silent_until}
        view = views.progress(participant, self._reports)
        return view | {"deadline": None} if self._settings.from_presenter else view


_EVENTS: dict[str, Callable[..., None]] = {
    "open": Visit._open,
    "reply": Visit._reply,
    "example": Visit._make_example,
    "agree": Visit._agree,
    "decline": Visit._decline,
    "someone-else": Visit._change_hands,
    "matches": Visit._accept_digest,
    "cap": Visit._set_cap,
    "slots-ended": Visit._hear_presenter,
    "wake": lambda visit: None,
}
