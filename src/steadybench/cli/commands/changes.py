"""`steadybench changes`."""

import sys
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import time_or_run
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.change import Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.text import counted
from steadybench.report.render import render_changes
from steadybench.tasks.history import changes as task


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A run name. Default: all of them.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Only later steps, and the drift from then: an age such as 7d, a date, COMMIT, "
            "NAME, NAME@COMMIT or a file.",
        ),
    ] = None,
    accept: Annotated[
        str | None, typer.Option(metavar="EVENT", help="Mark this event as expected.")
    ] = None,
    note: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why the accepted event is expected.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Show every event and change.")] = False,
    pattern: shared.Filter = None,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Show where history stepped, and what changed there.

    Steps that coincide make one event, and the events with open regressions come first.
    """
    if accept is None and note is not None:
        raise InputError("--note goes with --accept EVENT")
    note = (note or "").strip()
    if accept is not None and not note:
        raise InputError("--accept needs --note TEXT, to say why the change is expected")
    console = Console()
    store = open_store(results_dir, console, remote, branch)
    start = since if since is None or store.has(since) else time_or_run(since)
    changes = task.stored_changes(store, name, threshold=threshold, since=start, pattern=pattern)
    if accept is not None:
        event = task.accept(store, changes, accept, note)
        changes = Changes(events=(event,))
        console.say(f"accepted {counted(len(event.changes), 'change')} in {store.root}")
    is_bare = since is None and pattern is None
    sys.stdout.write(render_changes(changes, style, full=full, brief=is_bare))
