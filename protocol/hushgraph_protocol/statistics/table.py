"""The one table of statistics: what each means, how to get its truth, and what follows from it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hushgraph_protocol import limits
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.statistics import key_rows
from hushgraph_protocol.statistics.estimates import Estimate, Estimated, Ratio
from hushgraph_protocol.statistics.headcount import Headcount
from hushgraph_protocol.statistics.statistic import Statistic
from hushgraph_protocol.statistics.truth.comparison import (
    compare_censuses,
    compare_distributions,
    compare_mixing,
)
from hushgraph_protocol.statistics.truth.whole_graph import WholeGraph


def _count(name: str, meaning: str, size: int, copies: int = 1, **more: Any) -> Statistic:
    """A count of subgraphs on `size` users, of which those users can hold `copies` at most."""
    return Statistic(
        name,
        meaning,
        is_count=True,
        least=0,
        most=lambda users: copies * math.comb(users, size),
        **more,
    )


def _share(name: str, meaning: str, **more: Any) -> Statistic:
    return Statistic(name, meaning, is_share=True, **{"least": 0, **more})


def stars(k: int) -> Statistic:
    return _count(
        f"stars_{k}",
        f"the number of ways to choose a person and {k} of their friends",
        k + 1,
        k + 1,
        label=f"{k}-stars",
        on_request=True,
        directed_meaning=f"the number of ways to choose a person and {k} people whom they name",
        truth=lambda graph: graph.stars(k),
    )


def _k_triangles(k: int) -> Statistic:
    return _count(
        f"triangles_{k}",
        f"the number of ways to choose a friendship and {k} friends whom its two ends share",
        k + 2,
        math.comb(k + 2, 2),
        label=f"{k}-triangles",
        on_request=True,
        only="symmetric",
        truth=lambda graph: graph.k_triangles(k),
    )


_ALL = [
    _count(
        "edges",
        "the number of friendships",
        2,
        directed_meaning="half the nominations",
        directed_name="nominations",
        truth=lambda graph: graph.edges,
    ),
    _count(
        "nominations",
        "the number of times that one person names another",
        2,
        2,
        only="directed",
        multiple_of=("edges", 2),
        truth=lambda graph: len(graph.lists.friends),
    ),
    _share(
        "density",
        "the share of all pairs of people who are friends",
        directed_meaning="the share of all possible nominations that are made",
        multiple_of=("edges", 1),
        per=lambda users: math.comb(users, 2),
        truth=lambda graph: graph.edges / graph.pairs if graph.pairs else None,
    ),
    Statistic(
        "mean_degree",
        "the mean number of friends that a person has",
        directed_meaning="the mean number of people whom a person names",
        least=0,
        most=lambda users: users - 1,
        multiple_of=("edges", 2),
        per=lambda users: users,
        truth=lambda graph: 2 * graph.edges / graph.users if graph.users else None,
    ),
    *(stars(k) for k in range(2, limits.MAX_STAR + 1)),
    _count(
        "in_stars_2",
        "the number of ways to choose a person and 2 people who name them",
        3,
        3,
        label="in-2-stars",
        only="directed",
        truth=lambda graph: graph.in_stars(2),
    ),
    _count(
        "triangles",
        "the number of sets of three people who are all friends",
        3,
        directed_meaning="a sixth of the transitive triplets",
        directed_name="transitive_triplets",
        truth=lambda graph: graph.triangles,
    ),
    _count(
        "transitive_triplets",
        "the number of cases in which A names B and C, and B names C",
        3,
        6,
        only="directed",
        multiple_of=("triangles", 6),
        truth=lambda graph: graph.transitive_triplets,
    ),
    _share(
        "clustering",
        "transitivity: of the pairs of friends that people have, the share who are friends too",
        directed_meaning="transitivity: where A names both B and C, how often B names C",
        ratio_of=("triangles", 3, "stars_2"),
        is_ambiguous=True,
        truth=lambda graph: 3 * graph.triangles / graph.stars(2) if graph.stars(2) else None,
    ),
    _count(
        "mutual_pairs",
        "the number of pairs who name each other",
        2,
        only="directed",
        truth=lambda graph: graph.mutual_pairs,
    ),
    _share(
        "reciprocity",
        "the share of nominations that are returned",
        ratio_of=("mutual_pairs", 1, "edges"),
        only="directed",
        truth=lambda graph: graph.mutual_pairs / graph.edges if graph.edges else None,
    ),
    _share(
        "within_share",
        "the share of friendships that lie within a group",
        directed_meaning="the share of nominations that stay within a group",
        needs_groups=True,
        truth=lambda graph: graph.within_share,
    ),
    _share(
        "assortativity",
        "how far ties stay within groups: 1 if all do, and 0 if no more do than by chance",
        least=-1,
        needs_groups=True,
        truth=lambda graph: graph.assortativity,
    ),
    _count(
        "cycles_4",
        "the number of rings of four people, each a friend of the next",
        4,
        3,
        label="4-cycles",
        on_request=True,
        only="symmetric",
        truth=lambda graph: graph.cycles_4,
    ),
    *(_k_triangles(k) for k in range(2, limits.MAX_K_TRIANGLE + 1)),
    _count(
        "cliques_4",
        "the number of sets of four people who are all friends",
        4,
        label="4-cliques",
        on_request=True,
        only="symmetric",
        truth=lambda graph: graph.cliques_4,
    ),
    Statistic(
        "degree_distribution",
        "the share of people who have each number of friends",
        directed_meaning="the share of people who name each number of others",
        on_request=True,
        compare=compare_distributions,
        rows_to_print=key_rows.quantiles,
        truth=lambda graph: graph.degree_distribution(),
    ),
    Statistic(
        "triad_census",
        "the number of sets of three people who name each other in each of the sixteen ways",
        only="directed",
        on_request=True,
        compare=compare_censuses,
        truth=lambda graph: graph.triad_census(),
    ),
    Statistic(
        "mixing",
        "the number and the density of friendships between each two groups",
        directed_meaning="the number and the density of nominations from each group to each",
        needs_groups=True,
        compare=compare_mixing,
        rows_to_print=key_rows.all_or_within_groups,
        truth=lambda graph: graph.mixing(),
    ),
]

STATISTICS: Mapping[str, Statistic] = {statistic.name: statistic for statistic in _ALL}
HEADLINE = "triangles"
"""What plots, forecasts and comparisons are about, unless someone names another statistic."""


def usual(directed: bool, grouped: bool) -> list[Statistic]:
    """What is counted in a graph if nobody says what to measure, the k-stars apart."""
    return [
        statistic
        for statistic in _ALL
        if not statistic.on_request
        and statistic.exists(directed)
        and (grouped or not statistic.needs_groups)
    ]


def describe(name: str, own: Sequence[Statistic] = ()) -> Statistic:
    """The entry for a name in a result. One that nobody describes is just a number."""
    common, _, attribute = name.partition("(")
    if common in STATISTICS and attribute.endswith(")"):  # as in mixing(sex)
        statistic = STATISTICS[common]
        return replace(statistic, name=name, label=f"{statistic.title} by {attribute[:-1]}")
    found = next((each for each in own if each.name == name), None) or STATISTICS.get(name)
    return found or Statistic(name)


def find(asked: str, own: Sequence[Statistic] = ()) -> Statistic:
    """The statistic that a person means, by its name or by the label that tables print."""
    wanted = asked.strip().lower().replace("-", "_").replace(" ", "_")
    wanted = "clustering" if wanted == "transitivity" else wanted
    for statistic in (*own, *_ALL):
        if wanted in (statistic.name.lower(), statistic.title.lower().replace("-", "_")):
            return statistic
    families = dict.fromkeys(
        name.rpartition("_")[0] + "_K" if name.startswith(("stars_", "triangles_")) else name
        for name in (*(each.name for each in own), *STATISTICS)
    )
    raise InvalidStudy(
        f"there is no statistic {asked!r}: choose from {', '.join(families)}. K is from 2 to "
        f"{limits.MAX_STAR} for stars, and to {limits.MAX_K_TRIANGLE} for triangles"
    )


def headline(names: Sequence[str]) -> str:
    """Which of these statistics to show where there is room for only one."""
    return next((name for name in (HEADLINE, "stars_2", *names) if name in names), HEADLINE)


def definitions(names: Iterable[str], directed: bool) -> list[str]:
    """A sentence for each of these statistics whose name alone could mislead."""
    ambiguous = (each for each in map(describe, names) if each.is_ambiguous)
    return [f"{each.title.capitalize()} is {each.means(directed)}." for each in ambiguous]


def in_order(names: Iterable[str]) -> list[str]:
    """As the table has them, and then any others."""
    given = list(dict.fromkeys(names))
    return [name for name in STATISTICS if name in given] + [
        name for name in given if name not in STATISTICS
    ]


def with_derived(
    estimates: Mapping[str, Estimated], users: int | Headcount, directed: bool
) -> dict[str, Estimated]:
    """The same estimates, and every statistic that follows from them at no further cost."""
    found = dict(estimates)
    counts = {name: each for name, each in estimates.items() if isinstance(each, Estimate)}
    for statistic in _ALL:
        if not statistic.exists(directed) or not counts.keys() >= set(statistic.parts):
            continue
        if statistic.multiple_of:
            base = counts[statistic.multiple_of[0]]
            found.setdefault(statistic.name, base * statistic.factor(users))
        elif statistic.ratio_of:
            above, times, below = statistic.ratio_of
            found.setdefault(statistic.name, Ratio(counts[above] * times, counts[below]))
    return found


def true_values(
    graph: WholeGraph, names: Iterable[str], own: Sequence[Statistic] = ()
) -> dict[str, Any]:
    """The truth of each of these statistics that has one."""
    entries = (describe(name, own) for name in names)
    return {entry.name: entry.truth(graph) for entry in entries if entry.truth}
