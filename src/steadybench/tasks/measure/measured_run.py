"""A plan measured into a `Run`: one side, with its references if it has any."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from msgspec import structs

from steadybench.judge.pairs.versus import is_decided
from steadybench.machine.cpus import cpus_for
from steadybench.machine.host import platform_facts
from steadybench.model.amounts import for_storing
from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.measuring import Ending, Measuring
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import COUNTED_BY, Key, Result, result_of
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.report.output import formatting
from steadybench.runner.context import BASE, MeasureContext, measuring
from steadybench.runner.sampling.convergence import Convergence
from steadybench.runner.sampling.cpu_load import CpuLoad
from steadybench.runner.sampling.device_health import DeviceUnhealthyError
from steadybench.runner.sampling.launch_samples import relative_error
from steadybench.runner.sampling.reference_ratio import beside_reference
from steadybench.runner.sampling.scheduler import measure
from steadybench.runner.sampling.side_group import SideGroup, side_groups
from steadybench.runner.settings import Settings
from steadybench.store.journal import Journal


def empty_run(plan: Plan, settings: Settings, *, name: str, machine: str) -> Run:
    """All that is known of a run before its first result."""
    return Run(
        name=name,
        date=datetime.now(UTC),
        machine=plan.machine_as(machine),
        results=(),
        commit=plan.commit,
        reference=plan.references[0].pin if plan.references else None,
        selection=structs.replace(plan.selection, count=settings.count),
        env=plan.variant.env,
        cpus=_cpus_of(plan, settings),
        driver=plan.driver,
        devices=plan.devices,
        platform=platform_facts(),
        evidence=plan.evidence,
        notes=plan.notes,
    )


def _cpus_of(plan: Plan, settings: Settings) -> tuple[int, ...]:
    kinds = {benchmark.launch.cores for benchmark in plan.benchmarks}
    return settings.cpus or tuple(sorted({cpu for cores in kinds for cpu in cpus_for(cores)}))


def _with_cpu_setting(result: Result, benchmark: Benchmark, settings: Settings) -> Result:
    """Only where its default is more than the few quiet cores, and it has the one or the other."""
    cores, few = benchmark.launch.cores, cpus_for("few")
    if COUNTED_BY in result.evidence or cpus_for(cores) == few or settings.cpus not in ((), few):
        return result
    had = "few" if settings.cpus else cores
    return structs.replace(result, settings=result.settings | {"cpus": had})


def measure_plan(
    plan: Plan, settings: Settings, progress: Progress, *, name: str, machine: str
) -> Run:
    return measure_into(
        empty_run(plan, settings, name=name, machine=machine), plan, settings, progress
    )


def measure_into(
    run: Run, plan: Plan, settings: Settings, progress: Progress, journal: Journal | None = None
) -> Run:
    """`run` with a result for every benchmark. What the journal has is not measured again."""
    kept = ((one, journal.results_of(one)) for one in plan.benchmarks) if journal else ()
    done: dict[Key, Sequence[Result]] = {one.key: found for one, found in kept if found is not None}
    left = [benchmark for benchmark in plan.benchmarks if benchmark.key not in done]
    if done:
        progress.say(f"resuming: {counted(len(done), 'benchmark')} done, {len(left)} left")
    stop = ""
    with measuring(plan, settings, progress) as context:
        progress.advance(0, len(left), "")
        load = CpuLoad(_cpus_of(plan, settings))
        try:
            for number, (benchmark, results) in enumerate(_finished(left, plan, context), 1):
                done[benchmark.key] = results
                if journal:
                    journal.record(benchmark, results)
                progress.advance(number, len(left), f"{benchmark.name}: {_summary(results)}")
                if settings.exit_on_failure and any(r.status == "failed" for r in results):
                    stop = Measuring.EXITED_ON_FAILURE(name=benchmark.name)
                    break
        except DeviceUnhealthyError as error:
            stop = error.args[0]
    if stop:
        progress.warn(stop)
    unmeasured = Ending.NOT_MEASURED(why=stop)
    results = [
        result
        for one in plan.benchmarks
        for result in done.get(one.key, [result_of(one, status="failed", reason=unmeasured)])
    ]
    notes = tuple(filter(None, (*run.notes, stop, load.note())))
    return structs.replace(run, results=without_clashes(results), notes=notes)


def without_clashes(results: Iterable[Result]) -> tuple[Result, ...]:
    """A label that two benchmarks print stays with the first. The second has failed."""
    distinct: dict[Key, Result] = {}
    for result in results:
        if first := distinct.get(result.key):
            own = result.benchmark_key[1]
            result = structs.replace(
                result,
                label=f"{result.label} (from {own})",
                benchmark=own,
                status="failed",
                value=None,
                reason=Measuring.CLASH(
                    other=first.benchmark_key[1], label=result.label, suite=result.suite
                ),
            )
        distinct[result.key] = result
    return tuple(distinct.values())


def stored(result: Result) -> Result:
    return (
        structs.replace(result, amounts=for_storing(result.amounts)) if result.amounts else result
    )


def _finished(
    benchmarks: Sequence[Benchmark], plan: Plan, context: MeasureContext
) -> Iterator[tuple[Benchmark, list[Result]]]:
    """Each as soon as it is through. The groups go one by one, and share what a budget leaves."""
    settings, own = context.settings, {one.key: one for one in benchmarks}
    beside = [[one for one in each.benchmarks if one.key in own] for each in plan.references]
    end, left = time.monotonic() + (settings.budget or math.inf), len(benchmarks)
    for group in side_groups([benchmarks, *beside], context):
        rule, seconds = _stop_rule(group, settings), end - time.monotonic()
        limits = rule.limits(seconds * len(group.benchmarks) / left, seconds)
        left -= len(group.benchmarks)
        keys: Iterator[Key] = (
            key for turn in measure([group], rule.can_stop, limits) for key in turn.finished
        )
        if group.observers.may_explain:  # once it is through, and no process of it is alive
            keys = iter(list(keys))
            group.explain(most=1)  # the earlier runs show the scatter
        for key in keys:
            given = (samples for samples in group.samples_of[key] if BASE in samples.sides)
            results = [
                rule.checked(one, beside_reference(one, rule.has_converged(one), plan.references))
                for one in given
            ]
            yield own[key], [stored(_with_cpu_setting(r, own[key], settings)) for r in results]
        group.close()


def _stop_rule(group: SideGroup, settings: Settings) -> Convergence:
    def is_known(first: Result, other: Result) -> bool:
        return is_decided(first, other, settings.threshold, len(group.samples))

    return Convergence(group, settings, is_known)


def _summary(results: Sequence[Result]) -> str:
    if len(results) != 1:
        failures = sum(result.status == "failed" for result in results)
        return counted(len(results), "result") + (f", {failures} failed" if failures else "")
    [result] = results
    if result.value is None:
        return f"{result.status}: {(result.reason or '').partition(chr(10))[0]:.200}"
    text = formatting.value(result.value, result.unit)
    if result.reference_value:
        change = result.value / result.reference_value - 1
        words = formatting.change(change, result.unit, result.lower_is_better)
        text += f", {words} {'than' if formatting.is_large(change) else 'against'} the reference"
    elif (error := relative_error(result.samples)) is not None:
        text += f" ± {error:.1%}"
    return text + ("" if result.settled else " (unsettled)")
