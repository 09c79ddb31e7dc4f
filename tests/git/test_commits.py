from pathlib import Path

import pytest
from repositories import commit, git, repository, snapshot

from steadybench.git.command import without_credentials
from steadybench.git.commits import commit_at, line_between, resolve, web_address
from steadybench.model.errors import InputError


@pytest.fixture
def repo():
    path = repository("repo")
    for number in range(3):
        commit(path, f"step {number}", file=str(number))
    return path


def test_head_with_its_position_and_address(repo):
    git(repo, "remote", "add", "origin", "https://bot:s3cret@git.invalid/team/runtime.git")
    found = commit_at(repo)
    assert (found.hash, found.position, found.dirty) == (git(repo, "rev-parse", "HEAD"), 3, False)
    assert found.repository == "https://git.invalid/team/runtime"


def test_only_tracked_changes_make_it_dirty_and_looking_writes_nothing(repo):
    (repo / "untracked").write_text("")
    (repo / "file").touch()
    before = snapshot(repo)
    assert not commit_at(repo).dirty
    assert snapshot(repo) == before
    (repo / "file").write_text("edited")
    assert commit_at(repo).dirty


def test_no_commit_outside_a_repository_in_an_empty_one_or_without_git(repo, monkeypatch):
    assert commit_at(Path()) is None
    assert commit_at(Path("absent")) is None
    assert commit_at(repository("empty")) is None
    monkeypatch.setenv("PATH", "")
    assert commit_at(repo) is None


def test_a_hooks_variables_do_not_redirect_it(repo, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repository("other") / ".git"))
    assert commit_at(repo).position == 3


def test_a_shallow_clone_has_no_position(repo):
    git(".", "clone", "--quiet", "--depth=1", repo.as_uri(), "shallow")
    assert commit_at(Path("shallow")).position is None


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@git.invalid:team/runtime.git", "https://git.invalid/team/runtime"),
        ("ssh://git@git.invalid:2222/team/runtime.git/", "https://git.invalid/team/runtime"),
        ("https://token@git.invalid:8443/r", "https://git.invalid:8443/r"),
        ("https://u:p@ss/word@git.invalid/r.git", "https://git.invalid/r"),
        ("https://git.invalid/r.git?private_token=abc", "https://git.invalid/r"),
        ("/srv/git/runtime.git", ""),
        ("file:///srv/runtime", ""),
        ("https://[broken", ""),
    ],
)
def test_web_addresses(remote, address):
    assert web_address(remote) == address


def test_credentials_are_cut_from_messages():
    said = "fatal: unable to access 'https://u:pw@git.invalid/r/': 403 for me@git.invalid"
    assert without_credentials(said) == said.replace("u:pw@", "")


def test_tags_and_searches_resolve_to_commits(repo):
    git(repo, "tag", "-a", "-m", "release", "v1", "HEAD~1")
    assert resolve(repo, "v1") == resolve(repo, ":/step 1") == git(repo, "rev-parse", "HEAD~1")


@pytest.mark.parametrize("ref", ["--all", "-h", "", "^HEAD", "HEAD~2..HEAD", "HEAD:file", "f" * 40])
def test_what_is_not_one_commit_is_refused(repo, ref):
    with pytest.raises(InputError, match="has no commit"):
        resolve(repo, ref)


def test_a_misspelt_branch_gets_a_suggestion(repo):
    with pytest.raises(InputError, match="did you mean 'main'"):
        resolve(repo, "mian")


def test_the_line_keeps_to_first_parents_where_it_can(repo):
    start = git(repo, "rev-parse", "HEAD")
    git(repo, "switch", "--quiet", "-c", "side")
    side = [commit(repo, side=str(number)) for number in range(2)]
    git(repo, "switch", "--quiet", "main")
    beside = commit(repo, file="main")
    git(repo, "merge", "--quiet", "--no-edit", "side")
    merge = git(repo, "rev-parse", "HEAD")
    assert line_between(repo, start, merge) == [start, beside, merge]
    assert line_between(repo, side[0], merge) == [*side, merge]
    for good, bad, message in [
        (merge, start, "older commit first"),
        (side[1], beside, f"start from {start[:12]}"),
        (merge, merge, "the same commit"),
    ]:
        with pytest.raises(InputError, match=message):
            line_between(repo, good, bad)
