"""The lab against a real collector. Noise is the system's, so bounds allow for one in 10^8."""

import base64
import itertools
import json
import math
from contextlib import closing

import httpx
import numpy as np
import pytest
from scipy.stats import binom

from hushgraph.analyst import Analyst
from hushgraph.demo import attack, cheats, device_view, graph_view
from hushgraph.demo.lab import Lab
from hushgraph.demo.menu import MENU
from hushgraph.demo.town import Town, made_up
from hushgraph_client import Ledger
from hushgraph_protocol import KeyedRandomness
from support.collector import collector_in_thread

USERS = 40
TOWN = Town(made_up().subgraph(np.arange(USERS)))
WITH_BITS = ["auto", "ranked-full", "local-rr", "local-2rounds"]
TWO_ROUNDS = ["ranked-full", "ranked-teams", "ranked-sketch", "local-2rounds"]


@pytest.fixture(scope="module")
def collector(tmp_path_factory):
    with collector_in_thread(tmp_path_factory.mktemp("collector")) as started:
        yield started


@pytest.fixture
def lab(collector):
    with closing(Lab(TOWN, collector.analyst)) as fresh:
        yield fresh


@pytest.fixture(scope="module")
def runs(collector):
    """One run of every protocol, at ε = 2."""
    with closing(Lab(TOWN, collector.analyst)) as shared:
        return {entry: finished(shared, entry, 2) for entry in MENU}


def finished(lab, entry, epsilon):
    lab.start(entry, epsilon)
    lab.finish()
    return lab.runs[-1]


def device(run, user):
    return device_view.describe(TOWN, run.record, user)


@pytest.mark.parametrize("entry", MENU)
def test_the_bytes_shown_are_those_that_the_collector_stored(collector, runs, entry):
    run = runs[entry]
    view = device(run, 30)
    for number, report in enumerate(view["reports"], 1):
        stored = collector.analyst.reports(run.record.id, number)[30]
        parts = [bytes.fromhex(count["hex"]) for count in report["numbers"]]
        assert b"".join(parts) + bytes.fromhex(report["row"]) == stored and report["same_as_held"]
        for part, count in zip(parts, report["numbers"], strict=True):
            assert count["sent"] == int.from_bytes(part, "little", signed=True)
    assert view["friends"] == TOWN.graph.friends_of(30).tolist()


@pytest.mark.parametrize("entry", WITH_BITS)
def test_the_noisy_graph_is_the_bits_that_devices_sent(runs, entry):
    run, noisy = runs[entry], np.zeros((USERS, USERS), bool)
    for user in range(USERS):
        view = device(run, user)
        row = np.frombuffer(bytes.fromhex(view["reports"][0]["row"]), np.uint8)
        padding = 8 * len(row) - len(view["answers"])
        ones_in_padding = int(np.bitwise_count(row).sum()) - sum(yes for _, yes in view["answers"])
        assert 0 <= ones_in_padding <= padding < 8
        for other, yes in view["answers"]:
            noisy[user, other] = noisy[other, user] = yes
    view = graph_view.describe(TOWN, run.record, run.clues, 30)
    corner, order = view["corner"], TOWN.by_community
    for name, matrix in (("noisy", noisy), ("true", TOWN.matrix)):
        pairs = itertools.combinations(range(len(corner)), 2)
        lines = [[b, a] for a, b in pairs if matrix[corner[a], corner[b]]]
        assert sorted(view[name]["lines"]) == sorted(lines)
        whole = np.unpackbits(np.frombuffer(base64.b64decode(view[name]["whole"]), np.uint8))
        assert (whole.reshape(USERS, USERS) == matrix[order][:, order]).all()


@pytest.mark.parametrize("entry", TWO_ROUNDS)
def test_with_little_noise_the_counts_before_noise_are_the_true_ones(lab, entry):
    run = finished(lab, entry, 20)
    views = [device(run, user) for user in range(USERS)]
    degrees, counts = ([view["reports"][at]["numbers"][0] for view in views] for at in (0, 1))
    assert [degree["before"] for degree in degrees] == TOWN.graph.degrees.tolist()
    known = [count for count in counts if count["before"] is not None]
    assert len(known) > USERS / 2 and any(count["before"] != count["sent"] for count in known)
    if entry == "ranked-full":
        total = sum(count["before"] / count["unit"] for count in known)
        assert total == pytest.approx(TOWN.truth["triangles"], rel=0.25)


def test_with_teams_each_friendship_is_in_one_row_or_in_none(runs):
    views = [device(runs["ranked-teams"], user) for user in range(USERS)]
    for view in views:
        own = [other for other, _ in view["answers"] if other in view["friends"]]
        assert sorted(own + view["in_their_rows"] + view["in_no_row"]) == view["friends"]
    assert 0.4 < runs["ranked-teams"].summary["unanswered"] < 0.6


@pytest.mark.parametrize("entry", WITH_BITS)
def test_guessing_from_bits_reaches_the_limit_and_no_further(runs, entry):
    scored, friends = runs[entry].summary["attack"], TOWN.graph.edges
    flip = 1 / (1 + math.exp(scored["epsilon"]))
    assert 0 < scored["epsilon"] <= 2
    assert runs[entry].summary["flip_chance"] == pytest.approx(flip, abs=1e-5)
    strangers = math.comb(USERS, 2) - friends
    for errors, pairs in ((1 - scored["hits"], friends), (scored["false_alarms"], strangers)):
        low, high = binom.interval(1 - 1e-9, pairs, flip)
        assert low <= round(errors * pairs) <= high


@pytest.mark.parametrize("entry", MENU)
def test_no_clue_carries_more_evidence_than_its_epsilon(runs, entry):
    clues = runs[entry].clues
    evidence = clues.evidence(*TOWN.pairs)
    assert clues.epsilon / 4 < abs(evidence).max() - 1e-12 <= clues.epsilon <= 2


@pytest.mark.parametrize("entry", ["ranked-sketch", "local-rr", "degrees"])
def test_a_huge_epsilon_gives_away_friendships_and_hubs(lab, entry, monkeypatch):
    """Even here `ranked`'s degrees are noisy enough to hide a hub now and then, so it is seeded."""
    monkeypatch.setattr("hushgraph_client.participant.SystemRandomness", lambda: KeyedRandomness(0))
    monkeypatch.setattr("secrets.randbits", lambda _: 0)
    run = finished(lab, entry, 20)
    scored = run.summary["attack"]
    # With two teams, half of the pairs are a toss-up.
    assert scored["hits"] - scored["false_alarms"] > (0.25 if entry == "ranked-sketch" else 0.4)
    picked = attack.hubs(TOWN, run.record, run.clues)["picked"]
    assert int(TOWN.graph.degrees.argmax()) in [each["user"] for each in picked]


def test_pooling_adds_up_evidence_and_epsilon(runs):
    everything = list(runs.values())
    evidence = sum(run.clues.evidence(*TOWN.pairs) for run in everything)
    pooled = everything[-1].summary["pooled"]
    assert pooled["spent"] == pytest.approx(2 * len(MENU))
    assert pooled["epsilon"] == pytest.approx(sum(run.clues.epsilon for run in everything))
    assert pooled | attack.score(TOWN, evidence) == pooled
    assert pooled["hits"] > 0.75 and pooled["false_alarms"] < 0.25


def test_a_tie_counts_as_half_a_guess():
    scored = attack.score(TOWN, np.full(len(TOWN.pairs[0]), 1e-12))
    assert (scored["hits"], scored["false_alarms"], attack.belief(1e-12)) == (0.5, 0.5, 0.5)
    assert attack.belief(math.log(3)) == pytest.approx(0.75)


def test_reports_and_bytes_move_only_on_a_step(collector, lab):
    lab.start("ranked-full", 1)
    study, seen = collector.analyst.studies()[0].terms.id, []
    while live := lab.state()["live"]:
        stored = [each["stored"] for each in live["rounds"]]
        bodies = collector.analyst.reports(study, 1).values()
        assert (stored[0], live["rounds"][0]["up"]) == (len(bodies), sum(map(len, bodies)))
        seen.append((live["phase"], *stored, live["rounds"][1]["down"] > 0))
        lab.step()
    assert seen[:3] == [("invited", 0, 0, False), ("agreed", 0, 0, False), ("upload", 10, 0, False)]
    assert ("download", USERS, 0, True) in seen and seen[-1] == ("upload", USERS, USERS, True)


def test_a_paused_run_still_counts_and_starting_over_deletes_it(collector, lab):
    lab.start("local-rr", 1)
    lab.step()
    lab.step()
    assert finished(lab, "degrees", 2).summary["pooled"]["spent"] == 3
    earlier = {run.record.id for run in lab.runs}
    lab.start_over("local-rr", 0.5)
    (only,) = lab.state()["runs"]
    assert (only["number"], only["pooled"]["spent"]) == (1, 0.5)
    assert only["pooled"]["hits"] == only["attack"]["hits"]
    assert not earlier & {study.terms.id for study in collector.analyst.studies()}


def test_the_lab_tells_the_collector_the_same_whatever_the_graph(collector):
    class Recorder(httpx.HTTPTransport):
        def handle_request(self, request):
            if request.content:
                told.append(json.loads(request.content))
            return super().handle_request(request)

    told = []
    with Analyst(collector.url, collector.admin_token, transport=Recorder()) as analyst:
        for first in (0, 50):
            town = Town(made_up().subgraph(np.arange(first, first + 12)))
            finished(Lab(town, analyst), "ranked-full", 1)
    for each in told:
        (site,) = each["sites"]
        site["terms"] = terms = json.loads(site["terms"])
        del terms["id"], terms["parameters"]["hash_seed"]
    assert len(told) == 2 and told[0] == told[1]


@pytest.mark.parametrize("entry", MENU)
def test_a_client_refuses_a_cheating_collector(collector, entry):
    studies = len(collector.analyst.studies())
    greedy = cheats.ask_too_much(collector.analyst, TOWN.graph, MENU[entry], 30)
    assert "your cap of 4" in greedy["refusal"] and greedy["stored"] == 0
    twice = cheats.ask_twice(collector.analyst, TOWN.graph, MENU[entry], 30)
    first, second = twice["answers"]
    assert first == second != ""
    assert "asks for round" in twice["refusal"] and twice["further_reports"] == 0
    assert len(collector.analyst.studies()) == studies


def test_a_client_that_went_along_would_be_shown_to(collector, monkeypatch):
    monkeypatch.setattr(Ledger, "check_cap", lambda *_: None)
    outcome = cheats.ask_too_much(collector.analyst, TOWN.graph, MENU["auto"], 30)
    assert (outcome["refusal"], outcome["stored"]) == (None, 1)
