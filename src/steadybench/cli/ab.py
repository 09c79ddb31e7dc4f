"""`steadybench ab`."""

from typing import Annotated

import typer

from steadybench.cli import cluster, measuring, options
from steadybench.cli.console import Console
from steadybench.cli.groups import expanded
from steadybench.cli.measuring import Choice, Launching, Pairing, Sides, Subject
from steadybench.cli.reporting import Report
from steadybench.cli.storage import open_store
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.plan.sides import plan_sides
from steadybench.runner.lock import machine_lock
from steadybench.store.names import check_name
from steadybench.tasks.ab import AbOptions, measure_ab


@expanded
def command(
    sides: Sides,
    choice: Choice,
    subject: Subject,
    pairing: Pairing,
    launching: Launching,
    report: Report,
    workdir: measuring.Workdir = None,
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    results_dir: measuring.ResultsDir = None,
    save: Annotated[str, typer.Option(metavar="NAME", help="The comparison's name.")] = "ab",
    no_save: Annotated[bool, typer.Option("--no-save", help="Store nothing.")] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Profile both sides of what regressed.")
    ] = False,
    executor: cluster.Executor = cluster.Place.LOCAL,
    slurm_jobs: cluster.SlurmJobs = None,
    slurm: cluster.SlurmFlags = None,
) -> None:
    """Measure two variants against each other, now, in lockstep where programs allow it."""
    config, request = choice.config(), choice.request(launching.iterations)
    variants = sides.variants(config, subject.variant(workdir))
    folder = measuring.results_folder(results_dir, workdir)
    nodes = cluster.slurm_options(executor, slurm_jobs, slurm, folder, launching.cpus)
    if nodes and profile:
        raise InputError("--profile works on this machine only, not with --executor slurm")
    settings = launching.settings(here=nodes is None)
    how = AbOptions(
        threshold=threshold,
        max_pairs=pairing.max_pairs,
        budget=pairing.budget,
        method=pairing.method.value,
        name=check_name(save),
        machine=launching.machine_id,
    )
    with Console() as console:
        store = open_store(folder, console)
        if not no_save:
            store.check_writable()
        if nodes:
            from steadybench.tasks.cluster.slurm import ab_on_slurm, plans_on_slurm

            base, new = plans_on_slurm(config, request, variants, nodes, console)
            comparison = ab_on_slurm(base, new, settings, how, nodes, console)
        else:
            with machine_lock(console):
                base, new = plan_sides(config, request, variants, settings, console)
                comparison = measure_ab(base, new, settings, how, console)
                if profile:
                    from steadybench.tasks.profile import profile_comparison

                    kept = None if no_save else store
                    comparison = profile_comparison(base, new, comparison, settings, kept, console)
    try:
        if not no_save:
            comparison = store.save_comparison(comparison)
    finally:
        report.write(comparison, with_results=True)  # a full disk must not cost the verdicts
    raise typer.Exit(report.policy.code(comparison))
