"""One round: a launch of each side, by one of the methods."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from msgspec import structs

from steadybench.model.comparison import Method
from steadybench.model.result import Key
from steadybench.runner import oneshot
from steadybench.runner.lockstep import in_lockstep
from steadybench.runner.meter import Group, Meter, Round, Sides, Wanted, serves, stamped
from steadybench.runner.partners import with_common_labels
from steadybench.runner.pool import Pool
from steadybench.runner.slicing import sliced


def take_round(
    sides: Sides, method: Method, wanted: Wanted, meter: Meter, pool: Pool | None = None
) -> Generator[Round, None, None]:
    """Of a serving program, only the `wanted` cases are measured.

    What was being measured while we were suspended is thrown away and measured again.
    """
    done: set[Key] = set()

    def left(key: Key, side: int) -> bool:
        return key not in done and wanted(key, side)

    while True:
        suspensions = meter.launcher.suspensions
        with closing(_launch(sides, method, left, meter, pool or Pool())) as rounds:
            for taken in rounds:
                if meter.launcher.suspensions != suspensions:
                    break
                done |= {result.key for result in taken.flat}
                yield taken
            else:
                return


def _launch(
    sides: Sides, method: Method, wanted: Wanted, meter: Meter, pool: Pool
) -> Generator[Round, None, None]:
    blocked = any(meter.obstacle(group[0]) for group in sides.values())
    if len(sides) > 1 and (blocked or method == "alternate"):
        yield from _in_turn(sides, wanted, meter)
    elif not blocked and all(map(serves, sides.values())):
        with pool.services(sides, wanted, meter) as services:
            yield from in_lockstep(services, wanted, meter)
    elif method == "sliced" and not blocked:
        yield sliced(sides, meter)
    else:
        yield from _alone(*next(iter(sides.items())), meter)


def _alone(side: int, group: Group, meter: Meter) -> Iterator[Round]:
    if obstacle := meter.obstacle(group[0]):
        for one in group:
            yield Round(one, {side: [structs.replace(obstacle, label=one.name)]})
    else:
        [benchmark] = group
        before, started = meter.gpu_state(benchmark), time.perf_counter()
        results = oneshot.launch(benchmark, meter.launcher, meter.settings.timeout_of(benchmark))
        after = meter.gpu_state(benchmark)
        state = before if before and before.disturbance else after
        yield Round(benchmark, {side: stamped(results, started, state)})


def _in_turn(sides: Sides, wanted: Wanted, meter: Meter) -> list[Round]:
    rounds: dict[Key, Round] = {}
    for side, group in sides.items():
        for benchmark, results, *_ in _launch({side: group}, "alternate", wanted, meter, Pool()):
            joined = rounds.setdefault(benchmark.key, Round(benchmark, {}))
            joined.results.setdefault(side, []).extend(results[side])
    return list(map(with_common_labels, rounds.values()))
