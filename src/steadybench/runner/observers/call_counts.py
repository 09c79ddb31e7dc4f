"""Exact counts of calls: of a Python case's functions, or a SYCL program's into its runtime."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext

from steadybench.model.amounts import Amounts, Item, python_call
from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import Observation, Subject, run_once, served_subjects
from steadybench.runner.observers.ur_log import UrLog, as_amounts
from steadybench.runner.serving.each_case import ListingError
from steadybench.runner.serving.pool import Pool
from steadybench.runner.serving.program import ServingProgram
from steadybench.runner.serving.protocol import APART, CALLS, TRACE
from steadybench.runner.serving.turns import Turns

ALL_CALLS = Item("total", "calls", "calls")
_ITERATIONS = 12  # has many divisors, for what comes every so many iterations
_SLOW_CALL = 0.05  # seconds; such a call is counted once


class CallCounter:
    def __init__(self, context: MeasureContext, pool: Pool) -> None:
        """`pool` is that of the timed launches, which knows for how many there is room."""
        self._context, self._pool = context, pool.sibling(self._program)
        self._logs: dict[ServingProgram, UrLog] = {}
        self._iterations: dict[Key, int] = {}  # the same for all sides and launches

    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> list[Observation]:
        if all(one.serves for own in sides.values() for one in own):
            try:
                return list(self._of_cases(sides, is_wanted))
            except ListingError as failure:
                failed = (Subject(failure.side, one) for one in sides[failure.side])
                return [Observation(one, error=failure.error) for one in failed]
        programs = (Subject(side, one) for side, own in sides.items() for one in own)
        return [self._of_launch(one) for one in programs if is_wanted(one)]

    def close(self) -> None:
        self._pool.close()
        while self._logs:
            self._logs.popitem()[1].close()

    def _of_launch(self, subject: Subject) -> Observation:
        benchmark, context = subject.benchmark, self._context
        with closing(UrLog()) as log:
            try:
                timeout, logged = context.settings.timeout_of(benchmark), log.logging(benchmark)
                run_once(benchmark, context.launcher, timeout, nullcontext(logged))
            except LaunchError as error:
                return Observation(subject, error=error)
            return Observation(subject, _with_total(as_amounts(log.take(), 1)))

    def _program(self, benchmarks: Sequence[Benchmark]) -> ServingProgram:
        log = UrLog()
        program = self._context.program(benchmarks, log.logging(benchmarks[0]).launch)
        self._logs[program] = log
        return program

    def _of_cases(
        self, sides: Sides, is_wanted: Callable[[Subject], bool]
    ) -> Iterator[Observation]:
        for subject, program in served_subjects(sides, is_wanted, self._context, self._pool):
            try:
                yield Observation(subject, self._of_one_iteration(subject, program))
            except LaunchError as error:
                program.close()
                yield Observation(subject, error=error)

    def _of_one_iteration(self, subject: Subject, program: ServingProgram) -> Amounts:
        assert subject.case
        handle, side = program.handle(subject.case), subject.side
        turns, log = Turns({side: handle}, [APART]), self._logs[program]
        turns.ask(side, 1)
        is_slow = turns.ask(side, 1).seconds > _SLOW_CALL
        iterations = self._iterations.setdefault(subject.key, 1 if is_slow else _ITERATIONS)
        if handle.taken_of([CALLS]):
            calls = turns.ask(side, iterations, CALLS).calls
            found: Amounts = {python_call(callee, caller): count for callee, caller, count in calls}
        else:  # the difference between two requests leaves out what each does only once
            counts = [log.take()]
            for times in iterations, 2 * iterations:
                turns.ask(side, times, *handle.taken_of([TRACE]))
                counts.append(log.take())
            found = as_amounts(counts[2] - counts[1], iterations)
        turns.end()
        return _with_total(found)


def differing_only(seen: Sequence[Observation]) -> list[Observation]:
    """Without the counts that all sides share. Those are most, and would swell the stored file."""

    def kept(one: Observation) -> Amounts:
        others = [each.amounts for each in seen if each.subject.key == one.subject.key]
        return {
            item: count
            for item, count in one.amounts.items()
            if item == ALL_CALLS or any(other.get(item) != count for other in others)
        }

    return [one._replace(amounts=kept(one)) for one in seen]


def _with_total(calls: Amounts) -> Amounts:
    """Where no call at all was seen, what was called is taken as unknown."""
    return calls and {**calls, ALL_CALLS: sum(calls.values())}
