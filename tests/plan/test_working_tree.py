"""`--base-ref` against the files as they are. Programs print known times, so nothing is timed."""

import sys
from pathlib import Path

import pytest
from repositories import commit, git, repository, snapshot
from scripted import by_label, configure, shell

QUICK = ("--max-pairs", 3, "--format", "json")
SUM = "echo time: $(cat *.ms lib/*.ms 2>/dev/null | awk '{s += $1} END {print s}') ms"


@pytest.fixture
def repo(monkeypatch):
    path = repository("my project")
    monkeypatch.chdir(path)
    configure(shell("sum", SUM))
    commit(path, **{"a.ms": "10\n", "gone.ms": "1\n", ".gitignore": "ignored.ms\n"})
    return path


def levels(cli, *flags):
    outcome = cli("ab", *QUICK, "--no-save", *flags)
    assert outcome.out, outcome.err
    return [(row["base"], row["new"]) for row in outcome.json["rows"]]


def with_submodule(repo):
    library = repository("../library")
    commit(library, **{"lib.ms": "100\n"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib")
    commit(repo)


def test_edited_staged_untracked_and_deleted_files_count_and_stay_as_they_are(cli, repo):
    Path("a.ms").write_text("20\n")
    Path("staged.ms").write_text("300\n")
    git(repo, "add", "staged.ms")
    Path("new file.ms").write_text("4000\n")
    Path("ignored.ms").write_text("50000\n")
    Path("gone.ms").unlink()
    before, objects = snapshot(repo), git(repo, "count-objects")
    outcome = cli("ab", "--base-ref", "main", "--no-save", *QUICK)
    [row] = outcome.json["rows"]
    assert (outcome.code, row["base"], row["new"], row["variant"]) == (1, 11, 4320, "working tree")
    assert (snapshot(repo), git(repo, "count-objects")) == (before, objects)
    assert len(git(repo, "worktree", "list").splitlines()) == 1
    Path("a.ms").write_text("21\n")
    assert levels(cli, "--base-ref", "main") == [(11, 4321)]


def test_each_side_prepares_in_a_checkout_of_its_own(cli, repo):
    configure(shell("sum", "echo time: $(cat built) ms", prepare=["cp a.ms built"]))
    Path("a.ms").write_text("20\n")
    assert levels(cli, "--base-ref", "main") == [(10, 20)]
    assert not Path("built").exists()


def test_a_source_is_built_from_the_files_as_they_are_and_can_ask_git(cli, repo):
    git(repo, "tag", "-am", "first", "v1")
    build = '[["sh", "-c", "git describe | grep v1 && cp a.ms built"]]'
    source = f'[source.own]\ngit = "."\nbuild = {build}'
    configure(shell("sum", "echo time: $(cat built) ms", cwd="{own}"), more=source)
    Path("a.ms").write_text("20\n")
    assert levels(cli, "--base-ref", "own:main") == [(10, 20)]
    assert levels(cli, "--base-ref", "main", "--new-ref", "HEAD") == [(10, 10)]


def test_a_source_that_no_benchmark_uses_gets_a_warning(cli, repo):
    configure(shell("sum", SUM), more='[source.own]\ngit = "."')
    assert "write {own} in its command" in cli("ab", "--base-ref", "main", *QUICK).err


def test_submodules_come_along_with_their_own_edits(cli, repo, monkeypatch):
    with_submodule(repo)
    Path("lib/lib.ms").write_text("200\n")
    assert levels(cli, "--base-ref", "main") == [(111, 211)]
    commit(repo / "lib")
    assert levels(cli, "--base-ref", "main") == [(111, 211)]
    git(repo, "clone", "--quiet", "--depth=1", f"file://{repo}", "../shallow")
    git("../shallow", "remote", "set-url", "origin", repo)
    monkeypatch.chdir("../shallow")
    assert levels(cli, "--base-ref", "main") == [(111, 111)]


def test_a_file_that_became_a_folder_and_the_reverse(cli, repo):
    Path("lib").write_text("a file")
    commit(repo)
    Path("lib").unlink()
    Path("lib").mkdir()
    Path("lib/b.ms").write_text("100\n")
    assert levels(cli, "--base-ref", "main") == [(11, 111)]
    commit(repo)
    Path("lib/b.ms").unlink()
    Path("lib").rmdir()
    Path("lib").write_text("a file")
    assert levels(cli, "--base-ref", "main") == [(111, 11)]


def test_several_refs_are_several_sides_and_bisect_needs_no_source(cli, repo):
    slow = commit(repo, **{"a.ms": "20\n"})
    commit(repo, **{"a.ms": "20\n", "other": ""})
    flags = ("--base-ref", "main~2", "--new-ref", "main~2", "--new-ref", "main")
    rows = cli("ab", *flags, *QUICK).json["rows"]
    assert [(row["variant"], row["new"]) for row in rows] == [("main~2", 11), ("main", 21)]
    assert cli("bisect", "main~2", "main", "--format", "json").json["culprit"] == slow


def test_a_new_file_of_cases_meets_each_sides_own_package(cli, repo, monkeypatch):
    Path("steadybench.toml").unlink()
    Path("src").mkdir()
    commit(repo, **{"pyproject.toml": "", "src/mine.py": "SIZE = 1"})
    Path("src/mine.py").write_text("SIZE = 22")
    monkeypatch.setenv("PYTHONPATH", str(repo / "src"))  # as an editable install does
    Path("cases.py").write_text(
        "from steadybench import bench\nimport mine\n"
        "@bench.case(n=[mine.SIZE])\ndef size(n):\n    return int\n"
    )
    flags = ("--base-ref", "main", "--new-python", sys.executable, "--max-pairs", 1)
    rows = by_label(cli("ab", "cases.py", *flags, "--format", "json").json["rows"])
    verdicts = {label: row["verdict"] for label, row in rows.items()}
    assert verdicts == {"size n=1": "missing", "size n=22": "new"}
