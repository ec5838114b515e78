"""Spending less time in Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_less_often() -> None:
    """Imports and clients make many objects and little garbage, so searching them wastes time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def old_objects_set_aside() -> Iterator[None]:
    """Collections in this block search only what was made in it."""
    were_set_aside = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not were_set_aside:
            gc.unfreeze()
