"""An odd file costs a warning, and nothing else."""

import json
import os
from pathlib import Path

import pytest
from builders import steady
from repositories import git

from steadybench.store.folder import Store

ROOT = Path(".steadybench")
COMMANDS = [
    ("dashboard", "--output-dir", "site"),
    ("status",),
    ("changes",),
    ("history", "copy"),
    ("list",),
    ("export", "--output-dir", "exported"),
]
ODD_DATES = ["0001-01-01T00:00:00+23:00", "0001-01-02T00:00:00Z", "9999-12-31T23:59:59Z"]


@pytest.fixture
def fields():
    """Of a sound run, in a sound history."""
    store = Store(ROOT)
    saved = [store.save(one) for one in steady("copy", 10, days=6)]
    return json.loads(store.path_of(saved[0]).read_text())


def write(path, fields):
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / path).write_text(json.dumps(fields))


def assert_passed_over(cli, why):
    outcomes = [cli(*command) for command in COMMANDS]
    assert [outcome.code for outcome in outcomes] == [0] * len(COMMANDS)
    assert "passing over" in outcomes[0].err and why in outcomes[0].err


@pytest.mark.parametrize("date", ODD_DATES)
@pytest.mark.parametrize(("name", "day"), [("main", ""), ("alone", ""), ("main", "20240101")])
def test_a_run_at_an_end_of_the_calendar(cli, fields, name, day, date):
    day = day or date[:10].replace("-", "")
    write(f"runs/{name}/{day}T000000.000000Z_a-m00000000.json", fields | {"date": date})
    assert_passed_over(cli, "cannot be true")
    assert cli("show", name).code == (0 if name == "main" else 2)


@pytest.mark.parametrize("date", ODD_DATES[1:])
def test_other_files_at_an_end_of_the_calendar(cli, fields, date):
    run, act = fields | {"date": date}, {"kind": "machine", "old": "rig", "new": "b"}
    write("ab/ab/a.json", {"format": 1, "run": fields, "base_run": run})
    write("amendments/machine/a.json", {"id": "a", "date": date, "note": "n", "act": act})
    write("results/up.json", {"date": date, "results": [{"label": "a", "value": 1}]})
    assert_passed_over(cli, "cannot be true")
    assert cli(*COMMANDS[0]).err.count("cannot be true") == 3


def test_such_a_date_is_not_stored(cli):
    Path("a").write_text('{"label": "a", "value": 1}')
    refused = cli("import", "a", "--from", "jsonl", "--save", "x", "--date", "0001-06-01")
    assert refused.code == 2 and not list(ROOT.glob("runs/*/*"))


@pytest.mark.parametrize(
    "path", ["runs/main/\udcff.json", "runs/a b/a.json", "results/\udcff.json"]
)
def test_an_odd_name_in_the_folder(cli, fields, path):
    write(path, fields | {"id": "odd"})
    assert_passed_over(cli, "name")


def test_a_pipe_in_the_folder(cli, fields):
    os.mkfifo(ROOT / "runs/main/pipe.json")
    assert_passed_over(cli, "not a plain file")


@pytest.mark.parametrize(
    "path",
    [
        f"runs/main/{'a' * 300}.json",
        f"runs/{'a' * 300}/a.json",
        "runs/main/a\\b.json",
        "runs/file/a.json",
    ],
    ids=["long file", "long folder", "backslash", "under a file"],
)
def test_an_odd_name_on_the_branch(cli, fields, path):
    git(Path(), "init", "--quiet", "--bare", "history.git")
    cli("publish", "--remote", "history.git", "--branch", "results")
    blob = git("history.git", "hash-object", "-w", "--stdin", stdin=json.dumps(fields))
    git("history.git", "read-tree", "results")
    git("history.git", "update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
    commit = git("history.git", "commit-tree", git("history.git", "write-tree"), "-m", "Odd")
    git("history.git", "update-ref", "refs/heads/results", commit)
    Path("other/runs").mkdir(parents=True)
    Path("other/runs/file").touch()

    remote = ("--remote", "history.git", "--branch", "results")
    listed = cli("list", "main", *remote, "--results-dir", "other", "--format", "json")
    assert (listed.code, len(listed.json["runs"])) == (0, 6)
    assert "passing over runs/" in listed.err
    assert cli("publish", *remote).code == 0
