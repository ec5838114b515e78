"""Protocols that are no part of the project, in every command that takes one."""

import json
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import hushgraph
from hushgraph.audit import audit
from hushgraph_protocol import InvalidStudy, Parameters, Settings, build, fix_parameters
from hushgraph_protocol.wire.terms import Terms
from support.tutorial import code_blocks, commands
from support.wheel import wheel_installation

TUTORIAL = "tutorials/own-protocol.md"
FIRST_RELEASE = f"{Path(__file__).with_name('first_release.py')}:LowerFriends"
SECOND_RELEASE = f"{Path(__file__).with_name('second_release.py')}:ScaledSums"
EXAMPLE = Path(__file__).parents[2] / "examples" / "pair-sums"
THREE_ROUNDS = f"{Path(__file__).with_name('three_rounds.py')}:AskAgain"


@pytest.fixture
def installed(tmp_path_factory):
    return wheel_installation(tmp_path_factory.getbasetemp())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "example")


def test_the_tutorials_protocol_is_simulated_planned_run_and_audited(installed, folder):
    simulate, plan, run, audit = commands(TUTORIAL)[:4]
    installed.run(*simulate, "--seed", "1", "--workers", "1", cwd=folder)
    series = pd.read_csv(folder / "keep.csv").groupby("label")
    assert series.relative_bias.mean()["pair-sums (keep 15)"] < -0.2
    assert series.coverage.mean()["pair-sums (keep 100)"] > 0.85

    (forecast,) = json.loads(installed.run(*plan, "--json", cwd=folder))["results"]
    errors = forecast["rough_error"]
    assert errors["closed_pairs"] == pytest.approx(errors["triangles"])

    study = json.loads(installed.run(*run, "--json", cwd=folder))
    assert study["protocol"] == "pair-sums"
    assert study["truth"]["closed_pairs"] == 3 * study["truth"]["triangles"]
    found = study["estimates"]["triangles"]
    assert abs(found["value"] - study["truth"]["triangles"]) < 4 * (found["high"] - found["value"])

    audit += ["--samples", "8000"]
    assert "pair-sums" in installed.run(*audit, cwd=folder)
    source = folder / "pair_sums.py"
    broken = source.read_text(encoding="utf-8").replace("(lists.friends < lists.holders) &", "")
    source.write_text(broken, encoding="utf-8")
    assert "pair-sums" in installed.run(*audit, cwd=folder, status=1)


def test_a_class_in_a_script_with_no_main_guard(installed, folder):
    (script,) = code_blocks(TUTORIAL, "python")
    protocol = (folder / "pair_sums.py").read_text(encoding="utf-8")
    (folder / "pair_sums.py").unlink()
    whole = protocol + script.replace("from pair_sums import PairSums", "")
    (folder / "script.py").write_text(whole, encoding="utf-8")
    output = installed.run("python", "script.py", cwd=folder)
    assert output.count("5 trials") == output.count("pair-sums on 100 users") == 1


def test_an_entry_point_reaches_a_real_collector_and_clients(installed, folder):
    install, serve, create, fleet, show = commands(TUTORIAL)[4:]
    installed.run("hushgraph", "plan", "--users=9", "--protocol=pair-sums", cwd=folder, status=2)
    installed.run(*install, cwd=folder)
    (folder / "pair_sums.py").unlink()
    with installed.start(*serve, "--port", "0", cwd=folder) as collector:
        try:
            assert "listening" in collector.stdout.readline()
            installed.run(*create, cwd=folder)
            installed.run(*fleet, cwd=folder)
            shown = installed.run(*show, cwd=folder)
        finally:
            collector.terminate()
    assert "pair-sums on 50 users" in shown
    assert "closed_pairs" in shown


def test_the_first_releases_tutorial_protocol_still_works():
    (series,) = hushgraph.simulate("ba:200:4", protocol=FIRST_RELEASE, trials=50, seed=1).results
    assert series.statistics["edges"].relative_rmse < 0.04
    assert hushgraph.plan(200, protocol=FIRST_RELEASE).results[0].traffic.upload.payload == 4
    assert audit(FIRST_RELEASE, samples=2000).passed
    # It says nothing of lists that disagree, so a real study of it must say that they agree.
    with pytest.raises(InvalidStudy, match="--ties symmetric"):
        fix_parameters(Settings(protocol="lower-friends"), 50, usual_ties="directed")


def test_the_second_releases_keeps_its_meaning_when_users_are_absent():
    given = {"protocol": SECOND_RELEASE, "epsilon": 4, "dropout": 0.2, "workers": 1}
    (series,) = hushgraph.simulate("er:150:0.2", trials=20, seed=1, keep=50, **given).results
    triangles = series.statistics["triangles"]
    assert triangles.truth == hushgraph.exact("er:150:0.2").triangles
    assert abs(triangles.relative_bias) < 0.1


def test_three_rounds_with_a_vector_groups_and_a_download_for_each_user():
    graph = nx.planted_partition_graph(3, 10, 0.8, 0.1, seed=1)
    given = {"protocol": THREE_ROUNDS, "groups": "block", "epsilon": 20}
    study = hushgraph.run(graph, shift=2, workers=1, **given)
    assert study.reported == [30, 30, 30]
    assert abs(study["at_home"].value - study.truth["at_home"]) < 10  # 9 standard errors
    assert [each.download.payload for each in study.traffic.rounds] == [0, 1, 1]
    (series,) = hushgraph.simulate(graph, trials=20, seed=1, **given).results
    assert series.statistics["at_home"].relative_rmse < 0.02
    assert audit(THREE_ROUNDS, samples=2000).passed


def test_terms_stand_alone():
    """A device takes the shares and options as they are, and works out the cost by itself."""
    settled = fix_parameters(Settings(protocol="local-rr+degrees", privacy_unit="list"), 50)
    text = Terms(id="abcd1234", parameters=settled).encode()
    retuned = json.loads(text)["parameters"] | {"shares": {"degree": 1, "bits": 3}}
    protocol = build(Parameters(**retuned))
    assert (protocol.budget["degree"], protocol.cost.friendship) == (0.25, 1.25)
    with pytest.raises(InvalidStudy, match="steps are degree, bits, and no others"):
        build(Parameters(**retuned | {"shares": {"degree": 1, "bits": 3, "extra": 1}}))
    with pytest.raises(InvalidStudy, match="has no option colour"):
        build(Parameters(**retuned | {"options": {"colour": "red"}}))
    with pytest.raises(ValueError, match="give each step's share"):
        Terms(id="abcd1234", parameters=Parameters(**retuned | {"shares": {}}))
