"""The page in Chromium: from opening a link to each first screen. Needs npm and Playwright."""

import functools
import http.server
import shutil
import signal
import statistics
import threading
import time
from contextlib import contextmanager, suppress

import psutil
from markdown_table import table

from hushgraph.demo.serving import own_collector
from hushgraph.page import site
from hushgraph.page.links import invite_link
from hushgraph_client.browser import PageSettings

USERS, REPEATS = 30, 5
_BURST_SECONDS = 0.01
_MARKS = """performance.getEntriesByType("mark")
    .map((mark) => [mark.name, performance.timeOrigin + mark.startTime])"""
_NOTE_STAGES = """window.reached = {};
new MutationObserver(() => (reached[document.body.dataset.stage] ??= Date.now()))
    .observe(document, { subtree: true, attributeFilter: ["data-stage"] });"""


def page(options, scratch):
    from playwright.sync_api import sync_playwright

    (built := site.build(PageSettings(slot=240))).write(scratch)
    with own_collector() as (_, analyst), _hosting(scratch) as url, sync_playwright() as driver:
        chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = driver.chromium.launch(executable_path=chromium)

        def first_and_later_visit(slowdown):
            """Each is to a new study, so the later one finds only the code stored."""
            names = [f"Person {n}" for n in range(USERS)]
            invites = [analyst.invites(analyst.create(names=names))[0] for _ in range(2)]
            with browser.new_context() as context:
                context.add_init_script(_NOTE_STAGES)
                return [_visit(context, invite_link(url, each), slowdown) for each in invites]

        turns = [[*first_and_later_visit(1), *first_and_later_visit(4)] for _ in range(REPEATS)]
    rows = [
        [
            step,
            *(
                f"{statistics.median(v[step] for v in same):.2f} s"
                for same in zip(*turns, strict=True)
            ),
        ]
        for step in turns[0][0]
    ]
    visits = ["First visit", "Later visit", "First, slowed four times", "Later, slowed four times"]
    table([f"From opening a link, with {USERS} names", *visits], rows)
    print(f"A first visit downloads {built.size / 1e6:.1f} MB.\n")


def _visit(context, link, slowdown):
    with context.new_page() as tab:
        work = _processor_seconds()
        with _slowed(slowdown):
            began = time.time()
            tab.goto(link)
            tab.locator("body[data-stage=consent]").wait_for(timeout=300_000)
        work = _processor_seconds() - work
        reached = tab.evaluate("reached")
        ends = {
            "The question is shown, and picking can start": reached["preview"],
            **dict(tab.workers[0].evaluate(_MARKS)),
            "The privacy figure is shown, and agreeing is possible": reached["consent"],
        }
    return {step: at / 1000 - began for step, at in ends.items()} | {"Processor time": work}


@contextmanager
def _hosting(folder):
    class Files(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def _our_browser():
    """Each of its processes, with the processor time that it has used."""
    found = {}
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # That of a closed tab can end at any moment.
            if "chrom" in each.name():
                found[each] = sum(each.cpu_times()[:4])
    return found


def _processor_seconds():
    return sum(_our_browser().values())


@contextmanager
def _slowed(times):
    """Let our browser run for only a share of the time. Its own throttle leaves workers alone."""
    done = threading.Event()

    def tell(processes, what):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(what)

    def stutter():
        browser = _our_browser()
        while times > 1 and not done.wait(_BURST_SECONDS):
            tell(browser, signal.SIGSTOP)
            resumes = time.monotonic() + (times - 1) * _BURST_SECONDS
            browser = list({*browser, *_our_browser()})  # Opening a link can start a process.
            time.sleep(max(resumes - time.monotonic(), 0))
            tell(browser, signal.SIGCONT)

    (thread := threading.Thread(target=stutter)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
