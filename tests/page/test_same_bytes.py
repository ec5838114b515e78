"""Under Pyodide NumPy's default integer has 32 bits. A device must send the same bytes there."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from hushgraph.page import bundles
from hushgraph.page.node import under_pyodide
from hushgraph_protocol import (
    FriendLists,
    Grouping,
    InvalidStudy,
    KeyedRandomness,
    Settings,
    build,
    fix_parameters,
)
from hushgraph_protocol.registry import AUDITED_COMBINATIONS, BUILT_IN
from hushgraph_protocol.wire.invite import DIGEST_DIGITS, Invite
from hushgraph_protocol.wire.replies import Overview, Status, for_users
from hushgraph_protocol.wire.terms import Terms, terms_digest
from support import device_steps, page_screens
from support.browser import require

SMALL, PAST_16_BITS = 90, 70_001
# A protocol that takes no roster so large is tried on the largest of these that it does take.
ROSTERS = {"small": [SMALL], "large": [PAST_16_BITS, 20_000, 5_000, 1_000]}
# Where downloads grow with the square of the turnout, only the users with friends answer.
CHEAP_DOWNLOAD = 1_000_000

CASES = {
    f"{name} {case.name}".strip(): (name, case)
    for name, protocol in BUILT_IN.items()
    for case in protocol.audit_cases
} | {name: (name, case) for name, case in AUDITED_COMBINATIONS.items()}


def protocol_for(name, case, sizes):
    chosen = {"protocol": name, "epsilon": 2, **case.settings}
    for users in sizes:
        if "max_download" in chosen:
            chosen["max_download"] = max(chosen["max_download"], 4 * users)
        labels = [str(group) for group in range(case.groups)]
        groups = Grouping.of("g", labels, np.arange(users) % case.groups) if labels else None
        try:
            return build(fix_parameters(Settings.model_validate(chosen), users, 2**52 + 7, groups))
        except InvalidStudy:
            if users == sizes[-1]:
                raise
    raise AssertionError("no size was given")


def study_of(protocol):
    """A tight circle spread over the roster, with what each of a few members downloads."""
    users, rng = protocol.parameters.users, np.random.default_rng(1)
    circle = np.unique([0, users - 1, *rng.choice(users, 60), *(users - 1 - rng.choice(SMALL, 20))])
    tied = np.triu(rng.random((len(circle),) * 2) < np.linspace(0.1, 0.9, len(circle)), 1)
    holders, friends = (circle[ends] for ends in np.nonzero(tied | tied.T))
    present = np.arange(users) if protocol.download < CHEAP_DOWNLOAD else circle
    starts = np.append(holders.searchsorted(present), len(holders))
    lists = FriendLists(present, starts, friends)
    watched = [*circle[::12].tolist(), *circle[-3:].tolist()]
    devices = {user: (friends[holders == user].tolist(), []) for user in watched}
    reports, broadcast = [], None
    for number in range(1, len(protocol.rounds)):
        reports.append(protocol.report(number, lists, broadcast, KeyedRandomness(number)))
        broadcast = protocol.announce(reports)
        lists = lists.only(broadcast.admitted(lists.users))
        for user, (_, downloads) in devices.items():
            if broadcast.admits(user):
                downloads.append(bytes(broadcast.download(user)))
    return {"parameters": protocol.parameters.model_dump_json(), "devices": devices}


def offer_of(protocol):
    terms = Terms(id="study001", parameters=protocol.parameters).encode()
    seat = {"study": "study001", "user": 50, "digest": terms_digest(terms)[:DIGEST_DIGITS]}
    invite = Invite(url="https://collector.test", token="t" * 16, **seat)
    return invite.encode(), for_users(Overview(terms=terms, status=Status(state="open", round=1)))


@pytest.fixture(scope="module")
def inputs():
    studies = {
        (case, roster): study_of(protocol_for(*CASES[case], sizes))
        for case in CASES
        for roster, sizes in ROSTERS.items()
    }
    offers = {case: offer_of(protocol_for(*CASES[case], [SMALL])) for case in CASES}
    offers["large"] = offer_of(build(fix_parameters(Settings(), PAST_16_BITS)))
    return {"studies": studies, "offers": offers}


@pytest.fixture(scope="module")
def made_there(inputs):
    """Pyodide is slow to start, so it runs both scripts in turn."""
    require("npm", "node")
    shipped = bundles.unpack(bundles.runtime_bundle()) | bundles.unpack(bundles.own_bundle())
    script = "".join(Path(each.__file__).read_text() for each in (page_screens, device_steps))
    made = under_pyodide(shipped, script, {name: pickle.dumps(inputs[name]) for name in inputs})
    return {name: pickle.loads(contents) for name, contents in made.items()}


def test_every_protocol_gives_the_same_bytes_under_pyodide(inputs, made_there):
    studies, there = inputs["studies"], made_there["results"]
    assert there["bits"] == 32
    faults = []
    for name, study in studies.items():
        if isinstance(there[name], str):
            faults.append(f"{name} failed: {there[name][-700:]}")
        elif (here := device_steps.outcomes(study)) != there[name]:
            differing = [key for key in here if here[key] != there[name][key]]
            faults.append(f"{name} differs for (user, round) {differing}")
    assert not faults, "\n".join(faults)


def test_every_protocol_gives_the_same_consent_screen_under_pyodide(inputs, made_there):
    here = {name: page_screens.screens(*offer) for name, offer in inputs["offers"].items()}
    assert made_there["screens"] == here
