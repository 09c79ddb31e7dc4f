"""Programs that know nothing of slices, frozen and thawed from outside."""

import time

from steadybench.model.notes.measuring import Pairing
from steadybench.model.result import Result
from steadybench.runner import oneshot
from steadybench.runner.meter import Meter, Round, Sides, stamped
from steadybench.runner.process import Child, LaunchError

SLICE_SECONDS = 0.005


def sliced(sides: Sides, meter: Meter) -> Round:
    benchmarks, started = {side: group[0] for side, group in sides.items()}, time.perf_counter()
    running: dict[int, Child] = {}
    results: dict[int, list[Result]] = {}
    for side, benchmark in benchmarks.items():
        try:
            running[side] = oneshot.start(benchmark, meter.launcher)
            running[side].freeze()
        except LaunchError as error:
            results[side] = [oneshot.failure(benchmark, str(error))]
    while running:
        for side, child in list(running.items()):
            timeout = meter.settings.timeout_of(benchmarks[side])
            child.thaw()
            child.wait(min(child.seconds + SLICE_SECONDS, timeout))
            if child.ended or child.overflowed or child.seconds >= timeout:
                finished = running.pop(side).finish(timeout)
                results[side] = oneshot.results_of(benchmarks[side], finished)
            else:
                # Also when it is the last, so that its iterations are interrupted like the others'.
                child.freeze()
    if any(sum(result.status == "ok" for result in own) > 1 for own in results.values()):
        results = {s: [oneshot.failure(one, Pairing.SEVERAL())] for s, one in benchmarks.items()}
    first = benchmarks[min(benchmarks)]
    state = meter.gpu_state(first)
    return Round(first, {s: stamped(own, started, state) for s, own in results.items()}, "sliced")
