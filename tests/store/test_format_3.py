"""Format 3, with causes, implementations, a range and a side's profile. Its files never change."""

import shutil
from pathlib import Path

import pytest

from steadybench.store.folder import Store


@pytest.fixture(autouse=True)
def store():
    return Store(Path(shutil.copytree(Path(__file__).parent / "format-3", ".steadybench")))


def test_the_step_stays_accepted_under_the_benchmarks_new_name(cli):
    [change] = cli("changes", "nightly", "--format", "json").json["changes"]
    assert (change["label"], change["accepted"]) == ("copy 1 KiB", "it checks its bounds now")
    assert change["change"] == pytest.approx(0.2)


def test_a_range_keeps_the_order_of_its_commits(store):
    runs = store.runs("range")
    assert [(run.commit.position, run.results[0].value) for run in runs] == [
        (1, 100),
        (2, 100),
        (3, 120),
        (4, 120),
    ]
    assert all(run.in_range for run in runs)


def test_implementations_are_judged_again_from_their_stored_ratios(cli):
    assert cli("show", "versus").out.startswith("builtin is 3.43x faster than loop.")


def test_a_count_keeps_its_cause_and_a_launch_its_usage(cli, store):
    assert "function validate: " in cli("show", "counted").out
    [counted] = (one for one in store.comparisons() if one.run.name == "counted")
    assert [one.exit_code for one in counted.run.results[0].usage] == [0, 0, 0]


def test_a_comparison_keeps_its_profile(cli):
    assert "app: validate slowed most" in cli("show", "profiled").out


def test_the_dashboard_passes_over_nothing(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert (outcome.code, "passing over" in outcome.err) == (0, False)
