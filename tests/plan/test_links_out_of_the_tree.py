"""Making a checkout changes nothing outside it, wherever the links in a tree lead."""

import shutil
from pathlib import Path

import pytest
from repositories import commit, git, repository
from scripted import configure, shell

from steadybench.git import worktrees

SUM = "echo time: $(cat data/*.ms | awk '{s += $1} END {print s}') ms"


@pytest.fixture
def repo(monkeypatch):
    path = repository("project")
    monkeypatch.chdir(path)
    configure(shell("sum", SUM))
    (path / "data/deep").mkdir(parents=True)
    commit(path, **{"data/a.ms": "10\n", "data/b.ms": "1\n", "data/deep/c": "kept"})
    return path


@pytest.fixture
def outside(repo):
    """The tracked folder, moved out of the repository."""
    return Path(shutil.move(repo / "data", repo.parent / "outside"))


def contents(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


def levels(cli):
    outcome = cli("ab", "--base-ref", "main", "--max-pairs", 3, "--no-save", "--format", "json")
    assert outcome.out, outcome.err
    return [(row["base"], row["new"]) for row in outcome.json["rows"]]


@pytest.mark.parametrize("staged", [True, False])
@pytest.mark.parametrize("absolute", [True, False])
def test_a_folder_that_became_a_link_is_measured_and_kept(cli, repo, outside, staged, absolute):
    (outside / "a.ms").write_text("20\n")
    Path("data").symlink_to(outside if absolute else "../outside")
    if staged:
        git(repo, "add", "--all")
    before = contents(outside)
    assert levels(cli) == [(11, 21)]
    assert contents(outside) == before


@pytest.mark.parametrize("staged", [True, False])
def test_a_link_that_became_a_folder_leaves_its_old_target_alone(cli, repo, outside, staged):
    Path("data").symlink_to(outside)
    commit(repo)
    Path("data").unlink()
    Path("data").mkdir()
    Path("data/a.ms").write_text("20\n")
    if staged:
        git(repo, "add", "--all")
    before = contents(outside)
    assert levels(cli) == [(11, 20)]
    assert contents(outside) == before


def test_a_file_of_cases_is_not_lent_through_an_older_commits_link(cli, repo, outside):
    Path("data").symlink_to(outside)
    commit(repo)
    Path("data").unlink()
    Path("data").mkdir()
    (outside / "cases.py").write_text("the user's own")
    cases = "from steadybench import bench\n@bench.case\ndef nothing():\n    return int\n"
    Path("data/cases.py").write_text(cases)
    before = contents(outside)
    outcome = cli("run", "data/cases.py", "--ref", "main", "--no-save", "--iterations-stddev", 1)
    assert contents(outside) == before
    assert outcome.code == 0, outcome.err


def test_a_submodules_path_cannot_lead_through_a_link(repo, outside, tmp_path):
    library = repository("../library")
    commit(library, file="theirs")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib")
    Path("door").symlink_to(outside / "deep")
    with Path(".gitmodules").open("a") as file:
        file.write(f'[submodule "twin"]\npath = door/../lib\nurl = {library}\n')
    (outside / "lib").mkdir()
    (outside / "lib/mine").write_text("kept")
    git(repo, "config", "submodule.twin.url", library)
    git(library, "clone", "--quiet", "--bare", ".", repo / ".git/modules/twin")
    before = contents(outside)
    worktrees.check_out(repo, commit(repo), tmp_path / "checkout")
    assert contents(outside) == before
    assert (tmp_path / "checkout/lib/file").read_text() == "theirs"


def test_a_checkout_replaces_a_link_in_its_place_and_not_what_is_behind_it(repo, outside, tmp_path):
    (tmp_path / "checkout").symlink_to(outside)
    before = contents(outside)
    worktrees.check_out(repo, git(repo, "rev-parse", "main"), tmp_path / "checkout")
    assert (contents(outside), (tmp_path / "checkout/data/a.ms").read_text()) == (before, "10\n")
