"""Python's garbage collector, for the programs that own their process."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_less_often() -> None:
    """Imports and clients make many objects and little garbage, so searching them wastes time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
