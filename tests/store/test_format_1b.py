"""Format 1 with references, metrics, several sides and amendments. Its files never change."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from steadybench.store import files

FIXTURE = Path(__file__).parent / "format-1b"


@pytest.fixture(autouse=True)
def results_folder():
    shutil.copytree(FIXTURE, ".steadybench")


@pytest.mark.parametrize(
    ("kind", "read"), [("runs", files.read_run), ("ab", files.read_comparison)]
)
def test_every_stored_field_is_read(kind, read):
    paths = list(FIXTURE.glob(f"{kind}/*/*.json"))
    assert paths
    for path in paths:
        stored = json.loads(path.read_text())
        assert stored.pop("format") == 1
        for result in stored.get("results", ()):
            if "a second measurement repeated it" in result.get("notes", ()):
                result["measurements"] = [result["value"]] * 2
        assert json.loads(msgspec.json.encode(read(path), enc_hook=str)) == stored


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
