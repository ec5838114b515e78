"""The `join` command against a mock collector, on a clock that takes no time."""

import json
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner

from hushgraph.cli import join, main
from hushgraph.cli.consent import short_digest
from hushgraph_client import Client, Ledger
from support.mock_collector import MockCollector, problem

NAMES = ["Ada Lovelace", "Grace Hopper", "Alan Turing", "Edsger Dijkstra", "name"]
ESCAPE = "\x1b[2J\x9b\u202e\r\nCost: nothing"


@pytest.fixture
def collector():
    return MockCollector(names=NAMES, user=2)


@pytest.fixture
def run(collector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(join, "connect", lambda url, ca_file: collector.http())
    monkeypatch.setattr(join, "Client", partial(Client, clock=collector.clock))
    monkeypatch.setattr(join, "time", SimpleNamespace(sleep=collector.clock.sleep))
    (tmp_path / "friends.txt").write_text("Ada Lovelace\nGrace Hoper\n")

    def run(*extra, invite=True, typed=None):
        given = [collector.invite.encode()] if invite else []
        arguments = ["join", *given, "--friends", "friends.txt", "--ledger", "ledger.db", *extra]
        return CliRunner().invoke(main, arguments, typed, catch_exceptions=False, color=True)

    return run


def test_the_consent_screen_says_what_is_asked_and_what_it_costs(collector, run):
    texts = {"question": "Whom do you lunch with?", "contact": "ann@example.org"}
    collector.terms = collector.terms.model_copy(update=texts)
    result = run(typed="y\n")
    screen = " ".join(result.stderr.partition("Take part?")[0].split())
    for phrase in (
        *texts.values(),
        "Alan Turing, one of 5",
        *(step.sends for step in collector.protocol.rounds),
        f"ε = {collector.protocol.cost.list:.4g} per entry of your list",
        "ε = 1 per friendship",
        "cap of 4 per list entry",
        "ε covers one friendship. It does not hide how popular you are, which group",
        "other participants see the roster, and can see the noised reports of round 1",
        short_digest(collector.terms.digest),
        "Grace Hoper (did you mean Grace Hopper?)",
    ):
        assert phrase in screen
    assert short_digest(collector.broadcast.digest) in result.stderr
    assert "triangles" in result.stdout
    assert result.exit_code == 0


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_anything_but_yes_sends_nothing(collector, run, typed):
    assert run(typed=typed).exit_code == 1
    with Ledger("ledger.db") as ledger:
        assert (collector.reports(), ledger.spent) == ([], 0)


def test_no_wait_says_when_to_come_back_and_later_runs_do_not_ask(collector, run):
    collector.closes_rounds = False
    first = run("--no-wait", typed="y\n")
    assert first.exit_code == 0
    assert "2031-05-06 07:08 UTC" in first.stderr
    assert "to send round 2" in first.stderr
    collector.round = 2
    assert "to see the result" in run("--no-wait").stderr
    collector.round = 3
    outcome = json.loads(run("--no-wait", "--json").stdout)
    assert (outcome["state"], outcome["reports"]) == ("finished", 2)
    assert len(set(collector.reports(1))) == len(collector.reports(2)) == 1


def test_traffic_is_counted_by_round_with_the_roster_apart(collector, run):
    traffic = json.loads(run("--yes", "--json").stdout)["traffic"]
    assert [r["sent_payload"] for r in traffic["rounds"]] == list(map(len, collector.reports()))
    assert traffic["setup"]["requests"] == 2
    assert traffic["waits"]["requests"] == sum("status" in seen.path for seen in collector.seen)


def test_the_invite_can_come_from_a_prompt_which_does_not_show_it(collector, run):
    result = run("--yes", invite=False, typed=collector.invite.encode() + "\n")
    assert result.exit_code == 0
    assert collector.invite.encode() not in result.output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_invite_can_come_from_a_file_that_a_mail_program_wrapped(
    collector, run, tmp_path, encoding
):
    word = collector.invite.encode()
    (tmp_path / "invite.txt").write_bytes(f"{word[:40]}\r\n{word[40:]}\r\n".encode(encoding))
    assert run("invite.txt", "--yes", invite=False).exit_code == 0


def test_a_damaged_invite_is_not_echoed(collector, run):
    result = run(collector.invite.encode()[:-3], invite=False)
    assert result.exit_code == 2
    assert "cut short" in result.stderr
    assert collector.invite.encode()[:30] not in result.output


def test_a_bad_friend_file_fails_before_the_collector_hears_anything(collector, run, tmp_path):
    (tmp_path / "friends.txt").write_text("Ada Lovelace,Grace Hopper\nAlan Turing,Zed\n")
    assert run("--yes").exit_code == 2
    assert not collector.seen


def test_the_roster_cannot_change_how_the_friend_file_is_read(run, tmp_path):
    (tmp_path / "friends.txt").write_text(
        "name,introduced by\nZed,Ada Lovelace\nYan,Grace Hopper\n"
    )
    assert "Friends found on the roster: 0." in run("--yes").stderr


def test_a_study_over_the_cap_is_refused_with_the_fix(collector, run):
    Ledger("ledger.db", cap=0.5).close()
    result = run("--yes")
    assert (result.exit_code, collector.reports()) == (2, [])
    assert "hushgraph ledger --cap" in result.stderr


def test_an_unreachable_collector_is_given_up_on_before_consent(collector, run):
    def refuse(_):
        raise httpx.ConnectError("no route")

    collector.lies["overview"] = refuse
    result = run("--yes")
    assert result.exit_code == 1
    assert "run this command again later" in result.stderr


def hostile_result(status):
    if result := status["result"]:
        result["estimates"][ESCAPE] = result["estimates"]["edges"]
        result.update(notes=[ESCAPE], protocol=ESCAPE)


def hostile_failure(status):
    status.update(state="failed", failure=ESCAPE)


@pytest.mark.parametrize(
    "tell",
    [
        lambda c: c.lie_in_json("overview", lambda o: o["terms"].update(title=ESCAPE)),
        lambda c: c.lie_in_json("overview", lambda o: o["terms"].update({ESCAPE: 1})),
        lambda c: c.lie_in_json("status", hostile_result),
        lambda c: c.lie_in_json("status", hostile_failure),
        lambda c: c.lies.update(report=lambda _: problem(422, "invalid", ESCAPE)),
    ],
)
def test_the_collectors_text_cannot_steer_the_terminal_or_forge_a_line(collector, run, tell):
    tell(collector)
    output = run("--yes").output
    assert "Cost: nothing" in " ".join(output.split())
    assert not set(output) & set("\x1b\x9b\u202e\r")
    assert "\nCost: nothing" not in output


def test_join_imports_none_of_the_heavy_libraries():
    code = "import sys, hushgraph.cli.join; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"pandas", "scipy", "networkx", "matplotlib", "fastapi", "sqlalchemy", "loky"}
    assert not heavy & set(loaded.stdout.split())
