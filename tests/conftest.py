import importlib
import os
from pathlib import Path

import pytest

from hushgraph_protocol.garbage import collect_less_often

collect_less_often()

_TOOLS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "NPM_CONFIG_USERCONFIG": ".npmrc",
    "NPM_CONFIG_CACHE": ".npm",
}
# The slowest go first, or the other processes would stand idle at the end. The very first builds
# the page, and the others that need it come late enough to find it in the cache.
_FIRST = (
    "page/test_browser",
    "audit",
    "plugins",
    "deployment",
    "docs",
    "server",
    "demo",
    "page",
    "lab",
)


def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.removeprefix("tests/")
        return next((at for at, each in enumerate(_FIRST) if path.startswith(each)), len(_FIRST))

    items.sort(key=place)


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test may touch the real ledgers or notes in ~/.hushgraph."""
    with pytest.MonkeyPatch.context() as patch:
        # Tools still find their settings and caches where they were.
        for name, usual in _TOOLS.items():
            patch.setenv(name, os.environ.get(name, str(Path.home() / usual)))
        home = str(tmp_path_factory.mktemp("home"))
        patch.setenv("HOME", home)
        patch.setenv("USERPROFILE", home)
        yield


@pytest.fixture
def benchmark(monkeypatch):
    """Imports a benchmark by name, so that a test and a published figure share their method."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module
