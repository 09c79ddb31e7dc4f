"""`steadybench list`."""

import sys
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import Since, start_of
from steadybench.cli.flags.results_dir import open_store
from steadybench.report.output.tables import render_table
from steadybench.store.journal import unfinished, unfinished_names
from steadybench.tasks.history.listing import names_listed, runs_listed


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="List this name's runs.")
    ] = None,
    since: Since = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    style: shared.OutputFormat = shared.Style.TEXT,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
) -> None:
    """List the stored names, or the runs and A/B comparisons of one, oldest first."""
    console, start = Console(), start_of(since)
    store = open_store(results_dir, console, remote, branch)
    if name is None:
        lines = [line for line in names_listed(store, start) if line["runs"] or not start]
        sys.stdout.write(render_table("names", lines, style))
        if not store.names() and not lines:
            console.say(f"{store.root} {store.emptiness()}")
    else:
        if not store.comparison_entries(name):
            store.require(name)
        sys.stdout.write(render_table("runs", list(runs_listed(store, name, start)), style))
    for each in unfinished_names(store):
        for path in unfinished(store, each) if name in (None, each) else ():
            console.say(f"{path} is an unfinished run of {each}; `run --resume` goes on with it")
