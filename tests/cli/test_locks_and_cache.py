"""Files that steadybench uses unasked. What is wrong with one is told with a remedy."""

import errno
import fcntl
import os
from pathlib import Path

import pytest
from repositories import commit, repository

PLAIN = '[[benchmark]]\nname = "a"\ncommand = "true"\n'


def raising(number, usual, is_meant):
    """The tests may run as root, whom no file's mode stops."""

    def call(first, *rest, **keywords):
        if is_meant(first):
            raise OSError(number, os.strerror(number), first)
        return usual(first, *rest, **keywords)

    return call


def lacking_locks(monkeypatch):
    """As on a network file system. The machine's own lock, a bare descriptor, is local."""
    flock = raising(errno.ENOSYS, fcntl.flock, lambda file: not isinstance(file, int))
    monkeypatch.setattr(fcntl, "flock", flock)


def test_another_users_lock_file(cli, monkeypatch):
    Path(lock := os.environ["STEADYBENCH_LOCK"]).touch()
    monkeypatch.setattr(os, "open", raising(errno.EACCES, os.open, lambda one: str(one) == lock))
    outcome = cli("time", "true")
    assert (outcome.code, f"chmod a+r {lock}`, or set STEADYBENCH_LOCK" in outcome.err) == (2, True)


def test_a_lock_file_that_cannot_be_made(cli, monkeypatch):
    monkeypatch.setenv("STEADYBENCH_LOCK", "absent/lock")
    assert "No such file or directory; set STEADYBENCH_LOCK" in cli("time", "true").err


@pytest.mark.parametrize("fault", ["unwritable", "a file", "no locks"])
def test_a_cache_that_cannot_be_used(cli, monkeypatch, fault):
    cache = Path(os.environ["XDG_CACHE_HOME"])
    monkeypatch.chdir(project := repository("project"))
    commit(project, **{"steadybench.toml": PLAIN + "[source.own]\ngit = '.'\n"})
    commit(project)
    if fault == "unwritable":
        mkdir = raising(errno.EACCES, os.mkdir, lambda path: Path(path).is_relative_to(cache))
        monkeypatch.setattr(os, "mkdir", mkdir)
    elif fault == "a file":
        cache.touch()
    else:
        lacking_locks(monkeypatch)
    outcome = cli("ab", "--base-ref", "HEAD~1")
    assert (outcome.code, "cannot use the cache" in outcome.err) == (2, True)
    assert "set XDG_CACHE_HOME" in outcome.err


def test_a_user_without_a_home_can_measure(cli, monkeypatch):
    def home():
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(Path, "home", home)
    mkdir = raising(errno.EACCES, os.mkdir, lambda path: str(path).startswith("/.cache"))
    monkeypatch.setattr(os, "mkdir", mkdir)
    assert cli("time", "true", "echo", "--runs", 1, "--fail-on", "failure").code == 0


def test_a_results_folder_without_locks_takes_runs_but_resumes_none(cli, monkeypatch):
    Path("steadybench.toml").write_text(PLAIN)
    (journal := Path(".steadybench/journal/local/other.jsonl")).parent.mkdir(parents=True)
    journal.touch()
    lacking_locks(monkeypatch)
    assert (cli("run", "--iterations", 1).code, journal.exists()) == (0, True)
    assert "start afresh without --resume" in cli("run", "--resume").err
