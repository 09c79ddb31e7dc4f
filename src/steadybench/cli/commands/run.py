"""`steadybench run`."""

from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli.console import Console
from steadybench.cli.flags import cluster, commit_range, measuring, shared
from steadybench.cli.flags.baseline import BaselineFlags
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Choice, Launching, NoCheck, Observing, Subject
from steadybench.cli.flags.parser import CommandParser
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report, exit_code
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.run_name import EXPERIMENT, Naming
from steadybench.cli.upstream.output_files import check_files, write_files
from steadybench.cli.upstream.run_flags import (
    OPTIONAL_VALUES,
    Building,
    Files,
    FlamegraphMode,
    LogLevel,
    Provenance,
    Settling,
)
from steadybench.model.comparison import Comparison
from steadybench.model.errors import ExitCode, InputError
from steadybench.model.plan import Plan, Variant
from steadybench.model.secrets import masked
from steadybench.report.output.tables import render_table
from steadybench.store.folder import Store
from steadybench.tasks.cluster.shards import parse_shard
from steadybench.tasks.compat.run_modes import profiled, replayed, turned_around
from steadybench.tasks.measure.run import Job, list_job, run_job


class Parser(CommandParser):
    optional_values = OPTIONAL_VALUES


@expanded
def command(
    context: typer.Context,
    choice: Choice,
    subject: Subject,
    naming: Naming,
    launching: Launching,
    observing: Observing,
    settling: Settling,
    history: BaselineFlags,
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
        str | None,
        typer.Option("--ref", metavar="REF", help="Build this commit, or each of a range A..B."),
    ] = None,
    commits: commit_range.Commits = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="VARIANT", help="Measure this pinned build too, and judge the ratio."),
    ] = None,
    no_reference: Annotated[
        bool, typer.Option("--no-reference", help="Leave out the config file's reference.")
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="S", callback=shared.positive, help="Seconds, which unsettled results share."
        ),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Only list what would run.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Measure nothing; write reports from history.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Measure only what an interrupted run has left.")
    ] = False,
    no_confirm: Annotated[
        bool, typer.Option("--no-confirm", help="Do not measure again what looks changed.")
    ] = False,
    flamegraph: Annotated[
        FlamegraphMode | None,
        typer.Option(
            metavar="[MODE]", help="Profile in place of timing; inclusive: do both; force."
        ),
    ] = None,
    shard: cluster.ShardChoice = None,
    executor: cluster.Executor = cluster.Place.LOCAL,
    slurm_jobs: cluster.SlurmJobs = None,
    slurm: cluster.SlurmFlags = None,
    log_level: Annotated[
        LogLevel, typer.Option(case_sensitive=False, metavar="LEVEL", help="warning: no progress.")
    ] = LogLevel.INFO,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show each command.")] = False,
    no_check: NoCheck = False,
    plot: PlotFile = None,
) -> None:
    """Measure, store the run, and compare it with earlier ones.

    It runs the cases of FILE.py, or the suite of --pytest or --asv. Otherwise it runs the config
    file's benchmarks, and Intel's suites if WORKDIR is given. With none of these, it runs the
    built-in suite on every GPU runtime that is present.
    """
    console = Console(quiet=not verbose and log_level not in (LogLevel.DEBUG, LogLevel.INFO))
    if plot and (list_only or (flamegraph not in (None, FlamegraphMode.INCLUSIVE) and not dry_run)):
        flag = "--list" if list_only else f"--flamegraph {flamegraph}"
        raise InputError(f"--plot has nothing to draw with {flag}, which times nothing")
    config = choice.config()
    under_test = (
        config.variant(variant).overlaid(subject.variant(workdir)).overlaid(Variant(ref=ref))
    )
    if is_range := commit_range.is_range(under_test.ref):
        commit_range.refuse_what_cannot_apply(context)
    elif commits:
        raise InputError("--commits needs a range of commits: --ref A..B")
    folder = measuring.results_folder(results_dir, workdir)
    store = open_store(folder, console, history.remote, history.branch)
    # A target is no experiment, since its suffix gives it a history of its own. A range is history.
    usual = Subject(target=subject.target).variant(workdir)
    usual = structs.replace(usual, ref=under_test.ref) if is_range else usual
    is_experiment = under_test != usual or choice.names_a_build
    name, baselines = naming.names(store, subject.target, is_experiment=is_experiment)
    nodes = cluster.slurm_options(executor, slurm_jobs, slurm, folder, launching.cpus)
    if (resume or flamegraph) and (nodes or naming.no_save):
        flag = "--resume" if resume else "--flamegraph"
        raise InputError(f"{flag} cannot be used with --no-save or --executor slurm")
    if reference and no_reference:
        raise InputError("--reference contradicts --no-reference")
    pinned = None if no_reference else reference or config.reference
    rules, here = history.rules(), not (nodes or list_only or dry_run)
    job = Job(
        config=config,
        request=structs.replace(
            choice.request(launching.iterations, workdir, observing.metrics), save_name=name
        ),
        variant=under_test,
        reference=config.variant(pinned) if pinned else None,
        stage=subject.stage(workdir),
        settings=structs.replace(
            observing.applied_to(launching.settings(check=not no_check, here=here), here=here),
            rounds=settling.iterations_stddev,
            spread=settling.stddev_threshold,
            threshold=rules.threshold,
            budget=budget,
            exit_on_failure=settling.exit_on_failure,
        ),
        rules=rules,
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
        verbose=verbose or log_level is LogLevel.DEBUG,
    )
    if list_only:
        print(_listing(list_job(job, store, console), report), end="")
        return
    if is_range:
        raise typer.Exit(_run_range(job, commits, store, console, report, context))
    stored = naming.judged(store, name)
    check_files(files)
    if flamegraph and not dry_run:
        with console:
            failures = profiled(job, store, console, force=flamegraph is FlamegraphMode.FORCE)
        if flamegraph is not FlamegraphMode.INCLUSIVE:
            raise typer.Exit(report.policy.code_for("failed" for _ in failures))
    if dry_run:
        shown, comparison = replayed(job, stored, store), None
    else:
        with console:
            comparison = run_job(job, store, console)
        _say_what_became_of(comparison, job, store, console)
        shown = turned_around(job, stored, comparison.run, store) if stored else comparison
    if shown:
        report.write(shown, with_results=True)
    write_files(files, shown, store, job.rules.threshold, console)
    named = baselines if naming.compare else ()
    code = exit_code(report.policy, comparison, named) if comparison else ExitCode.OK
    raise typer.Exit(max(code, save_plot(plot, shown)))


def _run_range(
    job: Job,
    count: int | None,
    store: Store,
    console: Console,
    report: Report,
    context: typer.Context,
) -> ExitCode:
    from steadybench.plan.commit_range import range_of
    from steadybench.report.history.commit_range import render_range
    from steadybench.tasks.measure.commit_range import run_range

    commits = range_of(job.config, job.request, job.variant.ref or "")
    with console:
        found = run_range(job, commits, count or commit_range.USUAL_COMMITS, store, console)

    def bisecting(good: str, bad: str) -> str:
        return commit_range.bisect_command(context, commits.prefix + good, commits.prefix + bad)

    print(render_range(found, report.style, bisecting, full=report.full), end="")
    return report.policy.code_for(found.outcomes)


def _say_what_became_of(comparison: Comparison, job: Job, store: Store, console: Console) -> None:
    if job.save:
        console.say(f"stored as {store.path_of(comparison.run)}")
    if not (comparison.rows or comparison.versus or job.shard):
        is_experiment = job.name.startswith(EXPERIMENT)
        remedy = "; --save NAME gives this set-up a history of its own" if is_experiment else ""
        console.say(f"no earlier run of {' or '.join(job.baselines)} to compare with{remedy}")


def _listing(plan: Plan, report: Report) -> str:
    plan = masked(plan)
    rows: list[dict[str, object]] = [{"suite": b.suite, "label": b.name} for b in plan.benchmarks]
    if report.style != "text":
        for row, one in zip(rows, plan.benchmarks, strict=True):
            row.update(group=one.info.group, command=list(one.launch.command))
    return render_table("benchmarks", rows, report.style)
