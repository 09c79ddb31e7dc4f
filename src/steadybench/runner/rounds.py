"""One round: a launch of each side, by one of the methods."""

import time
from collections.abc import Generator, Iterator

from msgspec import structs

from steadybench.model.comparison import Method
from steadybench.model.result import Key
from steadybench.runner import oneshot
from steadybench.runner.lockstep import in_lockstep
from steadybench.runner.meter import Group, Meter, Round, Sides, Wanted, serves, stamped
from steadybench.runner.slicing import sliced


def take_round(
    sides: Sides, method: Method, wanted: Wanted, meter: Meter
) -> Generator[Round, None, None]:
    """Of a serving program, only the `wanted` cases are measured."""
    if len(sides) == 1:
        yield from _alone(*next(iter(sides.items())), wanted, meter)
    elif method == "alternate" or any(meter.obstacle(group[0]) for group in sides.values()):
        yield from _in_turn(sides, wanted, meter)
    elif method == "lockstep":
        yield from in_lockstep(sides, wanted, meter)
    else:
        yield sliced(sides, meter)


def _alone(side: int, group: Group, wanted: Wanted, meter: Meter) -> Iterator[Round]:
    if obstacle := meter.obstacle(group[0]):
        for one in group:
            yield Round(one, {side: [structs.replace(obstacle, label=one.name)]})
    elif serves(group):
        yield from in_lockstep({side: group}, wanted, meter)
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
        for benchmark, results, *_ in _alone(side, group, wanted, meter):
            joined = rounds.setdefault(benchmark.key, Round(benchmark, {}))
            joined.results.setdefault(side, []).extend(results[side])
    return list(rounds.values())
