"""`steadybench ab`."""

from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import cluster, measuring
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import (
    Choice,
    Launching,
    NoCheck,
    Observing,
    PairFlags,
    Subject,
)
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.sides import Sides
from steadybench.model.amounts import COSTS, PARTS
from steadybench.model.comparison import Comparison
from steadybench.store.names import check_name
from steadybench.tasks.measure.ab_jobs import Experiment, run_ab

_UNTIMED_CAUSES = "To see which functions or kernels took the extra time, add --profile."


@expanded
def command(
    sides: Sides,
    choice: Choice,
    subject: Subject,
    pairing: PairFlags,
    launching: Launching,
    observing: Observing,
    report: Report,
    workdir: measuring.Workdir = None,
    threshold: measuring.PairThreshold = None,
    results_dir: measuring.ResultsDir = None,
    save: Annotated[str, typer.Option(metavar="NAME", help="The comparison's name.")] = "ab",
    no_save: Annotated[bool, typer.Option("--no-save", help="Store nothing.")] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Name the functions behind each regression.")
    ] = False,
    executor: cluster.Executor = cluster.Place.LOCAL,
    slurm_jobs: cluster.SlurmJobs = None,
    slurm: cluster.SlurmFlags = None,
    no_check: NoCheck = False,
    plot: PlotFile = None,
) -> None:
    """Measure two commits, builds or settings side by side, and say what changed.

    The --base-* and --new-* flags say what differs: `--base-ref main` sets that commit against
    your files as they are. What runs is chosen as for `run`: FILE.py, --pytest, --asv, the config
    file, or else the built-in suite of GPU runtimes.
    """
    config, folder = choice.config(), measuring.results_folder(results_dir, workdir)
    nodes = cluster.slurm_options(executor, slurm_jobs, slurm, folder, launching.cpus)
    settings = launching.settings(check=not no_check, here=nodes is None)
    job = Experiment(
        config=config,
        request=choice.request(launching.iterations, workdir, observing.metrics),
        variants=sides.variants(config, subject.variant(workdir)),
        settings=observing.for_pairs(settings, threshold, here=nodes is None),
        options=pairing.ab_options(threshold, check_name(save), launching.machine_id),
        slurm=nodes,
    )
    with Console() as console:
        store = None if no_save else open_store(folder, console)
        if store:
            store.check_writable()
        comparison = run_ab(job, store, console, profile=profile)
    try:
        if store:
            comparison = store.save_comparison(comparison)
    finally:
        report.write(comparison, with_results=True)  # a full disk must not cost the verdicts
    if not (profile or nodes or observing.count) and _lacks_a_cause(comparison):
        console.say(_UNTIMED_CAUSES)
    raise typer.Exit(max(report.policy.code(comparison), save_plot(plot, comparison)))


def _lacks_a_cause(comparison: Comparison) -> bool:
    """Whether some regression has no part that took longer. Calls are only counted."""
    regressed = (row for row in comparison.rows if row.verdict == "regressed")
    return not all(
        any(cause.kind in PARTS and cause.unit in COSTS for cause in row.causes)
        for row in regressed
    )
