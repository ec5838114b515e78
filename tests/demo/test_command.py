import os
import signal
import socket

import httpx
import pytest
from click.testing import CliRunner

from hushgraph.cli import main

CHOICE = {"protocol": "degrees", "epsilon": 1}


@pytest.fixture
def http(demo):
    with httpx.Client(base_url=demo.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    ("arguments", "stop"),
    [((), signal.SIGINT), (("er:500:0.2", "--users", "40"), signal.SIGTERM)],
)
def test_stopping_in_mid_run_leaves_no_process_and_no_file(start_demo, arguments, stop):
    demo = start_demo(*arguments)
    assert demo.url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=demo.url, trust_env=False, timeout=60) as http:
        collector = http.get("/api/town").json()["collector"]["pid"]
        assert http.post("/api/runs", json=CHOICE).json()["live"]["phase"] == "invited"
        assert collector != demo.process.pid and list(demo.temporary.iterdir())
        demo.process.send_signal(stop)
        assert demo.process.wait(60) == 0
    assert "Traceback" not in demo.process.stderr.read()
    assert not list(demo.temporary.iterdir())
    with pytest.raises(ProcessLookupError):
        os.getpgid(collector)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ba:1001:2"], "--users 500"),
        (["er:10:0"], "some of them friends"),
        (["er:10:1"], "some of them friends"),
        (["--users", "2"], "at least 3 users"),
        (["--users", "500"], "cannot take 500"),
        (["--port", "70000"], "--port"),
        (["example", "--audience", "127.0.0.1"], "give no other"),
        (["--audience", "http://127.0.0.1/"], "is not one"),
        (["--audience", "0.0.0.0"], "every address"),
    ],
)
def test_what_cannot_be_shown_is_refused(arguments, message):
    result = CliRunner().invoke(main, ["demo", "--no-browser", *arguments])
    assert result.exit_code == 2 and message in result.stderr


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(main, ["demo", "--no-browser", "--port", port])
    assert result.exit_code == 2 and "Choose another --port" in result.stderr


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "127.0.0.1.rebound.example"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_start_runs(http, headers):
    before = http.get("/api/runs").json()
    assert http.get("/api/town", headers=headers).status_code == 403
    assert http.post("/api/runs", json=CHOICE, headers=headers).status_code == 403
    assert http.get("/api/runs").json() == before


def test_a_form_cannot_start_a_run(http):
    assert http.post("/api/step", headers={"content-type": "text/plain"}).status_code == 403


def test_a_link_opens_the_page_under_a_strict_policy(http):
    page = http.get("/", headers={"sec-fetch-site": "cross-site"})
    policy = page.headers["content-security-policy"]
    assert page.status_code == 200 and "unsafe" not in policy
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/api/runs", '{"protocol": "magic", "epsilon": 1}', "choose from auto"),
        ("/api/runs", '{"protocol": "auto", "epsilon": NaN}', "epsilon"),
        ("/api/runs", '{"protocol": "auto", "epsilon": 21}', "epsilon"),
        ("/api/runs", "{", "JSON"),
        ("/api/runs/gone/hubs", None, "forgotten"),
        ("/api/runs/RUN/device/-1", None, "no user -1"),
        ("/api/runs/RUN/graph/24", None, "no user 24"),
        ("/api/runs/RUN/guess/3/3", None, "two different"),
    ],
)
def test_a_bad_request_is_explained(http, path, body, message):
    headers = {"content-type": "application/json"}
    path = path.replace("RUN", http.get("/api/runs").json()["runs"][0]["study"])
    response = http.request("POST" if body else "GET", path, content=body, headers=headers)
    assert response.status_code == 400 and message in response.json()["detail"]


def test_a_graph_of_ones_own_is_served_only_at_the_printed_address(demo):
    origin = demo.url.rpartition("/")[0]
    with httpx.Client(trust_env=False) as http:
        assert "names" in http.get(f"{demo.url}/api/town").json()
        for path in ("/", "/api/town", "/guess/api/town"):
            refused = http.get(origin + path)
            assert (refused.status_code, "whole address" in refused.text) == (404, True)
