"""The tutorials' own code and commands, run from the installed wheel, outside the checkout."""

import json

import pandas as pd
import pytest

from support.tutorial import code_blocks, commands

OWN_PROTOCOL = "tutorials/own-protocol.md"
OVERHEAD = "tutorials/overhead.md"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lower_friends.py").write_text(code_blocks(OWN_PROTOCOL, "python")[0])
    (tmp_path / "pyproject.toml").write_text(code_blocks(OWN_PROTOCOL, "toml")[0])
    return tmp_path


def test_a_protocol_in_a_file_is_simulated_plotted_run_and_audited(installed, folder):
    simulate, run, audit = commands(OWN_PROTOCOL)[:3]
    installed.run(*simulate, "--seed", "1", cwd=folder)
    assert (folder / "edges.png").read_bytes().startswith(b"\x89PNG")
    by_label = pd.read_csv(folder / "edges.csv").groupby("label")
    errors = by_label.relative_rmse.mean()
    assert errors["lower-friends"] == pytest.approx(errors["degrees"], rel=0.3)
    assert by_label.coverage.mean()["lower-friends"] > 0.85

    study = json.loads(installed.run(*run, "--json", cwd=folder))
    assert study["protocol"] == "lower-friends"
    assert abs(study["estimates"]["edges"]["value"] - study["truth"]["edges"]) < 100  # 7 sigma

    assert "lower-friends" in installed.run(*audit, cwd=folder)
    source = folder / "lower_friends.py"
    source.write_text(source.read_text().replace(".keep(lists.friends < lists.holders)", ""))
    assert "lower-friends" in installed.run(*audit, cwd=folder, status=1)


def test_a_class_in_a_script_with_no_main_guard(installed, folder):
    protocol, script = code_blocks(OWN_PROTOCOL, "python")
    (folder / "lower_friends.py").unlink()
    whole = protocol + script.replace("from lower_friends import LowerFriends", "")
    (folder / "script.py").write_text(whole)
    output = installed.run("python", "script.py", cwd=folder)
    assert output.count("20 trials") == output.count("lower-friends on 100 users") == 1


def test_an_entry_point_reaches_a_real_collector_and_clients(installed, folder):
    install, serve, create, fleet, show = commands(OWN_PROTOCOL)[3:]
    installed.run(
        "hushgraph", "plan", "--users=9", "--protocol=lower-friends", cwd=folder, status=2
    )
    installed.run(*install, cwd=folder)
    (folder / "lower_friends.py").unlink()
    with installed.start(*serve, "--port", "0", cwd=folder) as collector:
        try:
            assert "listening" in collector.stdout.readline()
            assert "no model of lower-friends" in installed.run(*create, cwd=folder)
            installed.run(*fleet, cwd=folder)
            shown = installed.run(*show, cwd=folder)
        finally:
            collector.terminate()
    assert "lower-friends on 50 users" in shown
    assert "edges" in shown


def test_the_overhead_tutorial(cli, tmp_path):
    for _, *words in commands(OVERHEAD):
        cli(*words, "--workers", "1", *["--trials", "2"] * (words[0] == "simulate"))
    exec(code_blocks(OVERHEAD, "python")[0], {})
    made = {path.name for path in tmp_path.iterdir() if path.stat().st_size}
    assert made == {
        *("compare.csv", "compare.png", "widths.svg", "trials.csv", "powerlaw.pdf", "study.html")
    }


def test_the_planning_page(cli):
    shown = [cli(*words).stdout for _, *words in commands("planning.md")]
    assert shown
    assert all("Rough error" in text for text in shown)
