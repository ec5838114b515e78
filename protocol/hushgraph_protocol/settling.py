"""From an analyst's settings to each site's protocol, with no choice left open."""

import math
from collections.abc import Sequence
from functools import cache

from hushgraph_protocol import limits
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.forecasts.typical_sites import TypicalSite, typical_sites
from hushgraph_protocol.protocol import Protocol
from hushgraph_protocol.protocols import auto
from hushgraph_protocol.protocols.budget_split import (
    Emphasis,
    best_emphasis,
    emphasised,
    mean_error,
)
from hushgraph_protocol.protocols.combined import Combined
from hushgraph_protocol.registry import build_settled, estimates, protocol_class
from hushgraph_protocol.sites import Site
from hushgraph_protocol.statistics.table import find
from hushgraph_protocol.wire import download_cap
from hushgraph_protocol.wire.groups import Grouping
from hushgraph_protocol.wire.parameters import Parameters, Settings, Ties

_SEEDS = 2**53
# People must come back for a second round, and some do not. So it must cut the error by this much.
_WORTH_A_ROUND = 1.15


def settle_sites(
    settings: Settings,
    users: int,
    sites: Partition | None = None,
    hash_seed: int = 0,
    groups: Partition | None = None,
    usual_ties: Ties = "symmetric",
) -> list[Site]:
    """One protocol for all the sites, with the options and the shares of ε that suit each size.

    `usual_ties` stands where the settings do not say.
    """
    grouping = _grouping(groups) if groups else None
    if sites is None:
        return [Site.only(build(fix_parameters(settings, users, hash_seed, grouping, usual_ties)))]
    sizes = [size for size in sites.sizes.tolist() if size >= limits.MIN_USERS]
    if not sizes:
        raise InvalidStudy(
            f"no site under {sites.column!r} has the {limits.MIN_USERS} members that a study needs"
        )
    asked, emphasis = _chosen(_parameters(settings, users, hash_seed, grouping, usual_ties), sizes)
    reads_groups = protocol_class(asked.protocol).needs_groups
    by_shape: dict[tuple[int, int], Parameters] = {}
    found = []
    for place, (name, members) in enumerate(zip(sites.names, sites.members(), strict=True)):
        protocol = None
        if len(members) >= limits.MIN_USERS:
            own = _grouping(groups.among(members)) if groups and reads_groups else None
            roster = {"users": len(members), "groups": own}
            if (shape := (len(members), len(own.names) if own else 0)) not in by_shape:
                by_shape[shape] = _settled(asked.model_copy(update=roster), emphasis)
            seed = {"hash_seed": (hash_seed + place) % _SEEDS}
            protocol = build_settled(by_shape[shape].model_copy(update=roster | seed))
        found.append(Site(name, members, protocol))
    if len({len(site.protocol.rounds) for site in found if site.protocol}) > 1:
        raise InvalidStudy(f"{asked.protocol} would take more rounds in some sites than in others")
    return found


def fix_parameters(
    settings: Settings,
    users: int,
    hash_seed: int = 0,
    groups: Grouping | None = None,
    usual_ties: Ties = "symmetric",
) -> Parameters:
    """For a study with no sites: the parameters, which say just what will run."""
    return _settled(*_chosen(_parameters(settings, users, hash_seed, groups, usual_ties)))


def build(parameters: Parameters) -> Protocol:
    """The protocol that the parameters name. Those of a study's terms are taken as they are."""
    return build_settled(parameters if parameters.settled else _settled(*_chosen(parameters)))


def _parameters(
    settings: Settings, users: int, hash_seed: int, groups: Grouping | None, usual_ties: Ties
) -> Parameters:
    roster = {"users": users, "hash_seed": hash_seed, "groups": groups}
    ties = {"ties": settings.ties or usual_ties}
    return Parameters.model_validate(settings.model_dump() | roster | ties)


def _grouping(groups: Partition) -> Grouping:
    return Grouping.of(groups.column, groups.names, groups.of_user)


def _chosen(given: Parameters, sizes: Sequence[int] = ()) -> tuple[Parameters, Emphasis | None]:
    """Parameters that name a real protocol, and how to change its own shares of ε, if at all."""

    @cache
    def tried(asked: Parameters) -> tuple[list[tuple[Protocol, TypicalSite]], Emphasis]:
        sites = [(_with_own_shares(s.fitted(asked)), s) for s in typical_sites(asked, sizes)]
        in_particular = asked.measure or given.protocol == auto.NAME
        return sites, best_emphasis(sites, auto.wanted(asked) if in_particular else ())

    def error_of(candidate: Parameters) -> float:
        try:
            sites, emphasis = tried(candidate)
        except InvalidStudy:
            return math.inf
        best = [(emphasised(protocol, emphasis), site) for protocol, site in sites]
        later_rounds = len(best[0][0].rounds) - 1
        return mean_error(best, auto.wanted(candidate)) * _WORTH_A_ROUND**later_rounds

    asked = auto.choose(_with_plain_measure(given), sizes, error_of)
    if asked.split or not (asked.measure or issubclass(protocol_class(asked.protocol), Combined)):
        return asked, None
    return asked, tried(asked)[1]


def _settled(asked: Parameters, emphasis: Emphasis | None) -> Parameters:
    protocol = _with_own_shares(asked)
    return (emphasised(protocol, emphasis) if emphasis else protocol).parameters


def _with_own_shares(asked: Parameters) -> Protocol:
    chosen = protocol_class(asked.protocol)
    if not chosen.needs_groups:
        asked = asked.model_copy(update={"groups": None})
    given = asked.options
    if download_cap.OPTION not in chosen.Options.model_fields:
        own = {name: value for name, value in given.items() if name != download_cap.OPTION}
        asked = asked.model_copy(update={"options": own})
    protocol = chosen(chosen.settle(asked))
    # Naming a protocol that promises no size lifts the usual cap, but not one that was given.
    cap = download_cap.cap_in(given)
    if download_cap.OPTION in given and len(protocol.rounds) > 1:
        what = f"a round of {protocol.name}"
        download_cap.check_fits(what, protocol.download_limit, cap, "leave out --protocol")
    for name in asked.measure or ():
        if not estimates(protocol, name):
            raise InvalidStudy(
                f"{protocol.name} does not estimate {name}: leave out --protocol, and the steps "
                "that do will be chosen"
            )
    options, shares = protocol.options.model_dump(mode="json"), protocol.budget.shares
    settled = {"options": options, "split": None, "shares": shares}
    return chosen(protocol.parameters.model_copy(update=settled))


def _with_plain_measure(parameters: Parameters) -> Parameters:
    """Spell the wanted statistics as results do, and refuse any that this study cannot have."""
    if parameters.measure is None:
        return parameters
    own = () if parameters.protocol == auto.NAME else protocol_class(parameters.protocol).statistics
    wanted = [find(name, own) for name in parameters.measure]
    for statistic in wanted:
        statistic.check(parameters.directed, parameters.groups is not None)
    parts = {part for statistic in wanted for part in statistic.parts}
    stars = {k for k in range(2, limits.MAX_STAR + 1) if f"stars_{k}" in parts}
    changed = {
        "measure": tuple(dict.fromkeys(statistic.name for statistic in wanted)),
        "stars": tuple(sorted(stars.union(parameters.stars or (2,))))
        if stars
        else parameters.stars,
    }
    return parameters.model_copy(update=changed)
