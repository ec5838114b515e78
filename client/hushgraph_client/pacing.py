"""When a device may next talk to the collector.

Whatever depends on the friend list happens inside a slot of fixed length, and the next request
waits for the slot's end. So the time of a request shows only how many slots were needed.

The work also moves Python's count of objects, which decides when the garbage collector next stops
the program. A collector could pad its replies until it saw that stop, and so read the count. A full
collection sets the count to zero, so every slot ends with one.
"""

import gc
import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SEND_DELAY = 2.0
"""The least length of the short slot, in seconds, in which a device works on its friend list."""
LONGEST_DELAY = 120.0
"""No rehearsal makes it longer, since the device may have slept through most of one."""
CHOOSING_SECONDS = 120.0
"""The long slot, in which a person reads the terms and corrects names."""

# A short slot has room for this many times the work of its rehearsal.
_HEADROOM = 4
# A device that wakes later than this after a long slot's end waits for the next one.
_LATENESS = 10.0
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 60.0
_jitter = secrets.SystemRandom()


class Pace:
    __slots__ = ("_clock", "_delay", "_held", "_length", "_not_before", "_rest", "_uncleared")

    def __init__(self, clock: Callable[[], float], delay: float) -> None:
        self._clock = clock
        self._delay = self._length = delay
        self._not_before, self._rest = -math.inf, 0.0
        self._held: tuple[float, float] | None = None
        self._uncleared: tuple[float, float] | None = None
        """The start and length of the last slot, until its traces have been cleared."""
        if delay:
            gc.collect()  # The list was read before any slot began.

    @property
    def pause(self) -> float:
        # Only now has the driver dropped what it was shown in the slot, which moves the count too.
        self._clear_traces()
        now = self._clock()
        # A clock that is set back must not stretch a rest.
        self._not_before = min(self._not_before, now + self._rest)
        if self._held is None or now < self._not_before:
            return max(self._not_before - now, 0.0)
        end, length = self._held
        on_time = now >= end and (now - end) % length <= _LATENESS
        return 0.0 if on_time else end_of_slot(end, length, now) - now

    def rest(self, seconds: float) -> None:
        """Never for no time at all, so that no collector can make a device spin."""
        self._rest_until(self._clock() + max(seconds, _FIRST_BACKOFF))

    def back_off(self, failures: int, at_least: float) -> None:
        longest = min(_FIRST_BACKOFF * 2 ** min(failures - 1, 20), _LONGEST_BACKOFF)
        self.rest(max(_jitter.uniform(longest / 2, longest), at_least))

    def fit_slot_to(self, rehearsal: Callable[[], object]) -> None:
        self._length = fitted_delay(self._delay, rehearsal, self._clock)

    @contextmanager
    def slot(self) -> Iterator[Callable[[], bool]]:
        """A short slot around some work. Work that overruns it takes further whole slots.

        The value tells optional work whether the first half of the slot is still running.
        """
        start, delay = self._clock(), self._length
        try:
            yield lambda: not delay or self._clock() < start + delay / 2
        finally:
            if delay:
                self._rest_until(end_of_slot(start, delay, self._clock()))
                self._uncleared = start, delay

    def hold(self, began: float, length: float) -> None:
        """Pause until one of the long slots that have followed each other since `began` ends."""
        self._hold_to_the_end(began, length)
        self._uncleared = self._uncleared or (began, length)

    def release(self) -> None:
        self._held = None

    def _clear_traces(self) -> None:
        if slot := self._uncleared:
            self._uncleared, start = None, self._clock()
            end = clear_traces(*slot, self._clock)
            if start < self._not_before:
                self._rest_until(end)
            if self._held and start < self._held[0]:
                self._hold_to_the_end(*self._held)

    def _hold_to_the_end(self, began: float, length: float) -> None:
        self._held = end_of_slot(began, length, max(self._clock(), self._not_before)), length

    def _rest_until(self, time: float) -> None:
        self._not_before = max(self._not_before, time)
        self._rest = max(self._not_before - self._clock(), 0.0)


def fitted_delay(
    least: float, rehearsal: Callable[[], object], clock: Callable[[], float]
) -> float:
    """A short slot's length, with room for work like this, which must read nothing private.

    The collector chooses how heavy a round's work is, and could fill any fixed length with it.
    """
    if not least:
        return 0.0
    start = clock()
    rehearsal()
    return max(least, min(_HEADROOM * (clock() - start), LONGEST_DELAY))


def clear_traces(began: float, length: float, clock: Callable[[], float]) -> float:
    """The last work in a slot. Returns when the slot ends."""
    gc.collect()
    return end_of_slot(began, length, clock())


def end_of_slot(began: float, length: float, now: float) -> float:
    return began + ((now - began) // length + 1) * length
