"""How a served case is cut into slices. It is found in the first round, and kept for all."""

import math
import time
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from steadybench.model.metrics import median
from steadybench.runner.serving.protocol import RENEW
from steadybench.runner.serving.turns import Turns

# Long enough to pay for the switch, and shorter than most things that disturb a machine.
SLICE_SECONDS = 0.001
_MOST_ITERATIONS = 2**23
# A request that takes longer is not tried twice, and hardly notices that it starts cold.
_LONG_CALL = 0.05
# A program's own cost for each request, such as its warm-up, stretches a slice by half of itself,
# up to this length.
_LONGEST_STRETCH = 0.002
# A process is coming to speed while each slice gains this much on the last, up to these seconds.
_GAINING, _LONGEST_WARM_UP = 0.04, 0.2
# A turn in which to watch a case get warm has this many slices, as far as these seconds allow.
_WATCHED_SLICES, _WATCHED_SECONDS = (4, 16), 0.02
# A slice is warm this near to the level of a long turn, or within so many of its usual steps.
_WARM, _OF_NOISE = 0.02, 2.5
_FEELS_THE_SWITCH = 0.01  # seconds; a cold start costs a longer call less than that
# Slices of so many iterations are tried at a part of their length. Briefer calls come in batches.
_MAY_BE_SHORTENED, _SHORTER, _TRIAL_TURNS, _NEARLY_WARM = range(3, 65), 4, 16, 0.15
_DEAREST_RENEWAL = 0.05  # seconds
ENOUGH_CALLS = 64  # so many show a call that stalls now and then


class Pace(NamedTuple):
    iterations: int  # of a slice
    warmup_iterations: int = (
        0  # untimed iterations after another side's turn, which has left the caches cold
    )
    renew_every: int = 0  # blocks between fresh set-ups; 0: never
    start_seconds: float = 0.0  # of the first round's programs, which started with no others
    brief: int = 0  # iterations of shorter slices, for the ratio; they are too cold for a level

    def briefly(self) -> "Pace":
        if not self.brief:
            return self
        return Pace(self.brief, renew_every=self.renew_every * self.iterations // self.brief)


def warm_up(turns: Turns, pace: Pace | None) -> Pace:
    """Bring the case to speed, and find its pace unless that is known."""
    if pace and (pace.iterations > 1 or pace.warmup_iterations):
        _come_to_speed(turns, pace.iterations)
        return pace
    set_up = max(turns.ask(side, 1).seconds for side in turns.sides)
    if pace:
        return pace
    iterations, seconds = min(_fitting_slice(turns, side) for side in turns.sides)
    start = max(handle.server.start_seconds for handle in turns.handles.values())
    if seconds >= _LONG_CALL:
        return Pace(iterations, start_seconds=start)
    _come_to_speed(turns, iterations)
    if len(turns.sides) == 1:
        return Pace(iterations, start_seconds=start)
    lead = _lead(turns, iterations, seconds)
    brief = _brief(turns, iterations, seconds) if iterations in _MAY_BE_SHORTENED else 0
    stretch = max(lead // 2, 1)  # a turn has two slices, and times as much as it throws away
    renew_every = _renewal(turns, set_up, stretch * iterations, stretch * seconds)
    return Pace(stretch * iterations, lead * iterations, renew_every, start, brief)


def _come_to_speed(turns: Turns, iterations: int) -> None:
    """By the requests' own durations, which fall whichever way the values count."""
    before, last = math.inf, sum(turns.ask(side, iterations).seconds for side in turns.sides)
    deadline = time.perf_counter() + _LONGEST_WARM_UP
    while last < (1 - _GAINING) * before and time.perf_counter() < deadline:
        before, last = last, sum(turns.ask(side, iterations).seconds for side in turns.sides)


def _fitting_slice(turns: Turns, side: int) -> tuple[int, float]:
    """Iterations and seconds. They grow until, beyond the cost of a request, they fill a slice."""
    fixed = turns.ask(side, 1).seconds
    if fixed > _LONG_CALL:
        return 1, fixed
    fixed = min(fixed, turns.ask(side, 1).seconds)
    length = min(max(fixed / 2, SLICE_SECONDS), _LONGEST_STRETCH)
    iterations = 2
    while True:
        seconds = turns.ask(side, iterations).seconds
        if seconds - fixed >= 0.7 * length:  # two tries must agree: one may have been interrupted
            seconds = min(seconds, turns.ask(side, iterations).seconds)
        if seconds - fixed >= 0.7 * length or iterations >= _MOST_ITERATIONS:
            break
        iterations *= 2
    return (1, fixed) if iterations == 2 and fixed > 2 * SLICE_SECONDS else (iterations, seconds)


def _lead(turns: Turns, iterations: int, seconds: float) -> int:
    """One slice more than a turn takes to come near the level that it has in the end."""
    least, most = _WATCHED_SLICES
    length = min(max(round(_WATCHED_SECONDS / seconds), least), most)
    order = [side for side in turns.sides if side != turns.awake] + [turns.awake]
    courses: list[list[float]] = []
    for side in order * 2:
        values = [turns.ask(side, iterations).value for _ in range(length)]
        level = median(values[-max(length // 3, 2) :])
        courses.append([value / level - 1 if level else 0.0 for value in values])
        if len(courses) > 1 and not _cold_slices(courses):
            # The median of one or two calls does not hide the first, which is never quite warm.
            return int(iterations <= 2 and seconds < _FEELS_THE_SWITCH)
    return 1 + _cold_slices(courses)


def _cold_slices(courses: Sequence[Sequence[float]]) -> int:
    """Those at the start that are off in all turns but one, by more than later ones differ."""
    steps = [abs(b - a) for own in courses for a, b in pairwise(own[len(own) // 2 :])]
    least = max(_WARM, _OF_NOISE * median(steps))
    ordered = map(sorted, zip(*courses, strict=True))
    return len([*takewhile(lambda each: each[1] > least or each[-2] < -least, ordered)])


def _brief(turns: Turns, iterations: int, seconds: float) -> int:
    """On a restless machine neighbouring slices differ alike at any length, so short ones gain."""
    few = max(iterations // _SHORTER, 1)
    order = [*turns.sides] * (_TRIAL_TURNS // len(turns.sides) + 1)
    trials = [[turns.ask(side, few) for _ in range(3)] for side in order][1:]
    if any(one.value <= 0 for trial in trials for one in trial):
        return 0
    cold = median([first.value / last.value - 1 for first, _, last in trials])
    noise = median([abs(second.value / last.value - 1) for _, second, last in trials])
    short = median([last.seconds for *_, last in trials])
    gains = noise > _WARM and abs(cold) < _NEARLY_WARM and short < seconds / 2
    return few if gains else 0


def _renewal(turns: Turns, set_up: float, iterations: int, seconds: float) -> int:
    """Renewing takes no longer than the measuring between two renewals.

    A set-up lives for enough calls to reach a stall that it counts towards, such as a flush.
    """
    if not turns.all_take(RENEW) or set_up > 20 * _DEAREST_RENEWAL:
        return 0
    cost = min(turns.ask(side, 1, RENEW).seconds for side in turns.sides)
    slices = max(cost / seconds, ENOUGH_CALLS / iterations)
    return math.ceil(slices / 2) if cost < _DEAREST_RENEWAL else 0
