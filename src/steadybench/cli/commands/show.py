"""`steadybench show`."""

import re
import sys
from dataclasses import dataclass
from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report, narrowed
from steadybench.cli.flags.results_dir import folder_flag, open_store
from steadybench.model.change import Event
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.selection import selects
from steadybench.report.render import render_event
from steadybench.store.folder import Store
from steadybench.tasks.history.listing import stored_under

_EVENT = re.compile(r"[0-9a-fA-F]{8}")


@dataclass(frozen=True)
class _Showing(Report):
    fail_on: shared.FailOn = "none"


@expanded
def command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="NAME, NAME@COMMIT, @TIME or @ID, a file, or an event."
        ),
    ],
    report: _Showing,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    pattern: shared.Filter = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="F", callback=shared.fraction, help="That with which the event was found."
        ),
    ] = None,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    plot: PlotFile = None,
) -> None:
    """Print the latest run or A/B comparison that is stored under NAME, or an event."""
    store = open_store(results_dir, Console(), remote, branch)
    is_stored = store.has(name) or store.comparison_entries(name) or store.is_file(name)
    if _EVENT.fullmatch(name) and not is_stored:
        if report.chart or plot or report.fail_on != "none":
            raise InputError("--chart, --plot and --fail-on go with a run, not with an event")
        event = _event(store, name, pattern, DEFAULT_THRESHOLD if threshold is None else threshold)
        flags = folder_flag(results_dir)
        sys.stdout.write(render_event(event, report.style, full=report.full, flags=flags))
    elif threshold is not None:
        raise InputError("--threshold goes with an event; `compare` judges a run")
    else:
        shown = narrowed(stored_under(store, name), pattern)
        report.write(shown, with_results=True, judging=False)
        raise typer.Exit(max(report.policy.code(shown), save_plot(plot, shown)))


def _event(store: Store, name: str, pattern: str | None, threshold: float) -> Event:
    from steadybench.tasks.history.timelines import stored_event

    try:
        event = stored_event(store, name, threshold)
    except InputError as error:
        raise InputError(f"no run named {name!r}, and {error}") from None
    if not (changes := tuple(change for change in event.changes if selects(pattern, change))):
        raise InputError(f"no change of event {event.id} matches --filter {pattern!r}")
    return structs.replace(event, changes=changes)
