"""The public order that settles which end of a pair answers for it: the later one."""

import hashlib
from functools import lru_cache

import numpy as np

from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.wire.parameters import Parameters

# For forecasts: the variance that a user's place adds to a count, over the square of how many of
# the counted things the user is in. It is 0 where lists agree. This is for real nominations, of
# which about a quarter are not returned, and `benchmarks/directed.py --fit` measures it.
ONE_SIDED_VARIANCE = 0.015
# Part of the wire format: a shuffle changes with the number of bits that hold a user.
_LEAST_USER_BITS = 21


@lru_cache(maxsize=4)
def shuffled_places(seed: int, users: int, purpose: str) -> Ints:
    """Each user's place in a public shuffle. Shuffles for different purposes are independent."""
    user_bits = max(_LEAST_USER_BITS, (users - 1).bit_length())
    stream = hashlib.shake_128(f"{purpose}/{seed}".encode())
    # The user's number replaces its lot's low bits, so it breaks ties and comes out of the sort.
    lots = np.frombuffer(stream.digest(8 * users), "<u8") >> user_bits << user_bits
    lots |= np.arange(users, dtype=np.uint32)
    lots.sort()
    lots &= (1 << user_bits) - 1
    places = np.empty(users, np.int64)
    places[lots.view(np.int64)] = np.arange(users, dtype=np.int32)
    places.flags.writeable = False
    return places


@lru_cache(maxsize=1)
def roster_places(users: int) -> Ints:
    """Each user's place on the roster. A plan builds many protocols, and they share this."""
    places = np.arange(users, dtype=np.int64)
    places.flags.writeable = False
    return places


def answering_order(parameters: Parameters) -> Ints:
    """Each user's place. Where lists may disagree, chance must decide, and not the roster.

    Privacy holds for any order, so it does not matter that the analyst picks the seed.
    """
    if parameters.directed:
        return shuffled_places(parameters.hash_seed, parameters.users, "order")
    return roster_places(parameters.users)
