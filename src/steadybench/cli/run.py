"""`steadybench run`."""

import shlex
import sys
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli import cluster, measuring
from steadybench.cli.console import Console
from steadybench.cli.groups import expanded
from steadybench.cli.judging import History
from steadybench.cli.measuring import Choice, Launching, Subject
from steadybench.cli.naming import Naming
from steadybench.cli.reporting import Report
from steadybench.cli.run_files import check_files, write_files
from steadybench.cli.storage import open_store
from steadybench.cli.upstream_flags import (
    Building,
    Files,
    FlamegraphMode,
    LogLevel,
    Provenance,
    Settling,
    with_bare_values,
)
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Variant
from steadybench.model.run import Run
from steadybench.plan.planning import plan_for
from steadybench.report.render import render_table
from steadybench.runner.lock import machine_lock
from steadybench.store.baseline import Baseline, baseline_for
from steadybench.store.folder import Store
from steadybench.tasks.cluster.shards import parse_shard
from steadybench.tasks.compare import compare_with
from steadybench.tasks.run import Job, plan_job, run_job, sharded

__all__ = ["command", "with_bare_values"]


class Counter(StrEnum):
    HARDWARE = "hardware"
    VALGRIND = "valgrind"


@expanded
def command(
    choice: Choice,
    subject: Subject,
    naming: Naming,
    launching: Launching,
    settling: Settling,
    history: History,
    report: Report,
    files: Files,
    provenance: Provenance,
    building: Building,
    workdir: measuring.Workdir = None,
    results_dir: measuring.ResultsDir = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Measure a [variant] of the config file.")
    ] = None,
    ref: Annotated[
        str | None, typer.Option("--ref", metavar="REF", help="Build this commit of the [source].")
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Only list what would run.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Measure nothing; write reports from history.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Measure only what an interrupted run has left.")
    ] = False,
    no_confirm: Annotated[
        bool, typer.Option("--no-confirm", help="Do not measure suspects a second time.")
    ] = False,
    count: Annotated[
        Counter | None, typer.Option(case_sensitive=False, help="Also count instructions.")
    ] = None,
    flamegraph: Annotated[
        FlamegraphMode | None,
        typer.Option(metavar="[MODE]", help="Profile: exclusive (bare), inclusive or force."),
    ] = None,
    shard: cluster.ShardChoice = None,
    executor: cluster.Executor = cluster.Place.LOCAL,
    slurm_jobs: cluster.SlurmJobs = None,
    slurm: cluster.SlurmFlags = None,
    log_level: Annotated[
        LogLevel, typer.Option(case_sensitive=False, metavar="LEVEL", help="warning: no progress.")
    ] = LogLevel.INFO,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show each command.")] = False,
) -> None:
    """Measure, store the run, and compare it with earlier ones.

    What runs: the config file's benchmarks, and upstream's suites when WORKDIR is given. With
    neither, the built-in suite on every back end that is present.
    """
    console = Console(quiet=not verbose and log_level not in (LogLevel.DEBUG, LogLevel.INFO))
    config = choice.config()
    named = Variant() if variant is None else config.variant(variant)
    tested = measuring.overlaid(named, structs.replace(subject.variant(workdir), ref=ref))
    folder = measuring.results_folder(results_dir, workdir)
    store = open_store(folder, console, history.remote, history.branch)
    name, baselines = naming.names(store, subject.target, trial=bool(subject.env or variant))
    nodes = cluster.slurm_options(executor, slurm_jobs, slurm, folder, launching.cpus)
    if (resume or flamegraph) and (nodes or naming.no_save):
        flag = "--resume" if resume else "--flamegraph"
        raise InputError(f"{flag} cannot be used with --no-save or --executor slurm")
    job = Job(
        config=config,
        request=structs.replace(choice.request(launching.iterations), save_name=name),
        variant=tested,
        settings=structs.replace(
            launching.settings(here=not (nodes or list_only or dry_run)),
            rounds=settling.iterations_stddev,
            spread=settling.stddev_threshold,
            exit_on_failure=settling.exit_on_failure,
            count=count and count.value,
        ),
        rules=history.rules(),
        name=name,
        machine=launching.machine_id,
        baselines=baselines,
        save=not naming.no_save,
        resume=resume,
        confirm=not no_confirm,
        shard=None if shard is None else parse_shard(shard),
        commit=provenance.commit(),
        date=provenance.date(),
        versions=provenance.versions(),
        slurm=nodes,
    )
    if list_only:
        sys.stdout.write(
            render_table("benchmarks", _listing(job, store, console, report), report.style)
        )
        return
    judged = naming.judged(store, name)
    check_files(files)
    if dry_run:
        stored = judged or (store.find(name) if store.has(name) else None)
        earlier = _against(stored, job.baselines, [], job, store) if stored else None
        write_files(files, earlier, store, console)
        if earlier:
            report.write(earlier, with_results=True)
        return
    if count and not nodes:
        from steadybench.runner.counts import require_counter

        require_counter(count.value)
    if job.save:
        store.check_writable()
    with console:
        if flamegraph:
            failures = _flamegraphs(job, flamegraph, store, console)
            if flamegraph is not FlamegraphMode.INCLUSIVE:
                raise typer.Exit(report.policy.code_for("failed" for _ in failures))
        shown = comparison = _measured(job, store, console, verbose or log_level == "debug")
    if judged:
        others = [other for other in baselines if other not in (name, judged.name)]
        shown = _against(judged, others, [Baseline([comparison.run])], job, store)
    report.write(shown, with_results=True)
    write_files(files, shown, store, console)
    raise typer.Exit(report.policy.code(comparison))


def _against(
    run: Run, names: Sequence[str], more: list[Baseline], job: Job, store: Store
) -> Comparison:
    baselines = [baseline_for(store, name, run, job.rules.window) for name in names]
    return compare_with([*baselines, *more], run, job.rules)


def _flamegraphs(job: Job, mode: FlamegraphMode, store: Store, console: Console) -> list[str]:
    """Returns what failed."""
    from steadybench.tasks.profile import flamegraphs

    with machine_lock(console):
        plan, force = plan_job(job, store, console), mode is FlamegraphMode.FORCE
        return flamegraphs(plan, job.settings, store, job.name, console, force=force).failures


def _measured(job: Job, store: Store, console: Console, verbose: bool) -> Comparison:
    comparison = run_job(job, store, console, partial(_say_commands, console, verbose))
    if job.save:
        console.say(f"stored as {store.path_of(comparison.run)}")
    if not comparison.rows and not job.shard:
        console.say(f"no earlier run of {' or '.join(job.baselines)} to compare with")
    return comparison


def _say_commands(console: Console, verbose: bool, plan: Plan) -> None:
    for benchmark in plan.benchmarks if verbose else ():
        variables = [f"{name}={value}" for name, value in benchmark.launch.env.items()]
        console.say(f"{benchmark.name}: {shlex.join([*variables, *benchmark.launch.command])}")


def _listing(job: Job, store: Store, console: Console, report: Report) -> list[dict[str, object]]:
    request = structs.replace(job.request, listing=True)
    plan = sharded(plan_for(job.config, request, job.variant, {}, console), job, store)
    for note in plan.notes:
        console.say(note)
    if report.style == "text":
        return [{"suite": one.suite, "label": one.name} for one in plan.benchmarks]
    return [
        {
            "suite": one.suite,
            "label": one.name,
            "group": one.info.group,
            "command": list(one.launch.command),
        }
        for one in plan.benchmarks
    ]
