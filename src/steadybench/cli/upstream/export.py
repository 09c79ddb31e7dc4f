"""`steadybench export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.results_dir import open_store
from steadybench.tasks.compat import export


class Data(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"


def command(
    output_dir: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: every name.")
    ] = None,
    output_html: Annotated[
        Data, typer.Option(case_sensitive=False, help="local: data.js; remote: data.json.")
    ] = Data.LOCAL,
    archive_baseline_after: Annotated[
        int,
        typer.Option(metavar="DAYS", min=0, help="When Baseline_* runs move to data_archive."),
    ] = export.ARCHIVE_BASELINE_AFTER,
    archive_pr_after: Annotated[
        int, typer.Option(metavar="DAYS", min=0, help="When other runs move to data_archive.")
    ] = export.ARCHIVE_PR_AFTER,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
) -> None:
    """Write result files and dashboard data as Intel's scripts do, and print their paths.

    Every run gets a file in DIR/results. The dashboard's data holds runs up to three times the
    age at which they move to its archive.
    """
    console = Console()
    store = open_store(results_dir, console, remote, branch)
    selected = list(dict.fromkeys(names or ()))
    for name in selected:
        store.require(name)
    store.require_runs()
    chosen = selected or store.names()
    paths = export.write_result_files(store, chosen, output_dir, console)
    paths += export.write_dashboard_data(
        store,
        output_dir,
        remote=output_html is Data.REMOTE,
        archive_baseline_after=archive_baseline_after,
        archive_pr_after=archive_pr_after,
        names=chosen,
        selected=selected,
        progress=console,
    )
    print(*paths, sep="\n")
