"""`steadybench merge`."""

from datetime import timedelta
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.baseline import BaselineFlags
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.report import Report, exit_code
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.run_name import had_compare_flag
from steadybench.tasks.cluster.merging import MergeJob, merge_job
from steadybench.tasks.cluster.shards import missing_shards


@expanded
def command(
    history: BaselineFlags,
    report: Report,
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME | FILE...]",
            show_default=False,
            help="The name that the shards were saved under (default: local), or their files.",
        ),
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="The run's name. Default: its shards'.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A baseline; repeatable. Default: the shards' own."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Store the run even if a shard is missing.")
    ] = False,
    within: Annotated[
        int,
        typer.Option(
            metavar="HOURS", min=1, max=100_000, help="How far apart a run's shards may start."
        ),
    ] = 12,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
) -> None:
    """Join the shards of `run --shard I/N` into one run, store it, and compare it.

    A missing shard's benchmarks count as failed.
    """
    job = MergeJob(
        parts=parts or [save or "local"],
        within=timedelta(hours=within),
        rules=history.rules(),
        name=save,
        baselines=tuple(compare or ()),
        partial=partial,
    )
    console = Console()
    store = open_store(results_dir, console, history.remote, history.branch)
    comparison = merge_job(job, store, console)
    report.write(comparison, with_results=True)
    gap = report.policy.code_for("missing" for _ in missing_shards(comparison.run))
    named = comparison.run.baselines if compare or had_compare_flag(comparison.run) else ()
    raise typer.Exit(max(exit_code(report.policy, comparison, named), gap))
