"""Importing without a format, tables, and other tools' whole histories."""

import json
from pathlib import Path

import pytest
from layouts import ASV, GO, data_js, data_js_of

from steadybench.judge.identity import current_keys
from steadybench.store.folder import Store

ACTION = ("import", "data.js", "--from", "github-action-benchmark", "--save", "main")
RUNS = [(f"{day:040x}", day, 10 if day < 9 else 20) for day in range(1, 17)]


def stored():
    return Store(Path(".steadybench")).runs("main")


def asv_folder(*machines):
    for machine in machines:
        (folder := Path("results", machine)).mkdir(parents=True)
        (folder / "machine.json").write_text(json.dumps({"machine": machine}))
        for day, environment in (1, "py3.12"), (1, "py3.13"), (2, "py3.12"):
            run = {"commit_hash": f"{day:040x}", "date": day * 86_400_000, "env_name": environment}
            text = json.dumps(ASV | run | {"params": {"machine": machine}})
            (folder / f"{day}-{environment}.json").write_text(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [(GO, "add --from go"), ("a,b\nx,1\n", "add --from csv"), ("hello", "--from takes one of")],
)
def test_without_a_format_the_likely_one_is_named_and_nothing_is_stored(cli, text, advice):
    Path("out").write_text(text)
    outcome = cli("import", "out", "--save", "main")
    assert (outcome.code, advice in outcome.err) == (2, True)
    assert not Path(".steadybench").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--from csv", "needs --value-column"),
        ("--from go --value-column t", "need --from csv"),
        ("--from csv --value-column tim_ms", "no table has rows under 'tim_ms'"),
    ],
)
def test_flags_of_columns_that_cannot_apply_are_refused(cli, flags, message):
    Path("out").write_text("name,time_ms\ncopy,1\n")
    outcome = cli("import", "out", "--save", "main", *flags.split())
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_history_keeps_its_commits_dates_and_direction_and_shows_its_step(cli):
    Path("data.js").write_text(data_js(*reversed(RUNS), tool="customBiggerIsBetter"))
    assert cli(*ACTION).code == 0
    assert [(run.commit.hash, run.date.day - 1, run.results[0].value) for run in stored()] == RUNS
    [change] = cli("changes", "main", "--format", "json").json["changes"]
    assert (change["after"]["commit"], change["verdict"]) == (RUNS[8][0], "improved")


def test_a_history_imported_again_adds_only_what_is_new(cli, monkeypatch):
    again = (RUNS[1][0], 3, 10)  # a commit that was measured twice
    Path("data.js").write_text(data_js(*RUNS[:2]))
    cli(*ACTION)
    monkeypatch.setenv("RUNNER_NAME", "another")
    assert "stored 0 of 2 runs" in cli(*ACTION).err
    Path("data.js").write_text(data_js(*RUNS[:2], again, RUNS[3]))
    assert "stored 2 of 4 runs" in cli(*ACTION).err
    assert [run.date.day for run in stored()] == [2, 3, 4, 5]


def test_repeats_that_an_earlier_import_numbered_are_not_imported_again_and_go_on(cli):
    def write(tool, days):
        entry = {"name": "BenchmarkA", "unit": "ns/op", "extra": "9 times\n4 procs"}
        runs = [[entry | {"value": value + day} for value in (100, 130, 110)] for day in days]
        Path("data.js").write_text(data_js_of(tool, *runs))

    write("cargo", range(5))  # whose namesakes are numbered, as Go's were
    cli(*ACTION)
    write("go", range(6))
    assert "stored 1 of 6 runs" in cli(*ACTION).err
    [result] = stored()[-1].results
    assert (result.label, result.samples) == ("BenchmarkA-4", (105, 135, 115))
    assert set(current_keys(stored()).values()) == {
        ("Benchmark", label) for label in ("BenchmarkA-4", "BenchmarkA #2", "BenchmarkA #3")
    }


def test_an_asv_folder_gives_a_run_for_each_commit_and_machine(cli):
    asv_folder("one", "two")
    assert "add --from asv" in cli("import", "results").err
    for added in (4, 0):
        outcome = cli("import", "results", "--from", "asv", "--save", "main")
        assert (outcome.code, f"stored {added} of 4 runs" in outcome.err) == (0, True)
    found = sorted((run.date.day, run.machine, len(run.results)) for run in stored())
    assert found == [(2, "one", 4), (2, "two", 4), (3, "one", 2), (3, "two", 2)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--commit abcd", "its own commits and dates"),
        ("--suite s", "would join the suites"),
        ("--machine m", "would join the machines"),
        ("--metric p99", "cannot be chosen"),
    ],
)
def test_flags_that_would_bend_a_history_are_refused(cli, flags, message):
    asv_folder("one", "two")
    outcome = cli("import", "results", "--from", "asv", "--save", "main", *flags.split())
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [(data_js(RUNS[0], ("ab", 99_999, 1)), "in the future"), (data_js(*RUNS)[:-50], "cut off")],
    ids=["future", "cut"],
)
def test_a_bad_history_stores_nothing(cli, text, message):
    Path("data.js").write_text(text)
    outcome = cli(*ACTION)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert not Path(".steadybench").exists()
