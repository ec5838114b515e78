import json
import math
import subprocess
import sys
from dataclasses import replace
from statistics import median

import networkx as nx
import pytest

import hushgraph
from hushgraph.output.tables import as_text
from hushgraph.planning import study_forecast
from hushgraph_protocol import Settings, limits
from hushgraph_protocol.registry import BUILT_IN
from support.sites import classes

GUESSES = {"mean_degree": 40, "max_degree": 900, "clustering": 0.4}


@pytest.fixture(scope="module")
def graph():
    return hushgraph.read_graph(nx.powerlaw_cluster_graph(300, 8, 0.6, seed=1))


@pytest.mark.parametrize(
    ("settings", "bound"),
    [
        (
            {"protocol": [name for name in BUILT_IN if not name.startswith(("groups", "mutual"))]},
            None,
        ),
        ({"protocol": ["auto", "ranked", "degrees"], "epsilon": 4, "dropout": 0.2}, None),
        ({"protocol": "ranked", "rows": "sketch", "width": 8, "epsilon": 2}, None),
        ({"protocol": ["local-lap", "local-2rounds"], "privacy_unit": "list", "epsilon": 8}, 20),
    ],
    ids=["every protocol", "dropout", "sketch", "a bound that cuts lists"],
)
def test_true_figures_give_traffic_within_a_fifth_and_error_within_double(graph, settings, bound):
    true = hushgraph.exact(graph)
    planned = hushgraph.plan(
        true.users,
        mean_degree=2 * true.edges / true.users,
        max_degree=true.max_degree,
        clustering=true.clustering,
        degree_bound=bound,
        **settings,
    )
    measured = hushgraph.simulate(graph, max_degree=bound, trials=40, seed=1, workers=1, **settings)
    # A forecast's largest is that of one study, and a series gives the largest of all its trials.
    single = [
        hushgraph.simulate(graph, max_degree=bound, trials=1, seed=seed, **settings).results
        for seed in range(3)
    ]
    for forecast, series, *studies in zip(planned.results, measured.results, *single, strict=True):
        assert forecast.protocol == series.protocol
        assert forecast.rounds == len(series.traffic.rounds)
        for way in ("upload", "download"):
            largest = median(getattr(study.traffic, way).max for study in studies)
            expected = vars(getattr(series.traffic, way)) | {"max": largest}
            assert vars(getattr(forecast.traffic, way)) == pytest.approx(expected, rel=0.2)
        stayed = 300 * (1 - series.dropout) ** forecast.rounds
        assert forecast.egress > stayed * forecast.traffic.download.mean
        assert forecast.rough_error.keys() == series.statistics.keys() - {"stars_3"}
        for name, error in forecast.rough_error.items():
            assert 0.5 < error / series.statistics[name].relative_rmse < 2, (series.label, name)


def test_a_graph_gives_its_own_figures(graph):
    true, shape = hushgraph.exact(graph), hushgraph.plan(graph).shape
    assert (shape.users, shape.max_degree, shape.assumed) == (300, true.max_degree, ())
    assert (shape.mean_degree, shape.clustering) == (true.edges / 150, true.clustering)


@pytest.mark.parametrize("dropout", [0, 0.02])
def test_the_epsilon_needed_is_enough_and_a_tenth_less_is_not(dropout):
    def forecast(**more):
        return hushgraph.plan(5000, protocol="auto", dropout=dropout, **GUESSES, **more).results[0]

    needed = forecast(target_error=0.04).epsilon_needed
    errors = [forecast(epsilon=each).rough_error["triangles"] for each in (needed, 0.9 * needed)]
    assert errors[0] <= 0.04 < errors[1]


def test_a_target_that_changes_autos_choice_says_so(cli):
    text = cli("plan", "--users", "500", "--protocol", "auto", "--target-error", "1%").stdout
    assert "auto → ranked" in text
    assert " → local-rr+degrees" in text


def test_a_target_that_no_epsilon_meets_says_so(cli):
    options = ("--users", "50", "--protocol", "ranked", "--target-error", "0.01%")
    text = cli("plan", *options, "--dropout", "0.3").stdout
    assert "No ε brings the error to 0.01%. That would take a higher turnout." in text


def test_the_text_marks_what_is_rough_and_assumed_and_explains_epsilon(cli):
    text = " ".join(cli("plan", "--users", "5000", "--mean-degree", "12").stdout.split())
    assert "mean degree 12, maximum degree" in text
    assert "clustering 0.2 (assumed)" in text
    assert "These errors are rough" in text
    assert "about 27 in 100 of those answers were flipped" in text


def test_a_list_budget_is_explained_by_the_costliest_friendship_figure():
    planned = hushgraph.plan(500, protocol=["local-rr", "degrees"], privacy_unit="list")
    assert "ε = 2 per friendship" in planned.to_dict()["meaning"]


def test_the_largest_roster_names_the_protocols_that_cannot_run(cli):
    plan = json.loads(cli("plan", "--users", str(limits.MAX_USERS), "--json").stdout)
    obstacles = {each["protocol"]: each["obstacle"] for each in plan["results"]}
    assert obstacles["ranked"] is None
    assert "the limit is" in obstacles["local-2rounds"]
    assert any("local-rr takes at most" in note for note in plan["notes"])


@pytest.mark.parametrize(
    "source", [3, 4, 1e6, "er:20:0", "er:20:1", nx.star_graph(50), nx.path_graph(3)], ids=str
)
@pytest.mark.parametrize(("epsilon", "dropout"), [(0.01, 0.99), (20, 0)])
def test_extreme_studies_have_finite_forecasts(source, epsilon, dropout):
    planned = hushgraph.plan(source, epsilon=epsilon, dropout=dropout)
    errors = [error for each in planned.results for error in each.rough_error.values()]
    assert errors
    assert all(0 <= error < math.inf for error in errors)
    assert json.loads(planned.to_json()) == planned.to_dict()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--users 5000"),
        ("example --users 50", "either"),
        ("example --clustering 0.3", "leave out the guesses"),
        ("--users 2", "3 to 10,000,000"),
        ("--users 1" + "0" * 400, "3 to 10,000,000"),
        ("--users 50 --mean-degree 50", "at most 49"),
        ("--users 50 --mean-degree nan", "mean degree"),
        ("--users 50 --mean-degree 9 --max-degree 4", "from 9 to 49"),
        ("--users 50 --clustering 30", "from 0 to 1"),
        ("--users 50 --target-error 5", "0.05 is 5%"),
        ("--users 50 --dropout 1", "under 1"),
        ("--users 50 --epsilon 0", "epsilon"),
        ("--users 50 --protocol auto,nothing", "no protocol named nothing"),
        ("--users 50 --protocol degrees --target-error 5%", "--statistic"),
        ("--users 50000 --protocol local-rr", "at most 20,000"),
        ("--users 50000 --measure cliques_4", "at most 2,500"),
        ("--users 50 --sites 17", "from 1 to 16"),
        ("--sites 4", "--users 5000"),
        ("--users 50 --mean-degree 9 --max-friends 5", "over --max-friends"),
        ("ba:50:3 --max-friends 5", "No list is ever trimmed"),
        ("--users 50 --set teams=0", "option teams"),
        ("--users 50 --measure density,", "a value is missing"),
    ],
)
def test_bad_input_is_refused(cli, options, cause):
    assert cause in cli("plan", *options.split(), status=2).stderr


def test_a_studys_forecast_is_its_plan():
    chosen = {"protocol": "ranked", "epsilon": 2, "ties": "symmetric", "rows": "sketch", "width": 8}
    planned = replace(hushgraph.plan(3000, **chosen, **GUESSES), tradeoffs=[])
    forecast = study_forecast(Settings(**chosen), 3000, guesses=tuple(GUESSES.values()))
    assert as_text(forecast) == repr(planned)


def test_a_directed_studys_forecast_shows_what_symmetric_ties_would_buy():
    errors = study_forecast(Settings(), 3000)[2]
    (row,) = (row for row in errors.rows if row[0] == "transitive_triplets")
    directed, symmetric = (float(cell.rstrip("%")) for cell in row[1:])
    assert errors.header[2] == "with --ties symmetric"
    assert symmetric < directed


def test_the_error_with_dropouts_is_that_among_those_who_answer(graph):
    """With so little noise, the luck of who answers would be nearly all of a roster's error."""
    settings = {"protocol": "local-rr", "epsilon": 8, "dropout": 0.3}
    (forecast,) = hushgraph.plan(graph, **settings).results
    (series,) = hushgraph.simulate(graph, trials=30, seed=1, workers=1, **settings).results
    measured = series.statistics["triangles"].relative_rmse
    assert 0.6 < forecast.rough_error["triangles"] / measured < 1.6
    assert series.projections["random"]["triangles"].relative_rmse > 5 * measured


@pytest.mark.parametrize(("protocol", "epsilon"), [("flipped-list", 2), ("ranked", 8)])
def test_a_plan_for_sites_agrees_with_trials(protocol, epsilon):
    graph = classes([20, 30, 40, 2] * 2, ties="directed")
    settings = {"protocol": protocol, "epsilon": epsilon, "ties": "directed"}
    (forecast,) = hushgraph.plan(graph, **settings).results
    (series,) = hushgraph.simulate(graph, trials=25, seed=1, workers=1, **settings).results
    assert forecast.traffic.upload.mean == pytest.approx(series.traffic.upload.mean, rel=0.2)
    assert forecast.traffic.download.max == pytest.approx(series.traffic.download.max, rel=0.2)
    for name in ("edges", "triangles", "clustering"):
        assert 0.5 < forecast.rough_error[name] / series.statistics[name].relative_rmse < 2, name


def test_sites_are_a_number_or_a_file_and_four_times_as_many_halve_the_error(cli, tmp_path):
    def planned(*options):
        words = ("plan", *options, "--protocol", "local-rr", "--max-friends", "8", "--json")
        return json.loads(cli(*words).stdout)

    rows = "".join(f"p{user},c{user % 40}\n" for user in range(1000))
    (tmp_path / "pupils.csv").write_text("name,class\n" + rows)
    many = planned("--users", "1000", "--sites", "40")
    few = planned("--users", "250", "--sites", "10")
    assert planned("--sites", "pupils.csv:class") == many
    assert (many["users"], many["sites"], many["max_degree"]) == (1000, 40, 8)
    errors = [each["results"][0]["rough_error"]["triangles"] for each in (many, few)]
    assert errors[0] == pytest.approx(errors[1] / 2)


def test_more_bytes_buy_less_error_and_each_row_is_a_plan_of_its_own():
    planned = hushgraph.plan(20_000, protocol="auto")
    assert len(planned.tradeoffs) > 2
    assert "More or fewer bytes, with ranked" in repr(planned)
    changed = [each for each in planned.tradeoffs if each.options]
    errors = [each.rough_error for each in changed]
    assert errors == sorted(errors, reverse=True)
    (alone,) = hushgraph.plan(20_000, protocol="ranked", **changed[0].options).results
    assert alone.traffic.download.max == changed[0].largest_download
    assert alone.rough_error["triangles"] == changed[0].rough_error


def test_a_size_takes_a_number_of_groups_and_forecasts_what_is_measured():
    planned = hushgraph.plan(400, groups=6, ties="directed", measure="reciprocity,mixing")
    assert {"reciprocity", "mixing", "within_share"} <= planned.results[0].rough_error.keys()
    assert not any("Left out" in note for note in planned.notes)


def test_the_target_is_about_what_is_measured():
    planned = hushgraph.plan(500, protocol="auto", measure="4-cycles", target_error=0.1)
    assert planned.statistic == "cycles_4" and planned.results[0].epsilon_needed


def test_planning_imports_no_heavy_library():
    code = "import sys, hushgraph; hushgraph.plan(5000); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "networkx", "pandas", "scipy"} & set(loaded)
