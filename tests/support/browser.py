"""Real Chromium and Node. Without them a test is skipped, but in CI it fails."""

import functools
import http.server
import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

PATIENCE = 60_000
SHELL = "chromium-headless-shell"
# Under this name a page on loopback is an insecure context, as a phone on plain HTTP is.
INSECURE_HOST = "presenter.test"
_SETTLE = "document.querySelector('.settling')?.classList.remove('settling')"
FLAGS = [
    "--disable-gpu",
    "--js-flags=--liftoff-only",  # Optimising Pyodide costs a short test more than it saves.
    "--disable-quic",
    "--disable-background-networking",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1",
]


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            reason = f"there is no `{program}` on PATH"
            pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


@contextmanager
def chromium():
    # The shell is the same engine with no window around it, and opens a page a second sooner.
    require(program := SHELL if shutil.which(SHELL) else "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which(program), args=FLAGS)
        yield browser
        browser.close()


@contextmanager
def serving(handler):
    """An HTTP server on loopback, in a thread. It yields the address."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def hosting(folder):
    """A static host. It yields its address, and the growing list of the paths that it served."""
    served = []

    class Files(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.append(self.path)

    with serving(functools.partial(Files, directory=folder)) as url:
        yield url, served


@contextmanager
def phone(browser):
    """A browser profile of its own, 360 px wide. An uncaught error or a dialog fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        yield context
    assert not faults, faults


def reach(page, stage):
    """Wait for one of the participant's screens, and check that it fits the window."""
    page.locator(f"body:is([data-stage={stage}], [data-stage=broken])").wait_for()
    assert page.get_attribute("body", "data-stage") == stage, page.text_content("main")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name):
    """It does not wait out the moment in which a new screen ignores taps."""
    (button := page.get_by_role("button", name=name)).wait_for()
    page.evaluate(_SETTLE)
    button.click()
    page.evaluate(_SETTLE)
