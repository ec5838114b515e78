"""When a device may next talk to the collector."""

import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SEND_DELAY = 2.0

_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 60.0
_jitter = secrets.SystemRandom()


class Pace:
    def __init__(self, clock: Callable[[], float], delay: float) -> None:
        self._clock = clock
        self._delay = delay
        self._not_before = -math.inf

    @property
    def pause(self) -> float:
        return max(self._not_before - self._clock(), 0.0)

    def rest(self, seconds: float) -> None:
        """Never for no time at all, so that no collector can make a device spin."""
        self._not_before = max(self._not_before, self._clock() + max(seconds, _FIRST_BACKOFF))

    def back_off(self, failures: int, at_least: float) -> None:
        longest = min(_FIRST_BACKOFF * 2 ** min(failures - 1, 20), _LONGEST_BACKOFF)
        self.rest(max(_jitter.uniform(longest / 2, longest), at_least))

    @contextmanager
    def slot(self) -> Iterator[Callable[[], bool]]:
        """Hide how long some work on the friend list takes, by resting until a fixed time.

        Work that overruns takes further whole slots, and so reveals only their number. The value
        tells optional work whether the first half of the slot is still running.
        """
        start, delay = self._clock(), self._delay
        yield lambda: not delay or self._clock() < start + delay / 2
        if delay:
            slots = (self._clock() - start) // delay + 1
            self._not_before = max(self._not_before, start + slots * delay)
