"""Counts of a SYCL program's calls into Unified Runtime, from the log of that runtime's loader.

It works on every adapter, and needs no tool. The log goes through a pipe, since it can run to
gigabytes, and since each process would start a file anew.
"""

import os
import re
import select
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

from steadybench.model.amounts import Amounts, Item
from steadybench.model.benchmark import Benchmark
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import Observation, Subject, run_once
from steadybench.runner.serving.each_case import ListingError, each_case
from steadybench.runner.serving.pool import Pool
from steadybench.runner.serving.program import ServingProgram
from steadybench.runner.serving.protocol import APART, TRACE
from steadybench.runner.serving.turns import Turns

_CALL = re.compile(rb"---> (ur\w+)")
_WAITS = (b"urEventWait", b"urQueueFinish")
_ALL_CALLS = Item("total", "calls", "calls")
_ITERATIONS = 12  # has many divisors, for what comes every so many iterations
_PIPE_BYTES = 1 << 16


class CallCounter:
    def __init__(self, context: MeasureContext, pool: Pool) -> None:
        """`pool` is that of the timed launches, which knows for how many there is room."""
        self._context, self._pool = context, pool.sibling(self._program)
        self._logs: dict[ServingProgram, _CallLog] = {}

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
        with closing(_CallLog()) as log:
            try:
                timeout, logged = context.settings.timeout_of(benchmark), log.logging(benchmark)
                run_once(benchmark, context.launcher, timeout, nullcontext(logged))
            except LaunchError as error:
                return Observation(subject, error=error)
            return Observation(subject, _amounts(log.take(), 1))

    def _program(self, benchmarks: Sequence[Benchmark]) -> ServingProgram:
        log = _CallLog()
        program = self._context.program(benchmarks, log.logging(benchmarks[0]).launch)
        self._logs[program] = log
        return program

    def _of_cases(
        self, sides: Sides, is_wanted: Callable[[Subject], bool]
    ) -> Iterator[Observation]:
        for serving in each_case(
            sides,
            lambda case, side: is_wanted(Subject(side, case.benchmark, case)),
            self._context,
            self._pool,
        ):
            for side, case in serving.cases.items():
                subject, program = Subject(side, case.benchmark, case), serving.programs[side]
                try:
                    yield Observation(subject, self._of_one_iteration(subject, program))
                except LaunchError as error:
                    program.close()
                    yield Observation(subject, error=error)

    def _of_one_iteration(self, subject: Subject, program: ServingProgram) -> Amounts:
        """The difference between two requests, which leaves out what each does only once."""
        assert subject.case
        handle, counts = program.handle(subject.case), []
        turns = Turns({subject.side: handle}, [APART])
        for iterations in 1, _ITERATIONS, 2 * _ITERATIONS:
            turns.ask(subject.side, iterations, *handle.taken_of([TRACE]))
            counts.append(self._logs[program].take())
        turns.end()
        return _amounts(counts[2] - counts[1], _ITERATIONS)


class _CallLog:
    """A named pipe for one launch, and the counts of the calls that have come through it."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="steadybench-")
        self._path = Path(self._folder.name, "calls")
        os.mkfifo(self._path)
        # As a writer too, so that it stays open between the program's processes.
        self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        self._counts, self._unfinished = Counter[bytes](), b""
        self._lock, self._is_open = threading.Lock(), True
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        self._reader.start()

    def logging(self, benchmark: Benchmark) -> Benchmark:
        """With the variables that have its calls logged here."""
        layers = benchmark.launch.environment().get("UR_ENABLE_LAYERS")
        env = {
            "UR_ENABLE_LAYERS": ",".join(filter(None, [layers, "UR_LAYER_TRACING"])),
            "UR_LOG_TRACING": f"level:info;flush:info;output:file,{self._path}",
        }
        return benchmark.changed(env=benchmark.launch.env | env)

    def take(self) -> Counter[bytes]:
        """The calls since it was last asked."""
        while self._read():
            pass
        with self._lock:
            counts, self._counts = self._counts, Counter()
        return counts

    def close(self) -> None:
        self._is_open = False
        with suppress(BlockingIOError):  # a full pipe wakes the reader too
            os.write(self._pipe, b"\n")
        self._reader.join()
        os.close(self._pipe)
        self._folder.cleanup()

    def _keep_reading(self) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        while self._is_open and poll.poll():
            self._read()

    def _read(self) -> bool:
        """Whether there may be more."""
        with self._lock, suppress(BlockingIOError):
            chunk = os.read(self._pipe, _PIPE_BYTES)
            lines, _, self._unfinished = (self._unfinished + chunk).rpartition(b"\n")
            self._counts.update(_CALL.findall(lines))
            return len(chunk) == _PIPE_BYTES
        return False


def _amounts(counts: Counter[bytes], iterations: int) -> Amounts:
    """Empty where nothing was logged, since then it is unknown what was called."""
    calls = {
        Item("call", name.decode(), "waits" if name in _WAITS else "calls"): count / iterations
        for name, count in counts.items()
    }
    return calls and calls | {_ALL_CALLS: counts.total() / iterations}
