"""Where noise comes from: a `Mechanism` turns the words of a `Randomness` into noise.

Random 64-bit words are asked for by purpose, user and slot. A device ignores that address and reads
the operating system. A simulation hashes it, so one batch of all users draws just what many batches
of one would, however many words a sampler takes.
"""

import hashlib
import os
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from hushgraph_protocol.arrays import Integers, Ints, Words

GOLDEN = 0x9E3779B97F4A7C15
_SLOT_STEP = 0xD1B54A32D192ED03

Request = TypeVar("Request")


class Mechanism(ABC, Generic[Request]):
    """A way to add noise. A request is whatever it needs to know about a batch of users.

    Steps call neither method. They call the mechanism's `sample`, which calls `Randomness.run`.
    """

    @abstractmethod
    def draw(self, users: Ints, request: Request, rng: "Randomness") -> Integers:
        """The sampler itself, which reads `rng.words`."""

    @abstractmethod
    def noiseless(self, users: Ints, request: Request) -> Integers:
        """What `draw` gives when the noise happens to change nothing."""


class Randomness(ABC):
    repeatable = False
    """Whether asking twice for one address gives the same word."""

    @abstractmethod
    def within(self, purpose: str | int) -> "Randomness":
        """An independent source. Give each use of randomness a purpose of its own."""

    @abstractmethod
    def words(self, users: Ints, slots: Ints | int = 0) -> Words:
        """One uniform word for each (user, slot), with the shape that the two broadcast to."""

    def lots(self, users: Ints, slots: Ints | int = 0) -> Words:
        """Words for a choice that privacy does not rest on, such as which friends a hub keeps.

        The step must be private even if the collector learns them, and the audit assumes it does.
        """
        return self.words(users, slots)

    def run(self, mechanism: Mechanism[Request], users: Ints, request: Request) -> Integers:
        """Every use of a mechanism passes through here, so a source can watch or replace it."""
        return mechanism.draw(users, request, self)


class SystemRandomness(Randomness):
    """The operating system's generator. It keeps no state that a fork or a seed could reach."""

    def within(self, purpose: str | int) -> Randomness:
        return self

    def words(self, users: Ints, slots: Ints | int = 0) -> Words:
        wanted = users if isinstance(slots, int) else np.broadcast(users, slots)
        return np.ndarray(wanted.shape, np.uint64, os.urandom(8 * wanted.size))


class KeyedRandomness(Randomness):
    """A fast hash of the address, for simulations and tests. It gives no privacy at all."""

    repeatable = True

    def __init__(self, key: int) -> None:
        self._key = key

    def within(self, purpose: str | int) -> Randomness:
        digest = hashlib.blake2b(f"{self._key}/{purpose}".encode(), digest_size=8).digest()
        return KeyedRandomness(int.from_bytes(digest))

    def words(self, users: Ints, slots: Ints | int = 0) -> Words:
        by_slot = np.atleast_1d(np.asarray(slots, np.int64)).view(np.uint64) * _SLOT_STEP
        by_slot += self._key % 2**64
        by_user = users.astype(np.int64, copy=False).view(np.uint64) * GOLDEN
        return scramble(by_user + by_slot)


class Noiseless(Randomness):
    """Makes every mechanism add nothing, to show what a report holds before its noise.

    Random choices that are not noise still follow `coins`. Never send what comes of it.
    """

    def __init__(self, coins: Randomness | None = None) -> None:
        self._coins = coins or KeyedRandomness(0)

    def within(self, purpose: str | int) -> Randomness:
        return Noiseless(self._coins.within(purpose))

    def words(self, users: Ints, slots: Ints | int = 0) -> Words:
        return self._coins.words(users, slots)

    def run(self, mechanism: Mechanism[Request], users: Ints, request: Request) -> Integers:
        return mechanism.noiseless(users, request)


def scramble(words: Words) -> Words:
    """SplitMix64's finaliser (Steele, Lea and Flood 2014, with Stafford's constants), in place."""
    words ^= words >> 30
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words
