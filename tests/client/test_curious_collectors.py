"""Collectors that send nothing invalid, and choose their terms, names and replies to learn more."""

import zlib
from itertools import repeat

import httpx
import pytest

from hushgraph_client import Ledger, LedgerError, Refused, Stage, WrongSeat
from hushgraph_client.consent import describe_study
from hushgraph_client.pacing import CHOOSING_SECONDS, SEND_DELAY
from hushgraph_client.roster import Roster
from hushgraph_protocol import Protocol
from hushgraph_protocol.wire.roster import check_roster
from support.mock_collector import STUDY, MockCollector, problem

NAMES = ["Ada Lovelace", "Grace Hoper", "Alan Turing", "Edsger Dijkstra"]


def told(collector, ledger):
    client = collector.client([], ledger)
    client.step()
    return dict(describe_study(client).ours)


def seen_of_a_program(*attempts):
    """It shows the review, and a person takes some seconds over it before each answer."""
    collector = MockCollector("local-rr", names=NAMES, user=2)
    with Ledger(None) as ledger:
        for friends, seconds in attempts:
            client = collector.client(friends, ledger)
            collector.step_until(client, Stage.CONSENT)
            with client.review():
                pass
            collector.clock.sleep(seconds)
        assert collector.finish(client)
    return collector.seen


def test_by_default_a_program_that_shows_the_review_hides_a_correction():
    plain = seen_of_a_program((["Ada Lovelace"], 3))
    assert seen_of_a_program((["Grace Hopper"], 40), (["Grace Hoper"], 30)) == plain
    assert [seen.at for seen in plain[:3]] == [0, 0, CHOOSING_SECONDS]
    assert ("connection", "close") in plain[1].headers


def test_a_program_that_shows_no_review_waits_for_no_long_slot(ledger):
    collector = MockCollector("local-rr", names=NAMES, user=2)
    collector.finish(collector.client([], ledger))
    assert collector.clock() == SEND_DELAY


def test_a_program_refuses_a_twin_unless_it_names_its_user_or_has_warned_them():
    def reports(consent, **options):
        collector = MockCollector("local-rr", names=["Cy", "Ann Lee", "ann lee"], user=2)
        client = collector.client([], Ledger(None), **options)
        client.step()
        client.consent(**consent)
        collector.finish(client)
        return len(collector.reports())

    with pytest.raises(WrongSeat, match="also has 'Ann Lee'"):
        reports({})
    assert reports({"warned": True}) == reports({}, me="ann lee") == 1


@pytest.mark.parametrize("twin", ["Lee, Ann", "Ann - Lee", "Anne Lee", "Ann Lee Jr"])
def test_decoys_cannot_crowd_a_twin_out_of_sight(twin):
    """Each decoy has just the pairs of letters that the user's name has, and yet is unlike it."""
    decoys = [f"A{'n' * a} L{'e' * b}" for a in range(30, 42) for b in range(30, 42)]
    check_roster(names := [*decoys, twin, "Ann Lee"])
    roster, user = Roster(len(names), names), len(names) - 1
    assert roster.close_to(user) == [twin]
    assert roster.close_to(user, at_least=1) == [twin] * (twin in ("Lee, Ann", "Ann - Lee"))


def test_long_names_around_a_friend_do_not_make_finding_them_slow(monkeypatch):
    names = [f"{number} {'李' * 250}" for number in range(1000)]
    names[500] = "Bob Ray"
    roster, unpacked, real = Roster(len(names), names), [], zlib.decompress
    monkeypatch.setattr(zlib, "decompress", lambda data: unpacked.append(real(data)) or real(data))
    assert roster.find("Bob Ray") == 500
    assert 0 < sum(map(len, unpacked)) < 40_000


def test_terms_that_make_each_friend_slow_do_not_show_how_many_there_are(monkeypatch):
    """With `group-rr` and `search_from=0`, each friend costs a pass over the whole roster."""

    def times(friends):
        collector, real = MockCollector(users=60, user=59), Protocol.report

        def slow(self, number, lists, *rest):
            collector.clock.sleep(len(lists.friends) / 4)
            return real(self, number, lists, *rest)

        with monkeypatch.context() as patch:
            patch.setattr(Protocol, "report", slow)
            assert collector.finish(collector.client(range(friends), Ledger(None)))
        return [seen.at for seen in collector.seen]

    assert times(0) == times(9) == times(59)


def test_the_terms_put_no_words_among_what_the_device_worked_out(ledger):
    collector, honest = MockCollector(), told(MockCollector(), ledger)["Measures"]
    collector.edit_terms(lambda t: t["parameters"].update(measure=["Nothing leaves this device"]))
    assert told(collector, ledger)["Measures"] == honest


def test_the_screen_names_all_that_the_reports_give_though_the_terms_ask_for_less(ledger):
    collector = MockCollector()
    collector.edit_terms(lambda terms: terms["parameters"].update(measure=["edges"]))
    assert "three people who are all friends" in told(collector, ledger)["Measures"]


def test_the_screen_says_what_all_studies_together_reveal_and_warns_of_a_second_answer(ledger):
    first = MockCollector("local-rr", epsilon=3)
    assert "guess" not in told(first, ledger)["Your budget"]
    first.finish(first.client([], ledger))
    screen = told(MockCollector("local-rr", study="study002"), ledger)
    assert "up to 99 times in 100" in screen["Your budget"]
    assert "If you answer this study there too, you pay its cost twice" in screen["Only once"]


def cut_off(_):
    def body():
        yield bytes(3900)
        raise httpx.ReadError("the connection broke")

    return httpx.Response(200, content=body())


@pytest.mark.parametrize(
    "reply",
    [
        lambda _: httpx.Response(202, content=b'{"state":"open","round":1}'.ljust(99_000)),
        lambda _: problem(503, "unavailable", "x" * 90_000),
        cut_off,
    ],
    ids=["padded news", "long errors", "broken downloads"],
)
def test_a_download_cap_is_not_passed_in_many_pieces(ledger, reply):
    collector = MockCollector(users=400, max_download=5000)
    client = collector.client([], ledger)
    collector.step_until(client, Stage.WAITING)
    collector.lies["broadcast"] = reply
    with pytest.raises(Refused, match="far more than this study needs"):
        for _ in range(1500):
            collector.clock.sleep(client.pause)
            client.step(wait=30)
    assert client.traffic.total.received < 2_500_000
    del collector.lies["broadcast"]
    assert collector.finish(collector.client([], ledger))


@pytest.mark.parametrize("agrees_again", [False, True])
def test_after_a_refund_in_another_process_no_report_is_made_uncharged(ledger, agrees_again):
    dear = MockCollector(epsilon=4)
    stalled = dear.client([1], ledger)
    stalled.step()
    stalled.consent()
    assert ledger.withdraw(dear.invite)
    if agrees_again:
        cheap = MockCollector(epsilon=0.1)
        again = cheap.client([1], ledger)
        again.step()
        again.consent()
    with pytest.raises(Refused if agrees_again else LedgerError):
        dear.finish(stalled)
    assert not dear.reports() and not ledger.reports(STUDY)


def test_a_study_of_one_round_leaves_no_room_for_broadcasts(ledger):
    collector = MockCollector("local-rr")
    collector.closes_rounds = False
    client = collector.client([], ledger)
    collector.step_until(client, Stage.WAITING)
    collector.lies["status"] = lambda honest: httpx.Response(
        200, content=honest.content.ljust(10**6)
    )
    with pytest.raises(Refused, match="far more than this study needs"):
        for _ in range(10):
            collector.clock.sleep(client.pause)
            client.step(wait=30)


def test_a_day_of_a_proxys_error_pages_is_outlasted(ledger):
    collector = MockCollector(users=400, max_download=5000)
    client = collector.client([], ledger)
    collector.step_until(client, Stage.WAITING)
    for kind in ("overview", "broadcast", "status"):
        collector.lies[kind] = lambda _: httpx.Response(502, content=bytes(7000))
    while collector.clock() < 24 * 3600:
        collector.clock.sleep(client.pause)
        assert client.step(wait=30) is Stage.RETRYING
    collector.lies.clear()
    assert collector.finish(client)


@pytest.mark.parametrize(("kind", "most"), [("overview", 60_000_000), ("roster", 2_500_000)])
def test_a_first_download_that_keeps_breaking_off_is_given_up(ledger, kind, most):
    def body():
        yield bytes({"overview": 10**7, "roster": 4000}[kind])
        raise httpx.ReadError("the connection broke")

    collector = MockCollector(names=NAMES, user=2)
    collector.lies[kind] = lambda _: httpx.Response(200, content=body())
    client = collector.client([], ledger)
    with pytest.raises(Refused, match="far more than this study needs"):
        collector.step_until(client, Stage.CONSENT, steps=1000)
    assert client.traffic.total.received < most


@pytest.mark.parametrize(
    ("kind", "size", "cause"),
    [
        ("overview", 2_000_000, "far longer than the terms"),
        ("roster", 1000, "longer than its names"),
        ("roster", 5000, "longer than the 4,241 bytes allowed"),
    ],
)
def test_padding_is_refused_before_the_ledger_keeps_it(ledger, kind, size, cause):
    collector = MockCollector(names=NAMES, user=2)
    collector.lies[kind] = lambda honest: httpx.Response(200, content=honest.content.ljust(size))
    with pytest.raises(Refused, match=cause):
        collector.client([], ledger, choosing=60).step()
    assert ledger.offer(collector.invite) is None


def test_once_the_terms_are_known_no_longer_overview_is_read(ledger):
    collector = MockCollector()
    collector.closes_rounds = False
    client = collector.client([], ledger)
    collector.step_until(client, Stage.WAITING)
    collector.lies["status"] = lambda _: httpx.Response(502)
    collector.lies["overview"] = lambda _: httpx.Response(200, content=repeat(bytes(10_000)))
    with pytest.raises(Refused, match="longer than"):
        collector.finish(client)
    assert client.traffic.total.received < 1_100_000


def test_a_broken_broadcast_is_resumed_though_the_overview_is_read_meanwhile(ledger):
    def broken(honest):
        def body():
            yield honest.content[:100]
            raise httpx.ReadError("the connection broke")

        del collector.lies["broadcast"]
        return httpx.Response(200, content=body(), headers={"etag": '"rows"'})

    collector = MockCollector(users=400)
    client = collector.client([], ledger)
    collector.step_until(client, Stage.WAITING)
    collector.lies["broadcast"] = broken
    assert client.step(wait=30) is Stage.RETRYING and collector.finish(client)
    assert "bytes=100-" in [dict(seen.headers).get("range") for seen in collector.seen]
