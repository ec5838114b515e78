"""The count has no bias, its error is as the formulas say, and its interval covers the truth."""

import math
from functools import cache
from itertools import count, product

import numpy as np
import pytest

import hushgraph
from hushgraph.graphs.counts import lists_of
from hushgraph_protocol import KeyedRandomness, Reports, run_study
from hushgraph_protocol.core.randomness import Noiseless
from hushgraph_protocol.protocols.order import shuffled_places
from hushgraph_protocol.protocols.ranked.interval import noise_in
from hushgraph_protocol.wire.reports import PackedRows
from support.graphs import bipartite, cliques, graph_of, protocol_for
from support.ranked_rounds import answers_of, pairs_of, reseeded

KITE = graph_of(5, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)])


def every_deal(users, teams):
    """One seed for each way to deal the users into teams."""
    seeds = {}
    sizes = [len(range(team, users, teams)) for team in range(teams)]
    ways = math.factorial(users) // math.prod(map(math.factorial, sizes))
    for seed in count():
        seeds.setdefault((shuffled_places(seed, users, "teams") % teams).tobytes(), seed)
        if len(seeds) == ways:
            return list(seeds.values())
    raise AssertionError


def every_flip(protocol, first):
    """Each way in which the cells that hold a pair can be flipped, with its chance."""
    rows, users, p = protocol.design.rows, first.users, protocol.design.rows.flips.p
    owners, others = np.nonzero(rows.owners(users[:, None], users) == users[:, None])
    owners, others = owners[owners != others], others[owners != others]
    cells = rows.cells(owners, others, np.ones(len(owners), np.uint8))
    for flips in product((0, 1), repeat=len(cells)):
        data = first.rows.data.copy()
        np.bitwise_xor.at(data, first.rows.starts[owners], (flips << cells).astype(np.uint8))
        chance = p ** sum(flips) * (1 - p) ** (len(flips) - sum(flips))
        yield Reports(users, first.numbers, PackedRows(first.rows.starts, data)), chance


@pytest.mark.parametrize(("teams", "users"), [(1, 4), (2, 5), (3, 5)])
def test_full_rows_are_exactly_unbiased_over_every_deal_and_every_flip(teams, users):
    """The noise in round 2 is symmetric, so it is left out."""
    lists, means = lists_of(KITE.subgraph(np.arange(users))), []
    settled = protocol_for(users, "ranked", teams=teams, rows="full", degree_step=1)
    for protocol in (reseeded(settled, seed) for seed in every_deal(users, teams)):
        means.append(0)
        for first, chance in every_flip(protocol, protocol.report(1, lists, None, Noiseless())):
            second = protocol.report(2, lists, protocol.publication(first).broadcast, Noiseless())
            means[-1] += chance * protocol.answers([first, second]).counts.sum()
    assert np.mean(means) == pytest.approx(2)
    assert (np.ptp(means) > 1) == (teams > 1)


@pytest.mark.parametrize(
    "settings", [{"width": 2}, {"epsilon": 4}, {"teams": 2, "max_download": "5kB"}], ids=str
)
def test_sketched_weights_average_1_for_friends_and_0_for_strangers(settings, benchmark):
    graph, settings = cliques(30, 100), {"rows": "sketch", **settings}
    biases = [benchmark("ranked_exact").measured_bias(graph, at, **settings) for at in range(15)]
    assert abs(np.mean(biases)) < 0.005 + 3 * np.std(biases) / math.sqrt(15) < 0.025

    protocol = protocol_for(graph.users, "ranked", **settings)
    publication = protocol.publication(
        protocol.report(1, lists_of(graph), None, KeyedRandomness(0))
    )
    rows = publication.broadcast.parts[0].rows
    ranks, clique = np.arange(len(rows.ranking))[::2], rows.ranking.users[::2] // 30
    each = np.arange(len(ranks))
    weights = rows.among(ranks).owned(each, each) / publication.scaling.gain
    strangers = weights[clique[:, None] != clique]
    assert abs(strangers.mean()) < 4 * strangers.std() / math.sqrt(len(strangers))


@pytest.mark.parametrize(
    "settings",
    [{"teams": 1, "epsilon": 2}, {"teams": 2, "rows": "sketch"}, {"teams": 3, "epsilon": 4}],
    ids=str,
)
def test_errors_have_mean_0_and_the_variance_of_the_formulas(settings, benchmark):
    graph, protocol = cliques(25, 8), protocol_for(200, "ranked", **settings)
    studies = (answers_of(reseeded(protocol, seed), lists_of(graph), seed) for seed in range(120))
    errors = [answers.counts.sum() - 8 * math.comb(25, 3) for answers in studies]
    exact = np.mean(
        [benchmark("ranked_exact").exact_parts(graph, s, **settings).variance for s in range(3)]
    )
    assert abs(np.mean(errors)) < 4 * math.sqrt(exact / 120)
    assert 0.65 < np.mean(np.square(errors)) / exact < 1.35


def together(users, *graphs):
    return graph_of(users, [pair for graph in graphs for pair in pairs_of(graph)])


SHAPES = {
    "communities": lambda: hushgraph.read_graph("example"),
    "preferential": lambda: hushgraph.read_graph("ba:2000:10"),
    "empty": lambda: graph_of(200, []),
    "cliques": lambda: cliques(40, 5),
    "blocks": lambda: bipartite(100, 100, 4),
    "hubs": lambda: bipartite(20, 1000),
    "a core": lambda: cliques(100, 1, users=3000),
    "hubs among others": lambda: together(
        2000, bipartite(40, 400), hushgraph.read_graph("er:2000:0.02")
    ),
    "a core with followers": lambda: together(
        1500, cliques(100, 1), bipartite(100, 200), hushgraph.read_graph("er:1500:0.03")
    ),
    "a core beside cliques": lambda: graph_of(
        2600,
        [
            *pairs_of(together(200, cliques(50, 1), bipartite(50, 150))),
            *((j + 200, k + 200) for j, k in pairs_of(cliques(40, 60))),
        ],
    ),
}
shape = cache(lambda name: SHAPES[name]())


@pytest.mark.parametrize("epsilon", [0.5, 1, 4])
@pytest.mark.parametrize("name", SHAPES)
def test_the_intervals_variance_is_near_the_exact_one(name, epsilon, benchmark):
    """The interval's is itself an estimate, and noisiest at a small ε, so there it is averaged."""
    ratios = []
    for seed in range(3 if epsilon < 1 else 1):
        exact = benchmark("ranked_exact").exact_parts(shape(name), seed, epsilon=epsilon)
        ratios.append(noise_in([exact.protocol.answers(exact.reports)]).variance / exact.variance)
    assert 0.95 < math.sqrt(np.mean(ratios)) < 1.5


@pytest.mark.parametrize("ties", ["symmetric", "directed"])
def test_intervals_cover_the_truth_where_hubs_make_the_error_far_from_normal(ties, benchmark):
    graph = bipartite(1, 200)
    if ties == "directed":
        graph = benchmark("hard_graphs").graph_of(300, product(range(300), range(10)), True)
    result = hushgraph.simulate(graph, protocol="ranked", ties=ties, trials=250, seed=0, workers=1)
    for row in result.records():
        assert not row["defined"] or row["coverage"] >= 0.92, row


@pytest.mark.parametrize("epsilon", [0.01, 1, 20])
@pytest.mark.parametrize("ties", ["symmetric", "directed"])
@pytest.mark.parametrize("teams", [2, 3])
def test_a_study_in_which_a_whole_team_stays_away_still_ends(teams, ties, epsilon):
    protocol = protocol_for(12, "ranked", teams=teams, ties=ties, epsilon=epsilon, rows="sketch")
    answered = np.where(protocol.design.teams.team_of == 1, 0, 2)
    result = run_study(protocol, lists_of(cliques(6, 2)), KeyedRandomness(0), answered).result
    found = result.estimates["triangles"]
    assert math.isfinite(found.high)
    assert found.low <= found.value <= found.high
