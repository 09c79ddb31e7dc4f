"""`run` and `ab` on the nodes of a Slurm cluster."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, judge_pairs
from steadybench.machine.cpus import choose_cpus
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.paired import Paired
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.result import result_of
from steadybench.model.run import Run, Shard
from steadybench.model.secrets import masked
from steadybench.plan.planning import plans_for
from steadybench.runner.builds.build import Builds
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.cluster.shards import merge, split
from steadybench.tasks.cluster.slurm_jobs import SlurmOptions, run_jobs
from steadybench.tasks.measure.ab import measure_ab, side_names
from steadybench.tasks.measure.ab_stop_rule import AbOptions
from steadybench.tasks.measure.measured_run import measure_plan


class _JobLog(Progress):
    def say(self, text: str) -> None:
        print(masked(text), flush=True)

    def warn(self, text: str) -> None:
        self.say(f"warning: {text}")

    def advance(self, done: int, total: int, text: str) -> None:
        self.say(f"[{done}/{total}] {text}")

    def settle(self, done: int, total: int, text: str, seconds_left: float) -> None:
        self.advance(done, total, f"finished {text}")


def plans_on_slurm(
    config: Config,
    request: Request,
    variants: Sequence[Variant],
    options: SlurmOptions,
    progress: Progress,
) -> list[Plan]:
    """Build, plan and prove in a job, since a login node seldom has the devices."""
    call = partial(plans_for, config, request, variants, _JobLog())
    [ending] = run_jobs([call], options, progress)
    if ending.value is None:
        raise InputError(ending.problem)
    return ending.value


def run_on_slurm(
    plan: Plan,
    settings: Settings,
    options: SlurmOptions,
    progress: Progress,
    *,
    name: str,
    machine: str,
    history: Sequence[Run],
) -> Run:
    """The benchmarks of a job that did not run to its end have failed."""
    parts = [part for [part] in _parts([plan], options.jobs, history)]
    calls = [partial(_measure, part, settings, options, name, machine) for part in parts]
    endings = run_jobs(calls, options, progress)
    runs = [
        ending.value or _lost(part, ending.problem, name, machine)
        for part, ending in zip(parts, endings, strict=True)
    ]
    return _joined(runs, [ending.host for ending in endings], plan)


def ab_on_slurm(
    plans: Sequence[Plan],
    settings: Settings,
    ab_options: AbOptions,
    options: SlurmOptions,
    progress: Progress,
) -> Comparison:
    """All sides of each benchmark are measured by one job, and so on one node."""
    parts = _parts(plans, options.jobs, ())
    ab_options = structs.replace(ab_options, parts=len(parts))
    calls = [partial(_compare, sides, settings, ab_options, options) for sides in parts]
    endings = run_jobs(calls, options, progress)
    found = [
        ending.value or _lost_comparison(sides, ending.problem, ab_options)
        for sides, ending in zip(parts, endings, strict=True)
    ]
    hosts = [ending.host for ending in endings]
    by_side = zip(*((part.base_run or part.run, *part.new_runs) for part in found), strict=True)
    base, new, *further = (
        _joined(runs, hosts, plan) for runs, plan in zip(by_side, plans, strict=True)
    )
    rows = [row for part in found for row in part.rows]
    return Comparison(
        run=new,
        base_run=base,
        further_runs=tuple(further),
        rows=tuple(row for run in (new, *further) for row in rows if row.variant == run.variant),
        threshold=ab_options.threshold,
        notes=tuple(dict.fromkeys(note for part in found for note in part.notes)),
        differences=tuple(dict.fromkeys(text for part in found for text in part.differences)),
    )


def _parts(sides: Sequence[Plan], jobs: int, history: Sequence[Run]) -> list[list[Plan]]:
    """For each job that has work, its share of each side."""
    jobs = 1 if _build_in_one_folder(sides) else jobs
    places = split((one.key for side in sides for one in side.benchmarks), jobs, history)

    def share(side: Plan, index: int) -> Plan:
        own = tuple(one for one in side.benchmarks if places[one.key] == index)
        return structs.replace(side, benchmarks=own)

    return [[share(side, index) for side in sides] for index in sorted({*places.values()}) or [1]]


def _build_in_one_folder(sides: Sequence[Plan]) -> bool:
    """Their files are then changed over for each launch, which two jobs cannot do at once."""
    by_key = [{one.key: one for one in side.benchmarks} for side in sides]
    by_key += ({b.key: b for b in one.benchmarks} for side in sides for one in side.references)
    each = (Builds(dict(enumerate(s[key] for s in by_key if key in s))) for key in by_key[0])
    return any(
        one.differ and len({b.cwd for b in one.sides.values()}) < len(one.sides) for one in each
    )


def _measure(plan: Plan, settings: Settings, options: SlurmOptions, name: str, machine: str) -> Run:
    settings = structs.replace(settings, cpus=choose_cpus(options.cpus))
    return measure_plan(plan, settings, _JobLog(), name=name, machine=machine)


def _compare(
    plans: Sequence[Plan], settings: Settings, ab_options: AbOptions, options: SlurmOptions
) -> Comparison:
    settings = structs.replace(settings, cpus=choose_cpus(options.cpus))
    return measure_ab(plans, settings, ab_options, _JobLog())


def _lost(plan: Plan, reason: str | None, name: str, machine: str) -> Run:
    return Run(
        name=name,
        date=datetime.now(UTC),
        machine=plan.machine_as(machine),
        commit=plan.commit,
        selection=plan.selection,
        env=plan.variant.env,
        results=tuple(result_of(one, status="failed", reason=reason) for one in plan.benchmarks),
    )


def _lost_comparison(sides: Sequence[Plan], reason: str | None, options: AbOptions) -> Comparison:
    base, *news = (
        structs.replace(
            _lost(plan, reason, options.name if side else name, options.machine), variant=name
        )
        for side, (plan, name) in enumerate(zip(sides, side_names(sides), strict=True))
    )
    rows = (
        structs.replace(
            judge_pairs(Paired(base=None, new=one), PairRule(), base.name), variant=new.variant
        )
        for new in news
        for one in {result.key: result for result in (*base.results, *new.results)}.values()
    )
    return Comparison(run=news[0], base_run=base, further_runs=tuple(news[1:]), rows=tuple(rows))


def _joined(runs: Sequence[Run], hosts: Sequence[str], plan: Plan) -> Run:
    shards = [
        structs.replace(
            run,
            id=str(index),
            shard=Shard(index, len(runs)),
            selection=structs.replace(run.selection, elsewhere=()),
            results=tuple(structs.replace(result, host=host) for result in run.results),
        )
        for index, (run, host) in enumerate(zip(runs, hosts, strict=True), start=1)
    ]
    # Slurm chooses the nodes anew each time, so there is no split for the next run to keep.
    run = merge(shards)
    results = tuple(structs.replace(result, shard=0) for result in run.results)
    return structs.replace(run, results=results, merged=(), selection=plan.selection)
