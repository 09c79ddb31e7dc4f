"""Format 1 with notes, reasons, means and second measurements. Its files never change."""

import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent / "format-1c"


@pytest.fixture(autouse=True)
def results_folder():
    shutil.copytree(FIXTURE, ".steadybench")


def test_failures_keep_their_reasons(cli):
    results = cli("show", "broken", "--format", "json").json["results"]
    assert {result["label"]: result["reason"] for result in results} == {
        "exits": "exit status 7",
        "crashes": "killed by SIGSEGV",
        "hangs": "timeout after 0.2 s",
        "mute": "exited before printing its list of cases",
        "fp64": "the device has no fp64",
    }


def test_comparisons_keep_their_notes(cli):
    assert "2 pairs cannot show the noise" in cli("show", "sides").out
    assert "not settled by 3 pairs" in cli("show", "commands").out


def test_the_step_that_repeated_is_the_only_change_and_stays_accepted(cli):
    [change] = cli("changes", "nightly", "--format", "json").json["changes"]
    assert (change["label"], change["accepted"]) == ("copy", "it checks its bounds now")


def test_the_dashboard_passes_over_nothing(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert (outcome.code, "passing over" in outcome.err) == (0, False)
