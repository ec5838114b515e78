import gc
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
# These mostly wait, so they share one process, and the two others keep the cores busy.
_WAITING = (
    *("deployment/test_fleet", "deployment/test_devices", "demo/test_audience", "plugins"),
    *("server/test_status_page", "server/test_trouble", "server/test_faults", "lab/test_packaging"),
)
# The slowest go first, or the other processes would stand idle at the end. The very first builds
# the page, and the others that need it come late enough to find it in the cache.
_FIRST = ("page/test_browser", *_WAITING, "audit", "deployment", "docs", "demo", "page", "lab")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def file_of(item):
        return f"{item.path.parent.name}/{item.path.stem}"

    def place(item):
        starts = (at for at, each in enumerate(_FIRST) if file_of(item).startswith(each))
        return next(starts, len(_FIRST))

    items.sort(key=place)
    for item in items:
        group = "waiting" if file_of(item).startswith(_WAITING) else file_of(item)
        item.add_marker(pytest.mark.xdist_group(group))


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


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Each slot ends by collecting garbage, which need not search what earlier tests have kept."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def benchmark(monkeypatch):
    """Imports a benchmark by name, so that a test and a published figure share their method."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module
