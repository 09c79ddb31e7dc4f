"""Stored nights at 10 ms, and what the commands make of the next one."""

import shutil
from pathlib import Path

import pytest
from builders import result, run
from msgspec import structs
from scripted import configure, reading, write_values

from steadybench import find_changes
from steadybench.store.folder import Store
from steadybench.tasks.history.cached_changes import stored_fit

STEADY = [10] * 30


@pytest.fixture
def store():
    return Store(Path(".steadybench"))


def save(store, levels, first=0):
    for day, level in enumerate(levels, first):
        value = level * (1 + 0.005 * (day * 7 % 5 - 2) / 2)
        store.save(run(result("a", value, "ms"), day=day))


@pytest.fixture
def tonight(cli):
    def measured(*values, flags=(), name="main", commit="abcdef1"):
        configure(reading("a", "values", suite="suite"))
        write_values("values", *values)
        names = "--save", name, "--compare", "main", "--git-commit", commit
        outcome = cli("run", *names, "--github-repo", "o/r", "--format", "json", *flags)
        (row,) = outcome.json["rows"]
        return outcome.code, row

    return measured


def test_a_second_job_at_a_bad_commit_fails_too(store, tonight):
    save(store, STEADY)
    for _ in range(2):
        code, row = tonight(15)
        assert (code, row["verdict"], row["open_since"]["commit"]) == (1, "regressed", "abcdef1")


def test_what_is_open_past_the_window_fails_main_but_no_pull_request(cli, store, tonight):
    save(store, [*[10] * 10, *[11] * 40])
    gate = "--fail-on", "regression,open"
    code, row = tonight(11, flags=gate)
    assert (code, row["verdict"], row["open_since"]["commit"]) == (1, "unchanged", "0000010")
    code, inherited = tonight(11, flags=gate, name="PR_1", commit="abcdef2")
    assert (code, inherited["verdict"]) == (0, "unchanged")
    assert "open regression" in inherited["notes"][-1]
    cli("changes", "main", "--accept", row["open_event"], "--note", "checks arguments")
    code, row = tonight(11, flags=gate, commit="abcdef3")
    assert (code, row["open_since"]) == (0, None)


def test_run_settles_a_value_that_was_once_reverted_and_every_command_agrees(cli, store, tonight):
    save(store, [*[10] * 20, 15, *[10] * 9])
    code, row = tonight(15)
    assert (code, row["verdict"], row["open_since"]["commit"]) == (1, "regressed", "abcdef1")
    (later,) = cli("compare", "main", "main", "--format", "json").json["rows"]
    assert (later["verdict"], later["open_since"]) == ("regressed", row["open_since"])
    (change,) = cli("changes", "main", "--format", "json").json["changes"]
    assert (change["event"], change["open"]) == (row["open_event"], True)
    assert row["open_event"] in cli("status", "main").out


def test_an_old_spike_does_not_excuse_a_pull_request(store, tonight):
    save(store, [*[10] * 5, 20, *[10] * 24])
    code, row = tonight(13, name="PR_1")
    assert (code, row["verdict"]) == (1, "regressed")
    assert any("measured again" in note for note in row["notes"])


def test_a_fourth_lone_night_is_not_unchanged(store, tonight):
    save(store, [*[10] * 6, 20, *[10] * 7, 20, *[10] * 8, 20, *[10] * 6])
    code, row = tonight(19.8, flags=("--fail-on", "regression,inconclusive"))
    assert (code, row["verdict"]) == (1, "inconclusive")


@pytest.mark.parametrize("command", [("changes", "main"), ("compare", "main", "main")])
def test_losing_or_damaging_the_cache_changes_nothing(cli, store, command):
    save(store, [*[10] * 20, *[11] * 100])
    cli(*command)
    save(store, [14], first=120)
    kept = cli(*command, "--format", "json")
    for path in (path for path in Path("cache").rglob("*") if path.is_file()):
        path.write_bytes(path.read_bytes()[:-9])
    assert cli(*command, "--format", "json") == kept
    shutil.rmtree("cache")
    assert cli(*command, "--format", "json") == kept


def test_the_cached_account_is_the_one_that_the_api_gives(cli, store):
    save(store, [*[10] * 20, *[11] * 100, 9, 9])
    cli("changes", "main")
    next(iter(sorted(Path(".steadybench/runs/main").iterdir())[20:])).unlink()
    found = cli("changes", "main", "--format", "json").json["changes"]
    assert found == find_changes(store.runs("main")).to_json()["changes"]
    assert "0000021" in {change["after"]["commit"] for change in found}


def test_a_new_run_is_the_only_file_that_is_opened(store, monkeypatch):
    save(store, [10] * 40)
    stored_fit(store, "main")
    save(store, [10], first=40)
    store, opened, each = Store(store.root), [], Store.each

    def counting(self, name, entries):
        opened.extend(entries)
        return each(self, name, entries)

    monkeypatch.setattr(Store, "each", counting)
    assert (len(stored_fit(store, "main").runs), len(opened)) == (41, 1)


def test_a_run_in_which_everything_was_skipped_says_so_first(cli, store):
    save(store, [10])
    skipped = structs.replace(result("a", 1), status="skipped", value=None, reason="no fp64")
    store.save(run(skipped, day=1))
    outcome = cli("compare", "main", "main")
    assert outcome.code == 3
    assert "nothing was measured" in outcome.out.splitlines()[0].lower()
