"""The page's Python under CPython, with a stand-in for the browser and a clock that tests move."""

import gc
import json

import httpx
import pytest

from hushgraph_client.browser import PageSettings, Visit, visit as visit_module
from hushgraph_client.pacing import SEND_DELAY
from support.mock_collector import MockCollector, problem

SLOT = 240
NAMES = [f"user {n}" for n in range(24)]
PICKS = [1, 2, 3, 5, 8, 13]


class Tab:
    """Does what worker.js does. Tabs of one browser share `storage`."""

    def __init__(self, collector, storage, site="https://page.test/", opening=None, **settings):
        self.collector, self.storage = collector, storage
        self.visit = Visit(PageSettings(**{"slot": SLOT} | settings), site, collector.clock)
        self.request = self.wake = None
        self.send("open", invite=collector.invite.encode(), **(opening or {}))

    def send(self, do, body=None, **details):
        stored = [self.storage.get(key) for key in json.loads(self.visit.keys())]
        event = json.dumps({"do": do, **details})
        due = json.loads(self.visit.handle(event, json.dumps(stored), body))
        self.storage |= due["store"]
        self.request, self.wake = due["request"] or self.request, due["wake"]
        self.view = json.loads(self.visit.view())

    def step(self):
        """Make the request that is due, or sleep until the timer. False if there is neither."""
        if asked := self.request:
            self.request, body = None, asked["body"] and bytes(asked["body"])
            sent = httpx.Request(
                asked["method"], asked["url"], headers=asked["headers"], content=body
            )
            got = self.collector.handle(sent)
            reply = {"status": got.status_code, "headers": dict(got.headers)}
            self.send("reply", got.read(), ticket=asked["ticket"], reply=reply)
        elif self.wake is not None:
            self.collector.clock.now = max(self.wake, self.collector.clock.now)
            self.send("wake")
        else:
            return False
        return True

    def until(self, wanted):
        has_come = wanted if callable(wanted) else lambda: self.view["stage"] == wanted
        for _ in range(60):
            if has_come():
                return self
            assert self.step(), self.view
        raise AssertionError(f"it never came to {wanted}")

    def agree(self, picks=PICKS, compare=False):
        self.until("consent").send("agree", picks=picks, compare=compare)
        return self

    def until_about_to_send(self):
        return self.until(lambda: self.request and self.request["method"] == "PUT")


@pytest.fixture
def collector():
    return MockCollector(names=NAMES, epsilon=2)


@pytest.fixture
def storage():
    return {}


def stored_picks(storage):
    return [part["picks"] for part in json.loads(storage["parts"]).values()]


def names_by_heading(report):
    return {heading: names for _, groups in report["rows"] for heading, names, _ in groups}


def seen_after(seconds, picks):
    collector = MockCollector(names=NAMES)
    tab = Tab(collector, {}).until("consent")
    collector.clock.sleep(seconds)
    tab.send("example", picks=picks)
    tab.agree(picks).until("done")
    return collector.seen


def test_neither_the_picks_nor_the_time_within_a_slot_shows_in_any_request():
    quick = seen_after(1, [])
    assert seen_after(SLOT - 1, list(range(24))) == quick
    assert [seen.at for seen in quick[:4]] == [0, 0, SLOT, SLOT + SEND_DELAY]
    assert [seen.at for seen in seen_after(SLOT + 1, PICKS)[:3]] == [0, 0, 2 * SLOT]


def test_the_picks_do_not_move_the_next_collection_of_garbage():
    def counts(picks):
        collector, other = MockCollector(names=NAMES), MockCollector(names=NAMES, study="study002")
        seen = []
        for each in (collector, other):
            each.handle = lambda asked, handle=each.handle: (
                seen.append(gc.get_count()) or handle(asked)
            )
        tab = Tab(collector, {}).agree(picks).until("done")
        tab.collector = other
        tab.send("open", invite=other.invite.encode())
        tab.until("consent")
        return seen

    counts(PICKS)  # The first visit imports what it needs.
    assert counts([]) == counts(PICKS) == counts(list(range(24)))


def test_a_reload_makes_no_request_and_keeps_the_slot(collector, storage):
    Tab(collector, storage).until("consent")
    collector.clock.sleep(100)
    Tab(collector, storage, opening={"picking": SLOT}).agree()
    collector.clock.sleep(50)
    again = Tab(collector, storage)
    assert (again.view["stage"], again.view["until"], again.request) == ("holding", SLOT, None)
    assert len(collector.seen) == 2


def test_a_lid_that_opens_late_waits_for_the_next_slot(collector, storage):
    tab = Tab(collector, storage).agree()
    collector.clock.sleep(2.5 * SLOT)
    tab.send("wake")
    assert (tab.request, tab.wake, tab.view["until"]) == (None, 3 * SLOT, 3 * SLOT)


@pytest.mark.parametrize("turns", range(12))
def test_a_reload_at_any_turn_sends_the_same_bytes_and_charges_once(collector, storage, turns):
    tab = Tab(collector, storage).agree()
    for _ in range(turns):
        tab.step()
    unsure = tab.request and tab.request["body"]
    end = Tab(collector, storage).until("done").view
    assert [len(set(collector.reports(number))) for number in (1, 2)] == [1, 1]
    assert not unsure or bytes(unsure) in collector.reports()
    assert len(end["ledger"]["studies"]) == 1 and stored_picks(storage) == [None]


def test_a_second_tab_follows_the_first_and_keeps_its_quiet(collector, storage):
    first = Tab(collector, storage).until("consent")
    second = Tab(collector, storage, opening={"picking": SLOT})
    first.agree()
    second.send("agree", picks=[7], compare=False)
    assert second.view["stage"] == "holding" and stored_picks(storage) == [PICKS]
    second.step()
    first.until(lambda: first.view["stage"] == "sending" and first.wake)
    second.step()
    assert (second.request, second.wake) == (None, SLOT + SEND_DELAY)
    bodies = [tab.until_about_to_send().request["body"] for tab in (first, second)]
    assert bodies[0] == bodies[1] and len(second.view["ledger"]["studies"]) == 1


def test_agreeing_in_one_tab_causes_no_request_from_a_tab_on_another_study(collector, storage):
    other = MockCollector(names=NAMES, study="study002")
    other.closes_rounds = False
    waiting = Tab(other, storage).agree().until("waiting")
    waiting.request = None
    Tab(collector, storage).agree()
    waiting.send("wake")
    assert waiting.request is None and len(waiting.view["ledger"]["studies"]) == 2


def test_two_tabs_cannot_pass_the_cap_together(storage):
    studies = [MockCollector(names=NAMES, epsilon=3, study=f"study00{n}") for n in (1, 2)]
    first, second = [Tab(each, storage).until("consent") for each in studies]
    first.agree()
    assert second.agree().view["stage"] == "over-cap" and len(stored_picks(storage)) == 1
    second.send("cap", cap=6)
    assert second.agree().view["stage"] == "holding"


def test_a_lost_connection_is_shown_and_the_same_report_follows(collector, storage):
    tab = Tab(collector, storage).agree().until_about_to_send()
    lost, tab.request = tab.request, None
    tab.send("reply", ticket=lost["ticket"], reply={"status": 0, "broken": "no connection"})
    assert "no connection" in tab.view["trouble"]
    tab.until("done")
    assert collector.reports(1) == [bytes(lost["body"])] and not tab.view["trouble"]


def test_the_picks_go_once_the_last_report_is_made(collector, storage):
    tab = Tab(collector, storage).agree().until("waiting")
    assert stored_picks(storage) == [PICKS]
    tab.until_about_to_send()
    assert stored_picks(storage) == [None]
    marked = names_by_heading(tab.until("done").view["reports"][0])
    unmarked = names_by_heading(Tab(collector, storage).until("done").view["reports"][0])
    yes = [name for heading in marked if heading.startswith("Yes, ") for name in marked[heading]]
    assert "Yes" not in marked and unmarked.keys() <= {"Yes"}
    assert sorted(unmarked.get("Yes", [])) == sorted(yes)


def test_the_report_is_made_from_the_picks(storage):
    collector = MockCollector("local-rr", names=NAMES, epsilon=20, ties="symmetric")
    tab = Tab(collector, storage).until("over-cap")
    tab.send("cap", cap=20)
    tab.agree().until("done")
    assert collector.reports() == [sum(1 << pick for pick in PICKS).to_bytes(3, "little")]


def test_stopping_before_any_report_refunds_and_stops_every_tab(collector, storage):
    first, second = Tab(collector, storage).agree(), Tab(collector, storage)
    first.send("decline")
    second.until("declined")
    assert (second.request, second.wake, second.view["ledger"]["spent"]) == (None, None, "0")
    assert stored_picks(storage) == [None] and len(collector.seen) == 2
    Tab(collector, storage).agree().until("done")


def test_stopping_after_a_report_is_for_good(collector, storage):
    Tab(collector, storage).agree().until("waiting").send("decline")
    again = Tab(collector, storage)
    assert (again.view["stage"], again.view["charged"], again.request) == ("declined", True, None)
    assert stored_picks(storage) == [None]


def test_a_round_that_closed_during_the_slot_costs_nothing(collector, storage):
    tab = Tab(collector, storage).agree()
    collector.round = 2
    assert "too late" in tab.until("stopped").view["why"]
    assert tab.view["ledger"]["spent"] == "0" and stored_picks(storage) == [None]


def test_round_two_can_be_held_until_its_digest_is_compared(collector, storage):
    tab = Tab(collector, storage).agree(compare=True).until("comparing")
    assert tab.view["digest"] == collector.broadcast.digest and not collector.reports(2)
    tab.send("matches", digest=tab.view["digest"])
    tab.until("done")
    assert len(collector.reports(2)) == 1


def test_only_the_presenter_ends_a_slot(collector, storage):
    settings = {"slot": 0, "from_presenter": True}
    tab = Tab(collector, storage, **settings)
    tab.send("slots-ended", count=1)
    tab.agree()
    again = Tab(collector, storage, **settings)
    again.send("slots-ended", count=1)
    assert not tab.step() and not again.step() and again.view["stage"] == "holding"
    again.send("slots-ended", count=2)
    again.until("done")


def test_someone_who_agrees_too_late_for_the_presenter_is_told_and_refunded(collector, storage):
    tab = Tab(collector, storage, slot=0, from_presenter=True).agree()
    collector.round = 3
    tab.send("slots-ended", count=0, counted=True)
    assert tab.until("done").view["reports"] == [] and tab.view["ledger"]["spent"] == "0"
    assert stored_picks(storage) == [None]


def test_a_study_that_the_presenter_gave_up_is_erased_and_refunded(collector, storage):
    settings = {"slot": 0, "from_presenter": True}
    Tab(collector, storage, **settings).agree()
    following = Tab(MockCollector(study="study002"), storage, **settings)
    assert stored_picks(storage) == [None] and following.view["ledger"]["spent"] == "0"


def test_a_page_from_the_collector_itself_refuses_to_run(collector, storage):
    tab = Tab(collector, storage, site=f"{collector.invite.url}/page/")
    assert "from the collector itself" in tab.view["why"] and tab.request is None


def test_a_roster_too_long_for_the_page_is_refused(collector, storage, monkeypatch):
    monkeypatch.setattr(visit_module, "MAX_USERS", 23)
    assert "hushgraph join" in Tab(collector, storage).until("stopped").view["why"]


def test_a_damaged_link_is_explained(collector, storage):
    visit = Visit(PageSettings(SLOT), "https://page.test/")
    visit.handle(
        json.dumps({"do": "open", "invite": collector.invite.encode()[:-3]}), "[null,null,null]"
    )
    assert "cut short" in json.loads(visit.view())["why"]


def test_a_collector_that_pretends_to_lose_reports_gets_the_same_bytes(collector, storage):
    collector.lies["report"] = lambda _: problem(503, "unavailable")
    collector.lie_in_json("overview", lambda overview: overview.update(answered=0))
    Tab(collector, storage).agree().until(lambda: len(collector.reports()) == 3)
    Tab(collector, storage).until(lambda: len(collector.reports()) == 6)
    assert len(set(collector.reports())) == 1
