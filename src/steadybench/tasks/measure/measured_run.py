"""A plan measured into a run."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Protocol

from msgspec import structs

from steadybench.machine.gpu import GpuWatch
from steadybench.machine.host import platform_facts
from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.measuring import Ending, Measuring
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result, result_of
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.report.output import formatting
from steadybench.runner.context import BASE, MeasureContext
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.sampling.convergence import RETAKES, Sampler
from steadybench.runner.sampling.cpu_load import CpuLoad
from steadybench.runner.sampling.device_health import DeviceHealth, DeviceUnhealthyError
from steadybench.runner.sampling.launch_samples import relative_error
from steadybench.runner.sampling.reference_ratio import beside_reference
from steadybench.runner.sampling.side_group import side_groups
from steadybench.runner.settings import Settings


class Record(Protocol):
    """Where finished benchmarks are kept while the run goes on."""

    def results_of(self, benchmark: Benchmark) -> Sequence[Result] | None: ...

    def record(self, benchmark: Benchmark, results: Sequence[Result]) -> None: ...


def empty_run(plan: Plan, settings: Settings, *, name: str, machine: str) -> Run:
    """All that is known of a run before its first result."""
    return Run(
        name=name,
        date=datetime.now(UTC),
        machine=machine,
        results=(),
        commit=plan.commit,
        reference=plan.references[0].pin if plan.references else None,
        selection=structs.replace(plan.selection, count=settings.count),
        env=plan.variant.env,
        cpus=settings.cpus,
        driver=plan.driver,
        devices=plan.devices,
        platform=platform_facts(),
        evidence=plan.evidence,
        notes=plan.notes,
    )


def measure_plan(
    plan: Plan, settings: Settings, progress: Progress, *, name: str, machine: str
) -> Run:
    return measure_into(
        empty_run(plan, settings, name=name, machine=machine), plan, settings, progress
    )


@contextmanager
def context_for(plan: Plan, settings: Settings, progress: Progress) -> Iterator[MeasureContext]:
    with (
        machine_lock(progress),
        Launcher(settings.cpus) as launcher,
        GpuWatch(plan.devices) as watch,
    ):
        yield MeasureContext(launcher, settings, watch)


def measure_into(
    run: Run, plan: Plan, settings: Settings, progress: Progress, record: Record | None = None
) -> Run:
    """`run` with a result for every benchmark. Those that `record` has are not measured again."""
    kept = ((one, record.results_of(one)) for one in plan.benchmarks) if record else ()
    done: dict[Key, Sequence[Result]] = {one.key: found for one, found in kept if found is not None}
    left = [benchmark for benchmark in plan.benchmarks if benchmark.key not in done]
    if done:
        progress.say(f"resuming: {counted(len(done), 'benchmark')} done, {len(left)} left")
    stop = ""
    with context_for(plan, settings, progress) as context:
        progress.advance(0, len(left), "")
        crowding = CpuLoad(settings.cpus)
        try:
            for number, (benchmark, results) in enumerate(
                _readings(left, plan, context, progress), 1
            ):
                done[benchmark.key] = results
                if record:
                    record.record(benchmark, results)
                progress.advance(number, len(left), f"{benchmark.name}: {_summary(results)}")
                if settings.exit_on_failure and any(r.status == "failed" for r in results):
                    stop = Measuring.EXITED_ON_FAILURE(name=benchmark.name)
                    break
        except DeviceUnhealthyError as error:
            stop = str(error)
    if stop:
        progress.warn(stop)
    unmeasured = Ending.NOT_MEASURED(why=stop)
    results = [
        result
        for one in plan.benchmarks
        for result in done.get(one.key, [result_of(one, status="failed", reason=unmeasured)])
    ]
    notes = tuple(filter(None, (*run.notes, stop, crowding.note())))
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


def _readings(
    benchmarks: Sequence[Benchmark], plan: Plan, context: MeasureContext, progress: Progress
) -> Iterator[tuple[Benchmark, list[Result]]]:
    health, settings, keys = (
        DeviceHealth(context, progress),
        context.settings,
        {b.key for b in benchmarks},
    )
    beside = [[one for one in own.benchmarks if one.key in keys] for own in plan.references]
    end, left = time.monotonic() + (settings.budget or math.inf), len(benchmarks)
    for lineup in side_groups([benchmarks, *beside], retakes=0 if beside else RETAKES):
        seconds, own = end - time.monotonic(), len(lineup.sides[BASE])
        through = Sampler(lineup, context, seconds * own / left, seconds).run(health)
        left -= own
        # Instructions are counted once the lineup is through, and no process of it is alive.
        for benchmark, scores in list(through) if settings.count else through:
            results = [beside_reference(*each, plan.references) for each in scores]
            if settings.count and any(result.status == "ok" for result in results):
                from steadybench.runner.observers.instruction_counts import count_instructions

                lineup.pool.close()
                results += count_instructions(benchmark, settings.count, context.launcher, settings)
            yield benchmark, results
        lineup.close(context, progress)


def _summary(results: Sequence[Result]) -> str:
    if len(results) != 1:
        failures = sum(result.status == "failed" for result in results)
        return counted(len(results), "result") + (f", {failures} failed" if failures else "")
    [result] = results
    if result.value is None:
        return f"{result.status}: {(result.reason or '').partition(chr(10))[0]:.200}"
    text = formatting.value(result.value, result.unit)
    if result.reference_value:
        text += f", {result.value / result.reference_value - 1:+.1%} against the reference"
    elif (error := relative_error(result.samples)) is not None:
        text += f" ± {error:.1%}"
    return text + ("" if result.settled else " (unsettled)")
