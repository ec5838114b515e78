"""Groups, reciprocity, the degree distribution and the larger subgraphs."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest

import hushgraph
from hushgraph.graphs.counts import whole_graph
from hushgraph_protocol import (
    Flips,
    FriendLists,
    Grouping,
    InvalidStudy,
    KeyedRandomness,
    Noiseless,
    Reports,
    Settings,
    build,
    fix_parameters,
    run_study,
)
from hushgraph_protocol.arrays import starts_of
from hushgraph_protocol.estimators.mixing import GroupTies
from hushgraph_protocol.estimators.noisy_subgraphs import FlippedGraph
from hushgraph_protocol.protocols.subgraphs import SUBGRAPHS
from hushgraph_protocol.statistics.conclusion import table_row
from hushgraph_protocol.statistics.table import STATISTICS, true_values
from hushgraph_protocol.wire.reports import PackedRows


def study(users, groups=None, **settings):
    return build(fix_parameters(Settings(**settings), users, groups=groups))


def school(directed=False, size=40, classes=4):
    graph = nx.planted_partition_graph(classes, size, 0.4, 0.03, seed=1, directed=directed)
    ties = "directed" if directed else "symmetric"
    groups = {user: f"class {min(user // size, 2)}" for user in graph}
    return hushgraph.read_graph(graph, ties=ties, groups=groups)


def grouping(graph):
    return Grouping.of("class", graph.groups.names, graph.groups.of_user)


def trials(graph, count, answered=None, **settings):
    ties = "directed" if graph.directed else "symmetric"
    protocol = study(graph.users, graph.groups and grouping(graph), ties=ties, **settings)
    lists = whole_graph(graph).lists
    return [
        run_study(protocol, lists, KeyedRandomness(seed), answered and answered(seed)).result
        for seed in range(count)
    ]


def coverage(results, name, truth):
    return np.mean([r.estimates[name].low <= truth <= r.estimates[name].high for r in results])


def by_definition(name, xs):
    """The sum, over every place where the subgraph could be, of the product over its sides."""
    users, total = range(len(xs)), 0.0
    if name == "cycles_4":
        for a, b, c, d in itertools.permutations(users, 4):
            total += xs[a, b] * xs[b, c] * xs[c, d] * xs[d, a] / 8
    elif name == "cliques_4":
        for corners in itertools.combinations(users, 4):
            total += math.prod(xs[pair] for pair in itertools.combinations(corners, 2))
    else:
        for a, b in itertools.combinations(users, 2):
            for tips in itertools.combinations(set(users) - {a, b}, int(name[-1])):
                total += xs[a, b] * math.prod(xs[a, tip] * xs[b, tip] for tip in tips)
    return total


@pytest.mark.parametrize("name", SUBGRAPHS)
def test_true_subgraph_counts_follow_their_definitions(name):
    graph = nx.gnp_random_graph(10, 0.7, seed=2)
    found = hushgraph.exact(graph, measure=name)[name]
    assert found == by_definition(name, nx.to_numpy_array(graph)) > 0


@pytest.mark.parametrize("name", SUBGRAPHS)
def test_noisy_counts_and_their_slopes_follow_the_definitions(name):
    bits = nx.to_numpy_array(nx.gnp_random_graph(8, 0.6, seed=3), dtype=np.float32)
    graph, shape = FlippedGraph(bits, Flips(1.5)), SUBGRAPHS[name][0]
    xs = graph.xs(np.arange(8))
    count = by_definition(name, xs)
    assert shape.count(graph) == pytest.approx(count)
    for pair in (0, 5), (6, 2), (3, 4):
        raised = xs.copy()
        raised[pair] = raised[pair[::-1]] = xs[pair] + 1
        slope = shape.slopes(graph, *np.array(pair)[:, None])[0]
        assert slope == pytest.approx(by_definition(name, raised) - count, rel=1e-4)


@pytest.mark.parametrize("name", ["cycles_4", "triangles_2", "triangles_3", "cliques_4"])
def test_subgraph_counts_are_unbiased_over_every_pattern_of_flips(name):
    graph, flips = nx.complete_graph(5), Flips(1)
    graph.remove_edge(0, 1)
    pairs, mean = np.triu_indices(5, 1), 0.0
    true_bits = nx.to_numpy_array(graph)[pairs]
    for sent in itertools.product((0, 1), repeat=10):
        bits = np.zeros((5, 5), np.float32)
        bits[pairs] = sent
        chance = np.where(true_bits == sent, 1 - flips.p, flips.p).prod()
        mean += chance * SUBGRAPHS[name][0].count(FlippedGraph(bits + bits.T, flips))
    assert mean == pytest.approx(hushgraph.exact(graph, measure=name)[name])


@pytest.mark.parametrize("epsilon", [1, 3])
def test_subgraph_intervals_cover_and_are_not_much_too_wide(epsilon):
    graph, names = school(size=15), ["cycles_4", "triangles_2", "cliques_4"]
    results = trials(graph, 100, measure=names, epsilon=epsilon)
    for name, truth in true_values(whole_graph(graph), names).items():
        found = [result.estimates[name] for result in results]
        rmse = math.sqrt(np.mean([(each.value - truth) ** 2 for each in found]))
        assert coverage(results, name, truth) >= 0.93
        assert np.mean([each.high - each.value for each in found]) < 2 * 1.96 * rmse


@pytest.mark.parametrize(("name", "users"), [("cycles_4", 8001), ("cliques_4", 2501)])
def test_a_roster_too_large_for_a_subgraph_is_refused(name, users):
    study(users - 1, measure=[name])
    with pytest.raises(InvalidStudy, match=f"{name} can be measured on at most {users - 1:,}"):
        study(users, measure=[name])


@pytest.mark.parametrize("directed", [False, True])
def test_without_noise_groups_give_the_true_table(directed):
    """The noise has mean 0 and the cells are linear in it, so they are unbiased."""
    graph = school(directed)
    whole, ties = whole_graph(graph), "directed" if directed else "symmetric"
    protocol = study(graph.users, grouping(graph), protocol="groups", ties=ties, epsilon=20)
    result = run_study(protocol, whole.lists, Noiseless()).result
    for row, true in zip(result.tables["mixing"], whole.mixing(), strict=True):
        found = {**row, "ties": row["ties"].value, "density": row["density"].value}
        assert found == true | {"density": pytest.approx(true["density"], rel=1e-12)}
    reference = nx.DiGraph(zip(whole.lists.holders, whole.lists.friends, strict=True))
    nx.set_node_attributes(reference, dict(enumerate(graph.groups.of_user)), "class")
    expected = nx.attribute_assortativity_coefficient(reference, "class")
    assert whole.assortativity == pytest.approx(expected)
    assert result.estimates["assortativity"].value == pytest.approx(expected, rel=1e-5)
    assert result.estimates["within_share"].value == pytest.approx(whole.within_share)


@pytest.mark.parametrize("directed", [False, True])
def test_intervals_for_groups_cover(directed):
    graph, names = school(directed), ["edges", "within_share", "assortativity"]
    whole = whole_graph(graph)
    results = trials(graph, 200, protocol="groups")
    for name, truth in true_values(whole, names).items():
        assert coverage(results, name, truth) >= 0.92, name
    errors = [STATISTICS["mixing"].compare(r.tables["mixing"], whole.mixing()) for r in results]
    assert np.mean([error.coverage for error in errors]) >= 0.93


def test_a_group_in_which_nobody_answers_has_no_pairs_and_any_density():
    graph = school()
    (result,) = trials(graph, 1, lambda _: (graph.groups.of_user > 0) * 1, protocol="groups")
    first = result.tables["mixing"][0]
    assert (first["pairs"], first["density"].low, first["density"].high) == (0, 0, 1)


def test_a_cell_that_noise_takes_past_its_pairs_is_not_shown_as_certain():
    ties, variances, pairs = np.array([[68.0]]), np.array([[376.0]]), np.array([[20]])
    table = GroupTies.pool([GroupTies(["a"], ties, variances, pairs, True)]).tables["mixing"]
    shown = {name: table_row(table[0])[name].shown for name in ("ties", "density")}
    assert (shown["ties"].value, shown["ties"].low, shown["density"].low) == (20, 0, 0)


def test_a_count_larger_than_its_group_is_set_aside():
    graph = school()
    protocol = study(graph.users, grouping(graph), protocol="groups")
    (sent,) = run_study(protocol, whole_graph(graph).lists, KeyedRandomness(0)).reports
    assert protocol.conclude([sent]).set_aside == 0
    sent["groups"][5, 0] = 100
    assert protocol.conclude([sent]).set_aside == 1


def test_mutual_pairs_are_unbiased_over_every_pattern_of_flips():
    graph = nx.DiGraph([(0, 1), (1, 0), (1, 2), (3, 0), (2, 3), (3, 2), (0, 2)])
    lists = whole_graph(hushgraph.read_graph(graph, ties="directed")).lists
    protocol = study(4, protocol="mutual-pairs", ties="directed")
    true_rows = protocol.report(1, lists, None, Noiseless()).all_rows
    p, mean = protocol.flips.p, 0.0
    for rows in itertools.product(range(2), range(4), range(8)):
        data = np.array(rows, np.uint8)
        flipped = int(np.bitwise_count(data ^ true_rows.data).sum())
        first = Reports(lists.users, rows=PackedRows(starts_of(true_rows.sizes), data))
        second = protocol.report(2, lists, protocol.announce([first]), Noiseless())
        found = protocol.conclude([first, second]).estimates["mutual_pairs"].value
        mean += p**flipped * (1 - p) ** (6 - flipped) * found
    assert mean == pytest.approx(2)


def test_reciprocity_is_covered_and_its_truth_is_networkxs():
    graph = school(directed=True)
    whole = whole_graph(graph)
    reference = nx.DiGraph(zip(whole.lists.holders, whole.lists.friends, strict=True))
    truth = true_values(whole, ["reciprocity", "transitive_triplets"])
    assert truth["reciprocity"] == pytest.approx(nx.reciprocity(reference))
    matrix = nx.to_numpy_array(reference)
    assert truth["transitive_triplets"] == (matrix @ matrix * matrix).sum()
    results = trials(graph, 800, measure=["reciprocity"], epsilon=2)
    assert coverage(results, "reciprocity", truth["reciprocity"]) >= 0.93


@pytest.mark.parametrize("spec", ["ba:600:4", "er:300:0", "er:50:1"])
@pytest.mark.parametrize("epsilon", [0.1, 1, 8])
def test_the_band_holds_the_whole_degree_distribution(spec, epsilon):
    graph = hushgraph.read_graph(spec)
    truth, compare = (
        whole_graph(graph).degree_distribution(),
        STATISTICS["degree_distribution"].compare,
    )
    results = trials(graph, 30, measure=["degree_distribution"], epsilon=epsilon)
    errors = [compare(result.tables["degree_distribution"], truth) for result in results]
    assert np.mean([error.coverage for error in errors]) >= 0.93
    if epsilon == 8:
        assert max(error.distance for error in errors) < 0.08
        assert max(error.half_width for error in errors) < 0.25


@pytest.mark.parametrize(("epsilon", "fewest"), [(0.02, 2), (2, 3), (8, 5)])
def test_the_distributions_bins_tile_the_degrees_and_are_wide_enough_to_use(epsilon, fewest):
    graph = hushgraph.read_graph("ba:3000:4")
    (result,) = trials(graph, 1, measure=["degree_distribution"], epsilon=epsilon)
    rows = result.tables["degree_distribution"]
    assert fewest <= len(rows) <= 20
    assert [row["from_degree"] for row in rows] + [3000] == [0] + [r["degree"] + 1 for r in rows]
    assert sum(row["share"].value for row in rows) == pytest.approx(1)
    useful = [row["share"].high - row["share"].low <= row["share"].value for row in rows]
    assert useful == [epsilon > 1] * len(rows)


TWO_GROUPS = Grouping.of("side", ["left", "right"], np.arange(3000) % 2)


@pytest.mark.parametrize(
    ("measure", "ties", "chosen", "rounds"),
    [
        ("density", "symmetric", "degrees", 1),
        ("degree_distribution,4-stars", "symmetric", "degrees", 1),
        ("density,within_share", "symmetric", "groups", 1),
        ("mixing,stars_2", "symmetric", "degrees+groups", 1),
        ("reciprocity", "directed", "mutual-pairs+nominations", 2),
        ("4-cycles", "symmetric", "local-rr", 1),
        ("cycles_4,transitivity", "symmetric", "local-rr+degrees", 1),
        ("clustering,mixing", "symmetric", "ranked+groups", 2),
        (None, "symmetric", "ranked+groups", 2),
    ],
)
def test_auto_takes_the_fewest_steps_and_spends_just_the_budget(measure, ties, chosen, rounds):
    protocol = study(3000, TWO_GROUPS, measure=measure and measure.split(","), ties=ties)
    assert (protocol.name, len(protocol.rounds)) == (chosen, rounds)
    parts = getattr(protocol, "parts", [protocol])
    assert sum(part.cost.friendship for part in parts) == pytest.approx(1)
    assert sum(part.cost.list for part in parts) == pytest.approx(protocol.cost.list)
    assert (protocol.parameters.groups is not None) == ("groups" in chosen)


def test_a_statistic_that_starts_out_hopeless_still_gets_a_share():
    usual = study(500, protocol="local-rr+degrees")
    asked = study(500, measure=["degree_distribution", "cycles_4"])
    assert asked.budget["degree"] > 4 * usual.budget["degree"]


def test_asking_for_density_gives_the_degree_more_of_the_budget():
    usual, asked = study(400), study(400, measure=["density", "triangles"])
    assert asked.budget["degree"] > 2 * usual.budget["degree"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"measure": ["reciprocity"]}, "only with --ties directed"),
        ({"measure": ["cycles_4"], "ties": "directed"}, "only with --ties symmetric"),
        ({"measure": ["mixing"]}, "give --groups"),
        ({"measure": ["diameter"]}, "no statistic 'diameter': choose from edges"),
        ({"measure": ["triangles"], "protocol": "degrees"}, "degrees does not estimate triangles"),
        ({"protocol": "degrees+degrees"}, "names degrees twice"),
        ({"protocol": "degrees+ranked"}, "a number of the same name"),
        ({"protocol": "degrees+nothing"}, "no protocol named nothing"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_the_cause(settings, cause):
    with pytest.raises(InvalidStudy, match=cause):
        study(100, **settings)


def test_a_combination_gives_the_same_result_through_each_devices_own_bytes():
    graph = school(directed=True, size=8)
    protocol = study(
        graph.users, grouping(graph), protocol="ranked+groups+mutual-pairs", ties="directed"
    )
    rng, reports = KeyedRandomness(4), []
    senders = [user for user in range(graph.users) if user != 3]
    for number in 1, 2:
        whole = number > 1 and protocol.read_broadcast(2, protocol.announce(reports).encode(), None)
        form, bodies = protocol.report_format(number, whole.head if whole else b""), []
        for user in senders:
            own = whole and protocol.read_broadcast(2, bytes(whole.download(user)), user)
            lists = FriendLists.of(user, graph.friends_of(user))
            bodies.append(form.encode(protocol.report(number, lists, own or None, rng)))
        reports.append(form.decode(senders, bodies))
    answered = np.where(np.arange(graph.users) == 3, 0, 2)
    batch = run_study(protocol, whole_graph(graph).lists, rng, answered).result
    assert protocol.conclude(reports) == batch
    assert {"transitive_triplets", "reciprocity", "assortativity"} <= batch.estimates.keys()
