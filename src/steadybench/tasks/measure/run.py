"""The whole job of `run`: plan, measure, judge, measure suspects again, and store."""

import shlex
import time
from contextlib import closing, nullcontext
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from steadybench.model.comparison import WINDOW, Comparison
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.run import Commit, Run, Shard
from steadybench.model.secrets import masked
from steadybench.plan.checkout_cache import making_room
from steadybench.plan.planning import plans_for
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.sampling.convergence import least_rounds
from steadybench.runner.settings import Settings
from steadybench.store.baseline import baseline_for
from steadybench.store.folder import Store
from steadybench.store.journal import Journal, unfinished_names
from steadybench.store.picking import same_commit
from steadybench.suites.config import Config
from steadybench.tasks.history.compare import Rules, compare_with
from steadybench.tasks.measure.measure_again import measured_again
from steadybench.tasks.measure.measured_run import empty_run, measure_into, measure_plan

if TYPE_CHECKING:
    from steadybench.tasks.cluster.slurm_jobs import SlurmOptions

_FIRST_SHARE = 0.65  # of a budget; the rest pays for measuring half of the benchmarks again


class Job(Struct, frozen=True, kw_only=True):
    config: Config
    request: Request
    variant: Variant
    reference: Variant | None = None
    stage: Variant = Variant()  # what a reference takes over from `variant`
    settings: Settings
    rules: Rules
    name: str
    machine: str
    baselines: tuple[str, ...]
    save: bool = True
    resume: bool = False
    confirm: bool = True
    shard: Shard | None = None
    commit: Commit | None = None
    date: datetime | None = None
    versions: tuple[str, ...] = ()
    slurm: "SlurmOptions | None" = None
    verbose: bool = False
    started: float = 0.0  # when measuring began, by `time.monotonic`


def run_job(job: Job, store: Store, progress: Progress) -> Comparison:
    if job.save:
        store.check_writable()
    if job.slurm:
        store.claim()
    # The lock is held until the run is stored, so that one that waited has it in its baseline.
    with nullcontext() if job.slurm else machine_lock(progress), making_room():
        plan = plan_job(job, store, progress)
        settings = _in_usual_time(job.settings, plan)
        job = structs.replace(job, settings=settings, started=time.monotonic())
        say_commands(job, plan, progress)
        measured = _with_journal if job.save and not job.slurm else _in_one_go
        return measured(job, plan, store, progress)


def say_commands(job: Job, plan: Plan, progress: Progress) -> None:
    for one in masked(plan.benchmarks) if job.verbose else ():
        variables = [f"{name}={text}" for name, text in one.launch.env.items()]
        progress.say(f"{one.name}: {shlex.join([*variables, *one.launch.command])}")


def _in_usual_time(settings: Settings, plan: Plan) -> Settings:
    """Unless the user has asked for anything that takes longer."""
    asked = settings.budget or settings.iterations or settings.count or plan.references
    if asked or not plan.usual_seconds or settings.rounds != Settings().rounds:
        return settings
    return structs.replace(settings, budget=plan.usual_seconds, max_launches=settings.most_launches)


def _first_look(job: Job, store: Store) -> Settings:
    """Part of a budget is kept for measuring suspects again."""
    settings = job.settings
    if settings.budget and job.confirm and _recent_runs(job, store):
        return structs.replace(settings, budget=_FIRST_SHARE * settings.budget)
    return settings


def _with_journal(job: Job, plan: Plan, store: Store, progress: Progress) -> Comparison:
    header = _marked(empty_run(plan, job.settings, name=job.name, machine=job.machine), job)
    with closing(_journal(job, header, store, progress)) as journal:
        try:
            run = measure_into(journal.header, plan, _first_look(job, store), progress, journal)
            comparison = _judge(job, plan, run, store, progress)
        except KeyboardInterrupt:
            progress.warn("interrupted; the same command with --resume measures what is left")
            raise
        except _NothingMatched:
            journal.discard()
            raise
        return structs.replace(comparison, run=journal.finish(store, comparison.run))


def _in_one_go(job: Job, plan: Plan, store: Store, progress: Progress) -> Comparison:
    run = _marked(_measure(job, plan, _first_look(job, store), store, progress), job)
    comparison = _judge(job, plan, run, store, progress)
    return structs.replace(comparison, run=store.save(comparison.run)) if job.save else comparison


def list_job(job: Job, store: Store, progress: Progress) -> Plan:
    request = structs.replace(job.request, listing=True)
    [plan] = plans_for(job.config, request, [job.variant], progress)
    for note in plan.notes:
        progress.say(note)
    return _sharded(plan, job, store)


def plan_job(job: Job, store: Store, progress: Progress) -> Plan:
    request = structs.replace(job.request, expected_suites=_expected_suites(job, store))
    plan = _planned(job, request, job.variant, progress)
    if job.reference:
        plan = _with_reference(job, job.reference, plan, store, progress)
    if job.versions:
        from steadybench.tasks.compat.versions import detect_versions

        plan = detect_versions(job.versions, plan)
    # The checkout's own commit also knows its place in history.
    if job.commit and not (plan.commit and same_commit(plan.commit.hash, job.commit.hash)):
        plan = structs.replace(plan, commit=job.commit)
    elif job.commit and job.commit.repository and plan.commit:
        commit = structs.replace(plan.commit, repository=job.commit.repository)
        plan = structs.replace(plan, commit=commit)
    return _sharded(plan, job, store)


def _planned(job: Job, request: Request, variant: Variant, progress: Progress) -> Plan:
    if job.slurm is None:
        return plans_for(job.config, request, [variant], progress)[0]
    from steadybench.tasks.cluster.slurm import plans_on_slurm

    return plans_on_slurm(job.config, request, [variant], job.slurm, progress)[0]


def _with_reference(
    job: Job, pinned: Variant, plan: Plan, store: Store, progress: Progress
) -> Plan:
    from steadybench.plan.reference import with_reference

    def planned(variant: Variant) -> Plan:
        return _planned(job, job.request, job.stage.overlaid(variant), progress)

    history = _recent_runs(job, store)
    return with_reference(plan, pinned, job.config, planned, history, plan.machine_as(job.machine))


def _recent_runs(job: Job, store: Store) -> list[Run]:
    """The baselines come last, so that a pull request is split and pinned as they are."""
    names = dict.fromkeys([job.name, *(name.partition("@")[0] for name in job.baselines)])
    return [run for name in names for run in store.runs(name, last=WINDOW)]


def _sharded(plan: Plan, job: Job, store: Store) -> Plan:
    if job.shard is None:
        return plan
    from steadybench.tasks.cluster.shards import shard_of

    return shard_of(plan, job.shard, _recent_runs(job, store))


class _NothingMatched(InputError):  # noqa: N818
    """Known only after measuring, where programs print their own labels."""


def _expected_suites(job: Job, store: Store) -> tuple[str, ...]:
    latest = (run for name in job.baselines for run in store.runs(name, last=1))
    results = (result for run in latest for result in run.results)
    return tuple(dict.fromkeys(r.suite for r in results if r.status != "skipped"))


def _marked(run: Run, job: Job) -> Run:
    return structs.replace(run, shard=job.shard, baselines=job.baselines, date=job.date or run.date)


def _journal(job: Job, header: Run, store: Store, progress: Progress) -> Journal:
    if job.resume:
        if journal := Journal.resume(store, header):
            return journal
        others = [name for name in unfinished_names(store) if name != job.name]
        hint = f" (there is one of {', '.join(others)})" if others else ""
        progress.warn(f"no unfinished run of {job.name} on {job.machine}{hint}; measuring all")
    return Journal.begin(store, header)


def _measure(job: Job, plan: Plan, settings: Settings, store: Store, progress: Progress) -> Run:
    if job.slurm is None:
        return measure_plan(plan, settings, progress, name=job.name, machine=job.machine)
    from steadybench.tasks.cluster.slurm import run_on_slurm

    history = store.runs(job.name, last=WINDOW)
    return run_on_slurm(
        plan, settings, job.slurm, progress, name=job.name, machine=job.machine, history=history
    )


def _judge(job: Job, plan: Plan, run: Run, store: Store, progress: Progress) -> Comparison:
    if not run.results and not job.shard:
        raise _NothingMatched(f"no result matches --filter {job.request.filter!r}")
    baselines = [baseline_for(store, name, run, job.rules.window) for name in job.baselines]
    deadline = job.settings.budget and job.started + job.settings.budget

    def measure_again(suspects: Plan) -> Run:
        settings = structs.replace(job.settings, explain=False)  # the first amounts are kept
        if deadline:  # however late it is, a suspect gets its least launches
            settings = structs.replace(
                settings,
                budget=max(deadline - time.monotonic(), 1e-3),
                iterations=least_rounds(settings, bool(plan.references)),
            )
        return _measure(job, suspects, settings, store, progress)

    if job.confirm:
        run = measured_again(run, plan, baselines, job.rules, measure_again, progress, deadline)
    return compare_with(baselines, masked(run), job.rules)  # as it will be stored
