"""The results folder that a command works on."""

from pathlib import Path
from shlex import quote

from steadybench.cli.flags.shared import DEFAULT_BRANCH, DEFAULT_RESULTS_DIR
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.text import counted
from steadybench.store.folder import Store


def open_store(
    results_dir: Path, console: Progress, remote: str | None = None, branch: str = DEFAULT_BRANCH
) -> Store:
    if branch != DEFAULT_BRANCH and not remote:
        raise InputError("--branch needs --remote, the repository that has that branch")
    store = Store(results_dir, console.warn)
    if remote:
        from steadybench.store.branch import fetch

        fetched = fetch(store, remote, branch, console)
        console.say(f"fetched {counted(fetched, 'new file')} from {branch}")
    return store


def folder_flag(results_dir: Path) -> str:
    """For the end of a command that a report suggests."""
    return "" if results_dir == DEFAULT_RESULTS_DIR else f" --results-dir {quote(str(results_dir))}"
