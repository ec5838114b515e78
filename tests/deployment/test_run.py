import contextlib
import json
import os
import signal
import sys
import tempfile
from pathlib import Path
from unittest import mock

import networkx as nx
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from hushgraph import InputError, StudyFailed, exact, read_graph, run
from hushgraph.cli import main
from hushgraph.deployment import local, own_collector
from hushgraph.deployment.devices import DeviceSample
from hushgraph.graphs import generators
from hushgraph.simulation.trial import play
from hushgraph.study_setup.dropout import rounds_answered
from hushgraph.study_setup.settings import settings_of
from hushgraph_protocol import InvalidStudy, KeyedRandomness, Settings, build
from support.sites import classes

PLUGINS = Path(__file__).parents[1] / "plugins"
GRAPH = read_graph("ba:90:6", groups={str(user): "ABC"[user % 3] for user in range(90)})
# Everyone names the next two, and the even users also name the one before.
NOMINATIONS = [(i, (i + step) % 40) for i in range(40) for step in (1, 2, -1)[: 3 - i % 2]]
DIRECTED = read_graph(NOMINATIONS, ties="directed")


def run_and_simulate(settings, graph=GRAPH, dropout=0.0, who_drops="random", **hooks):
    rng = KeyedRandomness(7)
    how = local.RunSettings(settings.protocol, 1, dropout, who_drops, randomness=rng, **hooks)
    real = local.deploy(graph, settings, how)
    return real, play(build(real.parameters), graph, rng, dropout, who_drops)


def assert_same_traffic(real, simulated):
    for counted, modelled in zip(real.traffic.rounds, simulated.traffic.rounds, strict=True):
        for way in ("upload", "download"):
            assert getattr(counted, way).payload == getattr(modelled, way).payload
            expected = getattr(modelled, way).overhead
            assert getattr(counted, way).overhead == pytest.approx(expected, rel=0.05)
    assert real.traffic.setup == pytest.approx(simulated.traffic.setup, rel=0.05)


@pytest.mark.parametrize(
    ("chosen", "leaving"),
    [
        ({"protocol": "ranked", "rows": "sketch", "teams": 3}, (0.2, "low-degree")),
        ({"protocol": "local-2rounds+lap"}, ()),
    ],
    ids=["ranked with dropouts", "local-2rounds+lap"],
)
def test_run_and_simulate_agree_from_the_same_randomness(in_threads, chosen, leaving):
    real, simulated = run_and_simulate(Settings(ties="symmetric", **chosen), GRAPH, *leaving)
    assert real.result == simulated.result
    assert (real.reported[-1] < real.reported[0] < 90) == bool(leaving)
    assert real.clients == real.reported[0]
    assert f"{real.reported[0]} clients took part" in repr(real)
    assert real.truth["triangles"] == exact(GRAPH.subgraph(simulated.population)).triangles
    assert real.roster_truth.get("triangles") == (exact(GRAPH).triangles if leaving else None)
    assert_same_traffic(real, simulated)
    assert (real.requests, real.shared_download) == (2 * len(real.reported), False)


def test_each_client_of_a_directed_study_holds_only_its_own_names(in_threads):
    settings = Settings(ties="directed", measure=["edges", "reciprocity"], epsilon=20)
    real, simulated = run_and_simulate(settings, DIRECTED)
    assert real.result == simulated.result
    assert (real.truth["nominations"], real.truth["reciprocity"]) == (100, 0.4)
    assert real["nominations"].value == pytest.approx(100, abs=10)  # merged, they would be 160


def test_groups_give_a_table_with_its_truth(in_threads):
    settings = Settings(ties="symmetric", measure=["mixing", "within_share"])
    real, simulated = run_and_simulate(settings)
    assert real.result == simulated.result
    truth = exact(GRAPH)
    assert real.truth["within_share"] == truth.within_share
    assert json.loads(real.to_json())["true_tables"]["mixing"] == truth.mixing
    assert len(real.tables["mixing"]) == len(truth.mixing) == 6
    assert_same_traffic(real, simulated)


def test_a_run_in_sites_exports_the_network_and_shows_the_respondents_truth(in_threads, tmp_path):
    graph, path, said = classes([12, 20, 9, 2], "directed"), tmp_path / "noisy.graphml", []
    settings = {"protocol": "flipped-list", "epsilon": 20, "privacy_unit": "list"}
    result = run(graph, dropout=0.2, workers=1, export=path, say=said.append, **settings)
    noisy = nx.read_graphml(path)
    answered = [node["name"] for node in noisy.nodes.values() if node["answered"]]
    among = graph.subgraph(np.flatnonzero(np.isin(graph.names, answered)))
    assert (result.users, len(result.result.sites), len(answered)) == (41, 3, result.reported[0])
    assert result.truth["nominations"] == among.edges == noisy.number_of_edges()
    assert result["nominations"].value == pytest.approx(among.edges, abs=0.01)
    assert "less the 2 in sites of under 3" in result.graph
    assert str(path) in said[0]


@pytest.mark.parametrize("protocol", ["ranked", f"{PLUGINS / 'second_release.py'}:ScaledSums"])
def test_a_run_that_loses_sites_has_the_truth_of_the_rest(in_threads, protocol):
    graph, rng = classes([4, 4, 4, 4, 30], chance=0.6), KeyedRandomness(3)
    how = local.RunSettings(protocol, 1, 0.25, randomness=rng)
    result = local.deploy(graph, settings_of(protocol), how)
    kept = [place for place, site in enumerate(result.result.sites) if not site.left_out]
    assert 0 < len(kept) < 5
    counted = np.isin(graph.sites.of_user, kept)
    if protocol == "ranked":
        counted &= rounds_answered(graph, 2, 0.25, rng) > 0
    assert result.truth["triangles"] == exact(graph.subgraph(np.flatnonzero(counted))).triangles


def test_a_database_that_cannot_be_removed_does_not_cost_the_result(monkeypatch, tmp_path):
    """Windows refuses to remove a file that a dying process still holds."""

    def refuse(path, **_):
        raise PermissionError(13, "The process cannot access the file", path)

    monkeypatch.setattr(own_collector, "CollectorProcess", lambda *_, **__: mock.Mock())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as windows, own_collector.own_collector("auto", False) as collector:
        (collector.folder / "hushgraph.db").touch()
        windows.setattr(os, "unlink", refuse)
    assert (collector.folder / "hushgraph.db").exists()
    collector.child.kill.assert_called_once()


def test_measured_devices_pay_for_their_link_and_their_handshakes():
    device_sample = DeviceSample.asked("1Mbit:40ms", tls=True, devices=2)
    settings = Settings(protocol="ranked", ties="symmetric")
    real, simulated = run_and_simulate(settings, device_sample=device_sample)
    assert real.result == simulated.result
    timing = json.loads(real.to_json())["timing"]
    devices, traffic = timing["devices"], real.traffic
    assert (devices["count"], real.clients) == (2, 90)
    # Connecting, TLS and five requests take a round trip each, and a busy machine only adds time.
    assert devices["network_seconds"]["median"] >= 7 * 0.04
    # A certificate and a handshake are over 1 kB.
    counted = traffic.upload.max + traffic.download.max + traffic.setup
    assert devices["wire_bytes"]["median"] > counted + 1_000
    assert devices["cpu_seconds"]["max"] >= devices["cpu_seconds"]["median"] > 0
    assert [each["round"] for each in timing["rounds"]] == [1, 2]
    assert timing["rounds"][0]["seconds"] < real.seconds
    assert {kind: each["count"] for kind, each in timing["requests"].items()} == {
        "terms": 88,
        "report": 176,
        "download": 88,
    }
    assert timing["collector"]["peak_bytes"] > 10**7
    assert timing["collector"]["cpu_seconds"] > 0
    assert "with TLS" in " ".join(repr(real).split())


def test_measured_devices_run_from_the_least_connected_to_the_most():
    degrees, staying = np.array([5, 1, 9, 3, 7, 99]), np.array([1, 1, 1, 1, 1, 0], bool)
    assert DeviceSample(devices=3).choose(degrees, staying) == [0, 1, 2]


def test_a_shared_download_changes_neither_the_result_nor_the_cost_per_device(in_threads):
    real, simulated = run_and_simulate(
        Settings(protocol="ranked", ties="symmetric"), share_above=1_000
    )
    assert real.result == simulated.result
    assert_same_traffic(real, simulated)
    assert real.to_dict()["traffic"]["shared_download"]
    assert "behind a cache" in " ".join(repr(real).split())


def test_users_are_numbered_afresh_for_each_run(monkeypatch):
    monkeypatch.setattr(local, "deploy", lambda graph, *_: list(graph.names))
    first, second = run(GRAPH), run(GRAPH)
    assert sorted(first) == sorted(GRAPH.names)
    assert list(GRAPH.names) != first != second


def test_the_command_prints_json_writes_a_report_and_leaves_nothing(start, finish, tmp_path):
    command = ("hushgraph", "run", "example", "--users", 50, "--json", "--report", "report.html")
    output, errors = finish(start(*command))
    result = json.loads(output)
    assert "1,000 users" in errors
    assert result["users"] == result["clients"] == result["reported"][-1] == 50
    assert set(result["truth"]) == set(result["estimates"]) >= {"edges", "triangles", "clustering"}
    assert set(result["estimates"]["triangles"]) - {"possible"} == {"value", "low", "high"}
    assert result["epsilon"]["list"] <= result["epsilon"]["friendship"] == 1
    assert 0 < result["traffic"]["upload"]["mean"] <= result["traffic"]["upload"]["max"]
    report = (tmp_path / "report.html").read_text()
    assert "Triangles" in report and "Bytes per user" in report and "Time to a reply" in report
    assert not [*(tmp_path / "tmp").iterdir(), *(tmp_path / "home").iterdir()]


def test_each_user_can_have_a_process_of_its_own():
    result = run("ba:3:1", protocol="local-rr", workers="each")
    assert result.workers == result.clients == 3
    assert "each in a process of its own" in " ".join(repr(result).split())
    assert result.to_dataframe().set_index("statistic").truth.to_dict() == result.truth


SCRIPT = """
import asyncio
import hushgraph
from hushgraph_protocol.protocols.degrees import Degrees

class MyDegrees(Degrees):
    notes = ["This is mine."]

async def cell():
    return hushgraph.run("ba:30:3", protocol=MyDegrees)

print("started")
print(asyncio.run(cell()))
"""


def test_a_script_with_no_guard_runs_its_own_protocol_in_an_event_loop(start, finish, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    output, errors = finish(start(sys.executable, "script.py"))
    assert (output.count("started"), errors) == (1, "")
    assert "my-degrees on 30 users" in output
    assert "This is mine." in output


def test_too_low_a_turnout_fails_with_that_reason(in_threads):
    with pytest.raises(StudyFailed, match="turnout"):
        run("ba:20:2", dropout=0.7)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def connected_children(parent, state):
    found = []
    for child in parent.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if state in {connection.status for connection in child.net_connections()}:
                found.append(child)
    return found


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("victim", "code", "says"),
    [
        ("Ctrl-C", 1, "Aborted"),
        ("parent", -signal.SIGKILL, ""),
        ("collector", 1, "collector failed"),
        ("worker", 1, "worker process was killed"),
    ],
)
def test_no_process_or_file_outlives_a_run(start, finish, until, tmp_path, victim, code, says):
    process = start("hushgraph", "run", "ba:10000:2", "--workers", 1)
    parent = psutil.Process(process.pid)
    (collector,) = until(lambda: connected_children(parent, "LISTEN"))
    (worker,) = until(lambda: set(connected_children(parent, "ESTABLISHED")) - {collector})
    family = parent.children(recursive=True)
    assert any((tmp_path / "tmp").iterdir())

    if victim == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        {"parent": parent, "collector": collector, "worker": worker}[victim].kill()

    _, errors = finish(process, code)
    assert says in errors
    assert "Traceback" not in errors
    until(lambda: not any(map(is_alive, family)))
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--workers", "each"], "--users"),
        (["--workers", "0"], "workers"),
        (["--workers", "all"], "--workers"),
        (["--dropout", "1"], "dropout"),
        (["--dropout", "nan"], "dropout"),
        (["--users", "2"], "3 to"),
        (["--users", "201"], "has 200"),
        (["--epsilon", "0"], "epsilon"),
        (["--protocol", "central-lap"], "can only be simulated"),
        (["--max-friends", "3"], "No list is ever trimmed"),
        (["--protocol", "ranked", "--export", "a.graphml"], "no noisy network"),
        (["--protocol", "local-rr", "--export", "a.txt"], ".graphml"),
        (["--link", "5g"], "3g"),
        (["--devices", "0"], "devices"),
        (["--measure", "mixing"], "--groups"),
        (["--report", "no/such/folder.html"], "folder"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(monkeypatch, options, says):
    monkeypatch.delattr(local, "own_collector")
    result = CliRunner().invoke(main, ["run", "ba:200:2", *options], catch_exceptions=False)
    assert result.exit_code == 2
    assert says in result.stderr.partition("Error:")[2]


def test_a_download_past_the_limit_is_refused_with_its_size_and_the_alternative(monkeypatch):
    monkeypatch.delattr(local, "own_collector")
    pairs = np.arange(80_000).reshape(-1, 2)
    with pytest.raises(InvalidStudy, match=r"400 MB.*default settings"):
        run(pairs, protocol="local-2rounds")


def test_a_graph_too_small_for_a_study_is_refused():
    with pytest.raises(InputError, match="3 to"):
        run([(1, 2)])


def test_a_graph_too_large_for_a_study_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.delattr(generators, "barabasi_albert")
    result = CliRunner().invoke(main, ["run", "ba:10000001:5"], catch_exceptions=False)
    assert result.exit_code == 2
    assert "10,000,000" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("children", [1, 3])
def test_ctrl_c_as_a_run_starts_gives_no_traceback(start, finish, until, tmp_path, children):
    process = start("hushgraph", "run", "ba:20000:2", "--workers", 1)
    until(lambda: len(psutil.Process(process.pid).children()) >= children)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process, 1)[1].splitlines()[1:] == ["", "Aborted!"]
    assert not any((tmp_path / "tmp").iterdir())
