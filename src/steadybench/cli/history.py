"""`steadybench history`."""

import sys
from typing import Annotated

import typer

from steadybench.cli import options
from steadybench.cli.console import Console
from steadybench.cli.since import Since, start_of
from steadybench.cli.storage import open_store
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.report.history.series import render_history
from steadybench.tasks.history import stored_timelines


def command(
    pattern: Annotated[
        str, typer.Argument(metavar="REGEX", callback=options.regex, help="As for --filter.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="Run names. Default: the nightly ones."),
    ] = None,
    since: Since = None,
    full: Annotated[bool, typer.Option("--full", help="List every change and run.")] = False,
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    results_dir: options.ResultsDir = options.DEFAULT_RESULTS_DIR,
    remote: options.Remote = None,
    branch: options.Branch = options.DEFAULT_BRANCH,
    style: options.OutputFormat = options.Style.TEXT,
) -> None:
    """Print the series of the matching benchmarks, each with a small plot and its changes."""
    start = start_of(since)
    store = open_store(results_dir, Console(), remote, branch)
    timelines = stored_timelines(store, pattern, names or (), since=start, threshold=threshold)
    sys.stdout.write(render_history(timelines, style, full=full))
