"""What work on a list leaves behind in a process must not differ from one list to another."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hushgraph_client import pacing
from support.mock_collector import Clock

# It runs `join` twice, as someone does who comes back for round 2, and notes at each request what
# a collector could learn by timing: when garbage is next collected, and what has been imported.
JOIN = """
import gc, json, sys, time, types, functools
from hushgraph_client import Client
from hushgraph_client.cli import dialogue, join
from support.mock_collector import MockCollector

collector = MockCollector(names=["Ada Lovelace", "Zoe Martin", "Alan Turing", "Cy Ray"], user=2)
collector.closes_rounds, traces, handle = False, [], collector.handle
collector.handle = lambda asked: traces.append((gc.get_count(), len(sys.modules))) or handle(asked)
join.connect = lambda url, ca_file: collector.http()
join.Client = functools.partial(Client, clock=collector.clock)
dialogue.time = types.SimpleNamespace(**vars(time) | {"sleep": collector.clock.sleep})
given = [collector.invite.encode(), "--friends=friends.txt", "--ledger=ledger.db", "--no-wait"]
for collector.round in (1, 2):
    join.make_command()([*given, *sys.argv[1:]], standalone_mode=False)
print(json.dumps([len(collector.reports()), traces]))
"""


@pytest.mark.parametrize("options", [["--yes"], []], ids=["unattended", "asked"])
def test_join_leaves_the_same_traces_for_any_list(tmp_path, options):
    def traces(*friends):
        (folder := tmp_path / str(len(friends))).mkdir()
        (folder / "friends.txt").write_text("\n".join(friends), encoding="utf-8")
        env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": "0"}
        command = [sys.executable, "-c", JOIN, *options]
        ran = subprocess.run(command, cwd=folder, env=env, input=b"y\n", capture_output=True)
        assert ran.returncode == 0, ran.stderr.decode()
        return json.loads(ran.stdout.splitlines()[-1])

    reports, seen = plain = traces("Ada Lovelace")
    assert reports == 2 and len(seen) >= 4
    assert traces("Ada Lovelace", "Zoë Martin", "Łukasz Nobody", "Cy Rey") == plain


def test_a_collection_of_garbage_that_outlasts_the_long_slot_takes_another(monkeypatch):
    pace = pacing.Pace(clock := Clock(), 2)
    monkeypatch.setattr(pacing.gc, "collect", lambda: clock.sleep(0.5))
    clock.sleep(59.8)
    pace.hold(0, 60)
    assert pace.pause + clock() == pytest.approx(120)


def test_a_slow_collection_of_garbage_takes_whole_slots(monkeypatch):
    pace = pacing.Pace(clock := Clock(), 2)
    monkeypatch.setattr(pacing.gc, "collect", lambda: clock.sleep(3))
    with pace.slot():
        clock.sleep(0.3)
    assert pace.pause + clock() == 4
