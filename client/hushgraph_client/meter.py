"""The bytes that one device really sent and received, as HTTP/1.1 puts them on the wire."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from hushgraph_client.errors import Refused
from hushgraph_client.text import byte_size
from hushgraph_protocol.wire.download_cap import USUAL_CAP

# A reply that only says where the study stands is shorter than this, with its headers.
_SHORT_REPLY_BYTES = 2000
# What an honest collector may send again: a download after a break or a restore, the terms after
# each outage, and meanwhile a proxy's error pages.
_DOWNLOADS, _TERMS, _ERROR_PAGE_BYTES = 3, 10, 1_000_000
# An outage can last for days, so error pages that come this slowly are not counted.
_ERROR_PAGE_BYTES_A_SECOND = 300


@dataclass(slots=True)
class Tally:
    """Payload is bodies. Overhead is request lines, status lines and headers."""

    requests: int = 0
    sent_payload: int = 0
    sent_overhead: int = 0
    received_payload: int = 0
    received_overhead: int = 0

    @property
    def sent(self) -> int:
        return self.sent_payload + self.sent_overhead

    @property
    def received(self) -> int:
        return self.received_payload + self.received_overhead

    def add(self, other: "Tally") -> None:
        self.requests += other.requests
        self.sent_payload += other.sent_payload
        self.sent_overhead += other.sent_overhead
        self.received_payload += other.received_payload
        self.received_overhead += other.received_overhead

    def since(self, earlier: "Tally") -> "Tally":
        return Tally(*(getattr(self, n) - getattr(earlier, n) for n in self.__slots__))


@dataclass(slots=True)
class Meter:
    """Each exchange is counted in exactly one place."""

    rounds: defaultdict[int, Tally] = field(default_factory=lambda: defaultdict(Tally))
    """Each round's broadcast, report and acknowledgement."""
    setup: Tally = field(default_factory=Tally)
    """The terms, and the roster of names if there is one."""
    waits: Tally = field(default_factory=Tally)
    """Asking where the study stands."""
    retries: Tally = field(default_factory=Tally)
    """Exchanges that failed."""

    @property
    def total(self) -> Tally:
        total = Tally()
        for tally in (*self.rounds.values(), self.setup, self.waits, self.retries):
            total.add(tally)
        return total


class Allowance:
    """A limit on each reply would not stop a collector that sends such replies without end."""

    __slots__ = ("_clock", "_last_reply", "_limit", "_spent")

    def __init__(self, clock: Callable[[], float], due_bytes: int, terms_bytes: int = 0) -> None:
        """`due_bytes` is the most that may still have to be downloaded."""
        downloads = due_bytes or USUAL_CAP
        self._limit = _DOWNLOADS * downloads + _TERMS * terms_bytes + _ERROR_PAGE_BYTES
        self._spent, self._clock, self._last_reply = 0.0, clock, clock()

    def spend(self, reply_bytes: int, is_error: bool) -> None:
        before, self._last_reply = self._last_reply, self._clock()
        outage = max(self._last_reply - before, 0) if is_error else 0
        free = _SHORT_REPLY_BYTES + outage * _ERROR_PAGE_BYTES_A_SECOND
        self._spent += max(reply_bytes - free, 0)
        if self._spent > self._limit:
            raise Refused(
                f"The collector has sent over {byte_size(self._limit)}, far more than this study "
                "needs, so this device has stopped. Nothing is lost, and you can start it again."
            )
