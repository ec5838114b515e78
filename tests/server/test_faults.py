"""Seeded sequences of faults against a model, and real kills."""

import contextlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.collector import Clock, ThreadCollector, collector_in_process, collector_in_thread
from support.members import Members

USERS, ROUND_SECONDS = 8, 100


class Model:
    def __init__(self, clock):
        self.clock, self.round, self.ended = clock, 1, None
        self.deadline = clock() + ROUND_SECONDS
        self.held = {0: dict.fromkeys(range(USERS)), 1: {}, 2: {}}

    def send(self, number, user, body):
        held = self.held[number]
        if user in held:
            return 204 if held[user] == body else (409, "report-conflict")
        if self.ended or number < self.round:
            return 410, "round-closed"
        held[user] = body
        return 204

    def close(self):
        sent = len(self.held[self.round])
        if sent < max(3, len(self.held[self.round - 1]) / 2):
            self.ended = "failed"
        elif self.round == 2:
            self.ended = "finished"
        else:
            self.round, self.deadline = 2, self.clock() + ROUND_SECONDS

    @property
    def due(self):
        full = len(self.held[self.round]) == len(self.held[self.round - 1])
        return not self.ended and (full or self.clock() >= self.deadline)


@pytest.mark.parametrize("seed", range(4))
def test_random_faults_match_the_model(database, http, seed, monkeypatch):
    monkeypatch.setattr("hushgraph_server.api.collector.TICK_SECONDS", 0.04)
    rng, clock = random.Random(seed), Clock()
    collector = ThreadCollector(None, database=database, clock=clock)
    try:
        study = Members(collector, http, USERS, round_seconds=ROUND_SECONDS)
        model, final = Model(clock), None
        for step in rng.choices(["send", "jump", "restart"], [20, 3, 1], k=50):
            number = rng.choice([1, model.round, model.round])
            user = rng.choice(list(model.held[number - 1]))
            if step == "send":  # a repeat is also what a client does after a lost reply
                body = rng.choice([study.body, study.body, study.other_body])(number, user)
                assert study.send(number, user, body) == model.send(number, user, body)
            elif step == "jump":
                clock.jump(rng.choice([-30, 30, 60]))
            else:
                collector.stop()
                collector = ThreadCollector(None, database=database, clock=clock)
                study.url = collector.url
            if model.due:
                collector.analyst.wait(study.id, model.round)
                model.close()
            shown = collector.analyst.show(study.id)
            assert (shown.status.state, shown.status.round) == (model.ended or "open", model.round)
            assert shown.turnout[-1].reported == len(model.held[model.round])
            assert collector.analyst.reports(study.id, number) == model.held[number]
            if model.ended:
                final = final or shown.status
                assert shown.status == final
    finally:
        collector.stop()


STALL = """
import pathlib, time
from hushgraph_server.storage import transitions

def stall(*_):
    pathlib.Path(__file__).with_name("closing").touch()
    time.sleep(600)

transitions.Transitions.open_next = transitions.Transitions.finish = stall
transitions.CLAIM_SECONDS = 0.1
"""


def test_a_kill_while_storing_or_closing_loses_nothing(tmp_path, database, http, monkeypatch):
    (tmp_path / "stall.py").write_text(STALL)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    acknowledged, enough = [], threading.Event()

    def send(user):
        with contextlib.suppress(httpx.TransportError):
            assert study.send(1, user) == 204
            acknowledged.append(user)
        if len(acknowledged) >= 20:
            enough.set()

    def kill_while_closing(number):
        collector.start()
        assert set(acknowledged) <= set(collector.analyst.reports(study.id, 1))
        study.send_all(number)
        while not (tmp_path / "closing").exists():
            assert collector.analyst.status(study.id).round == number
            time.sleep(0.02)
        assert collector.analyst.status(study.id).state == "closing"
        collector.kill()
        (tmp_path / "closing").unlink()

    with collector_in_process(tmp_path, database=database, imports=["stall"]) as collector:
        study = Members(collector, http, 60)
        with ThreadPoolExecutor(8) as pool:
            sending = pool.map(send, range(59))
            assert enough.wait(60)
            collector.kill()
            list(sending)
        kill_while_closing(1)
        with collector_in_thread(None, database=database) as sound:
            assert sound.analyst.wait(study.id, 1).round == 2
        kill_while_closing(2)
    with collector_in_thread(None, database=database) as sound:
        assert sound.analyst.result(study.id).reported == [60, 60]
        assert sound.analyst.reports(study.id, 2) == {u: study.body(2, u) for u in range(60)}


def test_workers_share_a_study_its_metrics_and_a_stop(tmp_path, database, http):
    def metrics():
        admin = {"authorization": f"Bearer {collector.admin_token}", "connection": "close"}
        text = http.get(f"{collector.url}/metrics", headers=admin).text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return {(s.name, *sorted(s.labels.values())): s.value for s in samples}

    with collector_in_process(tmp_path, database=database, workers=2) as collector:
        study = Members(collector, http)
        # With one worker stopped at a time, each of them takes half the requests.
        for half, worker in enumerate(workers_of(collector)):
            worker.suspend()
            try:
                for user in range(3 * half, 3 * half + 3 - half):
                    assert study.send(1, user, connection="close") == 204
            finally:
                worker.resume()
        found = metrics()
        assert found["hushgraph_responses_total", "204"] == 5
        assert found["hushgraph_request_seconds_bucket", "+Inf", "send_report"] == 5
        assert found["hushgraph_request_seconds_sum", "send_report"] > 0
        assert study.send(1, 5) == 204 and collector.analyst.wait(study.id, 1).round == 2
        with ThreadPoolExecutor(1) as pool:
            poll = pool.submit(study.call, 0, "/status?after=2&wait=30")
            while not poll.done() and metrics().get(("hushgraph_long_polls",)) != 1:
                time.sleep(0.02)
            collector.child.stop()
            assert poll.result().json()["round"] == 2
        assert collector.child.process.returncode == 0


def workers_of(collector):
    """It waits until both have opened their files of metrics."""
    for _ in range(6_000):
        children = psutil.Process(collector.child.process.pid).children()
        counting = [c for c in children if any("gauge_" in file.path for file in c.open_files())]
        if len(counting) == 2:
            return counting
        time.sleep(0.02)
    raise TimeoutError
