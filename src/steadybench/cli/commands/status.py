"""`steadybench status`."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.results_dir import folder_flag, open_store
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.report.history.status import View, render_status
from steadybench.tasks.history.status import stored_status


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="Run names. Default: the nightly ones."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="List all, even past a screen.")] = False,
    pattern: shared.Filter = None,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Show each nightly name's last run: what is new in it, and what is still open."""
    store = open_store(results_dir, Console(), remote, branch)
    store.require_runs()
    status = stored_status(store, names or (), threshold=threshold, pattern=pattern)
    view = View(datetime.now(UTC), full, folder_flag(results_dir))
    sys.stdout.write(render_status(status, style, view))
