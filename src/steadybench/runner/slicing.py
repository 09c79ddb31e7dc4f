"""Programs that know nothing of slices, frozen and thawed from outside.

One that reports the median of short iterations does not notice. A plain command is judged by its
CPU time there, which is fair only to one that computes on one core from its start to its end.
"""

import math
import statistics
import time
from collections import Counter
from collections.abc import Sequence

from steadybench.model.benchmark import Benchmark
from steadybench.model.metrics import MAX_RSS
from steadybench.model.notes.measuring import Pairing
from steadybench.model.result import Result
from steadybench.model.units import conversion
from steadybench.runner import oneshot, proc
from steadybench.runner.meter import Meter, Round, Sides, stamped
from steadybench.runner.process import Child, Finished, LaunchError
from steadybench.runner.score import Score

SLICE_SECONDS = 0.005
_GLANCE_SECONDS, _FEWEST_GLANCES = 0.002, 5
_ONE_THREAD_SHARE = 0.9  # of the glances; the rest may catch it starting, ending or writing
# A command that works until the clock says stop gets through less when it is frozen half the time.
_LEAST_WORK_SHARE = 0.7


def can_be_sliced(benchmarks: Sequence[Benchmark]) -> bool:
    """As far as their settings say. A plain command must also satisfy a `Slicer`."""
    outputs = [(one.launch.cwd, one.interpretation.output) for one in benchmarks]
    if any(output for _, output in outputs) and len(set(outputs)) < len(outputs):
        return False
    return all(map(_allows_slicing, benchmarks))


def _allows_slicing(benchmark: Benchmark) -> bool:
    launch, how = benchmark.launch, benchmark.interpretation
    if not oneshot.is_timed(benchmark):
        return bool(launch.slice)
    # A command that needs clearing up around each launch cannot stand a second one beside it.
    is_plain = not (launch.before or launch.after) and how.scale == 1
    return (
        is_plain
        and launch.slice is not False
        and how.metrics in ((), ("median",), ("median", MAX_RSS))
    )


class Slicer:
    """Decides whether the sides of a plain command are sliced."""

    def __init__(self, sides: Sides) -> None:
        self._benchmarks = {side: group[0] for side, group in sides.items()}
        self._work_alone: dict[int, float] = {}  # CPU seconds
        self._work_sliced: dict[int, list[float]] = {side: [] for side in sides}

    @property
    def is_on(self) -> bool:
        return bool(self._work_alone)

    def would_help(self, score: Score, meter: Meter) -> bool:
        """Where launches scatter too much for a few pairs of them to show the threshold."""
        first = self._benchmarks[min(self._benchmarks)]
        launches = [tally.samples for tally in score.tallies.values() if len(tally.samples) > 1]
        variance = max((statistics.variance(map(math.log, own)) for own in launches), default=0)
        return bool(first.launch.slice) or math.sqrt(variance) > meter.threshold_of(first)

    def turn_on(self, meter: Meter) -> bool:
        """False unless an untimed launch of each side, alone, shows it to be CPU-bound."""
        for side, benchmark in self._benchmarks.items():
            threads, timeout = Counter[int](), meter.settings.timeout_of(benchmark)
            try:
                child = oneshot.start(benchmark, meter.launcher)
            except LaunchError:
                return False
            while _run_for(child, _GLANCE_SECONDS, timeout, threads):
                pass
            self._work_alone[side] = child.finish(timeout).cpu_seconds
            if threads.total() < _FEWEST_GLANCES or not _has_one_thread(threads):
                return False
        return True

    def is_fair(self, taken: Round) -> bool:
        """Whether the sides do as much work in slices as they do alone."""
        for side, results in taken.results.items():
            for result in results:
                if factor := conversion(result.unit, "s"):
                    self._work_sliced[side].append((result.value or 0.0) * factor)
        return all(
            len(work) < 3 or max(work) >= _LEAST_WORK_SHARE * self._work_alone[side]
            for side, work in self._work_sliced.items()
        )


def sliced(sides: Sides, meter: Meter) -> Round:
    """A plain command that did not keep to one busy thread has failed here."""
    benchmarks, started = {side: group[0] for side, group in sides.items()}, time.perf_counter()
    threads = {side: Counter[int]() for side in sides}
    running: dict[int, Child] = {}
    results: dict[int, list[Result]] = {}
    for side, benchmark in benchmarks.items():
        try:
            last = running[side] = oneshot.start(benchmark, meter.launcher)
            last.freeze()
        except LaunchError as error:
            results[side] = [oneshot.failure(benchmark, str(error))]
    while running:
        for side, child in list(running.items()):
            timeout = meter.settings.timeout_of(benchmarks[side])
            child.thaw_after(last)
            last = child
            if _run_for(child, SLICE_SECONDS, timeout, threads[side]):
                child.freeze()  # also the last one left, to be interrupted like the others
            else:
                finished = running.pop(side).finish(timeout)
                results[side] = _results(benchmarks[side], finished, threads[side], len(sides))
    first = benchmarks[min(benchmarks)]
    metrics = max(len(first.interpretation.metrics), 1)
    if any(sum(result.status == "ok" for result in own) > metrics for own in results.values()):
        results = {s: [oneshot.failure(one, Pairing.SEVERAL())] for s, one in benchmarks.items()}
    state = meter.gpu_state(first)
    results = {side: stamped(own, started, state) for side, own in results.items()}
    return Round(first, results, "sliced", is_level=not oneshot.is_timed(first))


def _run_for(child: Child, seconds: float, timeout: float, threads: Counter[int]) -> bool:
    """False once it is over. `threads` counts how many it had at work at each glance."""
    child.wait(min(child.seconds + seconds, timeout))
    at_work = proc.runnable_threads(child.pid)
    if child.ended or child.overflowed or child.seconds >= timeout:
        return False
    threads[at_work] += 1
    return True


def _has_one_thread(threads: Counter[int]) -> bool:
    return threads[1] + 1 >= _ONE_THREAD_SHARE * threads.total()


def _results(
    benchmark: Benchmark, finished: Finished, threads: Counter[int], sides: int
) -> list[Result]:
    if oneshot.has_failed(benchmark, finished) or not oneshot.is_timed(benchmark):
        return oneshot.results_of(benchmark, finished)
    if not _has_one_thread(threads):
        return [oneshot.failure(benchmark, Pairing.NOT_SLICED())]
    # A wait goes on through the turns of the other sides.
    seconds = finished.cpu_seconds + threads[0] * sides * SLICE_SECONDS
    return oneshot.results_of(benchmark, finished._replace(seconds=seconds))
