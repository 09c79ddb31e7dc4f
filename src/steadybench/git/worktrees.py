"""Checkouts of single commits, apart from the user's own working tree."""

import shutil
from pathlib import Path

from steadybench.git.command import answer, git


def check_out(repository: Path, commit: str, path: Path) -> None:
    """Make `path` a clean worktree at `commit`, whatever an earlier try left there."""
    remove(repository, path)
    # Forced twice, since git keeps a worktree locked if it was killed while making it.
    git(repository, "worktree", "add", "--quiet", "--detach", "-f", "-f", str(path), commit)


def remove(repository: Path, path: Path) -> None:
    """Delete a worktree, and the repository's record of that one alone."""
    if path.exists():
        shutil.rmtree(path)
    answer(repository, "worktree", "remove", "-f", "-f", str(path))
