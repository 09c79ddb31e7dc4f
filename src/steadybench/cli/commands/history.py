"""`steadybench history`."""

import sys
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import Since, start_of
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.report.history.series import render_history
from steadybench.tasks.history.timelines import stored_timelines


def command(
    pattern: Annotated[
        str, typer.Argument(metavar="REGEX", callback=shared.regex, help="As for --filter.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="Run names. Default: the nightly ones."),
    ] = None,
    since: Since = None,
    full: Annotated[bool, typer.Option("--full", help="List every change and run.")] = False,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Print the series of the matching benchmarks, each with a small plot and its changes."""
    start = start_of(since)
    store = open_store(results_dir, Console(), remote, branch)
    timelines = stored_timelines(store, pattern, names or (), since=start, threshold=threshold)
    sys.stdout.write(render_history(timelines, style, full=full))
