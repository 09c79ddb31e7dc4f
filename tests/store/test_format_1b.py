"""Format 1 with references, metrics, several sides and amendments. Its files never change."""

import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent / "format-1b"


@pytest.fixture(autouse=True)
def results_folder():
    shutil.copytree(FIXTURE, ".steadybench")


def test_a_history_goes_on_over_a_moved_pin_and_a_wandering_machine(cli):
    changes = cli("changes", "nightly", "--format", "json").json["changes"]
    found = {one["label"]: round(one["change"], 3) for one in changes}
    assert found == {"copy 1": 0.2, "copy 4": 0.2}


def test_three_sides_keep_their_verdicts(cli):
    rows = cli("show", "sides", "--format", "json").json["rows"]
    assert {(row["variant"], row["verdict"]) for row in rows} == {
        ("head", "regressed"),
        ("old", "unchanged"),
    }


def test_amendments_still_hold(cli):
    [result] = cli("show", "imported", "--format", "json").json["results"]
    assert (result["label"], result["value"]) == ("memcpy", 11)
    assert "new-rig succeeds old-rig" in cli("amend", "list").out


def test_the_dashboard_passes_over_nothing(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert (outcome.code, "passing over" in outcome.err) == (0, False)
