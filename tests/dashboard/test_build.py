"""What `steadybench dashboard` writes, and what it leaves alone."""

import json
import shutil
import subprocess
import webbrowser
from pathlib import Path

import dashboard_scene
import pytest
from builders import START, result, run, steady
from dashboard_scene import DEFAULT, STEP_DAY, data, stored
from msgspec import structs

from steadybench.dashboard.site import FOLDER
from steadybench.model.change import Acceptance
from steadybench.model.run import Commit


def test_it_prints_the_index_and_opens_it_when_asked(cli, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    stored(steady("a", 1))
    outcome = cli("dashboard", "--open")
    index = DEFAULT / "dashboard" / "index.html"
    assert (outcome.code, outcome.out) == (0, f"{index}\n")
    assert opened == [index.resolve().as_uri()]
    assert "found no browser" in outcome.err


def test_a_rebuild_removes_only_its_own_stale_files_and_tells_browsers(cli):
    stored([*steady("a", 1), run(result("gone", 1), name="old")])
    cli("dashboard", "--output-dir", "site")
    index, before = Path("site/index.html").read_text(), set(Path("site", FOLDER).iterdir())
    foreign = [Path("site/CNAME"), Path("site", FOLDER, "run-notes.js")]
    for path in foreign:
        path.write_text("mine")
    cli("dashboard", "--output-dir", "site")
    assert Path("site/index.html").read_text() == index

    shutil.rmtree(DEFAULT / "runs" / "old")
    assert cli("dashboard", "--output-dir", "site").code == 0
    removed = before - set(Path("site", FOLDER).iterdir())
    assert sorted(path.name.partition("-")[0] for path in removed) == ["benchmark", "run"]
    assert [path.read_text() for path in foreign] == ["mine", "mine"]
    assert Path("site/index.html").read_text() != index


def test_somebody_elses_index_is_not_overwritten(cli):
    stored(steady("a", 1))
    Path("index.html").write_text("mine")
    outcome = cli("dashboard", "--output-dir", ".")
    assert (outcome.code, Path("index.html").read_text()) == (2, "mine")
    assert "index.html was not written by steadybench" in outcome.err


def test_no_runs_and_an_output_that_is_a_file_are_bad_input(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert outcome.code == 2
    assert ".steadybench holds no runs" in outcome.err
    assert not Path("site").exists()
    stored(steady("a", 1))
    Path("site").touch()
    outcome = cli("dashboard", "--output-dir", "site")
    assert outcome.code == 2
    assert "Not a directory" in outcome.err


def test_broken_files_are_named_once_and_left_as_they_are(cli, tmp_path):
    stored(steady("a", 1, days=3))
    broken = {"empty.json": "", "cut.json": '{"results":['}
    for name, text in broken.items():
        (DEFAULT / "runs" / "main" / name).write_text(text)
    outcome = cli("dashboard", "--output-dir", "site", "--results-dir", tmp_path / DEFAULT)
    overview = data("overview")
    assert (outcome.code, overview["totals"]["runs"]) == (0, 3)
    for name, text in broken.items():
        assert outcome.err.count(name) == str(overview["warnings"]).count(name) == 1
        assert (DEFAULT / "runs" / "main" / name).read_text() == text
    assert str(tmp_path) not in str(overview)


def test_an_accepted_regression_is_no_longer_open(cli):
    store = dashboard_scene.fill(DEFAULT)
    at = store.runs("main")[STEP_DAY].date
    keys = (("api", "ur submit"),)
    store.accept(Acceptance(name="main", at=at, benchmarks=keys, note="checks", date=START))
    cli("dashboard", "--output-dir", "site")
    [event] = data("overview")["regressed"]["leading"]
    assert [change["label"] for change in event["changes"]] == ["sycl submit"]
    assert "accepted: checks" in [change["state"] for change in data("events")[0]["changes"]]


def test_a_step_where_one_machine_replaced_another_is_drawn_and_put_down_to_it(cli):
    later = steady("a", 20, days=20)[10:]
    stored([*steady("a", 10), *(structs.replace(each, machine="next") for each in later)])
    cli("dashboard", "--output-dir", "site")
    [event] = data("events")
    assert event["cause"] == "host rig → next"
    assert [len(part) for part in event["changes"][0]["spark"]] == [10, 10]
    [line] = data(data("catalogue")["benchmarks"][0]["file"])["lines"]
    assert line["machines"] == [["rig", 10], ["next", 10]]


def test_upstreams_results_get_their_tags_from_the_catalogue(cli):
    label = "api_overhead_benchmark_ur SubmitKernel in order"
    entry = {"label": label, "suite": "Compute Benchmarks", "value": 1, "unit": "μs"}
    Path("results").mkdir()
    Path("results/Baseline_20250301_000000.json").write_text(json.dumps({"results": [entry]}))
    cli("dashboard", "--output-dir", "site", "--results-dir", ".")
    assert "UR" in data("catalogue")["benchmarks"][0]["info"]["tags"]


def test_a_baseline_that_is_gone_is_a_note(cli):
    stored([*steady("a", 1), run(result("a", 2), day=11, name="PR1", baselines=("main@abcdef",))])
    assert cli("dashboard", "--output-dir", "site").code == 0
    [pull] = (entry for entry in data("catalogue")["runs"] if entry["name"] == "PR1")
    assert ["Note", "its baseline main@abcdef is not here"] in data(pull["file"])["facts"]


@pytest.mark.parametrize(
    ("repository", "address"),
    [
        ("intel/llvm", "https://github.com/intel/llvm"),
        ("https://git.example/a/b.git", "https://git.example/a/b"),
        ("https://user:secret@git.example/a/b", ""),
        ("javascript:alert(1)//a/b", ""),
        ("/srv/git/runtime", ""),
    ],
)
def test_only_a_web_page_becomes_a_link(cli, repository, address):
    stored([run(result("a", 1), commit=Commit(hash="abc", repository=repository))])
    cli("dashboard", "--output-dir", "site")
    assert data("overview")["tracked"][0]["repository"] == address


def test_runs_are_fetched_from_a_results_branch(cli, tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", "remote"], check=True)
    stored(steady("a", 1, days=3))
    remote = "--remote", tmp_path / "remote", "--branch", "perf"
    assert cli("publish", *remote).code == 0
    assert cli("dashboard", *remote, "--results-dir", "fresh", "--output-dir", "site").code == 0
    assert data("overview")["totals"]["runs"] == 3


def test_no_file_behind_a_link_is_written(cli):
    stored(steady("a", 10))
    assert cli("dashboard", "--output-dir", "site").code == 0
    Path("mine.txt").write_text("mine")
    for path in Path("site", FOLDER).iterdir():
        path.unlink()
        path.symlink_to(Path("mine.txt").resolve())
    assert cli("dashboard", "--output-dir", "site").code == 0
    assert Path("mine.txt").read_text() == "mine"
    Path("linked").mkdir()
    Path("linked", FOLDER).symlink_to(Path.cwd())
    assert cli("dashboard", "--output-dir", "linked").code == 2
