"""Which run is the latest, and how the folder sits among the user's files."""

import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from builders import result, run, steady

from steadybench.store.cache import Cache
from steadybench.store.folder import Store


@pytest.fixture
def store():
    return Store(Path(".steadybench"))


def test_of_runs_that_tie_the_one_stored_later_is_the_latest_on_every_machine(cli, store):
    store.save(run(result("a", 0), id="ffffffffffff"))
    for value in range(1, 9):
        Path("a.jsonl").write_text(json.dumps({"label": "a", "value": value, "unit": "ms"}))
        folder = f"machine{value % 2}"
        flags = "--save", "main", "--date", "2025-01-01", "--results-dir", folder
        assert cli("import", "a.jsonl", "--from", "jsonl", *flags).code == 0
        shutil.copytree(folder, store.root, dirs_exist_ok=True)
        assert store.find("main").results[0].value == value
    assert [one.results[0].value for one in store.runs("main")] == list(range(9))
    assert cli("compare", "main", "main", "--format", "json").json["rows"][0]["new"] == 8


def test_a_run_from_the_future_is_named_and_is_not_the_latest(cli, store):
    future = run(result("a", 10), date=datetime(2962, 12, 6, tzinfo=UTC))
    for one in (*steady("a", 10), future, run(result("a", 20), day=10)):
        store.save(one)
    outcome = cli("compare", "main", "main")
    assert outcome.code == 1
    assert outcome.err.count(f"{store.path_of(future)}: its date is in the future") == 1
    assert cli("show", "main", "--format", "json").json["id"] == "day10"


@pytest.mark.parametrize("flags", [(), ("--results-dir", "deep/down")])
@pytest.mark.parametrize("line", ["import a.jsonl --from jsonl --save a", "run"])
def test_the_folder_stays_out_of_git_status(cli, line, flags):
    Path("a.jsonl").write_text('{"label": "a", "value": 1, "unit": "ms"}')
    Path("steadybench.toml").write_text(
        '[[benchmark]]\nname = "a"\ncommand = "cat a.jsonl"\nformat = "jsonl"\n'
    )
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert cli(*line.split(), *flags).code == 0
    status = subprocess.check_output(["git", "status", "--short", "-uall"], text=True)
    assert "a.jsonl" in status
    assert "runs/" not in status


def test_a_folder_of_the_users_own_is_not_hidden():
    Path("kept").mkdir()
    Store(Path("kept")).save(run())
    assert [path.name for path in Path("kept").iterdir()] == ["runs"]


@pytest.mark.parametrize(
    "line", ["list", "status", "changes", "history a", "show main", "compare main main"]
)
def test_a_folder_of_upstreams_files_is_told_to_name_its_parent(cli, line):
    Path("X/results").mkdir(parents=True)
    Path("X/results/main_20250101_000000.json").write_text('{"results": []}')
    assert cli(*line.split(), "--results-dir", "X/results").err.endswith("--results-dir X\n")


def test_the_cache_answers_only_for_its_key_and_never_with_damaged_data(store):
    path, cache = store.path_of(store.save(run())), Cache(store.root)
    key = cache.state_of("main", store.entries("main"))
    cache.save("slot", key, [1, 2])
    assert cache.load("slot", key, list[int]) == [1, 2]
    path.write_text("{}")
    assert cache.load("slot", cache.state_of("main", store.entries("main")), list[int]) is None
    for file in cache.folder.iterdir():
        file.write_bytes(file.read_bytes()[:-1] + b"\x03")
    assert cache.load("slot", key, list[int]) is None
