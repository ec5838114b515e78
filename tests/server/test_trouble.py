"""A collector on an ordinary machine: outages, a full disk, poolers, proxies and small limits."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import httpx
import pytest

from hushgraph.analyst import Analyst, CollectorError
from hushgraph_client import Client, Ledger, Stage
from hushgraph_protocol import Settings
from hushgraph_server.problems import SetupError, TryLater
from hushgraph_server.storage import transitions
from hushgraph_server.storage.location import connect
from support.collector import Clock, collector_in_process, collector_in_thread
from support.daemons import nginx
from support.members import Members, code
from support.postgres import on_server, postgres_database, through_pgbouncer

DAY = 86_400


def until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def counted_until(collector, study):
    return collector.core.queries.study(study.id).counted_until


def test_time_in_which_the_collector_was_down_does_not_count(database, http):
    clock = Clock()
    with collector_in_thread(None, database=database, clock=clock, outage=5) as collector:
        study = Members(collector, http, round_seconds=10)
        deadline = collector.analyst.status(study.id).deadline
        clock.jump(4)
        until(lambda: counted_until(collector, study) == clock())
    clock.jump(DAY)
    with collector_in_thread(None, database=database, clock=clock, outage=5) as collector:
        study.url = collector.url
        study.send_all(1, [0, 1, 2])
        assert collector.analyst.status(study.id).deadline == deadline + timedelta(days=1)
        clock.jump(3)
        until(lambda: counted_until(collector, study) == clock())
        clock.jump(3)
        assert collector.analyst.wait(study.id, 1).round == 2


@pytest.mark.parametrize("first", ["accept", "extend", "keep_time"])
def test_whatever_comes_first_after_an_outage_gives_the_time_back_once(database, http, first):
    clock = Clock()
    with collector_in_thread(None, database=database, clock=clock) as collector:
        study = Members(collector, http, round_seconds=10)
        later = transitions.Transitions(collector.core.database, lambda: clock() + DAY, 5)
        steps = {
            "accept": lambda: later.accept(study.id, 1, 0, [(0, b"report")]),
            "extend": lambda: later.extend(study.id, 1, clock() + 20),
            "keep_time": later.keep_time,
        }
        for step in (first, *steps):
            steps[step]()
            row = collector.core.queries.study(study.id)
            assert (row.state, row.deadline) == ("open", clock() + DAY + 10)


def test_a_disk_with_room_for_all_but_reports_stops_the_clock(database, http, monkeypatch):
    def full(*_):
        raise TryLater("full")

    clock = Clock()
    with collector_in_thread(None, database=database, clock=clock, outage=5) as collector:
        study, ready = Members(collector, http, round_seconds=10), f"{collector.url}/readyz"
        deadline = collector.analyst.status(study.id).deadline
        assert code(http.get(ready)) == 200
        with monkeypatch.context() as patch:
            for name in ("accept", "try_storing"):
                patch.setattr(collector.core.transitions, name, full)
            assert study.send(1, 0) == code(http.get(ready)) == (503, "unavailable")
            for _ in range(4):
                time.sleep(0.3)
                clock.jump(4)
        until(lambda: http.get(ready).is_success)
        assert study.send(1, 0) == 204
        assert collector.analyst.status(study.id).deadline == deadline + timedelta(seconds=16)


def test_on_a_full_disk_the_analyst_can_extend_and_delete(tmp_path, http):
    # A small disk that only the collector sees, and that goes when it does.
    mount = 'mount -t tmpfs -o size=60m none "$0" && exec "$@"'
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c", mount, str(tmp_path)]
    if sys.platform != "linux" or subprocess.run([*private, "true"]).returncode:
        pytest.skip("this machine does not let a process mount a disk of its own")
    start = (
        f"import os; os.execvp('unshare', {[*private, sys.executable, '-m', 'hushgraph_server']})"
    )
    with collector_in_process(tmp_path, command=("-c", start)) as collector:
        analyst, disk = (
            collector.analyst,
            Path(f"/proc/{collector.child.process.pid}/root{tmp_path}"),
        )
        old = Members(collector, http, 300_000, Settings(protocol="degrees"))
        study = Members(collector, http, 2_000)
        with pytest.raises(OSError, match="No space"):
            (disk / "someone-elses-log").write_bytes(bytes(60 << 20))
        refused = next(user for user in range(1_999, 0, -1) if study.send(1, user) != 204)
        assert code(http.get(f"{collector.url}/readyz")) == (503, "unavailable")
        later = analyst.status(study.id).deadline + timedelta(days=1)
        assert analyst.extend(study.id, 1, later).deadline >= later
        analyst.delete(old.id)
        assert study.send(1, refused) == 204 and code(http.get(f"{collector.url}/readyz")) == 200


def test_after_a_restore_a_device_sends_the_same_bytes_again(tmp_path, http):
    def take_part():
        client = Client(invite, [1], ledger, http=http, delay=0)
        while (stage := client.step()) is not Stage.WAITING:
            if stage is Stage.CONSENT:
                client.consent()

    ledger, copy = Ledger(None), str(tmp_path / "copy.db")
    with collector_in_thread(tmp_path) as collector:
        invite = collector.analyst.invites(collector.analyst.create(users=50))[-1]
        with collector.core.database.reading() as db:
            db.exec_driver_sql("VACUUM INTO ?", (copy,))
        take_part()
        sent = collector.analyst.reports(invite.study, 1)
    with collector_in_thread(None, database=copy, port=httpx.URL(invite.url).port) as restored:
        assert restored.analyst.reports(invite.study, 1) == {}
        take_part()
        assert restored.analyst.reports(invite.study, 1) == sent != {}


FREEZE = """
import signal
import sqlalchemy as sa
from hushgraph_server.storage import postgres

postgres.SILENCE_SECONDS = 1

@sa.event.listens_for(sa.Engine, "after_execute")
def freeze(connection, statement, *_):
    if str(statement).startswith("INSERT INTO reports"):
        # Sent to the whole process, the signal would let this thread run on and commit.
        signal.raise_signal(signal.SIGSTOP)
"""


def test_a_frozen_replica_holds_up_only_its_study_and_not_for_long(tmp_path, http, monkeypatch):
    (tmp_path / "freeze.py").write_text(FREEZE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (
        postgres_database() as url,
        collector_in_thread(None, database=url) as sound,
        collector_in_process(tmp_path, database=url, imports=["freeze"]) as frozen,
        ThreadPoolExecutor(2) as pool,
    ):
        study, other = Members(sound, http), Members(sound, http)
        pool.submit(study.send, 1, 0, study.body(1, 0), url=frozen.url)
        try:
            os.waitpid(frozen.child.process.pid, os.WUNTRACED)
            held_up = pool.submit(study.send, 1, 0, study.other_body(1, 0))
            other.send_all(1)
            assert held_up.result() == 204
            study.send_all(1, range(1, 6))
            assert sound.analyst.wait(study.id, 1).round == 2
        finally:
            os.kill(frozen.child.process.pid, signal.SIGKILL)


def test_a_pooler_keeps_commits_durable_and_statements_working(http):
    with postgres_database() as direct, through_pgbouncer(direct) as pooled:
        on_server(f"ALTER DATABASE {direct.rpartition('/')[2]} SET synchronous_commit = off")
        with collector_in_thread(None, database=pooled) as collector:
            study = Members(collector, http, 30)
            for number in (1, 2):
                study.send_all(number)
                collector.analyst.wait(study.id, number)
            assert collector.analyst.result(study.id).reported == [30, 30]
            collector.analyst.delete(study.id)
            database = collector.core.database
            for opened, expected in ((database.writing, "on"), (database.reading, "off")):
                with opened() as db:
                    assert db.exec_driver_sql("SHOW synchronous_commit").scalar() == expected


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused(encoding):
    with (
        postgres_database(f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0") as url,
        closing(connect(url)) as database,
        pytest.raises(SetupError, match=f"encoded in {encoding}"),
    ):
        database.upgrade()


def test_sqlite_asks_for_a_full_flush(tmp_path):
    with closing(connect(str(tmp_path / "db"))) as database, database.reading() as db:
        assert db.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_behind_nginx_nothing_is_cached_and_the_body_limit_is_explained(local, http):
    study = Members(local, http, names=list("abcdef"))
    with nginx(local.url) as proxy, Analyst(proxy, local.admin_token) as analyst:
        assert code(study.call(0, "/roster", url=proxy)) == 200
        assert code(http.get(f"{proxy}/v2/{study.id}/roster")) == (401, "unauthorized")
        with pytest.raises(CollectorError, match="client_max_body_size"):
            analyst.create(names=[f"{user:0200}" for user in range(6_000)])


def connection_to(collector):
    return socket.create_connection(("127.0.0.1", httpx.URL(collector.url).port), timeout=60)


def test_a_request_head_may_be_neither_huge_nor_slow(local, http, monkeypatch):
    assert code(http.get(f"{local.url}/healthz", headers={"cookie": "x" * 30_000})) == 200
    with connection_to(local) as peer:
        peer.sendall(b"GET /healthz HTTP/1.1\r\ncookie: " + b"x" * 33_000)
        assert peer.recv(999).startswith(b"HTTP/1.1 431")
    monkeypatch.setattr("hushgraph_server.process.connections.HEAD_SECONDS", 0.1)
    with connection_to(local) as silent, connection_to(local) as slow:
        slow.sendall(b"GET /healthz HTTP/1.1\r\n")
        assert silent.recv(1) == slow.recv(1) == b""


def test_waiting_users_never_keep_out_a_report(tmp_path, http):
    limited = "import resource, runpy; resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200));"
    command = ("-c", f"{limited} runpy.run_module('hushgraph_server', run_name='__main__')")
    with collector_in_process(tmp_path, command=command) as collector:
        study, peers = Members(collector, http, 401, min_turnout=0), []
        try:
            for token in study.tokens[:400]:
                peers.append(peer := connection_to(collector))
                peer.sendall(
                    f"GET /v2/{study.id}/status?after=1&wait=30 HTTP/1.1\r\n"
                    f"Authorization: Bearer {token}\r\n\r\n".encode()
                )
            study.send_all(1, range(3))
            assert code(http.get(f"{collector.url}/healthz")) == 200
            collector.analyst.advance(study.id, 1)
            replies = [peer.recv(999) for peer in peers]
        finally:
            for peer in peers:
                peer.close()
    assert all(reply.startswith(b"HTTP/1.1 200") for reply in replies)
    turned_away = [reply for reply in replies if b"retry-after" in reply]
    assert len(turned_away) > 300
    assert all(b"connection: close" in reply for reply in turned_away)
