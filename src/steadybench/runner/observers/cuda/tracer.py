"""Traced launches of any program that uses CUDA."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.formats.registry import format_named
from steadybench.model.amounts import COUNTS, DEVICE_METRICS, DEVICE_TIME, Amounts, gathered
from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.observing import Tracing
from steadybench.model.result import TRACED_BY, Key, Result, result_of
from steadybench.model.selection import selects
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.cuda.activity import Stretch, amounts_in, of_single_runs
from steadybench.runner.observers.cuda.trace_files import ProcessTrace, TraceFolder, require_tracing
from steadybench.runner.observers.observer import Observation, Subject, run_once, served_subjects
from steadybench.runner.serving.case_report import as_reported
from steadybench.runner.serving.each_case import ListingError
from steadybench.runner.serving.pool import Pool
from steadybench.runner.serving.program import ServingProgram
from steadybench.runner.serving.protocol import APART, CHECK, TRACE
from steadybench.runner.serving.turns import Turns

# A request has the most of these calls that fit the seconds. Two are traced, and their sum has many
# divisors, so that what comes every so many calls has the same share in each launch.
_ITERATIONS, _SECONDS = (1, 3, 10, 30, 120), 0.15
_ALIKE = 0.02  # two requests whose times on the device differ by more show that the calls vary
# Seconds of calls before `device_time` is taken, in which a GPU settles at its power limit.
_SETTLING = 0.75
_EXACT = ("launches", "waits")  # metrics whose threshold is 0


class _Served(NamedTuple):
    """A case that has made its calls. Its trace is whole only when its program has exited."""

    seen: Observation
    program: ServingProgram
    requests: Sequence[Stretch] = ()


class Tracer:
    explains_time = True

    def __init__(self, context: MeasureContext, pool: Pool) -> None:
        """`pool` is that of the timed launches, which knows for how many there is room."""
        self._context, self._timed_pool = context, pool
        self._folders: dict[ServingProgram, TraceFolder] = {}
        self._iterations: dict[Key, int] = {}

    @cached_property
    def _pool(self) -> Pool:
        return self._timed_pool.sibling(self._program)

    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> list[Observation]:
        wholes = [Subject(side, one) for side, own in sides.items() for one in own]
        try:
            for whole in wholes:
                require_tracing(whole.benchmark)
        except LaunchError as error:
            return [Observation(whole, error=error) for whole in wholes]
        if not all(whole.benchmark.serves for whole in wholes):
            return [self._whole_launch(whole) for whole in wholes if is_wanted(whole)]
        self._pool.ahead = ahead
        try:
            return list(self._with_amounts(list(self._serve(sides, is_wanted))))
        except ListingError as failure:
            own = (whole for whole in wholes if whole.side == failure.side)
            return [Observation(whole, error=_traced(failure.error)) for whole in own]

    def close(self) -> None:
        self._pool.close()
        while self._folders:
            self._folders.popitem()[1].close()

    def keys(self, subject: Subject) -> list[Key]:
        return [result.key for result in self.results(Observation(subject, is_blank=True))]

    def results(self, seen: Observation) -> list[Result]:
        benchmark, case = seen.subject.benchmark, seen.subject.case
        how, error = benchmark.interpretation, seen.error
        if seen.is_blank and not error:
            error = LaunchError(Tracing.NO_CUDA())
        if error and benchmark.serves and not (case or how.case):  # it has not listed its cases
            return [result_of(benchmark, **error.outcome)]
        results = []
        for metric in how.traced_metrics:
            reading = _reading(metric, seen.amounts.get(DEVICE_METRICS[metric], 0.0))
            result = case.result(reading) if case else interpreted(benchmark, reading, "its trace")
            fields = {**seen.fields, "evidence": result.evidence | {TRACED_BY: "cupti"}}
            fields |= {"threshold": 0.0} if metric in _EXACT else {}
            fields |= {"value": None, "samples": (), **error.outcome} if error else {}
            results.append(as_reported(structs.replace(result, **fields), seen.report))
        # With timed results, the filter has chosen by those.
        return [one for one in results if case or how.timed_metrics or selects(how.keep, one)]

    def _whole_launch(self, subject: Subject) -> Observation:
        benchmark, context = subject.benchmark, self._context
        timeout = context.settings.timeout_of(benchmark)
        with closing(TraceFolder()) as folder:
            try:
                with context.gpu_use.following(benchmark):
                    traced = nullcontext(folder.tracing(benchmark))
                    run_once(benchmark, context.launcher, timeout, traced)
            except LaunchError as error:
                return Observation(subject, error=_traced(error))
            seen = self._on_its_gpu(subject)
            try:
                return _completed(seen, folder.traces(), [Stretch(allocators=folder.allocators())])
            except LaunchError as error:
                return seen._replace(error=error)

    def _program(self, benchmarks: Sequence[Benchmark]) -> ServingProgram:
        folder = TraceFolder()
        program = self._context.program(benchmarks, folder.tracing(benchmarks[0]).launch)
        self._folders[program] = folder
        return program

    def _serve(self, sides: Sides, is_wanted: Callable[[Subject], bool]) -> Iterator[_Served]:
        for subject, program in served_subjects(sides, is_wanted, self._context, self._pool):
            try:
                yield self._calls(subject, program)
            except LaunchError as error:
                program.close()  # it may have spoilt the device for the next case
                yield _Served(Observation(subject, error=_traced(error)), program)

    def _calls(self, subject: Subject, program: ServingProgram) -> _Served:
        (side, benchmark, case, _), context = subject, self._context
        assert case
        handle, metrics = program.handle(case), benchmark.interpretation.traced_metrics
        is_checked = context.settings.check and bool(metrics)
        turns = Turns({side: handle}, [APART, *[CHECK] * is_checked])
        turns.ask(side, 1)
        seconds = min(turns.ask(side, 1).seconds for _ in range(2))
        fitting = max(count for count in _ITERATIONS if count == 1 or count * seconds <= _SECONDS)
        # All sides and launches make the same calls, unless one is far slower than the first.
        iterations = min(self._iterations.setdefault(case.key, fitting), _ITERATIONS[2] * fitting)
        habits = context.paces[case.key].habits.values() if case.key in context.paces else ()
        settled = time.monotonic() + _SETTLING * ("device_time" in metrics)
        turns.ask(side, max([iterations, *(one.cold_calls for one in habits)]))
        while time.monotonic() < settled:
            turns.ask(side, iterations)
        requests = []
        for _ in range(2):
            start = time.monotonic_ns()
            taken = turns.ask(side, iterations, *handle.taken_of([TRACE]))
            end = time.monotonic_ns()
            requests.append(
                Stretch(taken.spans or [(start, end, end)], iterations, taken.allocators)
            )
        seen = self._on_its_gpu(subject, handle.server.child.pid)
        return _Served(seen._replace(report=turns.end()[side]), program, requests)

    def _on_its_gpu(self, subject: Subject, pid: int | None = None) -> Observation:
        """It counts as blank if it has not opened the GPU, until a trace says otherwise."""
        use, benchmark = self._context.gpu_use, subject.benchmark
        return Observation(
            subject,
            fields=use.facts(benchmark, pid),
            is_blank=not use.has_opened_nvidia(benchmark, pid),
        )

    def _with_amounts(self, served: Sequence[_Served]) -> Iterator[Observation]:
        for program in dict.fromkeys(one.program for one in served):
            own = [one for one in served if one.program is program]
            with closing(self._folders.pop(program)) as folder:
                try:
                    traces = folder.traces()
                except LaunchError as error:
                    yield from (one.seen._replace(error=one.seen.error or error) for one in own)
                else:
                    yield from (_completed(one.seen, traces, one.requests) for one in own)


def _completed(
    seen: Observation, traces: Sequence[ProcessTrace], requests: Sequence[Stretch]
) -> Observation:
    if seen.error:
        return seen
    if not (traces or seen.is_blank):
        return seen._replace(error=LaunchError(Tracing.UNREACHED()))
    each = [amounts_in(traces, request) for request in requests]
    amounts = {
        one.item: (max if one.kind == "memory" else fmean)(one.values) for one in gathered(each)
    }
    if format_named(seen.subject.benchmark.interpretation.format).times_itself:
        amounts = dict(of_single_runs(amounts))
    return seen._replace(amounts=amounts, is_blank=not traces, varies=_differ(each[0], each[-1]))


def _differ(first: Amounts, second: Amounts) -> bool:
    counts = (item for item in {*first, *second} if item.unit in COUNTS)
    is_alike = math.isclose(first[DEVICE_TIME], second[DEVICE_TIME], rel_tol=_ALIKE)
    return not is_alike or any(first.get(item) != second.get(item) for item in counts)


def _traced(error: LaunchError) -> LaunchError:
    reason = Tracing.FAILED(reason=error.reason) if error.status == "failed" else error.reason
    return LaunchError(reason, error.status, error.exit_code, error.output)


def _reading(metric: str, amount: float) -> Reading:
    value, unit = amount, DEVICE_METRICS[metric].unit
    if metric == "device_memory":
        value, unit = amount / 2**20, "MiB"  # as `max_rss` is
    return Reading(value=value, unit=unit, metric=metric, lower_is_better=True, may_be_zero=True)
