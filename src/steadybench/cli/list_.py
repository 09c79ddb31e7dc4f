"""`steadybench list`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated

import typer

from steadybench.cli import options
from steadybench.cli.console import Console
from steadybench.cli.since import Since, start_of
from steadybench.cli.storage import open_store
from steadybench.model.run import Run
from steadybench.report.render import render_table
from steadybench.store.entries import Entry, is_ahead, may_be_after
from steadybench.store.folder import Store
from steadybench.store.journal import unfinished, unfinished_names


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="List this name's runs.")
    ] = None,
    since: Since = None,
    results_dir: options.ResultsDir = options.DEFAULT_RESULTS_DIR,
    style: options.OutputFormat = options.Style.TEXT,
    remote: options.Remote = None,
    branch: options.Branch = options.DEFAULT_BRANCH,
) -> None:
    """List the stored names, or the runs and A/B comparisons of one, oldest first."""
    console, start = Console(), start_of(since)
    store = open_store(results_dir, console, remote, branch)
    if name is None:
        lines = [line for line in _names(store, start) if line["runs"] or not start]
        sys.stdout.write(render_table("names", lines, style))
        if not store.names() and not lines:
            console.say(f"{store.root} {store.emptiness()}")
    else:
        if not store.comparison_entries(name):
            store.require(name)
        sys.stdout.write(render_table("runs", list(_runs(store, name, start)), style))
    for each in unfinished_names(store):
        for path in unfinished(store, each) if name in (None, each) else ():
            console.say(f"{path} is an unfinished run of {each}; `run --resume` goes on with it")


def _names(store: Store, start: datetime | None) -> Iterator[dict[str, object]]:
    def line(name: str, kind: str, entries: Sequence[Entry]) -> dict[str, object]:
        kept = [e for e in entries if not start or (e.date and e.date >= start)]
        latest = max((entry.date for entry in kept if entry.date), default=None)
        return {"name": name, "kind": kind, "runs": len(kept), "latest": latest}

    yield from (line(name, "run", store.entries(name)) for name in store.names())
    yield from (line(n, "ab", store.comparison_entries(n)) for n in store.comparison_names())


def _runs(store: Store, name: str, start: datetime | None) -> Iterator[dict[str, object]]:
    for entry in store.all_entries(name):
        for run in store.each(name, [entry] if not start or may_be_after(entry, start) else []):
            note = "its date is in the future" if is_ahead(run.date) else ""
            if exclusion := store.amendments.exclusion_of(name, entry):
                note = f"excluded: {exclusion.note}"
            if not start or run.date >= start:
                yield _run(run, note)
    runs = (comparison.run for comparison in store.comparisons(name))
    yield from (_run(run, "A/B comparison") for run in runs if not start or run.date >= start)


def _run(run: Run, note: str) -> dict[str, object]:
    statuses = Counter(result.status for result in run.results)
    return {
        "date": run.date,
        "id": run.id,
        "commit": run.commit and run.commit.hash,
        "machine": run.former_machine or run.machine,
        "measured": statuses["ok"],
        "failed": statuses["failed"],
        "note": note,
    }
