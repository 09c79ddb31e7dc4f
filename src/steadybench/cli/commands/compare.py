"""`steadybench compare`."""

from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.baseline import BaselineFlags
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report, exit_code, narrowed
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.errors import InputError
from steadybench.store.baseline import baseline_for
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.compare import compare_with


@expanded
@gc_paused()
def command(
    base: Annotated[str, typer.Argument(metavar="BASE", help="NAME, NAME@COMMIT or a file.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="NAME, NAME@COMMIT or a file.")],
    history: BaselineFlags,
    report: Report,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    pattern: shared.Filter = None,
    plot: PlotFile = None,
) -> None:
    """Judge the latest run named NEW against the older runs named BASE."""
    store, rules = (
        open_store(results_dir, Console(), history.remote, history.branch),
        history.rules(),
    )
    if not store.is_file(base):
        store.require(base.partition("@")[0])
    run = store.find(new)
    baseline = baseline_for(store, base, run, rules.window)
    if not baseline.runs:
        raise InputError(f"{base} has no other readable run to compare {new} with")
    comparison = narrowed(compare_with([baseline], run, rules), pattern)
    report.write(comparison, with_results=False)
    code = exit_code(report.policy, comparison, [base])
    raise typer.Exit(max(code, save_plot(plot, comparison, with_history=True)))
