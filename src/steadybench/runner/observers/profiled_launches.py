"""Rounds of launches under perf, in which each side does the same amount of work."""

import math
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path

from steadybench.model.benchmark import Benchmark
from steadybench.model.profile import Sampled
from steadybench.runner.context import MeasureContext
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import run_once
from steadybench.runner.observers.perf import Perf, Window
from steadybench.runner.serving.pace import warm_up
from steadybench.runner.serving.program import ServedCase
from steadybench.runner.serving.turns import Turns

_SECONDS = 1.0  # of work in one round, which the sides share: some hundreds of stacks each
_MOST_REPEATS = 500  # of a short program, in one launch of perf
# A long launch is sampled less often, so that its file stays near 70 MB.
_MOST_SAMPLES, _MOST_HERTZ = 4000, 701  # of whole stacks
# In timed slices: long enough for the request around the iterations to vanish from the profile.
_SLICE_LENGTH = 8


def launches(
    sides: Sequence[Benchmark], context: MeasureContext, perf: Perf
) -> Iterator[list[Sampled]]:
    """Without end, a launch of each side in turn. Costs are for one run of the program."""
    timeout = context.settings.timeout_of(sides[-1])
    # A launch without perf fills the caches, shows that the benchmark works, and sets the pace.
    prepared = (side for side in sides if not context.obstacle(side))
    seconds = max(
        (_seconds(partial(run_once, one, context.launcher, timeout)) for one in prepared),
        default=_SECONDS,
    )
    times = min(max(round(_SECONDS / len(sides) / seconds), 1), _MOST_REPEATS)
    # Such a program may refuse, or add to, the file that its last run has left.
    times = 1 if sides[-1].interpretation.output else times

    def sample(side: Benchmark) -> Sampled:
        if failure := context.obstacle(side):  # which also puts this side's files in place
            raise LaunchError(failure.reason or "", output=failure.output)
        with tempfile.TemporaryDirectory(prefix="steadybench-") as folder:
            data = Path(folder, "perf.data")
            recording = perf.recording(side, data, _hertz(seconds * times), times)
            # Several runs' output is not in the benchmark's format, so only the status counts.
            unread = recording.changed(format="wall", unit=None)
            run_once(unread if times > 1 else recording, context.launcher, timeout + _SECONDS * 10)
            return _per(perf.samples(data, timeout), times)

    for number in count():
        step = -1 if number % 2 else 1
        yield [sample(side) for side in sides[::step]][::step]


def served_launches(
    cases: Sequence[ServedCase], context: MeasureContext, perf: Perf
) -> Iterator[list[Sampled]]:
    """Without end, the sides alive together and taking turns. Costs are for one iteration.

    Only the samples from a side's own turns count, which leaves out its start-up. The idle side
    is not frozen, since perf takes a stopped child for one that has ended.
    """
    fitting: list[int] = []

    def rehearse(case: ServedCase) -> None:
        with closing(context.program([case.benchmark])) as program:
            fitting.append(warm_up(Turns({0: program.handle(case)}), None).iterations)

    start_up = max(_seconds(partial(rehearse, case)) for case in cases)
    iterations = min(fitting) * (_SLICE_LENGTH if min(fitting) > 1 else 1)
    seconds = max(_SECONDS / len(cases), start_up)
    hertz = _hertz(start_up + seconds)
    for number in count():
        step = -1 if number % 2 else 1
        yield _turns(cases[::step], context, perf, iterations, seconds, hertz)[::step]


def _turns(
    cases: Sequence[ServedCase],
    context: MeasureContext,
    perf: Perf,
    iterations: int,
    seconds: float,
    hertz: int,
) -> list[Sampled]:
    windows: list[list[Window]] = [[] for _ in cases]
    with tempfile.TemporaryDirectory(prefix="steadybench-") as folder:
        files = [Path(folder, f"{number}.data") for number in range(len(cases))]
        with ExitStack() as alive:
            programs = [
                alive.enter_context(
                    closing(context.program([perf.recording(c.benchmark, f, hertz)]))
                )
                for c, f in zip(cases, files, strict=True)
            ]
            turns = list(zip(programs, cases, windows, strict=True))
            for program, case, _ in (*turns, *turns):
                program.handle(case).ask(iterations)
            deadline = time.monotonic() + seconds * len(cases)
            while time.monotonic() < deadline:
                for program, case, own in (*turns, *reversed(turns)):
                    started = time.monotonic()
                    program.handle(case).ask(iterations)
                    own.append((started, time.monotonic()))
        timeout = context.settings.timeout_of(cases[-1].benchmark)
        return [
            _per(perf.samples(file, timeout, own), iterations * len(own))
            for file, own in zip(files, windows, strict=True)
        ]


def _seconds(launch: Callable[[], object]) -> float:
    """The CPU time of a launch, or its duration if that is longer."""

    def cpu_time() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, used = time.monotonic(), cpu_time()
    launch()
    return max(time.monotonic() - started, cpu_time() - used)


def _hertz(seconds: float) -> int:
    return min(math.ceil(_MOST_SAMPLES / seconds), _MOST_HERTZ)


def _per(sampled: Sampled, amount: int) -> Sampled:
    if not (sampled.own and sampled.stacks):
        raise LaunchError("perf took no sample: it uses too little CPU time", "skipped")
    return sampled.scaled(1 / amount)
