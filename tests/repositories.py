"""Real git repositories for tests, which the user's own git settings do not reach."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@invalid",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@invalid",
}


def git(folder, *arguments, stdin=None):
    done = subprocess.run(
        ["git", "-C", str(folder), *map(str, arguments)],
        env={"PATH": os.environ["PATH"], **_ENVIRONMENT},
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def repository(name, *flags):
    path = Path(name).absolute()
    git(".", "init", "--quiet", "--initial-branch=main", *flags, path)
    return path


def commit(folder, message="change", **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def snapshot(folder):
    """The files of a working tree, its index, HEAD and refs."""
    paths = [path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file()]
    files = {path: path.read_bytes() for path in [*paths, folder / ".git/index"]}
    return files, git(folder, "symbolic-ref", "HEAD"), git(folder, "for-each-ref")
