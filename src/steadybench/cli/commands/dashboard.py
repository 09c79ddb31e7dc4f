"""`steadybench dashboard`."""

from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.tasks.site.build import build_site


def command(
    output_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. Default: dashboard in --results-dir."),
    ] = None,
    open_: Annotated[bool, typer.Option("--open", help="Then show it in a browser.")] = False,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
) -> None:
    """Write the static site, and print the path of its index.html.

    It works from disk, offline, and from any static host.
    """
    console = Console()
    store = open_store(results_dir, console, remote, branch)
    with console:
        folder = output_dir or results_dir / "dashboard"
        index = build_site(store, folder, console, threshold=threshold)
    print(index)
    if open_:
        import webbrowser

        if not webbrowser.open(address := index.resolve().as_uri()):
            console.warn(f"found no browser; open {address} yourself")
