"""Keeping a history true."""

import subprocess
from pathlib import Path

import pytest
from builders import result, run, steady
from msgspec.structs import replace

from steadybench.store.folder import Store

NOTE = "--note", "because"


def save(*runs):
    for one in runs:
        Store(Path(".steadybench")).save(one)


def stored_bytes():
    return {path: path.read_bytes() for path in Path(".steadybench").rglob("*.json")}


@pytest.fixture
def amend(cli):
    """Makes one amendment, sees that no stored file changed, and gives its id."""

    def make(*arguments):
        before = stored_bytes()
        outcome = cli("amend", *arguments, *NOTE, "--format", "json")
        assert outcome.code == 0, outcome.err
        assert before.items() < stored_bytes().items()
        return outcome.json["amendments"][0]["id"]

    return make


@pytest.fixture
def verdicts(cli):
    def judged(*flags):
        rows = cli("compare", "main", "main", *flags, "--format", "json").json["rows"]
        return {row["label"]: row["verdict"] for row in rows}

    return judged


@pytest.mark.parametrize("which", ["main", "main@0000010", "main@2025-01-11", "main@day10"])
def test_an_excluded_run_is_nowhere_but_in_the_list_until_that_is_undone(
    cli, amend, verdicts, which
):
    save(*steady("copy", 10), run(result("copy", 99), day=10))
    assert verdicts() == {"copy": "regressed"}
    identifier = amend("exclude", which)
    assert verdicts() == {"copy": "unchanged"}
    assert cli("changes", "--format", "json").json["changes"] == []
    assert cli("status", "--format", "json").json["names"][0]["last"]["id"] == "day9"
    assert len(cli("history", "copy", "--format", "json").json["series"][0]["points"]) == 10
    assert cli("list", "main", "--format", "json").json["runs"][-1]["note"] == "excluded: because"
    assert f"amend undo {identifier}" in cli("show", "main@0000010").err
    amend("undo", identifier)
    assert verdicts() == {"copy": "regressed"}
    listed = cli("amend", "list", "--format", "json").json["amendments"]
    assert [(one["kind"], one["in_force"]) for one in listed] == [
        ("exclude", False),
        ("undo", True),
    ]


def test_one_of_upstreams_runs_is_named_by_its_own_time_and_not_its_files(cli, amend):
    folder = Path(".steadybench/results")
    folder.mkdir(parents=True)
    for day in (1, 2):
        document = f'{{"date": "2025-03-0{day + 1}T01:00:00Z", "results": []}}'
        (folder / f"main_2025030{day}_230000.json").write_text(document)
    amend("exclude", "main@2025-03-03T01:00")
    assert cli("show", "main", "--format", "json").json["date"].startswith("2025-03-02")


def test_an_acceptance_is_undone_and_can_be_made_again(cli, amend):
    values = [10 if day < 10 else 15 for day in range(20)]
    save(*(run(result("a", v), result("b", v), day=day) for day, v in enumerate(values)))

    def still_open():
        return {c["label"] for c in cli("changes", "--format", "json").json["changes"] if c["open"]}

    event = cli("changes", "--format", "json").json["events"][0]["id"]
    assert "no change of event" in cli("amend", "reopen", event, *NOTE).err
    cli("changes", "--accept", event, *NOTE)
    assert still_open() == set()
    amend("reopen", event, "--filter", "b")
    assert still_open() == {"b"}
    amend("reopen", event)
    assert still_open() == {"a", "b"}
    cli("changes", "--accept", event, *NOTE)
    assert still_open() == set()


def test_a_renamed_matrix_keeps_its_history_with_its_suites_and_metrics(amend, verdicts):
    def results(name, value):
        labels = (f"{name} {size}{metric}" for size in (1, 2) for metric in ("", " [p99]"))
        return [result(label, value, suite=label.partition(" [")[0]) for label in labels]

    save(*(run(*results("copy", 10), day=d) for d in range(8)), run(*results("cp", 20), day=8))
    assert set(verdicts().values()) == {"missing", "new"}
    amend("rename", "copy {n}", "cp {n}")
    assert verdicts() == {one.label: "regressed" for one in results("cp", 20)}


def test_renames_follow_each_other_and_take_acceptances_along(cli, amend):
    save(*(run(result("a", 10 if day < 10 else 15), day=day) for day in range(20)))
    cli("changes", "--accept", cli("changes", "--format", "json").json["events"][0]["id"], *NOTE)
    for old, new in ("ab", "bc", "ca", "ad"):
        amend("rename", old, new)
        [change] = cli("changes", "--format", "json").json["changes"]
        assert (change["label"], change["accepted"]) == (new, "because")


def test_a_successor_is_judged_against_the_old_machine(cli, amend, verdicts):
    others = (replace(one, machine="other", id="x") for one in steady("copy", 50, days=40))
    save(*steady("copy", 10), *others, run(result("copy", 20), day=50, machine="new"))
    assert verdicts() == {"copy": "incomparable"}
    amend("machine", "rig", "new")
    assert verdicts() == {"copy": "regressed"}
    assert "on rig" in cli("show", "main@day3").out


def test_amendments_are_shared_by_publish(cli, amend, verdicts):
    remote = "--remote", Path("remote.git").absolute(), "--branch", "results"
    subprocess.run(["git", "init", "--quiet", "--bare", remote[1]], check=True)
    save(*steady("copy", 10), run(result("copy", 99), day=10))
    for verdict in ("regressed", "unchanged"):
        assert cli("publish", *remote).code == 0
        assert verdicts(*remote, "--results-dir", "elsewhere") == {"copy": verdict}
        amend("exclude", "main")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["exclude", "mian"], "did you mean 'main'"),
        (["exclude", "main@2024-01-01"], "is of time 2024-01-01"),
        (["exclude", "main@1-2"], "write a time as"),
        (["rename", "parse", "emit"], "are two benchmarks"),
        (["rename", "prase", "x"], "did you mean 'parse'"),
        (["rename", "parse", "x", "--suite", "other"], "no benchmark in the suite 'other'"),
        (["rename", "parse", "parse"], "must be another"),
        (["machine", "rog", "new"], "did you mean 'rig'"),
        (["reopen", "12345678"], "there is no event"),
        (["undo", "12345678"], "there is no amendment"),
        (["exclude", "main", "--note", " "], "--note needs"),
    ],
)
def test_bad_input_gets_one_message_and_records_nothing(cli, arguments, message):
    save(run(result("parse", 10), result("emit", 30)))
    outcome = cli("amend", arguments[0], *NOTE, *arguments[1:])
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not Path(".steadybench/amendments").exists()
