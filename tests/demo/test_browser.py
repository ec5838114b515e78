"""The page in real Chromium. Every test also fails on a console error or an outside request."""

import functools
import http.server
import os
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from hushgraph.demo.menu import OFFERS

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        reason = "there is no `chromium` on PATH"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, demo):
    faults = []
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda said: said.type in ("error", "warning") and faults.append(said))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(f"{demo.url}/") or faults.append(sent))
        page.request.post(f"{demo.url}/api/start-over", data={"protocol": "auto", "epsilon": 1})
        page.goto(demo.url)
        settle(page)
        yield page
    assert not faults


def settle(page):
    page.locator("body[aria-busy=false]").wait_for()
    assert page.locator("#trouble").is_hidden(), page.inner_text("#trouble")
    assert not re.search(r"NaN|\bnull\b|\[object|Infinity", page.inner_text("body"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def choose(page, menu, **option):
    page.select_option(menu, **option)
    settle(page)


def rates(page, side):
    text = page.locator("#rates-view .panel").nth(side).inner_text()
    return [float(share) for share in re.findall(r"([\d.]+)% of the", text)]


def test_the_whole_story(page):
    choose(page, "#user", label="Cleo")
    true, sent = (page.get_by_label(f"{kind} answers").locator("li") for kind in ("True", "Sent"))
    said = [[": friend" in text for text in each.all_text_contents()] for each in (true, sent)]
    marked = ["flipped" in text for text in sent.all_text_contents()]
    assert marked and marked == [before != after for before, after in zip(*said, strict=True)]
    assert "Stored unchanged" in page.inner_text("#device-view")

    noisy = page.locator("#holdings-view .collector svg[role=img]")
    held = noisy.locator(".tie:not(.lost)").count()
    assert noisy.locator(".invented, .lost").count() > 0
    page.uncheck("#mark")
    settle(page)
    assert (noisy.locator(".tie").count(), noisy.locator(".invented, .lost").count()) == (held, 0)

    choose(page, "#protocol", value="ranked-full")
    for _ in range(3):
        press(page, "Step")
    assert "Round 1: 6 reports stored" in page.inner_text("#rounds-view")
    page.reload()
    settle(page)
    assert "paused" in page.inner_text("#news")
    for _ in range(4):
        press(page, "Step")
    assert "The noisy graph goes back out" in page.inner_text("#caption")
    assert not page.inner_text(".wire.down").startswith("0 B")
    press(page, "Resume")
    assert "Round 2: 24 reports stored" in page.inner_text("#rounds-view")

    answer = page.inner_text("#answer-view")
    for words in ("No privacy", "A trusted curator, ε = 1", "No one trusted, ε = 1", "Run 1: ε"):
        assert words in answer
    assert answer.count("All ") == 2 and "Only noisy reports" in answer

    assert "total ε so far = 2" in page.inner_text("#rates-view")
    press(page, "Try ε = 8")
    hits, false_alarms = rates(page, 0)
    assert hits > 85 and false_alarms < 15
    press(page, "Forget all runs")
    press(page, "Pool 3 more runs")
    assert "4 runs pooled: total ε so far = 4" in page.inner_text("#rates-view")
    assert "With 4 runs pooled" in page.inner_text("#pair-view")
    assert page.locator("#hubs-view svg[role=img] .hub").count() == 4
    choose(page, "#shown", value="2")
    assert "Run 2 alone" in page.inner_text("#rates-view")

    press(page, "Demand a huge ε")
    assert re.search("Refused.*your cap.*0 reports", page.inner_text("#cheat-view"), re.DOTALL)
    press(page, "Ask the same round twice")
    assert re.search("same bytes.*Refused.*0 further", page.inner_text("#cheat-view"), re.DOTALL)


def test_every_step_shows_every_protocol_on_a_phone(page, markup):
    page.set_viewport_size({"width": 360, "height": 740})
    choose(page, "#user", label=markup[2])
    choose(page, "#first", label=markup[2])
    for key, offer in OFFERS.items():
        choose(page, "#protocol", value=key)
        press(page, "Try ε = 8")
        text = page.inner_text("main")
        assert f"ε = 8, {offer.label}" in page.inner_text("#caption")
        assert "Stored unchanged" in text and "The truth about" in text
        assert ("no graph at all" in text) == ("the lab helps it" in text) == (key == "degrees")
        assert ("adds noise to every cell" in text) == (key == "ranked-sketch")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_stay_text(page, markup):
    script, image, _ = markup
    choose(page, "#user", label=script)
    choose(page, "#first", label=script)
    choose(page, "#second", label=image)
    press(page, "Ask the same round twice")
    for view in ("device", "holdings", "pair", "cheat"):
        assert script in page.text_content(f"#{view}-view")
    assert image in page.inner_text("#pair-view")
    assert page.locator("body script, body img").count() == 0


def test_a_run_can_be_played_and_paused_by_keyboard(page):
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "play":
            break
    # With the page's timers stopped, the run cannot finish before it is paused.
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.keyboard.press("Enter")
    expect(page.locator("#play")).to_have_text("Pause", timeout=PATIENCE)
    page.keyboard.press("Enter")
    expect(page.locator("#play")).to_have_text("Resume", timeout=PATIENCE)
    page.clock.run_for(5000)
    settle(page)
    assert "Run 2: ε = 2" in page.inner_text("#caption")
    assert "opens a study" in page.inner_text("#caption")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    settle(page)
    assert "agrees" in page.inner_text("#caption")


def test_a_page_on_another_port_is_shut_out(browser, demo, tmp_path):
    attempts = """async (url) => {
        const body = JSON.stringify({protocol: "auto", epsilon: 8});
        const json = {"content-type": "application/json"};
        const outcome = (request) => request.then((reply) => reply.text(), () => "");
        return Promise.all([
            fetch(`${url}/api/town`),
            fetch(`${url}/api/runs`, {method: "POST", body, headers: json}),
            fetch(`${url}/api/runs`, {method: "POST", body: new Blob([body]), mode: "no-cors"}),
        ].map(outcome));
    }"""
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site,
        browser.new_page() as page,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        site.shutdown()
        before = page.request.get(f"{demo.url}/api/runs").json()
        assert page.evaluate(attempts, demo.url) == ["", "", ""]
        assert page.request.get(f"{demo.url}/api/runs").json() == before
