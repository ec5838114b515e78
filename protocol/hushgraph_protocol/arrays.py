"""Array types, and the few tricks for ragged arrays that the steps share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# int64 where the values fit, Python integers where they may not.
Integers = NDArray[Any]

# Small enough that a step's temporaries stay in the processor's cache.
CHUNK = 1 << 15


def starts_of(sizes: Ints) -> Ints:
    """Where each of some back-to-back runs starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=starts[1:])
    return starts


def ranges(firsts: Ints | int, sizes: Ints) -> Ints:
    """`first, first + 1, …` for each run, back to back."""
    starts = starts_of(sizes)
    counted: Ints = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)
    return counted


def run_sums(values: Ints, starts: Ints) -> Ints:
    """The sum of each run, empty ones included."""
    return np.diff(starts_of(values)[starts])


def chunks(sizes: Ints, limit: int = CHUNK) -> Iterator[slice]:
    """Consecutive slices of runs, each of at most `limit` items or a single run."""
    starts = starts_of(sizes)
    first = 0
    while first < len(sizes):
        last = max(first + 1, int(starts.searchsorted(starts[first] + limit, "right")) - 1)
        yield slice(first, last)
        first = last


def distinct(values: Ints) -> Ints:
    """The distinct values, ascending. Sorts `values` in place; far quicker than `np.unique`."""
    values.sort()
    fresh = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=fresh[1:])
    return values if fresh.all() else values[fresh]
