"""One round: a launch of each side, by one of the methods."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.errors import InputError
from steadybench.model.result import Key, Result
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext, Round, Sides, Wanted, planned_outcome
from steadybench.runner.oneshot.by_case import Cases, by_case_obstacle
from steadybench.runner.oneshot.launching import launch
from steadybench.runner.oneshot.sliced import sliced, slicing_obstacle
from steadybench.runner.sampling.label_matching import with_common_labels
from steadybench.runner.serving.lockstep import in_lockstep
from steadybench.runner.serving.pool import Pool


def method_for(sides: Sides, asked: str) -> Method:
    """The method of a group's first round. One that was `asked` for and cannot apply is refused.

    Programs that do not serve are alive at once only where the user has asked for slicing.
    `slice = false` keeps even serving programs apart.
    """
    firsts = [own[0] for own in sides.values()]
    serve = all(one.serves for one in firsts)
    can_lockstep = serve and all(one.launch.slice is not False for one in firsts)
    if asked == "alternate" or any(map(planned_outcome, firsts)):
        return "alternate"
    if len(sides) == 1 or (can_lockstep and asked in ("auto", "lockstep")):
        return "lockstep" if can_lockstep else "alternate"
    if asked == "by-case" and (obstacle := by_case_obstacle(firsts)):
        raise InputError(f"--method by-case cannot measure {firsts[-1].name!r}: {obstacle}")
    if asked in ("auto", "by-case") and not by_case_obstacle(firsts):
        return "by-case"
    obstacle = slicing_obstacle(firsts)
    if asked == "lockstep" and not serve:
        obstacle = "it does not speak the serve protocol; --method sliced is for other programs"
    if obstacle and asked != "auto":
        raise InputError(f"--method {asked} cannot measure {firsts[-1].name!r}: {obstacle}")
    is_asked = asked == "sliced" or all(one.launch.slice for one in firsts)
    return "sliced" if is_asked and not obstacle else "alternate"


def take_round(
    sides: Sides,
    method: Method,
    wanted: Wanted,
    context: MeasureContext,
    own_code: OwnCode,
    pool: Pool | None = None,
    must_repeat: Callable[[Round], bool] = lambda taken: False,
) -> Iterator[Round]:
    """Of a serving program, only the `wanted` cases are measured.

    What `must_repeat`, or was being measured while we were suspended, is measured again.
    """
    done: set[Key] = set()

    def is_left(key: Key, side: int) -> bool:
        return key not in done and wanted(key, side)

    is_complete = False
    while not is_complete:
        is_complete, suspensions = True, context.launcher.suspensions
        with closing(_launch(sides, method, is_left, context, own_code, pool or Pool())) as rounds:
            for taken in rounds:
                if context.launcher.suspensions != suspensions:
                    is_complete = False
                    break
                if must_repeat(taken):
                    is_complete = False
                else:
                    done |= {result.key for result in taken.flat}
                    yield taken


def _launch(
    sides: Sides,
    method: Method,
    wanted: Wanted,
    context: MeasureContext,
    own_code: OwnCode,
    pool: Pool,
) -> Generator[Round, None, None]:
    obstacles = (context.obstacle(each[0]) for each in sides.values())
    if len(sides) > 1 and (method == "alternate" or any(obstacles)):
        yield from _one_after_another(sides, wanted, context, own_code)
        return
    if method == "by-case":
        yield from _by_case(sides, wanted, context, own_code)
        return
    side, own = next(iter(sides.items()))
    if len(sides) == 1 and (obstacle := next(obstacles)):
        yield from (Round(b, {side: [structs.replace(obstacle, label=b.name)]}) for b in own)
        return
    sides = own_code.together(sides) if len(sides) > 1 else {side: own_code.alone(side, own)}
    if own[0].serves:
        yield from in_lockstep(sides, wanted, context, pool)
    elif method == "sliced":
        with context.gpu_use.following(sides[min(sides)][0]):
            taken = sliced(sides, context)
        yield taken
    else:
        [benchmark] = sides[side]
        before, started = context.gpu_state(benchmark), time.perf_counter()
        with context.gpu_use.following(benchmark):
            results = launch(benchmark, context.launcher, context.settings.timeout_of(benchmark))
        yield context.stamped(Round(benchmark, {side: results}), started, before)


def _by_case(
    sides: Sides, wanted: Wanted, context: MeasureContext, own_code: OwnCode
) -> Iterator[Round]:
    def launch_side(side: int, change: Callable[[Benchmark], Benchmark]) -> list[Result]:
        if obstacle := context.obstacle(sides[side][0]):  # which also puts its build in place
            return [obstacle]
        [benchmark] = own_code.alone(side, sides[side])
        with context.gpu_use.following(benchmark), context.launcher.without_peak_rss():
            timeout = context.settings.timeout_of(benchmark)
            return launch(change(benchmark), context.launcher, timeout)

    first = sides[min(sides)][0]
    if first.key not in context.cases:
        context.cases[first.key] = Cases(
            {side: own[0] for side, own in sides.items()}, context.launcher
        )
    started = time.perf_counter()
    for results in context.cases[first.key].round(list(sides), wanted, launch_side):
        if given := {side: own for side, own in results.items() if own}:
            yield context.stamped(Round(first, given, "by-case"), started)
        started = time.perf_counter()


def _one_after_another(
    sides: Sides, wanted: Wanted, context: MeasureContext, own_code: OwnCode
) -> list[Round]:
    rounds: dict[Key, Round] = {}
    for side, own in sides.items():
        with closing(Pool()) as pool:
            for taken in _launch({side: own}, "alternate", wanted, context, own_code, pool):
                joined = rounds.get(taken.benchmark.key, Round(taken.benchmark, {}))
                joined.results.setdefault(side, []).extend(taken.results[side])
                reports = {**joined.reports, **taken.reports}
                rounds[taken.benchmark.key] = joined._replace(reports=reports)
    return list(map(with_common_labels, rounds.values()))
