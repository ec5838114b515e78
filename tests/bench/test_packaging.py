import json
import re
from pathlib import Path

import httpx

from support.wheel import ROOT, SOURCE_ROOTS, git_installation

SUFFIXES = {".py", ".typed", ".html", ".css", ".js", ".svg", ".json"}


def check_whole_and_working(installation, folder):
    for root in SOURCE_ROOTS:
        for path in (ROOT / root).rglob("*"):
            if path.suffix in SUFFIXES:
                assert (installation.packages / path.relative_to(ROOT / root)).is_file(), path
    code = "import sys, hushgraph; print(hushgraph.__file__, *sys.path, sep='\\n')"
    home, *searched = installation.run("python", "-c", code, cwd=folder).splitlines()
    assert Path(home).is_relative_to(installation.packages)
    assert not {str(ROOT / root) for root in SOURCE_ROOTS} & set(searched)
    counts = installation.run("hushgraph", "exact", "er:5:1", "--json", cwd=folder)
    assert json.loads(counts)["triangles"] == 10


def test_the_wheel_has_every_module_template_and_static_file(installed, tmp_path):
    check_whole_and_working(installed, tmp_path)


def test_so_has_an_install_from_git(tmp_path):
    check_whole_and_working(git_installation(tmp_path), tmp_path)


def test_the_installed_demo_and_its_collector_serve_their_pages(installed, tmp_path):
    with installed.start("hushgraph", "demo", "ba:12:2", "--no-browser", cwd=tmp_path) as demo:
        try:
            url = demo.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as browser:
                page = browser.get("/").raise_for_status().text
                assets = re.findall(r'(?:src|href)="([\w./]+\.(?:js|css|svg))"', page)
                assert {browser.get(asset).status_code for asset in assets} == {200}
                collector = browser.get("/api/town").json()["collector"]["url"]
                assert "<html" in browser.get(f"{collector}/status").raise_for_status().text
        finally:
            demo.terminate()
