"""A few users send anything that the format accepts, and the rest are honest."""

import math
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np
import pytest

from hushgraph.graphs.counts import lists_of
from hushgraph_protocol import KeyedRandomness, Laplace, Settings, run_study
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.protocols.ranked.support import support_for
from hushgraph_protocol.protocols.ranked.teams import Teams
from hushgraph_protocol.statistics import naming_everyone, screening
from hushgraph_protocol.statistics.pooling import pool
from support.graphs import bipartite, cliques, graph_of, protocol_for
from support.societies import school, town

TOWN = town()
SMALL = town(300, 30)
NAMES = ["ranked", "local-rr+degrees", "degrees", "local-rr", "local-2rounds+lap", "local-lap"]
HARD = {
    "no friends": graph_of(60, []),
    "a clique": cliques(150, 1),
    "a clique among loners": cliques(100, 1, users=400),
    "a star": bipartite(1, 699),
    "hubs": bipartite(8, 400),
    "a town": SMALL,
}


@pytest.fixture
def liars(benchmark):
    return benchmark("liars")


def study_with(liars, protocol, graph, user, *lies):
    reports = []
    for number in range(len(protocol.rounds)):
        lie = lies[number] if number < len(lies) else liars.Lie()
        reports = liars.Liar(protocol, lists_of(graph), user, reports).tell(lie)
    return protocol.conclude(reports)


@pytest.mark.parametrize(
    ("name", "ties", "round_1", "round_2"),
    [
        ("ranked", "symmetric", {"numbers": {"degree": TOWN.users - 1}}, {}),
        ("ranked", "directed", {"numbers": {"degree": math.inf}}, {}),
        ("ranked", "directed", {"numbers": {"degree": -math.inf}}, {}),
        ("ranked", "directed", {"ones": 1}, {}),
        ("ranked", "directed", {"ones": 0}, {}),
        ("ranked", "symmetric", {}, {"numbers": {"triangles": math.inf}}),
        ("ranked", "directed", {}, {"numbers": {"triangles": -math.inf}}),
        ("ranked", "symmetric", {}, {"numbers": {"absent": 40}}),
        ("ranked", "symmetric", {}, {"numbers": {"absent": -40}}),
        ("degrees", "symmetric", {"numbers": {"degree": math.inf}}, {}),
        ("local-rr", "symmetric", {"ones": 1}, {}),
        ("local-lap", "symmetric", {}, {"numbers": {"stars_2": math.inf}}),
        ("local-2rounds", "symmetric", {}, {"numbers": {"triangles": -math.inf}}),
    ],
)
def test_a_report_that_cannot_be_true_counts_as_a_dropout(liars, name, ties, round_1, round_2):
    options = {"rows": "full"} if name == "ranked" else {}
    protocol, user = protocol_for(TOWN.users, name, ties=ties, epsilon=2, **options), TOWN.users - 1
    result = study_with(liars, protocol, TOWN, user, liars.Lie(**round_1), liars.Lie(**round_2))
    answered = np.full(TOWN.users, 2)
    answered[user] = 0 if round_1 else 1
    dropped = run_study(protocol, lists_of(TOWN), KeyedRandomness(7), answered).result
    assert (result.set_aside, dropped.set_aside) == (1, 0)
    assert (result.estimates, result.reported) == (dropped.estimates, dropped.reported)
    assert "1 report could not be true and was set aside" in " ".join(result.notes)


def test_the_other_rows_expose_a_false_degree_in_one_round(liars):
    protocol = protocol_for(SMALL.users, "local-rr+degrees", epsilon=4, split=(1, 3))
    assert study_with(liars, protocol, SMALL, 0, liars.Lie({"degree": 280})).set_aside == 1


def test_a_degree_that_is_just_possible_counts_only_as_far_as_the_rows_support_it(liars):
    protocol, hub = protocol_for(TOWN.users, "ranked", epsilon=2), int(TOWN.degrees.argmax())
    liar = liars.Liar(protocol, lists_of(TOWN), hub)
    claim = int(liar.furthest(lambda x: liars.Lie({"degree": x}), TOWN.degrees[hub], TOWN.users))
    honest, false = (
        study_with(liars, protocol, TOWN, hub, lie)
        for lie in (liars.Lie(), liars.Lie({"degree": claim}))
    )
    added = 2 * (false.estimates["edges"].value - honest.estimates["edges"].value)
    assert false.set_aside == 0
    assert 0 < added < 0.8 * (claim - liar.honest["degree"][hub])
    assert ["count only as many" in " ".join(r.notes) for r in (honest, false)] == [False, True]


def test_one_liar_moves_a_symmetric_study_little(liars):
    """The graph has about as many triangles and 2-stars as facebook's, on which 20% is promised."""
    moves = liars.worst_moves(cliques(80, 25), Settings(protocol="ranked"), 1, (1, 0.25, 0.06))
    assert 0.01 < moves["triangles"][0] < 0.2
    assert 0.01 < moves["stars_2"][0] < 0.2


@pytest.mark.parametrize("name", ["ranked", "degrees", "local-rr+degrees"])
def test_a_large_move_in_a_directed_study_is_flagged(liars, name):
    """With two teams this town's error is so large that a 20% move is within its noise."""
    options = {"teams": 1} if name == "ranked" else {}
    settings = Settings(protocol=name, ties="directed", epsilon=2, **options)
    moves = liars.worst_moves(town(700, 35), settings, 1, (1, 0.25, 0.06, 0.02))
    assert moves["stars_2"][0] > 0.2
    assert all(unflagged < 0.2 for _, unflagged in moves.values())


def test_a_flag_names_the_statistic_and_does_not_advise_a_larger_epsilon(liars):
    protocol = protocol_for(SMALL.users, "ranked", ties="directed")
    last = int(protocol.design.reader.keys(np.arange(SMALL.users), None).argmax())
    claims = liars.Lie({"degree": SMALL.users - 1}), liars.Lie({"triangles": 3000 * 2**20})
    notes = " ".join(study_with(liars, protocol, SMALL, last, *claims).notes)
    assert "Doubtful: One report dominates the transitive_triplets" in notes
    assert "larger ε" not in notes


@pytest.mark.parametrize("name", ["local-lap", "local-2rounds"])
def test_a_report_that_sets_everyones_noise_is_flagged(liars, name):
    result = study_with(
        liars, protocol_for(TOWN.users, name, ties="directed"), TOWN, 0, liars.Lie({"degree": 1199})
    )
    assert "One report sets the degree bound" in " ".join(result.notes)


@pytest.mark.parametrize("epsilon", [1, 4])
@pytest.mark.parametrize(
    "name", ["local-rr", "local-rr+degrees", "groups", "local-lap", "mutual-pairs+nominations"]
)
def test_five_who_name_everyone_do_not_hide_each_other(liars, name, epsilon):
    graph = replace(school(132), groups=Partition("year", ("1", "2", "3"), np.arange(132) % 3))
    settings = Settings(protocol=name, epsilon=epsilon)
    assert liars.share_flagged(graph, settings, 5, trials=12) == 1
    assert liars.share_flagged(graph, settings, 0, trials=12) == 0


@pytest.mark.parametrize("name", ["local-2rounds", "arr-2rounds", "group-rr"])
def test_the_published_protocols_flag_them_too(liars, name):
    assert liars.share_flagged(school(132), Settings(protocol=name, epsilon=4), 5, trials=4) == 1


@pytest.mark.parametrize("bits", [10, 40, 150])
def test_lists_of_the_longest_ordinary_length_raise_few_alarms(bits):
    parameters = protocol_for(201, "local-rr", ties="directed").parameters
    dice, p, alarms = np.random.default_rng(0), 0.3, 0
    for _ in range(400):
        named = dice.hypergeometric(50, 150, bits, size=201)
        ones = dice.binomial(named, 1 - p) + dice.binomial(bits - named, p)
        found = naming_everyone.naming_everyone(naming_everyone.row_odds(ones, bits, p, parameters))
        alarms += len(pool([found]).doubts)
    assert alarms / 400 <= naming_everyone.FALSE_ALARMS


@pytest.mark.parametrize("p", [0.45, 0.27, 0.02])
@pytest.mark.parametrize(("users", "most"), [(3, 1), (10, None), (24, None), (24, 5), (62, None)])
def test_no_ordinary_list_expects_a_whole_row_to_raise_the_odds(users, most, p):
    parameters = protocol_for(users, "flipped-list", ties="directed", max_friends=most).parameters
    ratios = np.exp(naming_everyone.whole_row_odds(np.arange(users), p, parameters))

    def mean_ratio(names):
        bits = [[p, 1 - p]] * names + [[1 - p, p]] * (users - 1 - names)
        return reduce(np.convolve, bits) @ ratios

    means = [mean_ratio(n) for n in range(int(naming_everyone.ordinary_names(parameters)) + 1)]
    assert max(means) == pytest.approx(1)
    assert means[-1] == pytest.approx(1)


def test_short_lists_do_not_outvote_a_few_full_ones_in_ten_classes():
    parameters = protocol_for(24, "flipped-list", ties="directed").parameters
    dice, p = np.random.default_rng(0), 1 / (1 + math.e)

    def share_doubted(names):
        ones = dice.binomial(names, 1 - p, (200, 240)) + dice.binomial(23 - names, p, (200, 240))
        odds = naming_everyone.whole_row_odds(ones, p, parameters)
        return np.mean([len(pool([naming_everyone.naming_everyone(each)]).doubts) for each in odds])

    assert share_doubted(np.where(np.arange(240) < 12, 23, dice.poisson(3.5, 240))) >= 0.9
    assert share_doubted(np.full(240, 12)) <= naming_everyone.FALSE_ALARMS


def test_two_liars_do_not_hide_each_other():
    terms = np.array([500.0, 500, *[10] * 100])
    assert screening.dominance("triangles", terms, 1, directed=False)


def test_the_largest_of_several_like_reports_raises_no_doubt():
    terms = np.array([60.0, 55, 50, 45, 40, 35, *[1] * 100])
    assert not screening.dominance("triangles", terms, 1, directed=False)


def test_an_honest_town_raises_no_doubt(liars):
    for name, ties in product(NAMES, ("symmetric", "directed")):
        result = run_study(
            protocol_for(TOWN.users, name, ties=ties), lists_of(TOWN), KeyedRandomness(0)
        ).result
        assert not liars.is_flagged(result), (name, ties)


def set_aside(graph, name, seed, **settings):
    protocol = protocol_for(graph.users, name, hash_seed=seed, **settings)
    answered = np.where(np.arange(graph.users) % 3 == 1, seed % 3, 2)
    reports, lists = [], lists_of(graph)
    for number in range(1, len(protocol.rounds) + 1):
        broadcast = protocol.announce(reports) if reports else None
        lists = lists.only(answered[lists.users] >= number)
        lists = lists.only(broadcast.admitted(lists.users)) if broadcast else lists
        reports.append(protocol.report(number, lists, broadcast, KeyedRandomness(seed)))
    return sum(map(len, reports)) - sum(map(len, protocol.screen(reports)))


FORMS = [
    *({"name": name} for name in NAMES),
    {"name": "ranked", "rows": "sketch"},
    {
        "name": "ranked",
        "rows": "sketch",
        "teams": 3,
        "width": 2,
        "hub_width": 2,
        "least_friends": 1,
    },
    {"name": "ranked", "rows": "sketch", "ties": "directed"},
]


@pytest.mark.parametrize("shape", HARD)
def test_honest_hubs_and_cliques_are_not_set_aside(shape):
    for seed, (form, epsilon) in enumerate(product(FORMS, (0.2, 1, 4, 20))):
        assert set_aside(HARD[shape], seed=seed, epsilon=epsilon, **form) == 0, (form, epsilon)


@pytest.mark.parametrize("loners", [0, 2500])
def test_honest_hubs_who_share_their_friends_are_not_trimmed(loners):
    """Each seed is the first of 400 to deal so many of the 20 hubs to one team."""
    graph = graph_of(5020 + loners, product(range(20), range(20, 5020)))
    for crowded in (14, 16):
        seed = next(
            s for s in range(400) if (Teams(graph.users, 2, s).team_of[:20] == 0).sum() >= crowded
        )
        protocol = protocol_for(graph.users, "ranked", hash_seed=seed)
        first = protocol.report(1, lists_of(graph), None, KeyedRandomness(seed))
        support = support_for(protocol.design, first)
        assert (first["degree"][support.senders] <= support.most_claimed(0.01)).all()


@pytest.mark.parametrize("shape", ["no friends", "a clique"])
def test_false_alarms_are_rarer_than_whatever_rate_is_promised(shape, monkeypatch):
    """One in 10,000 is too rare to count, so the same formulas are held to a rate of one in 2."""
    monkeypatch.setattr(screening, "FALSE_ALARMS", 0.5)
    alarms = [set_aside(HARD[shape], "ranked", seed, epsilon=2) > 0 for seed in range(90)]
    assert 0 < np.mean(alarms) < 0.5


def binomial(bits, p):
    return {k: math.comb(bits, k) * p**k * (1 - p) ** (bits - k) for k in range(bits + 1)}


def laplace_above(noise, size):
    decay, least = math.exp(-noise.rate), math.floor(size) + 1
    return decay**least / (1 + decay) if least > 0 else 1 - decay ** (1 - least) / (1 + decay)


@pytest.mark.parametrize("epsilon", [0.02, 0.5, 8])
@pytest.mark.parametrize("users", [1, 1000])
def test_a_degrees_margins_hold_the_exact_tails_closely(users, epsilon):
    noise, allowed, tails = Laplace(1, epsilon), screening.false_alarm(users), []
    assert laplace_above(noise, screening.laplace_margin(noise, users)) <= allowed
    for bits, p in product((2, 20, 200, 1000), (0.05, 0.3, 0.42, 0.47, 0.5, 0.7)):
        margin, chances = screening.degree_margin(noise, allowed, bits, 3), binomial(bits, p)
        tails.append(
            sum(chances[k] * laplace_above(noise, margin - 3 * (k - p * bits)) for k in chances)
        )
    assert allowed / 3 < max(tails) <= allowed


def test_a_rows_margins_hold_the_exact_tails():
    users, bits, p = 1000, 300, 0.4
    allowed, chances = screening.false_alarm(users), np.array(list(binomial(bits, p).values()))
    ones = np.arange(bits + 1)
    assert chances[ones - p * bits > screening.sum_margin(bits, users)].sum() <= allowed
    kept = screening.possible_rows(ones, np.full(bits + 1, bits), p, 0, users)
    assert allowed / 100 < chances[~kept].sum() <= 2 * allowed
