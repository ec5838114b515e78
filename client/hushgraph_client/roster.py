"""Finding a user's friends on a roster that the collector wrote.

Each name is looked up by itself, gives at most one user, and can cause no error. So on any roster,
one more friend in the list is at most one more user in the protocol's input.
"""

import difflib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hushgraph_protocol import limits
from hushgraph_protocol.messages import name_key

Friend = str | int

_SIMILAR = 0.75
_NAMES_AT_A_TIME = 200


@dataclass(frozen=True, repr=False)
class Review:
    """How a friend list meets the roster. It is for the user's eyes alone."""

    found: int
    strangers: dict[str, list[str]]
    """Each name that is not on the roster, with its near matches."""


class Roster:
    """The users of a study. With no names, they go by their numbers."""

    def __init__(self, users: int, names: Sequence[str] = ()) -> None:
        self._users = users
        self._names = names
        self._exact = {name_key(name): user for user, name in enumerate(names)}
        self._any_case: dict[str, int | None] = {}
        for key, user in self._exact.items():
            folded = key.casefold()
            self._any_case[folded] = None if folded in self._any_case else user

    def name(self, user: int) -> str:
        return self._names[user] if self._names else str(user)

    def find(self, friend: Friend) -> int | None:
        """The user of that name; failing that, the only one whose name differs just in case."""
        if self._names:
            key = name_key(str(friend))
            return self._exact.get(key, self._any_case.get(key.casefold()))
        if isinstance(friend, str):
            digits = friend.strip()
            friend = int(digits) if digits.isdecimal() and len(digits) < 20 else -1
        return friend if 0 <= friend < self._users else None

    def find_all(self, friends: Iterable[Friend]) -> set[int]:
        return {user for friend in friends if (user := self.find(friend)) is not None}

    def review(self, user: int, friends: Sequence[Friend], has_time: Callable[[], bool]) -> Review:
        """The search for near matches stops when time is up, so that no roster can stretch it."""
        strangers = dict.fromkeys(str(friend) for friend in friends if self.find(friend) is None)
        keys = list(self._any_case) if strangers else []
        return Review(
            len(self.find_all(friends) - {user}),
            {name: self._near(name, keys, has_time) for name in strangers},
        )

    def _near(self, name: str, keys: list[str], has_time: Callable[[], bool]) -> list[str]:
        wanted = name_key(name[: limits.MAX_NAME_LENGTH]).casefold()
        close: list[str] = []
        for start in range(0, len(keys), _NAMES_AT_A_TIME):
            if not has_time():
                break
            some = close + keys[start : start + _NAMES_AT_A_TIME]
            close = difflib.get_close_matches(wanted, some, cutoff=_SIMILAR)
        return [key if (user := self._any_case[key]) is None else self.name(user) for key in close]
