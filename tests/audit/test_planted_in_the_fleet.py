"""Each test breaks a fleet's worker in one way, and the audit must say how."""

import gc

from hushgraph.audit.workers import worker_faults
from hushgraph.deployment import ledgers
from hushgraph.deployment.client_batch import ClientBatch
from hushgraph.deployment.worker_job import WorkerSettings
from hushgraph_client import Participant, State, UserNumber
from hushgraph_protocol import Noiseless
from hushgraph_protocol.wire.invite import Invite
from support.audits import said

TIMES = ["the times of the worker's requests follow a friend list"]


def test_a_fleet_that_spends_whatever_it_is_asked(monkeypatch):
    monkeypatch.setattr(Invite, "covers", lambda self, terms: True)
    monkeypatch.setattr(ledgers, "charge", lambda *_: [])
    found = said("degrees")
    assert "fleet: the worker accepts other terms than those in its invites" in found
    assert "fleet: a fleet lets a user take part in a study that passes its cap" in found


def test_each_download_followed_by_that_clients_work(plant, two_rounds):
    """The gaps between the downloads then give each list away."""

    @plant(ClientBatch, "_deliver")
    def _(real, self, client, *arguments):
        real(self, client, *arguments)
        if client.state is State.COMPUTING:
            client.friends = map(UserNumber, self._seats[client].friends)
            client.work()

    assert worker_faults(two_rounds) == TIMES


def test_a_batch_sent_as_soon_as_it_is_made(monkeypatch, two_rounds):
    monkeypatch.setattr(WorkerSettings, "wait_out_slot", lambda *_: None)
    assert worker_faults(two_rounds) == TIMES


def test_a_batch_that_leaves_its_garbage(monkeypatch, two_rounds):
    monkeypatch.setattr(gc, "collect", lambda: 0)
    assert worker_faults(two_rounds) == [TIMES[0].replace("requests", "garbage collections")]


def test_reports_sent_in_the_order_of_their_lists_lengths(plant, two_rounds):
    @plant(ClientBatch, "_exchange")
    def _(real, self, clients):
        real(self, sorted(clients, key=lambda c: -len(self._seats[c].friends) * c.invite.user))

    assert worker_faults(two_rounds) == ["the worker's requests follow a friend list"]


def test_a_worker_that_adds_no_noise(plant, two_rounds):
    @plant(Participant, "__init__")
    def _(real, *arguments, **options):
        real(*arguments, **options | {"randomness": Noiseless()})

    assert worker_faults(two_rounds) == [
        "in round 1 the worker sends other bytes than its steps made"
    ]
