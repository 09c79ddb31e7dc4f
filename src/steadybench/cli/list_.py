"""`steadybench list`."""

import sys
from collections.abc import Iterator, Sequence

from steadybench.cli import options
from steadybench.cli.console import Console
from steadybench.cli.storage import open_store
from steadybench.report.render import render_table
from steadybench.store.entries import Entry
from steadybench.store.folder import Store
from steadybench.store.journal import unfinished, unfinished_names


def command(
    results_dir: options.ResultsDir = options.DEFAULT_RESULTS_DIR,
    style: options.OutputFormat = options.Format.TEXT,
    remote: options.Remote = None,
    branch: options.Branch = options.DEFAULT_BRANCH,
) -> None:
    """List the stored names, with how many runs or A/B comparisons each has."""
    console = Console()
    store = open_store(results_dir, console, remote, branch)
    sys.stdout.write(render_table("names", list(_names(store)), style))
    for name in unfinished_names(store):
        for path in unfinished(store, name):
            console.say(f"{path} is an unfinished run of {name}; `run --resume` goes on with it")


def _names(store: Store) -> Iterator[dict[str, object]]:
    for name in store.names():
        yield _line(name, "run", store.entries(name))
    for name in store.comparison_names():
        yield _line(name, "ab", store.comparison_entries(name))


def _line(name: str, kind: str, entries: Sequence[Entry]) -> dict[str, object]:
    latest = max((entry.date for entry in entries if entry.date), default=None)
    return {"name": name, "kind": kind, "runs": len(entries), "latest": latest}
