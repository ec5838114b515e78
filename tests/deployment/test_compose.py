"""The Compose file, with each service's own command and environment run as a local process."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import sqlalchemy as sa

from support.postgres import postgres_database

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def read_services(**variables):
    if not (compose := shutil.which("docker-compose")):
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop("needs docker-compose on PATH")
    command = [compose, "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def mounting(services, source):
    return {
        name
        for name, service in services.items()
        for v in service["volumes"]
        if v["source"] == source
    }


def test_each_service_sees_only_what_it_needs():
    services = read_services()
    assert mounting(services, "graphs") == {"clients"}
    assert mounting(services, "admin") == {"collector", "analyst", "result"}
    assert mounting(services, "secrets") == {"password", "database", "collector"}
    assert not [name for name, service in services.items() if "ports" in service]
    assert not set(services["clients"]["networks"]) & set(services["database"]["networks"])


def test_the_collector_is_pointed_at_the_database_with_no_default_password():
    services = read_services()
    url = sa.make_url(services["collector"]["environment"]["HUSHGRAPH_DATABASE"])
    assert (url.host, url.password) == ("database", None)
    assert services["database"]["environment"] == {
        "POSTGRES_USER": url.username,
        "POSTGRES_DB": url.database,
        "POSTGRES_PASSWORD_FILE": "/secrets/password",
    }


def test_the_image_is_not_root_and_owns_every_volume_that_it_writes():
    assert re.search(r"^USER [1-9]", DOCKERFILE, re.MULTILINE)
    owned = re.search(r"install -d -o hushgraph -m 700 (.*)", DOCKERFILE)[1].split()
    for service in read_services().values():
        written = {v["target"] for v in service["volumes"] if not v.get("read_only")}
        assert "build" not in service or written <= set(owned)


def test_the_services_run_a_study_and_print_its_result(start, finish, until, tmp_path):
    (graphs := tmp_path / "graphs").mkdir()
    (graphs / "ring.txt").write_text("".join(f"{n} {(n + 1) % 64}\n" for n in range(64)))
    services = read_services(GRAPHS=str(graphs), GRAPH="/graphs/ring.txt", USERS="64")
    url = "unknown until the collector starts"

    def up(name, **overrides):
        service = services[name]

        def localised(text):
            for volume in service["volumes"]:
                (folder := tmp_path / volume["source"]).mkdir(exist_ok=True)
                text = re.sub(rf"(?<![\w/]){volume['target']}\b", str(folder), text)
            return text.replace("$$", "$").replace("http://collector:8470", url)

        environment = {k: localised(v) for k, v in service.get("environment", {}).items()}
        return start(*map(localised, service["command"]), env=environment | overrides)

    finish(up("password"))
    password = (tmp_path / "secrets" / "password").read_text()
    assert len(password) > 32
    assert (tmp_path / "secrets" / "pgpass").read_text() == f"*:*:*:*:{password}"

    with postgres_database() as database:
        loopback = {"HUSHGRAPH_HOST": "127.0.0.1", "HUSHGRAPH_PORT": "0"}
        collector = up("collector", HUSHGRAPH_DATABASE=database, **loopback)
        url = collector.stdout.readline().split()[-1]
        health = json.loads(re.search(r"HEALTHCHECK.*\n +CMD (.*)", DOCKERFILE)[1])
        until(lambda: not start(*health, env={"HUSHGRAPH_PORT": url.rpartition(":")[2]}).wait())

        finish(up("analyst"))
        assert finish(up("analyst")) == ("", "")
        result = up("result")
        replicas = [up("clients") for _ in range(services["clients"]["deploy"]["replicas"])]
        printed = " ".join(" ".join(finish(replica)[0] for replica in replicas).split())

        assert sum(map(int, re.findall(r"(\d+) clients took part", printed))) == 64
        assert re.search(r"64 users.*triangles.*has finished", finish(result)[0], re.DOTALL)
        collector.terminate()
        finish(collector)
