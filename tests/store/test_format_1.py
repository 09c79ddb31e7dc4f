"""A results folder that a release wrote. Its files never change; a new format gets a new folder."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from steadybench.store import files

FIXTURE = Path(__file__).parent / "format-1"
READERS = {
    "runs": files.read_run,
    "shards": files.read_run,
    "ab": files.read_comparison,
    "accepted": files.read_acceptance,
    "profiles": files.read_profile,
}


@pytest.fixture(autouse=True)
def results_folder():
    shutil.copytree(FIXTURE, ".steadybench")


@pytest.mark.parametrize("kind", READERS)
def test_every_stored_field_is_read(kind):
    paths = list(FIXTURE.glob(f"{kind}/*/*.json"))
    assert paths
    for path in paths:
        stored = json.loads(path.read_text())
        assert stored.pop("format") == 1
        assert json.loads(msgspec.json.encode(READERS[kind](path), enc_hook=str)) == stored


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
