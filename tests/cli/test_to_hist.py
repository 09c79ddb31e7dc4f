from pathlib import Path

import pytest
from builders import result, run

from steadybench.formats.upstream_export import result_file
from steadybench.store.folder import Store

NEW = "main_20250111_000000.json"


def runs(*last):
    steady = [(result("count", 100 + day % 2 / 100), result("time", 10)) for day in range(10)]
    return [run(*results, day=day) for day, results in enumerate([*steady, last])]


def write(folder, history):
    Path(folder).mkdir(parents=True)
    for one in history:
        Path(folder, f"main_{one.date:%Y%m%d_%H%M%S}.json").write_bytes(result_file(one))


@pytest.fixture
def to_hist(cli):
    def judge(*flags, folder="ci/results"):
        where = ("--results-dir", folder, "--compare-file", f"{folder}/{NEW}")
        return cli("to_hist", "--name", "main", *where, "--format", "json", *flags)

    return judge


def verdicts(outcome):
    return outcome.code, [row["verdict"] for row in outcome.json["rows"]]


@pytest.mark.parametrize("folder", ["ci/results", "elsewhere"])
def test_a_regression_under_upstreams_threshold_is_found(to_hist, folder):
    write(folder, runs(result("count", 104), result("time", 10)))
    outcome = to_hist("--avg-type", "EWMA", "--verbose", folder=folder)
    assert verdicts(outcome) == (1, ["regressed", "unchanged"])
    assert "count: expected 100 μs, measured 104 μs" in outcome.err
    assert to_hist("--dry-run", folder=folder).code == 0


def test_only_matching_labels_set_the_exit_code(to_hist):
    write("ci/results", runs(result("time", 20)))
    assert verdicts(to_hist()) == (3, ["regressed", "missing"])
    assert to_hist("--regression-filter", "^time").code == 1
    flags = ("--regression-filter", "^x", "--regression-filter-type", "SYCL")
    assert to_hist(*flags, "--produce-github-summary").code == 0
    summary = Path("github_summary_reg.md").read_text()
    assert "0 gating regressions in SYCL" in summary
    assert "Non-gating regressions (1)" in summary


def test_our_run_stands_for_the_file_that_upstream_would_have_written(to_hist):
    *history, new = runs(result("count", 200), result("time", 10))
    write("ci/results", history)
    Store(Path("ci")).save(new)
    assert verdicts(to_hist()) == (1, ["regressed", "unchanged"])


def test_no_history_after_the_cutoff_is_said(to_hist):
    write("ci/results", runs(result("count", 200)))
    outcome = to_hist("--cutoff", "20250110_000001")
    assert verdicts(outcome) == (3, ["incomparable"])
    assert "nothing was judged" in outcome.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--name", "mian"], "no run named 'mian'"),
        (["--cutoff", "last week"], "--cutoff takes a time"),
        (["--compare-file", "absent.json"], "No such file"),
        (["--results-dir", "absent"], "no folder absent"),
    ],
)
def test_bad_input(to_hist, flags, message):
    write("ci/results", runs(result("count", 100)))
    outcome = to_hist(*flags)
    assert outcome.code == 2
    assert message in outcome.err
