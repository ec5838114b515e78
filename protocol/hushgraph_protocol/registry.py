"""The table of protocols, and the way from a name to its class."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from hushgraph_protocol.core.cases import AuditCase
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.protocol import Protocol
from hushgraph_protocol.protocols import auto
from hushgraph_protocol.protocols.combined import combine
from hushgraph_protocol.statistics.table import describe
from hushgraph_protocol.wire.parameters import Parameters

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

ENTRY_POINTS = "hushgraph.protocols"


class _Imported(Mapping[str, type[Protocol]]):
    """Classes by name. A study runs one protocol, so each is imported when it is first wanted."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places

    def __getitem__(self, name: str) -> type[Protocol]:
        found: type[Protocol] = resolve_name(f"hushgraph_protocol.protocols.{self._places[name]}")
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


BUILT_IN = _Imported(
    {
        "ranked": "ranked:Ranked",
        "flipped-list": "flipped_list:FlippedList",
        "local-rr+degrees": "local_rr_degrees:LocalRRDegrees",
        "degrees": "degrees:Degrees",
        "groups": "groups:GroupCounts",
        "mutual-pairs": "mutual_pairs:MutualPairs",
        "mutual-pairs+nominations": "mutual_pairs_nominations:MutualPairsAndNominations",
        "local-lap": "published.local_lap:LocalLap",
        "local-rr": "published.local_rr:LocalRR",
        "local-2rounds": "published.two_rounds:TwoRounds",
        "local-2rounds+lap": "published.two_rounds:TwoRoundsLap",
        "arr-2rounds": "published.rivals.arr:ArrTwoRounds",
        "group-rr": "published.rivals.group_rr:GroupRR",
    }
)

# Each part has its own audit cases. These add the two ways in which parts share a round.
AUDITED_COMBINATIONS = {
    "local-rr+degrees+groups": AuditCase(
        "subgraphs", {"measure": ("stars_2", "cycles_4", "triangles_2", "mixing")}, groups=2
    ),
    "ranked+groups+mutual-pairs": AuditCase(
        settings={"ties": "directed", "measure": ("triangles", "mixing", "reciprocity")}, groups=2
    ),
}

_registered: dict[str, type[Protocol]] = {}


def register(name: str, protocol: type[Protocol]) -> None:
    """Add a protocol of your own to this process."""
    if name in BUILT_IN or name == auto.NAME:
        raise InvalidStudy(f"{name} is a built-in protocol: give yours another name")
    _registered[name] = protocol


def protocol_class(name: str) -> type[Protocol]:
    """A name only ever selects among code that this process's owner installed or registered."""
    if found := _single(name):
        return found
    words, parts = name.split("+"), {}
    while words:
        # A part's own name may hold a plus, so the longest that is known goes first.
        names = ("+".join(words[:size]) for size in range(len(words), 0, -1))
        part, found = next(((n, each) for n in names if (each := _single(n))), (words[0], None))
        if found is None:
            known = ", ".join([auto.NAME, *BUILT_IN, *_registered, *sorted(_installed().names)])
            raise InvalidStudy(
                f"no protocol named {part or name} is installed here; there are: {known}"
            )
        if part in parts:
            raise InvalidStudy(f"{name} names {part} twice")
        parts[part], words = found, words[part.count("+") + 1 :]
    return combine(*parts.items())


def options_of(name: str) -> list[str]:
    """The options that a protocol takes. `auto` takes those of the protocols that it can choose."""
    classes = auto.CHOICES if name == auto.NAME else [protocol_class(name)]
    return [option for each in classes for option in each.Options.model_fields]


def build_settled(parameters: Parameters) -> Protocol:
    return protocol_class(parameters.protocol)(parameters)


def estimates(protocol: Protocol, statistic: str) -> bool:
    """A protocol that does not declare what it estimates is believed."""
    needed = describe(statistic, protocol.statistics).forecast_parts
    return not protocol.estimated or set(protocol.estimated) >= set(needed)


def _single(name: str) -> type[Protocol] | None:
    if found := BUILT_IN.get(name) or _registered.get(name):
        return found
    return _installed()[name].load() if name in _installed().names else None


@cache
def _installed() -> "EntryPoints":
    from importlib.metadata import entry_points  # slow to import, and rarely needed

    return entry_points(group=ENTRY_POINTS)
