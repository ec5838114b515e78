"""A collector that times a tab's requests, to learn what the page does between them."""

import httpx
import pytest

from hushgraph_client.browser import saved, views
from hushgraph_client.pacing import SEND_DELAY
from hushgraph_client.participant import Participant
from page.test_visit import NAMES, SLOT, Tab
from support.mock_collector import MockCollector


def waiting_tab(storage, clock=None):
    """Its study stays in round 1, so it asks for news for as long as the collector likes."""
    collector = MockCollector(names=NAMES, study="study002")
    collector.closes_rounds, collector.clock = False, clock or collector.clock
    return Tab(collector, storage).agree().until("waiting")


def test_the_time_to_mark_the_flipped_answers_shows_in_no_request(monkeypatch):
    def seen(picks):
        collector, storage, real = MockCollector(names=NAMES), {}, views.describe_report

        def slow(*arguments):
            collector.clock.sleep(len(picks) / 64)
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(views, "describe_report", slow)
            Tab(collector, storage).agree(picks).until("waiting")
            Tab(collector, storage).until("done")
        return collector.seen

    assert seen([]) == seen(list(range(20)))


def test_a_turn_that_only_asks_for_news_does_not_go_through_the_picks(monkeypatch):
    tab, asked = waiting_tab({}), []
    monkeypatch.setattr(saved, "json", None)
    for _ in range(6):
        asked.append(tab.request)
        tab.step()
    assert sum(map(bool, asked)) == 3


def test_a_tab_on_another_study_is_silent_while_a_person_picks_and_while_a_report_is_made():
    storage, collector = {}, MockCollector(names=NAMES)
    probe = waiting_tab(storage, collector.clock)
    shown = collector.clock()
    picking = Tab(collector, storage).until("consent")
    probe.step()
    assert (probe.request, probe.wake) == (None, shown + SLOT)
    picking.agree().until(lambda: picking.view["stage"] == "sending" and picking.wake)
    probe.send("wake")
    assert (probe.request, probe.wake) == (None, shown + SLOT + SEND_DELAY)


@pytest.mark.parametrize("then", ["rests", "reports"])
def test_a_reply_that_waited_for_another_tabs_work_does_not_time_it(monkeypatch, then):
    make_report = Participant._make_report

    def slow(participant, *arguments):
        participant._clock.sleep(len(participant.friends) / 64)
        return make_report(participant, *arguments)

    monkeypatch.setattr(Participant, "_make_report", slow)

    def next_request(picks):
        storage, collector = {}, MockCollector(names=NAMES)
        collector.closes_rounds = False
        probe = waiting_tab(storage, collector.clock)
        working = Tab(collector, storage).agree(picks).until("waiting")
        for tab in (probe, working):
            tab.until(lambda tab=tab: tab.request)
        collector.round = 2
        if then == "reports":
            probe.collector.round = 2
        else:
            probe.collector.lies["status"] = lambda honest: httpx.Response(
                202, content=honest.content, headers={"retry-after": "5"}
            )
        working.step()
        probe.step()
        probe.until(lambda: probe.request)
        return collector.clock()

    assert next_request([]) == next_request(list(range(20)))


def test_a_reply_is_left_unread_while_a_person_picks_in_another_tab():
    storage, collector = {}, MockCollector(names=NAMES)
    probe = waiting_tab(storage, collector.clock)
    probe.until(lambda: probe.request)
    shown, probe.collector.round = collector.clock(), 2
    Tab(collector, storage).until("consent")
    probe.step()
    assert probe.until_about_to_send().collector.clock() == shown + SLOT + SEND_DELAY
