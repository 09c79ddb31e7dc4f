"""Format 1 as it was first released. Its files never change."""

import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent / "format-1"


@pytest.fixture(autouse=True)
def results_folder():
    shutil.copytree(FIXTURE, ".steadybench")


def test_a_run_keeps_its_values_and_its_failure(cli):
    shown = cli("show", "sharded", "--format", "csv").out
    assert "0.022781040000040775" in shown and "exit status 7" in shown


def test_an_ab_keeps_its_verdict(cli):
    (row,) = cli("show", "ab", "--format", "json").json["rows"]
    assert (row["verdict"], row["base"], row["pairs"]) == ("regressed", 5.094, 5)


def test_a_change_stays_accepted(cli):
    outcome = cli("changes", "nightly")
    assert "0 regressions still open" in outcome.out
    assert "freed memory is filled on purpose" in outcome.out


def test_the_dashboard_passes_over_nothing(cli):
    outcome = cli("dashboard", "--output-dir", "site")
    assert (outcome.code, "passing over" in outcome.err) == (0, False)
    assert any("validate_arguments" in path.read_text() for path in Path("site").rglob("*.js"))
