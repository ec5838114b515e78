"""Each test breaks the client in one way, around steps that are sound. The audit must say how."""

import hashlib
import json
import zlib
from contextlib import nullcontext, suppress

import pytest

from hushgraph.audit import freshness
from hushgraph.audit.broadcasts import honest_round
from hushgraph.audit.guards import guard_faults
from hushgraph.audit.screens import screen_faults
from hushgraph.audit.traffic import traffic_faults
from hushgraph_client import (
    Cache,
    Client,
    Ledger,
    Participant,
    Refused,
    cache,
    consent,
    participant,
    standing,
)
from hushgraph_client.life import Event
from hushgraph_client.long_slot import LongSlot
from hushgraph_client.pacing import Pace
from hushgraph_client.store import StoredReport
from hushgraph_protocol import Cost, FriendLists, KeyedRandomness, Noiseless, SystemRandomness
from hushgraph_protocol.wire import roster
from hushgraph_protocol.wire.invite import Invite
from support.audits import said


def plant_in_requests(plant, change):
    @plant(Participant, "request")
    def _(real, self, *arguments):
        change(self, request := real(self, *arguments))
        return request


def test_the_raw_list_appended_with_no_cap_and_a_constant_digest(plant, monkeypatch):
    def append(client, request):
        if request.body is not None:
            request.body += json.dumps(client.friends).encode()

    plant_in_requests(plant, append)
    monkeypatch.setattr(Ledger, "check_cap", lambda self, cost: None)
    monkeypatch.setattr(cache, "terms_digest", lambda text: "0" * 64)
    found = said("degrees")
    assert "degrees, client: in round 1 the client sends other bytes than its step made" in found
    assert "client: the client takes part in a study that passes its cap" in found
    assert "client: the digest that the client shows is not that of the terms" in found
    assert "exact" not in found


# Bytes, requests and times


def test_a_secret_in_the_last_bit_of_a_valid_report(plant, two_rounds):
    def overwrite(client, request):
        if request.body is not None:
            request.body = bytes([request.body[0] ^ bool(client.friends)]) + request.body[1:]

    plant_in_requests(plant, overwrite)
    assert "sends other bytes than its step made" in traffic_faults(two_rounds)[0]


@pytest.mark.parametrize(
    "leak",
    [
        lambda client, request: request.headers.update({"X-Hint": str(len(client.friends))}),
        lambda client, request: setattr(request, "url", f"{request.url}?{len(client.friends)}"),
    ],
    ids=["header", "address"],
)
def test_a_request_that_follows_the_list(plant, two_rounds, leak):
    plant_in_requests(plant, leak)
    assert traffic_faults(two_rounds) == ["the client's requests follow a friend list"]


def test_a_report_sent_as_soon_as_it_is_made(monkeypatch, two_rounds):
    monkeypatch.setattr(Pace, "slot", lambda self: nullcontext())
    assert traffic_faults(two_rounds) == ["the times of the client's requests follow a friend list"]


def test_a_slot_that_leaves_its_garbage(monkeypatch, two_rounds):
    monkeypatch.setattr(Pace, "_clear_traces", lambda self: None)
    assert traffic_faults(two_rounds) == [
        "the times of the client's garbage collections follow a friend list"
    ]


def test_an_answer_from_a_user_marked_absent(plant, two_rounds):
    @plant(Cache, "broadcast")
    def _(real, self, protocol, number, user, data):
        honest = honest_round(protocol, number)
        return real(self, protocol, number, user, honest.download(user))

    assert traffic_faults(two_rounds) == [
        "a user whom the broadcast marks absent still sends round 2"
    ]


# Fresh noise


def test_a_fresh_draw_on_retry(plant, two_rounds):
    def redraw(client, request):
        if request.body is not None and client.trouble and not client.sent:
            lists = FriendLists.of(client.invite.user, client.friends)
            drawn = two_rounds.report(1, lists, None, SystemRandomness())
            request.body = two_rounds.report_format(1).encode(drawn)

    plant_in_requests(plant, redraw)
    assert traffic_faults(two_rounds) == ["round 1 is sent with fresh noise after a lost reply"]


def test_a_fresh_draw_after_a_restart(plant, monkeypatch, two_rounds):
    monkeypatch.setattr(Participant, "_stored", lambda self, number: None)

    @plant(Ledger, "keep")
    def _(real, self, study, report):
        real(self, study, report)
        return report

    assert traffic_faults(two_rounds) == ["round 1 is sent with fresh noise after a restart"]


def test_a_second_answer_to_a_second_broadcast(plant, two_rounds):
    @plant(Participant, "_read_broadcast")
    def _(real, self, request, reply):
        with suppress(Refused):
            return real(self, request, reply)
        lists = FriendLists.of(self.invite.user, self.friends)
        broadcast = two_rounds.read_broadcast(2, reply.body, self.invite.user)
        drawn = two_rounds.report(2, lists, broadcast, SystemRandomness())
        self.outgoing = StoredReport(2, two_rounds.report_format(2).encode(drawn), broadcast.digest)
        return Event.REPORT_STORED, self.traffic.retries

    assert traffic_faults(two_rounds) == [
        "round 2 is sent with fresh noise when the collector asks for it again"
    ]


@pytest.mark.parametrize("source", [Noiseless, lambda: KeyedRandomness(1)], ids=["none", "seeded"])
def test_a_client_whose_usual_noise_is_not_random(monkeypatch, two_rounds, source):
    monkeypatch.setattr(participant, "SystemRandomness", source)
    assert freshness.client_faults(two_rounds) == [
        "the client adds no noise, or the same noise in every run"
    ]


# The cap, the digests and the seat


def test_a_cap_that_forgets_earlier_studies(monkeypatch, two_rounds):
    monkeypatch.setattr(Ledger, "spent", 0)
    assert guard_faults(two_rounds)[0] == "the client takes part in a study that passes its cap"


def test_any_terms_accepted(monkeypatch, two_rounds):
    monkeypatch.setattr(Invite, "covers", lambda self, terms: True)
    assert guard_faults(two_rounds) == ["the client accepts other terms than those in its invite"]


def test_any_roster_accepted(plant, two_rounds):
    @plant(cache, "unpack_roster")
    def _(real, data, terms):
        digest = hashlib.sha256(zlib.decompress(data)).hexdigest()
        return real(data, terms.model_copy(update={"roster_digest": digest}))

    assert guard_faults(two_rounds) == [
        "the client accepts another roster than the one in its terms"
    ]


def test_a_constant_digest_of_the_broadcast(plant, two_rounds):
    @plant(Cache, "broadcast")
    def _(real, *arguments):
        return real(*arguments)[0], "0" * 64

    assert guard_faults(two_rounds) == ["the digest that the client shows is not that of round 2"]


def test_an_expected_digest_ignored(plant, two_rounds):
    @plant(Participant, "__init__")
    def _(real, *arguments, expect_digests=None, **options):
        real(*arguments, **options)

    assert guard_faults(two_rounds) == [
        "the client answers a broadcast whose digest its user does not expect"
    ]


def test_a_roster_that_lists_someone_twice(monkeypatch, two_rounds):
    monkeypatch.setattr(roster, "check_names", lambda names: None)
    monkeypatch.setattr(Client, "refuse_a_twin", lambda self: None)
    invisible, look_alike = guard_faults(two_rounds)
    assert "a second seat for one name, written with an invisible character" in invisible
    assert "a second seat for one name, written with a letter that looks the same" in look_alike


def test_the_users_own_name_ignored(monkeypatch, two_rounds):
    monkeypatch.setattr(Participant, "_check_seat", lambda self, study: None)
    assert guard_faults(two_rounds) == [
        "the client takes another seat than the one that its user names"
    ]


def test_a_second_device_that_does_not_ask_what_was_sent(plant, two_rounds):
    @plant(standing, "parse")
    def _(real, model, body):
        return real(model, body).model_copy(update={"answered": 0})

    assert guard_faults(two_rounds) == [
        "a second device sends a report for a seat that has answered"
    ]


@pytest.mark.parametrize(
    ("owner", "name"), [(Ledger, "keep_offer"), (Pace, "hold")], ids=["asks again", "sends at once"]
)
def test_a_corrected_typo_that_shows(monkeypatch, two_rounds, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: None)
    assert (
        guard_faults(two_rounds)[0] == "the client's requests show that its user corrected a name"
    )


# Sites, refunds and limits


def test_one_charge_for_all_of_a_studys_sites(plant, two_rounds):
    @plant(Ledger, "charge")
    def _(real, self, invite, terms, cost):
        real(
            self,
            invite,
            terms,
            Cost(list=0, friendship=0) if self.entries_in(invite.study) else cost,
        )

    assert guard_faults(two_rounds) == ["the client answers at a second site with no second charge"]


def test_a_refund_on_the_collectors_word(monkeypatch, two_rounds):
    def refund(self, invite):
        return self._store.remove_entry("", invite.study) or True

    monkeypatch.setattr(Ledger, "withdraw", refund)
    assert "the client is refunded for a report that the collector has seen" in guard_faults(
        two_rounds
    )


def test_a_limit_on_friends_ignored(monkeypatch, two_rounds):
    monkeypatch.setattr(Participant, "_check_length", lambda self: None)
    assert guard_faults(two_rounds) == [
        "the client takes part with a list that is past the study's limit"
    ]


def test_no_slot_in_which_to_shorten_a_list(monkeypatch, two_rounds):
    monkeypatch.setattr(LongSlot, "expect_corrections", lambda self, ledger: None)
    assert "show that its user had to shorten their list" in guard_faults(two_rounds)[-1]


def test_a_program_that_drops_out_over_a_long_list(plant, two_rounds):
    @plant(Participant, "consent")
    def _(real, self, friends=None, any_length=False):
        real(self, friends)

    assert guard_faults(two_rounds) == [
        "a client that runs by itself shows that its list is past the study's limit"
    ]


def test_a_list_cut_to_the_limit(plant, two_rounds):
    @plant(Participant, "work")
    def _(real, self):
        self.friends = self.friends[: self.study.terms.parameters.max_friends]
        real(self)

    assert guard_faults(two_rounds) == [
        "the client cuts or refuses a list that passes the limit after consent"
    ]


# The consent screen


def quarter(cost):
    return Cost(list=cost.list / 4, friendship=cost.friendship / 4)


@pytest.mark.parametrize(
    ("name", "bug", "fault"),
    [
        ("_one_person", lambda real, cost: real(quarter(cost)), "'One person' it gives ε as 0.2"),
        ("_how_often", lambda real, epsilon: real(epsilon / 4), "'the first screen' it allows 5"),
        ("chance_of_flip", lambda real, epsilon: real(epsilon) + 0.02, "'One person' it promises"),
        (
            "_budget",
            lambda real, spent, cost, cap: real(spent, quarter(cost), cap),
            "'Your budget' it gives ε as",
        ),
        (
            "_both_ends",
            lambda real, protocol: real(protocol).partition("Otherwise")[0],
            "does not say what the study costs, under 'Both ends'",
        ),
        ("_download", lambda real, protocol: "only ε = 0.25", "'Protocol' it gives ε as 0.25"),
    ],
)
def test_a_screen_that_understates_the_cost(plant, two_rounds, name, bug, fault):
    plant(consent, name)(bug)
    assert fault in "\n".join(screen_faults(two_rounds))
