"""`steadybench publish`."""

from datetime import timedelta
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.model.errors import InputError
from steadybench.model.text import counted, printable
from steadybench.report.output.json_csv import strict_json
from steadybench.report.output.tables import render_table
from steadybench.store.branch import publish
from steadybench.store.folder import Store


def command(
    remote: Annotated[
        str,
        typer.Option(metavar="URL", help="A repository's address, or a remote of this checkout."),
    ],
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    prune_after: Annotated[
        int | None,
        typer.Option(
            metavar="DAYS",
            min=0,
            max=100_000,
            help="Remove pull requests' runs (PR_<number>...) of this age from the branch.",
        ),
    ] = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Add finished runs to a results branch, which is made if need be.

    A rejected push is tried again and never forced. Your checkout is not touched.
    """
    console = Console()
    if prune_after is None and not results_dir.exists():
        raise InputError(f"nothing to publish: {results_dir} does not exist")
    age = None if prune_after is None else timedelta(days=prune_after)
    done = publish(Store(results_dir, console.warn), remote, branch, console, prune_after=age)
    if style == "json":
        print(strict_json({"branch": branch} | done._asdict()), end="")
    elif style == "text":
        pruned = "" if age is None else f" and pruned {len(done.pruned)}"
        print(printable(f"Added {counted(len(done.added), 'file')}{pruned} on {branch}."))
    else:
        actions = {"added": done.added, "pruned": done.pruned}
        rows = [{"action": word, "file": path} for word, paths in actions.items() for path in paths]
        print(render_table("files", rows, style), end="")
