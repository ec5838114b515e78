"""Debian's Firefox and WebKitGTK, which Playwright cannot drive. Selenium is given both drivers."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver

from support.browser import require


@contextmanager
def firefox():
    require("firefox-esr", "geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.proxy.type", 0)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    # Optimising all of Pyodide costs a short test more than it saves.
    options.set_preference("javascript.options.wasm_optimizingjit", False)
    with webdriver.Firefox(
        options, webdriver.FirefoxService(shutil.which("geckodriver"))
    ) as driver:
        yield driver


@contextmanager
def webkit():
    require("WebKitWebDriver", "Xvfb")
    with _screen() as display:
        environment = os.environ | {"DISPLAY": display, "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        environment["JSC_useOMGJIT"] = "0"  # as in Firefox
        service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            yield driver


@contextmanager
def _screen():
    """Xvfb takes a free display, and prints its number."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
