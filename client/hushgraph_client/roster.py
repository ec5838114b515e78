"""Finding a user's friends on a roster that the collector wrote.

Each friend is looked up alone, gives at most one user, and can cause no error. So on any roster,
one more friend in the list changes at most one entry of the protocol's input.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hushgraph_client.folding import fold
from hushgraph_client.likeness import Likeness
from hushgraph_protocol import limits
from hushgraph_protocol.wire.names import NameIndex, caseless_key, name_key
from hushgraph_protocol.wire.roster import PackedNames


class UserNumber(int):
    """A friend given by their place on the roster, from 0, even where the roster has names."""

    __slots__ = ()


Friend = str | int

_NEAR_MATCH = 0.75
_NEAR_MATCHES_SHOWN = 3
_CLOSE_TO_OWN = 0.8
# Where so many names fold to the same, each is found only by its own spelling.
_MOST_CANDIDATES = 8
_WITH_AN_ACCENT = "Łucja"


@dataclass(frozen=True, repr=False)
class Review:
    """How a friend list meets the roster. It is for the user's eyes alone."""

    found: int
    strangers: dict[str, list[str]]
    """Each name that is not on the roster, with its near matches."""
    ambiguous: list[list[str]] = field(default_factory=list)
    """Spellings of one name that the roster gives to different users. They are left out."""
    respelt: dict[str, str] = field(default_factory=dict)
    """Each name that was found with other accents or punctuation, and the roster's spelling."""


class Roster:
    """The users of a study. With no names, they go by their numbers."""

    def __init__(self, users: int, names: Sequence[str] = ()) -> None:
        self.users = users
        self.names = names if isinstance(names, PackedNames) else PackedNames(names)
        self._kept_index: NameIndex | None = None
        self._kept_likeness: Likeness | None = None
        self._close: dict[tuple[int, float], list[str]] = {}
        self._exact = {name_key(self.names[user]): user for user in self._index().repeated()}
        """The users whose names may differ from another's only in case, accents or punctuation."""

    def name(self, user: int) -> str:
        return self.names[user] if self.names else str(user)

    def find(self, friend: Friend) -> int | None:
        """The user of that name; failing that, the only one who is that name typed in a hurry."""
        if self.names and not isinstance(friend, UserNumber):
            return self._find_name(str(friend))
        if isinstance(friend, str):
            digits = friend.strip()
            friend = int(digits) if digits.isdecimal() and len(digits) < 20 else -1
        return int(friend) if 0 <= friend < self.users else None

    def find_all(self, friends: Iterable[Friend]) -> set[int]:
        """Spellings that differ only in case are one friend, and count if they find one user."""
        if not self._exact:
            return {user for friend in friends if (user := self.find(friend)) is not None}
        return {min(found) for found in self._by_person(friends) if len(found) == 1}

    def review(self, user: int, friends: Sequence[Friend], has_time: Callable[[], bool]) -> Review:
        """The search for near matches stops when time is up, so that no roster can stretch it."""
        strangers = dict.fromkeys(str(friend) for friend in friends if self.find(friend) is None)
        return Review(
            len(self.find_all(friends) - {user}),
            {name: self._near(name) if has_time() else [] for name in strangers},
            [list(found.values()) for found in self._by_person(friends) if len(found) > 1],
            dict(self._respelt(friends)),
        )

    def close_to(self, user: int, at_least: float = _CLOSE_TO_OWN) -> list[str]:
        """The other names that this user's friends might take for theirs, closest first.

        At 1, they differ only in letter case, accents, punctuation or the order of their words.
        """
        if (user, at_least) not in self._close:
            own = self.name(user)
            # A friend's device takes names that fold alike for one another, however they look.
            folding_alike = self._index().candidates(fold(own), _MOST_CANDIDATES)
            alike = dict.fromkeys([*folding_alike, *self._likeness().thoroughly_to(own, at_least)])
            self._close[user, at_least] = [self.name(other) for other in alike if other != user]
        return self._close[user, at_least]

    def prepare(self, for_review: bool = False) -> None:
        """Build the tables for finding names. That can take seconds, so it comes before a slot."""
        self._index()
        if self.names:
            # Accents need tables too, and whether those are loaded must not follow a friend list.
            fold(_WITH_AN_ACCENT)
        if for_review:
            self._near(_WITH_AN_ACCENT)

    def release(self) -> None:
        """Free those tables until they are next needed."""
        self._kept_index = self._kept_likeness = None

    def _index(self) -> NameIndex:
        self._kept_index = self._kept_index or NameIndex(self.names, fold)
        return self._kept_index

    def _likeness(self) -> Likeness:
        self._kept_likeness = self._kept_likeness or Likeness(self.names)
        return self._kept_likeness

    def _near(self, name: str) -> list[str]:
        alike = self._likeness().to(name[: limits.MAX_NAME_LENGTH], _NEAR_MATCH)
        return [self.name(user) for user in alike[:_NEAR_MATCHES_SHOWN]]

    def _find_name(self, name: str) -> int | None:
        if (user := self._exact.get(key := name_key(name))) is not None:
            return user
        folded, caseless = fold(name), key.casefold()
        users = self._index().candidates(folded, _MOST_CANDIDATES)
        if len(users) == _MOST_CANDIDATES:
            return None
        alike = {user: caseless_key(self.names[user]) for user in users}
        found = [user for user in alike if alike[user] == caseless]
        # Two names that both have accents, such as Thúy and Thủy, were each spelt with care.
        found = found or [
            user
            for user, theirs in alike.items()
            if fold(theirs) == folded and (theirs.isascii() or caseless.isascii())
        ]
        return found[0] if len(found) == 1 else None

    def _respelt(self, friends: Iterable[Friend]) -> Iterator[tuple[str, str]]:
        for friend in friends if self.names else ():
            user = self.find(friend) if isinstance(friend, str) else None
            if user is not None and caseless_key(str(friend)) != caseless_key(self.names[user]):
                yield str(friend), self.names[user]

    def _by_person(self, friends: Iterable[Friend]) -> Iterable[dict[int, str]]:
        """For each person on the list, the users that their spellings find."""
        people: dict[Friend, dict[int, str]] = {}
        for friend in friends:
            if (user := self.find(friend)) is not None:
                person = caseless_key(friend) if isinstance(friend, str) else friend
                people.setdefault(person, {})[user] = str(friend)
        return people.values()
