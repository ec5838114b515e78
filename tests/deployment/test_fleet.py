import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from click.testing import CliRunner

from hushgraph import InputError, exact, read_graph
from hushgraph.cli import main
from hushgraph.deployment import fleet, watching
from hushgraph.deployment.worker import Hosting, Part, Seat, host
from hushgraph_client import Ledger
from hushgraph_protocol import Settings
from support.collector import collector_in_process
from support.dask_cluster import dask_cluster

RANKED = Settings(protocol="ranked")


def write_invites(path, invites):
    rows = (f"{invite.user},hg1.name@example.org,{invite.encode()}\r\n" for invite in invites)
    path.write_text("user,name,invite\r\n" + "".join(rows), encoding="utf-8-sig", newline="")
    return path


def test_users_are_found_in_the_graph_by_name(collector, tmp_path):
    edges = [("Ann", "Bo"), ("Bo", "Cy"), ("Cy", "Ann"), ("Cy", "Di"), ("Di", "Not Invited")]
    settings = Settings(protocol="local-rr", epsilon=20)
    created = collector.analyst.create(settings, names=["Di", "Alone", "cy", "Ann", "Bo"])
    result = fleet(edges, collector.analyst.invites(created), ledgers=tmp_path)
    assert result.truth["triangles"] == 1
    assert result["triangles"].value == pytest.approx(1, abs=0.01)
    assert result.reported == [5]


def test_a_killed_fleet_resumes_with_other_workers_and_the_same_bytes(
    collector, start, finish, until, tmp_path
):
    analyst = collector.analyst
    created = analyst.create(RANKED, users=60)
    study = created.terms.id
    write_invites(tmp_path / "invites.csv", analyst.invites(created))
    command = ("hushgraph", "fleet", "ba:60:4", "--invites", "invites.csv", "--dropout", 0.1)

    first = start(*command, "--workers", 2)
    until(lambda: analyst.show(study).turnout[0].reported == 54)
    first.kill()
    finish(first, -9)
    analyst.advance(study, 1)
    second = start(*command, "--workers", 1, "--json")
    until(lambda: [each.reported for each in analyst.show(study).turnout] == [54, 49])
    analyst.advance(study, 2)

    assert json.loads(finish(second)[0])["reported"] == [54, 49]
    files = sorted((tmp_path / "hushgraph-fleet" / study).glob("part-*.db"))
    assert len(files) == 2
    for user, body in analyst.reports(study, 1).items():
        with Ledger(files[user % 2]) as ledger:
            assert ledger.of(str(user)).reports(study)[0].body == body
            assert len(ledger.of(str(user)).entries()) == 1
    assert not any((tmp_path / "home").iterdir())


def test_a_fleet_outlasts_a_collector_that_is_killed(until, tmp_path):
    with collector_in_process(tmp_path / "collector") as collector, ThreadPoolExecutor(1) as thread:
        analyst = collector.analyst
        created = analyst.create(RANKED, users=150)
        running = thread.submit(fleet, "ba:150:3", analyst.invites(created)[1:], ledgers=tmp_path)
        until(lambda: analyst.show(created.terms.id).turnout[0].reported)
        collector.kill()
        collector.start()
        until(lambda: analyst.show(created.terms.id).turnout[0].reported == 149)
        analyst.advance(created.terms.id, 1)
        assert running.result().reported == [149, 149]


def test_a_worker_takes_over_a_part_that_another_lets_go(collector, until, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "MAX_WAIT_SECONDS", 0)
    analyst = collector.analyst
    created = analyst.create(Settings(protocol="degrees"), users=10)
    seats = [Seat(invite, [], 1) for invite in analyst.invites(created)]
    parts = [Part(seats[:6], tmp_path / "theirs.db"), Part(seats[6:], tmp_path / "ours.db")]
    with ThreadPoolExecutor(1) as thread:
        with closing(sqlite3.connect(tmp_path / "theirs.lock")) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            hosting = thread.submit(host, parts, Hosting(1))
            until(lambda: len(analyst.reports(created.terms.id, 1)) >= 4)
            assert list(analyst.reports(created.terms.id, 1)) == [6, 7, 8, 9]
        assert hosting.result().status.result.reported == [10]


def test_a_fleet_runs_on_a_dask_scheduler_with_two_workers(collector, start, finish, tmp_path):
    created = collector.analyst.create(RANKED, users=60)
    write_invites(tmp_path / "invites.csv", collector.analyst.invites(created))

    command = ("hushgraph", "fleet", "ba:60:4", "--invites", "invites.csv", "--json")
    with dask_cluster(tmp_path) as address:
        result = json.loads(finish(start(*command, "--scheduler", address, "--workers", 5))[0])

    assert (result["workers"], result["clients"], result["reported"]) == (2, 60, [60, 60])
    assert result["truth"]["triangles"] == exact("ba:60:4").triangles


def test_a_study_that_has_ended_still_gives_its_result(collector, tmp_path):
    created = collector.analyst.create(Settings(protocol="degrees"), users=10)
    invites = collector.analyst.invites(created)
    first, again = (fleet("ba:10:2", invites, ledgers=tmp_path) for _ in range(2))
    assert (again.result, again.clients) == (first.result, 0)
    assert "No client ran here" in repr(again)


def test_the_wrong_graph_is_refused_before_anyone_reports(collector, tmp_path):
    analyst, graph = collector.analyst, read_graph("ba:10:2")
    for roster, says in (({"users": 11}, "numbers 11 users"), ({"names": list("abc")}, "No name")):
        created = analyst.create(**roster)
        with pytest.raises(InputError, match=says):
            fleet(graph, analyst.invites(created), ledgers=tmp_path)
        assert analyst.show(created.terms.id).turnout[0].reported == 0


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: "name\nAda\n", "no invites"),
        (lambda text: text[:-9], "line 4: the invite is cut short"),
    ],
)
def test_a_bad_file_of_invites_is_refused(collector, tmp_path, damage, says):
    invites = collector.analyst.invites(collector.analyst.create(users=3))
    path = write_invites(tmp_path / "invites.csv", invites)
    path.write_text(damage(path.read_text()))
    result = CliRunner().invoke(main, ["fleet", "ba:3:1", "--invites", path])
    assert result.exit_code == 2
    assert says in result.stderr
