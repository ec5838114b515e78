"""Floors, flags and tables wait for the pooled figure, however small each site is."""

from dataclasses import replace

import numpy as np
import pytest

from hushgraph.graphs.counts import whole_graph
from hushgraph_protocol import KeyedRandomness, Noiseless, Settings
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.runner import run_sites
from hushgraph_protocol.settling import settle_sites
from support.sites import classes
from support.societies import school

SIZES = [3, 3, 4, 4, 5, 8, 8, 12]


def grouped(ties):
    """No site has every group, and the first sites have only one."""
    groups = {
        f"c{site}-{user}": str(8 + site % 2 + user // 3 % 2)
        for site, size in enumerate(SIZES)
        for user in range(size)
    }
    return classes(SIZES, ties, 0.5, groups=groups)


def result_of(graph, rng, **settings):
    ties = "directed" if graph.directed else "symmetric"
    sites = settle_sites(Settings(**settings), graph.users, graph.sites, 0, graph.groups, ties)
    return run_sites(sites, whole_graph(graph).lists, rng).result


@pytest.mark.parametrize(
    ("name", "ties", "widest"),
    [
        ("local-rr", "directed", 2),
        ("local-rr+degrees", "symmetric", 1.3),
        ("degrees", "directed", 1.3),
        ("groups", "symmetric", 1.3),
        ("mutual-pairs+nominations", "directed", 1.3),
    ],
)
def test_pooled_intervals_cover_and_are_no_wider_than_they_need_be(name, ties, widest, benchmark):
    """Which end of a directed pair answers adds a variance that can only be bounded, and in
    sites as small and dense as these it is most of the error."""
    settings = Settings(protocol=name, epsilon=3, stars=[2])
    trials = 300 if name == "groups" else 100
    found = benchmark("absence").scores(grouped(ties), settings, ["random"], 0, trials=trials)
    for statistic, score in found.items():
        assert score.coverage >= 0.9, statistic
        assert score.width < widest, statistic
        assert abs(score.bias) < 0.35 * score.rmse, statistic


def test_local_rr_gives_the_clustering_of_many_classes_with_a_tight_interval(benchmark):
    sites = Partition("class", tuple(map(str, range(20))), np.arange(400) // 20)
    graph, settings = (
        replace(school(400, 20, 5), sites=sites),
        Settings(protocol="local-rr", epsilon=2),
    )
    found = benchmark("absence").scores(graph, settings, ["random"], 0, trials=100)["clustering"]
    assert found.coverage >= 0.92
    assert found.width < 1.3


@pytest.mark.parametrize("ties", ["symmetric", "directed"])
def test_groups_are_matched_by_name(ties):
    graph = grouped(ties)
    result, whole = result_of(graph, Noiseless(), protocol="groups", epsilon=20), whole_graph(graph)
    for row, true in zip(result.tables["mixing"], whole.mixing(), strict=True):
        assert (row["from"], row["to"], row["pairs"]) == (true["from"], true["to"], true["pairs"])
        assert row["ties"].value == true["ties"]
    assert result.estimates["assortativity"].value == pytest.approx(whole.assortativity, abs=1e-3)


def test_one_distribution_is_made_of_all_the_sites_degrees():
    graph = classes([3, 30] * 20, "directed", 0.3)
    result = result_of(graph, KeyedRandomness(0), measure=["degree_distribution"], epsilon=6)
    rows = result.tables["degree_distribution"]
    assert len(rows) > 3
    for row in rows:
        share = np.mean((row["from_degree"] <= graph.degrees) & (graph.degrees <= row["degree"]))
        assert row["share"].low <= share <= row["share"].high


@pytest.mark.parametrize("name", ["local-rr", "degrees", "local-lap", "local-2rounds", "group-rr"])
def test_a_report_that_dominates_only_its_own_site_raises_no_doubt(name):
    graph = classes([3, 6, 12] * 12, "directed", 0.2)
    notes = result_of(graph, KeyedRandomness(0), protocol=name, epsilon=8).notes
    assert not [note for note in notes if "Doubtful" in note]
