"""`steadybench show`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli import options
from steadybench.cli.console import Console
from steadybench.cli.groups import expanded
from steadybench.cli.reporting import Report, narrowed
from steadybench.cli.storage import open_store
from steadybench.model.comparison import Comparison
from steadybench.store import files
from steadybench.store.folder import Store


@dataclass(frozen=True)
class _Showing(Report):
    fail_on: options.FailOn = "none"


@expanded
def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="NAME, NAME@COMMIT or a file.")],
    report: _Showing,
    results_dir: options.ResultsDir = options.DEFAULT_RESULTS_DIR,
    pattern: options.Filter = None,
    remote: options.Remote = None,
    branch: options.Branch = options.DEFAULT_BRANCH,
) -> None:
    """Print the latest run or A/B comparison that is stored under NAME."""
    store = open_store(results_dir, Console(), remote, branch)
    report.conclude(narrowed(_stored(store, name), pattern), with_results=True, judging=False)


def _stored(store: Store, name: str) -> Comparison:
    if dated := [entry for entry in store.comparison_entries(name) if entry.date]:
        latest = files.read_comparison(dated[-1].path)
        if all(entry.date and entry.date < latest.run.date for entry in store.entries(name)):
            return latest
    if store.is_file(name) and files.holds_comparison(Path(name)):
        return files.read_comparison(Path(name))
    return Comparison(run=store.find(name))
