"""What a device downloads: the digest, the absent, and the cap."""

import numpy as np
import pytest

import hushgraph
from hushgraph.graphs.counts import lists_of
from hushgraph_protocol import (
    FriendLists,
    InvalidStudy,
    KeyedRandomness,
    MalformedMessage,
    Settings,
    fix_parameters,
    limits,
    run_study,
)
from hushgraph_protocol.forecasts.population import Population, Shape
from hushgraph_protocol.protocols.ranked.degree_code import ladder_for
from hushgraph_protocol.wire.download_cap import HTTP_ALLOWANCE
from support.graphs import cliques, protocol_for

GRAPH, RNG = hushgraph.read_graph("ba:200:8"), KeyedRandomness(2)


def broadcast_of(protocol, graph=GRAPH, absent=()):
    lists = lists_of(graph).select(~np.isin(np.arange(graph.users), absent))
    return protocol.publication(protocol.report(1, lists, None, RNG)).broadcast


@pytest.mark.parametrize("teams", [1, 2])
def test_where_teams_read_each_other_one_digest_covers_everyones_rank_and_absence(teams):
    protocol = protocol_for(200, "ranked", teams=teams)
    broadcast = broadcast_of(protocol, absent=[3])
    shown = {protocol.read_broadcast(2, broadcast.download(u), u).digest for u in range(4, 30)}
    assert shown == {broadcast.digest}
    others = {broadcast_of(protocol, absent=[user]).digest for user in range(4, 12)}
    assert len(others - shown) == 8


@pytest.mark.parametrize("teams", [1, 2, 3])
def test_a_user_who_is_shown_as_absent_refuses_the_download(teams):
    protocol = protocol_for(200, "ranked", teams=teams)
    with pytest.raises(MalformedMessage, match="leaves this user out"):
        protocol.read_broadcast(2, broadcast_of(protocol, absent=[3]).download(3), 3)


def test_absent_friends_are_counted_on_the_team_that_a_user_reads():
    protocol, absent = protocol_for(200, "ranked", teams=2, epsilon=20), np.arange(0, 200, 3)
    answered, teams = np.where(np.arange(200) % 3, 2, 0), protocol.design.teams.team_of
    second = run_study(protocol, lists_of(GRAPH), RNG, answered).reports[1]
    true = [
        np.isin(GRAPH.friends_of(u), absent[teams[absent] != teams[u]]).sum() for u in second.users
    ]
    assert second["absent"].tolist() == true
    assert sum(true) > 100


def test_a_broadcast_that_falsely_says_nobody_is_absent_gets_no_count():
    protocol = protocol_for(200, "ranked", teams=2)
    download = bytearray(broadcast_of(protocol, absent=range(100)).download(150))
    assert download[8] == 1
    download[8] = 0
    lying = protocol.read_broadcast(2, bytes(download), 150)
    assert protocol.report(2, FriendLists.of(150, range(100)), lying, RNG)["absent"] == [0]


@pytest.mark.parametrize("teams", [1, 2, 3])
def test_a_download_of_any_other_length_is_refused(teams):
    protocol = protocol_for(200, "ranked", teams=teams)
    download = broadcast_of(protocol).download(150)
    for wrong in (download + b"\0", *(download[:size] for size in range(0, len(download), 7))):
        with pytest.raises(MalformedMessage):
            protocol.read_broadcast(2, wrong, 150)


@pytest.mark.parametrize("teams", [None, 1, 3])
def test_a_denser_graph_than_the_forecast_costs_accuracy_and_not_bytes(teams):
    graph, cap = cliques(150, 4), 2500
    free, capped = (
        hushgraph.simulate(
            graph, protocol="ranked", teams=teams, max_download=most, trials=n, seed=1, workers=1
        ).results[0]
        for most, n in ((None, 1), (cap, 12))
    )
    assert cap - HTTP_ALLOWANCE < capped.traffic.download.max <= cap < free.traffic.download.max
    found = capped.statistics["triangles"]
    assert abs(found.relative_bias) < 4 * found.relative_bias_se
    assert found.relative_half_width > free.statistics["triangles"].relative_half_width


def test_a_device_refuses_more_than_the_cap_in_its_terms():
    graph, settings = cliques(150, 4), {"teams": 2, "rows": "full"}
    broadcast = broadcast_of(protocol_for(600, "ranked", **settings), graph)
    last = int(broadcast.needs(np.arange(600)).argmax())
    device = protocol_for(600, "ranked", max_download="3kB", **settings)
    with pytest.raises(MalformedMessage, match="longer than the study's terms allow"):
        device.read_broadcast(2, broadcast.download(last), last)


def test_a_cap_that_is_too_small_is_refused_with_the_least_that_works():
    with pytest.raises(InvalidStudy, match="the least that works") as refusal:
        fix_parameters(Settings(max_download="10kB"), 1_000_000)
    least = int(str(refusal.value).split()[-1])
    assert fix_parameters(Settings(max_download=least), 1_000_000).options["teams"] == 16
    with pytest.raises(InvalidStudy):
        fix_parameters(Settings(max_download=least - 1), 1_000_000)


def test_a_tighter_cap_takes_more_teams():
    caps = ["100MB", "1MB", "300kB"]
    teams = [fix_parameters(Settings(max_download=cap), 10**6).options["teams"] for cap in caps]
    assert 2 == teams[0] < teams[1] < teams[2]


@pytest.mark.parametrize(
    ("users", "epsilon"), [(30_000, 20), (2_000_000, 1), (limits.MAX_USERS, 0.01)]
)
def test_by_default_no_download_passes_2_megabytes(users, epsilon):
    protocol = protocol_for(users, "ranked", epsilon=epsilon)
    dense = Population.of_shape(Shape.guessed(users, 1000, None, None))
    largest = protocol.expected_sizes(dense, 1)[1].download.largest
    assert largest <= protocol.download_limit == 2_000_000 - HTTP_ALLOWANCE


def test_the_finest_degree_codes_of_the_largest_roster_fit_a_byte():
    assert len(ladder_for(limits.MAX_USERS, 1)) <= 256


def test_a_lifted_cap_still_keeps_the_rows_within_what_a_device_accepts():
    protocol = protocol_for(1_000_000, "ranked", max_download="1GB")
    dense = Population.of_shape(Shape.guessed(1_000_000, 3000, None, None))
    largest = protocol.expected_sizes(dense, 1)[1].download.largest
    assert 0.99 < largest / limits.MAX_DOWNLOAD_BYTES <= 1
