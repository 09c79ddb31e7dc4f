"""The bot's second step, and the only one that runs the code under test."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from steadybench.git import commits
from steadybench.github.artifact import BASE, LARGEST_ARTIFACT, Artifact, Failure, artifact_path
from steadybench.github.order import Order
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError, nearest
from steadybench.model.notes.planning import Bot
from steadybench.model.plan import Plan, Variant
from steadybench.model.progress import Progress
from steadybench.model.text import printable
from steadybench.plan.checkout_cache import making_room
from steadybench.plan.planning import plans_for
from steadybench.plan.sources import BuildFailed
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.observers.instruction_counts import require_counter
from steadybench.store import files
from steadybench.store.folder import Store
from steadybench.suites.targets import target_of
from steadybench.tasks.bot.checkout import HERE, exposed_token, own_source, unused_checkout
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_stop_rule import AbOptions
from steadybench.tasks.measure.run import Job, run_job


def measure_order(
    workflow: WorkflowRun,
    usual: Callable[[], Job],
    pairing: AbOptions,
    store: Store,
    artifacts: Path,
    progress: Progress,
) -> Artifact:
    """`usual` reads what is measured where the order says nothing else. It may fail as all else
    here may, and the artifact then says why."""
    order = workflow.given("STEADYBENCH_ORDER", Order)
    path = artifact_path(artifacts, order)
    try:
        _check_checkout(order, workflow.environment)
        artifact = _measured(order, usual(), replace(pairing, name=order.name), store, progress)
        data = files.storable(artifact, path, LARGEST_ARTIFACT)
    except (InputError, OSError) as error:
        message = printable(str(error), keep_lines=True)
        failure = Failure("build" if isinstance(error, BuildFailed) else "setup", message)
        files.write_replacing(path, files.encode(Artifact(failure=failure)))
        raise
    files.write_replacing(path, data)
    return artifact


def _check_checkout(order: Order, environment: Mapping[str, str]) -> None:
    """That this folder holds the authorised commit, and that its code would find no token."""
    if exposed := exposed_token(environment):
        raise InputError(exposed)
    if (head := commits.resolve(HERE, "HEAD")) != order.commit:
        raise InputError(f"{head} is checked out, but {order.commit} was authorised")


def _measured(
    order: Order, usual: Job, pairing: AbOptions, store: Store, progress: Progress
) -> Artifact:
    command, source = order.command, own_source(usual.config, usual.request)
    named = [_stored_name(order, typed, store) for typed in command.compare]
    common = _as_ordered(usual, order, source)
    job = replace(common, variant=common.variant.overlaid(Variant(env=command.env)))
    with machine_lock(progress), making_room():
        ab, why_not = None, ""
        if order.base:
            ab, why_not = _against_base(order, job, common.variant, source, pairing, progress)
        if ab and not why_not and not named and not command.save:
            return Artifact(ab=ab)
        baselines = named if ab and not why_not else [order.baseline, *named]
        alone = replace(job.settings, count_threshold=None)  # which holds side by side only
        job = replace(job, settings=alone, baselines=tuple(dict.fromkeys(baselines)))
        history = run_job(job, store, progress)
    notes = [Bot.HISTORY_INSTEAD(why=why_not)] if why_not else []
    if baselines and not any(row.baseline for row in history.rows):
        notes.append(Bot.NO_EARLIER_RUN(names=" or ".join(baselines)))
    return Artifact(ab=ab, history=replace(history, notes=(*notes, *history.notes)))


def _stored_name(order: Order, typed: str, store: Store) -> str:
    names = order.names_for(typed)
    if found := next(filter(store.has, names), None):
        return found
    hint = nearest(typed, store.names())
    raise InputError(f"--compare {typed}: no run is stored as {' or '.join(names)}{hint}")


def _as_ordered(usual: Job, order: Order, source: str | None) -> Job:
    command, where = order.command, Variant()
    if order.target:
        target = target_of(order.target)
        where = Variant(env=target.env, adapter=target.adapter)
    where = replace(where, without_gpu=command.without_gpu)
    driver = Path(order.driver) if order.driver else None
    # With no [source], a run that has no base measures the files here, as `run` does.
    ref = f"{source}:{order.commit}" if source in usual.config.sources else None
    built = Variant(driver=driver, ref=ref)
    iterations = command.iterations or usual.settings.iterations
    request = replace(
        usual.request,
        filter=command.filter or usual.request.filter,
        preset=command.preset or usual.request.preset,
        iterations=iterations,
        save_name=order.name,
    )
    settings = replace(usual.settings, iterations=iterations, exit_on_failure=order.exit_on_failure)
    require_counter(command.count)
    settings = replace(settings, count=command.count or settings.count)
    return replace(
        usual,
        request=request,
        variant=usual.variant.overlaid(where).overlaid(built),
        stage=usual.stage.overlaid(where),
        settings=settings,
        name=order.name,
        save=False,
    )


def _against_base(
    order: Order,
    job: Job,
    common: Variant,
    source: str | None,
    pairing: AbOptions,
    progress: Progress,
) -> tuple[Comparison | None, str]:
    """The comparison, and why its base side is not the pull request's base, if it is not."""

    def planned(variant: Variant) -> Plan:
        return plans_for(job.config, job.request, [variant], progress)[0]

    other = common.overlaid(Variant(name=BASE, env=order.command.base_env))
    new, base = None, None
    why_not: str = Bot.NO_SOURCE()
    if source:
        new = planned(replace(job.variant, ref=f"{source}:{order.commit}"))
        # Not the branch's tip, whose newer commits would be put down to the pull request.
        fork = commits.fork_point(HERE, order.base or "", order.commit)
        why_not = unused_checkout(new, job.config, source) or ("" if fork else Bot.BASE_ABSENT())
        try:
            base = None if why_not else planned(replace(other, ref=f"{source}:{fork}"))
        except BuildFailed as error:
            progress.warn(str(error))
            why_not = Bot.BASE_BROKEN(commit=fork)
        other = replace(other, ref=f"{source}:{order.commit}")
    if base is None and order.command.base_env:
        base = planned(other)
    if base is None:
        return None, why_not
    comparison = measure_ab([base, new or planned(job.variant)], job.settings, pairing, progress)
    notes = [Bot.SAME_COMMIT(why=why_not)] if why_not else []
    return replace(comparison, notes=(*notes, *comparison.notes)), why_not
