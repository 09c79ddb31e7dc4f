"""One round: a launch of each side, by one of the methods."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from msgspec import structs

from steadybench.model.comparison import Method
from steadybench.model.result import Key
from steadybench.runner.context import Group, MeasureContext, Round, Sides, Wanted, serves, stamped
from steadybench.runner.oneshot import launching
from steadybench.runner.oneshot.sliced import sliced
from steadybench.runner.sampling.label_matching import with_common_labels
from steadybench.runner.serving.lockstep import in_lockstep
from steadybench.runner.serving.pool import Pool


def take_round(
    sides: Sides, method: Method, wanted: Wanted, context: MeasureContext, pool: Pool | None = None
) -> Generator[Round, None, None]:
    """Of a serving program, only the `wanted` cases are measured.

    What was being measured while we were suspended is thrown away and measured again.
    """
    done: set[Key] = set()

    def left(key: Key, side: int) -> bool:
        return key not in done and wanted(key, side)

    while True:
        suspensions = context.launcher.suspensions
        with closing(_launch(sides, method, left, context, pool or Pool())) as rounds:
            for taken in rounds:
                if context.launcher.suspensions != suspensions:
                    break
                done |= {result.key for result in taken.flat}
                yield taken
            else:
                return


def _launch(
    sides: Sides, method: Method, wanted: Wanted, context: MeasureContext, pool: Pool
) -> Generator[Round, None, None]:
    blocked = any(context.obstacle(group[0]) for group in sides.values())
    if len(sides) > 1 and (blocked or method == "alternate"):
        yield from _in_turn(sides, wanted, context)
    elif not blocked and all(map(serves, sides.values())):
        with pool.programs(sides, wanted, context) as programs:
            yield from in_lockstep(programs, wanted, context)
    elif method == "sliced" and not blocked:
        yield sliced(sides, context)
    else:
        yield from _alone(*next(iter(sides.items())), context)


def _alone(side: int, group: Group, context: MeasureContext) -> Iterator[Round]:
    if obstacle := context.obstacle(group[0]):
        for one in group:
            yield Round(one, {side: [structs.replace(obstacle, label=one.name)]})
    else:
        [benchmark] = group
        before, started = context.gpu_state(benchmark), time.perf_counter()
        results = launching.launch(
            benchmark, context.launcher, context.settings.timeout_of(benchmark)
        )
        after = context.gpu_state(benchmark)
        state = before if before and before.disturbance else after
        yield Round(benchmark, {side: stamped(results, started, state)})


def _in_turn(sides: Sides, wanted: Wanted, context: MeasureContext) -> list[Round]:
    rounds: dict[Key, Round] = {}
    for side, group in sides.items():
        for benchmark, results, *_ in _launch({side: group}, "alternate", wanted, context, Pool()):
            joined = rounds.setdefault(benchmark.key, Round(benchmark, {}))
            joined.results.setdefault(side, []).extend(results[side])
    return list(map(with_common_labels, rounds.values()))
