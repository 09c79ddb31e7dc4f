import subprocess
from pathlib import Path

import pytest
from builders import result, run

from steadybench.store.folder import Store


@pytest.fixture(autouse=True)
def _history(_own_folder_and_machine):
    store = Store(Path(".steadybench"))
    for day in range(24):
        results = [result("copy", 10 if day < 10 else 12), result("ramp", 100 * 1.002**day)]
        if day != 10:
            results.append(result("fill", 5 if day < 10 else 7))
        store.save(run(*results, day=day))
        store.save(run(result("launch", 8 if day < 15 else 4), day=day, name="other"))


@pytest.fixture
def changes(cli):
    def listed(*arguments):
        outcome = cli("changes", *arguments, "--format", "json")
        assert outcome.code == 0, outcome.err
        return {(c["label"], c["kind"]): c for c in outcome.json["changes"]}

    return listed


def test_every_name_is_searched_unless_one_is_given(changes):
    assert {c["name"] for c in changes().values()} == {"main", "other"}
    assert list(changes("other")) == [("launch", "step")]


def test_filter_and_threshold(changes):
    assert list(changes("--filter", "^cop")) == [("copy", "step")]
    assert list(changes("main", "--threshold", 0.3)) == [("fill", "step")]


@pytest.mark.parametrize("style", ["text", "markdown", "csv"])
def test_each_format_names_the_step(cli, style):
    outcome = cli("changes", "other", "--format", style)
    assert outcome.code == 0
    assert all(word in outcome.out for word in ("launch", "improved", "0000014", "0000015"))


@pytest.mark.parametrize("pin", [("main", "--since", "0000004"), ("--since", "main@0000004")])
def test_drift_since_a_pinned_run(changes, pin):
    assert changes(*pin)["ramp", "drift"]["change"] == pytest.approx(0.039, abs=0.005)


def test_an_accepted_event_keeps_its_note(changes):
    event = changes()["copy", "step"]["event"]
    printed = changes("--accept", event, "--note", "checks arguments now")
    for found in (printed, changes()):
        for label in ("copy", "fill"):
            change = found[label, "step"]
            assert (change["accepted"], change["open"]) == ("checks arguments now", False)
    assert changes()["launch", "step"]["accepted"] is None


def test_a_filter_accepts_part_of_an_event(changes):
    changes("--accept", changes()["copy", "step"]["event"], "--note", "known", "--filter", "fill")
    assert [key for key, c in changes().items() if c["accepted"]] == [("fill", "step")]


def test_a_drift_cannot_be_accepted(cli, changes):
    pin = "--since", "main@0000004"
    outcome = cli(
        "changes", *pin, "--accept", changes(*pin)["ramp", "drift"]["event"], "--note", "x"
    )
    assert (outcome.code, "is a drift" in outcome.err) == (2, True)


def test_history_and_acceptances_come_from_a_results_branch(cli, changes, tmp_path):
    remote = "--remote", tmp_path / "remote.git", "--branch", "results"
    subprocess.run(["git", "init", "--quiet", "--bare", remote[1]], check=True)
    changes("--accept", changes()["launch", "step"]["event"], "--note", "known")
    assert cli("publish", *remote).code == 0
    assert changes(*remote, "--results-dir", "fresh") == changes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mian"], "did you mean 'main'"),
        (["--results-dir", "absent"], "holds no runs"),
        (["--filter", "nothing"], "no benchmark matches"),
        (["--since", "main"], "no run is later"),
        (["main", "--since", "abcdef"], "is of commit abcdef"),
        (["--accept", "zzz", "--note", "x"], "there is no event 'zzz'"),
        (["--accept", "zzz", "--note", " "], "--accept needs --note"),
        (["--note", "x"], "--note goes with --accept"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    outcome = cli("changes", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not Path(".steadybench/accepted").exists()
