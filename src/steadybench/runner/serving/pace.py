"""How a served case is cut into slices. It is found in the first round, and kept for all.

A slice is one request for some iterations. A turn is all that a side does between two switches.
`benchmarks/ab_trials.py` and `benchmarks/overhead.py` score the constants.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from steadybench.model.metrics import median
from steadybench.model.units import conversion
from steadybench.runner.serving import long_run
from steadybench.runner.serving.long_run import MOST_ITERATIONS, Habits
from steadybench.runner.serving.protocol import RENEW
from steadybench.runner.serving.turn_length import TurnLength, lengthened, long_slice
from steadybench.runner.serving.turns import Turns

# A slice's length: long enough to pay for the switch, and shorter than most disturbances. Doubling
# the iterations stops at this share of it, so that slices are of that length on average.
_SLICE_SECONDS, _FULL_ENOUGH = 0.001, 0.7
# A request of so many seconds is too dear to repeat, and hardly notices that it starts cold.
LONG_REQUEST = 0.05
ENOUGH_CALLS = 64  # so many show a call that stalls now and then
_FAR_QUICKER = 4  # times, stalls included: no stall could then change the verdict

# A slice is warm this near to the level of later ones, or within so many of its usual steps.
_WARM, _OF_NOISE = 0.02, 2.5
_LONGEST_WARM_UP = 0.2  # seconds, of a new process
# A turn that is watched for a cold start has this many slices, as far as these seconds allow.
_WATCHED_SLICES, _WATCHED_SECONDS = (4, 16), 0.02
FEELS_THE_SWITCH = 0.01  # seconds; a cold start costs a longer call less than `_WARM`
_BRIEF_FEELS_THE_SWITCH = 0.003  # the same, where half of the calls may be cold by twice that

# One pair of processes measures a case for at most these seconds. So a case whose set-up takes
# longer is not renewed.
LONGEST_CASE = 1.0


class Pace(NamedTuple):
    iterations: int  # of a slice
    warmup_iterations: int = 0  # untimed, after another side's turn has left the caches cold
    renew_every: int = 0  # blocks between fresh set-ups; 0: never
    start_seconds: float = 0.0  # of the first round's programs, which started with no others
    habits: Mapping[int, Habits] = {}  # of each side that has been seen
    level_factor: float = 1.0  # see `TurnLength`
    is_brief: bool = False  # one of a large suite, which gets more pairs in place of long ones

    @property
    def calls_to_stall(self) -> int:
        """All sides make as many calls, so a far quicker side's stalls are left out."""
        slowest = max((one.call_seconds for one in self.habits.values()), default=0.0)
        near = (one for one in self.habits.values() if _FAR_QUICKER * one.call_seconds >= slowest)
        return max((one.calls_to_stall for one in near), default=0)

    def calls_after_renewal(self, side: int) -> int:
        return max(self.warmup_iterations, self.iterations, self.habits[side].cold_calls)


def warm_up(
    turns: Turns,
    pace: Pace | None,
    allowed: float = math.inf,
    *,
    is_steady: bool = False,
    is_brief: bool = False,
    uses_gpu: Callable[[], bool] = bool,
) -> Pace:
    """Bring the case to speed on each side, and find its pace unless that is known.

    A side's first process has a long run, of at most the `allowed` seconds. A case that `is_steady`
    has no slow start or stall of its own: it gets a brief look for its runtime's, and alone none.
    """
    habits, set_up = dict(pace.habits if pace else {}), 0.0
    for side in turns.sides:
        set_up = max(set_up, turns.ask(side, 1).seconds)
        if side in habits and is_brief and habits[side].call_seconds > _BRIEF_FEELS_THE_SWITCH:
            if habits[side].cold_calls:  # watching it get warm would take more calls than this
                turns.ask(side, habits[side].cold_calls)
        elif side in habits:
            habits[side] = long_run.warm_by(turns, side, habits[side])
        elif len(turns.sides) > 1 or not is_steady:
            habits[side] = long_run.habits_of(turns, side, 0 if is_steady else allowed, is_brief)
    if pace:
        if pace.iterations > 1 or pace.warmup_iterations:
            _come_to_speed(turns, pace.iterations)
        return pace._replace(habits=habits)
    iterations, seconds = min(_fitting_slice(turns, side) for side in turns.sides)
    start = max(handle.server.start_seconds for handle in turns.handles.values())
    pace = Pace(iterations, start_seconds=start, habits=habits, is_brief=is_brief)
    if seconds >= LONG_REQUEST:
        return pace
    _come_to_speed(turns, iterations)
    long = long_slice(iterations, seconds)
    if len(turns.sides) == 1:  # each request starts cold, and brief ones would cancel nothing
        return pace if is_steady else pace._replace(iterations=long)
    if start > LONGEST_CASE and uses_gpu():  # long turns cost little beside such a start
        length = TurnLength(long, long)
    elif is_brief and not uses_gpu():
        length = TurnLength(_untimed_if_brief(turns, iterations, seconds), iterations)
    else:
        cold = _warmup_slices(turns, iterations, seconds)
        stretch = max(cold // 2, 1)  # a turn has two slices, and times as much as it throws away
        brief = TurnLength(cold * iterations, stretch * iterations)
        length = lengthened(turns, brief, long, on_gpu=uses_gpu())
    untimed, timed, factor = length
    pace = pace._replace(iterations=timed, warmup_iterations=untimed, level_factor=factor)
    renew_every = _blocks_between_renewals(turns, pace, set_up, seconds * timed / iterations)
    return pace._replace(renew_every=renew_every)


def _come_to_speed(turns: Turns, iterations: int) -> None:
    """Untimed slices, until the requests' own durations stop falling."""
    before, last = math.inf, sum(turns.ask(side, iterations).seconds for side in turns.sides)
    deadline = time.perf_counter() + _LONGEST_WARM_UP
    while last < (1 - _WARM) * before and time.perf_counter() < deadline:
        before, last = last, sum(turns.ask(side, iterations).seconds for side in turns.sides)


def _fitting_slice(turns: Turns, side: int) -> tuple[int, float]:
    """A slice's iterations and seconds, found by doubling. A request's own cost does not count.

    A large such cost, as of a program's own warm-up, makes the slice up to twice as long.
    """
    fixed = turns.ask(side, 1).seconds
    if fixed > LONG_REQUEST:
        return 1, fixed
    fixed = min(fixed, turns.ask(side, 1).seconds)
    full = fixed + _FULL_ENOUGH * min(max(fixed / 2, _SLICE_SECONDS), 2 * _SLICE_SECONDS)
    iterations = 2
    while True:
        seconds = turns.ask(side, iterations).seconds
        if seconds >= full:  # two tries must agree: one may have been interrupted
            seconds = min(seconds, turns.ask(side, iterations).seconds)
        if seconds >= full or iterations >= MOST_ITERATIONS:
            break
        iterations *= 2
    return (1, fixed) if iterations == 2 and fixed > 2 * _SLICE_SECONDS else (iterations, seconds)


def _untimed_if_brief(turns: Turns, iterations: int, seconds: float) -> int:
    """One call, unless a slice's median hides the first, or a set-up before it warms the caches."""
    if iterations > 2 or seconds > _BRIEF_FEELS_THE_SWITCH:
        return 0
    taken = turns.ask(turns.awake, iterations)
    unit = conversion(turns.handles[turns.awake].listed.unit, "s") or math.inf
    return int(2 * iterations * taken.value * unit > taken.seconds)


def _warmup_slices(turns: Turns, iterations: int, seconds: float) -> int:
    """How many slices to leave untimed in each turn: one more than long turns show to be cold."""
    least, most = _WATCHED_SLICES
    length = min(max(round(_WATCHED_SECONDS / seconds), least), most)
    order = [side for side in turns.sides if side != turns.awake] + [turns.awake]
    offsets: list[list[float]] = []  # of each turn's slices from its last ones
    for side in order * 2:
        values = [turns.ask(side, iterations).value for _ in range(length)]
        level = median(values[-max(length // 3, 2) :])
        offsets.append([value / level - 1 if level else 0.0 for value in values])
        if len(offsets) > 1 and not _cold_slices(offsets):
            # The median of one or two calls does not hide the first, which is never quite warm.
            return int(iterations <= 2 and seconds < FEELS_THE_SWITCH)
    return 1 + _cold_slices(offsets)


def _cold_slices(offsets: Sequence[Sequence[float]]) -> int:
    """How many at the start are off in all turns but one, by more than later slices differ."""
    steps = [abs(b - a) for own in offsets for a, b in pairwise(own[len(own) // 2 :])]
    least = max(_WARM, _OF_NOISE * median(steps))
    ordered = map(sorted, zip(*offsets, strict=True))
    return len([*takewhile(lambda each: each[1] > least or each[-2] < -least, ordered)])


def _blocks_between_renewals(turns: Turns, pace: Pace, set_up: float, seconds: float) -> int:
    """Enough that renewing takes no longer than measuring; 0 if it is not offered, or too dear.

    A set-up also lives for enough calls to reach a stall that it counts towards, such as a flush.
    """
    cold = max(one.cold_seconds for one in pace.habits.values())
    if not turns.all_take(RENEW) or set_up > LONGEST_CASE or cold >= LONG_REQUEST:
        return 0
    costs = []
    for side in turns.sides:
        costs.append(cold + turns.ask(side, 1, RENEW).seconds)
        long_run.warm_by(turns, side, pace.habits[side])
    calls = max(ENOUGH_CALLS, pace.calls_to_stall)
    slices = max(min(costs) / seconds, calls / pace.iterations)
    return math.ceil(slices / 2) if min(costs) < LONG_REQUEST else 0
