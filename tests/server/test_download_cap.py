"""No download passes the cap: not the terms, the roster or a round."""

import itertools
import random
import re
from pathlib import Path

import httpx
import numpy as np
import pytest

import hushgraph
from hushgraph.analyst import Analyst, CollectorError
from hushgraph_protocol import Grouping, InvalidStudy, Settings, build, fix_parameters
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.wire.download_cap import HTTP_ALLOWANCE
from support.collector import collector_in_thread, run_command


@pytest.fixture(scope="module")
def analyst(tmp_path_factory):
    with (
        collector_in_thread(tmp_path_factory.mktemp("cap")) as collector,
        Analyst(collector.url, collector.admin_token) as analyst,
    ):
        yield analyst


def incompressible_names(count):
    return [random.Random(number).randbytes(100).hex() for number in range(count)]


def downloaded(analyst, created, path=""):
    site, user, token = next(iter(created.seats()))
    invite = site.invite(analyst.url, user, token)
    headers = {"Authorization": f"Bearer {invite.token}"}
    reply = httpx.get(f"{invite.url}/v2/{invite.study}{path}", headers=headers).raise_for_status()
    return len(reply.content) + sum(len(name) + len(value) + 4 for name, value in reply.headers.raw)


def advised_cap(refusal):
    return int(re.search(r"--max-download (\d+)kB", str(refusal.value))[1]) * 1000


def test_a_roster_over_2_mb_is_refused_until_the_cap_is_lifted_or_it_has_sites(analyst):
    names, studies = incompressible_names(19_000), len(analyst.studies())
    with pytest.raises(CollectorError, match=r"roster's names .* the cap is 2,000,000") as refusal:
        analyst.create(names=names)
    assert len(analyst.studies()) == studies

    cap = advised_cap(refusal)
    lifted = analyst.create(Settings(max_download=cap, measure=["stars_2"]), names=names)
    assert lifted.terms.parameters.protocol == "degrees"
    assert cap - 2000 < downloaded(analyst, lifted, "/roster") <= cap

    halves = Partition("school", ("north", "south"), np.arange(len(names)) % 2)
    divided = analyst.create(Settings(measure=["stars_2"]), names=names, sites=halves)
    assert downloaded(analyst, divided, "/roster") < 2_000_000


def test_groups_in_the_terms_are_held_to_the_cap(analyst):
    of_user = np.random.default_rng(0).integers(50, size=20_000)
    study = {"users": 20_000, "groups": Grouping.of("town", [f"t{n}" for n in range(50)], of_user)}
    with pytest.raises(CollectorError, match="the terms can take") as refusal:
        analyst.create(Settings(protocol="groups", max_download="10kB"), **study)
    cap = advised_cap(refusal)
    created = analyst.create(Settings(protocol="groups", max_download=cap), **study)
    assert cap - 2000 < downloaded(analyst, created) <= cap


def test_the_command_refuses_before_it_writes_any_invite(local):
    Path("roster.txt").write_text("\n".join(incompressible_names(100)))
    refused = run_command("study", "create", "roster.txt", "--max-download", "9kB", status=2)
    assert "--sites" in refused.stderr
    assert not list(Path().glob("*invites*"))


@pytest.mark.parametrize("users", [30, 50_000, 10_000_000])
def test_whatever_auto_chooses_a_device_refuses_a_round_over_2_mb(users):
    measures = [None, ["stars_2"], ["reciprocity"], ["clustering", "reciprocity"]]
    limits = []
    for epsilon, measure in itertools.product([0.1, 8], measures[: 2 if users > 50_000 else None]):
        settings = Settings(epsilon=epsilon, measure=measure, ties="directed")
        protocol = build(fix_parameters(settings, users))
        limits += [protocol.download_limit] * (len(protocol.rounds) > 1)
    assert limits
    assert max(limits) <= 2_000_000 - HTTP_ALLOWANCE


def test_the_parts_of_a_combination_share_one_cap():
    study = {"protocol": "ranked+mutual-pairs", "ties": "directed", "trials": 1, "seed": 1}
    (series,) = hushgraph.simulate("er:2000:0.05", max_download="12kB", **study).results
    second = series.traffic.rounds[1].download
    assert -500 < second.max - second.overhead - (12_000 - HTTP_ALLOWANCE) <= 0


def test_a_protocol_that_cannot_shrink_is_refused_only_by_a_cap_that_was_given():
    assert build(fix_parameters(Settings(protocol="local-2rounds"), 9000)).download > 2_000_000
    with pytest.raises(InvalidStudy, match="a round of local-2rounds can take"):
        fix_parameters(Settings(protocol="local-2rounds", max_download="2MB"), 9000)
    with pytest.raises(InvalidStudy, match="max_download: could not"):
        fix_parameters(Settings(protocol="degrees", max_download="a lot"), 9000)


def test_lifting_the_cap_costs_a_small_roster_no_accuracy():
    usual, lifted = (
        fix_parameters(Settings(protocol="ranked", max_download=cap), 700) for cap in (None, "9MB")
    )
    assert usual.options["rows"] == "full"
    assert lifted.options == usual.options | {"max_download": 9_000_000}
