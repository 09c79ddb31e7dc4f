"""Format 2, with kinds of note and the measurements of a result. Its files never change."""

import shutil
from pathlib import Path

import pytest

from steadybench.model.notes.measuring import Ending
from steadybench.store.folder import Store


@pytest.fixture(autouse=True)
def store():
    return Store(Path(shutil.copytree(Path(__file__).parent / "format-2", ".steadybench")))


def test_a_reason_keeps_its_kind_and_facts(store):
    exits, hangs = store.find("broken").results
    assert (Ending.TIMEOUT.is_kind_of(hangs.reason), exits.reason.facts) == (True, {"code": 7})


def test_an_outvoted_spike_is_no_change_and_the_step_stays_accepted(cli, store):
    assert store.runs("nightly")[6].results[0].measurements == (130, 100, 100)
    [change] = cli("changes", "nightly", "--format", "json").json["changes"]
    assert (change["change"], change["accepted"]) == (
        pytest.approx(0.2),
        "it checks its bounds now",
    )


def test_an_excluded_run_stays_excluded(store):
    assert [run.results[0].reference_value for run in store.runs("referred")] == [
        pytest.approx(240)
    ]


def test_the_dashboard_passes_over_nothing(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert (outcome.code, "passing over" in outcome.err) == (0, False)
