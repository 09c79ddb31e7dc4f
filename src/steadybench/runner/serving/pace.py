"""How a served case is cut into slices. It is found in the first round, and kept for all.

A slice is one request for some iterations. A turn is all that a side does between two switches.
"""

import math
import time
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from steadybench.model.metrics import median
from steadybench.runner.serving.protocol import RENEW
from steadybench.runner.serving.turns import Turns

# A slice's length: long enough to pay for the switch, and shorter than most disturbances. Doubling
# the iterations stops at this share of it, so that slices are of that length on average.
_SLICE_SECONDS, _FULL_ENOUGH = 0.001, 0.7
_MOST_ITERATIONS = 2**23  # for a program that ignores their number
# A request of so many seconds is too dear to repeat, and hardly notices that it starts cold.
_LONG_REQUEST = 0.05
ENOUGH_CALLS = 64  # so many show a call that stalls now and then
# Warming up a process goes on while each slice gains this much on the last, up to these seconds.
_GAINING, _LONGEST_WARM_UP = 0.04, 0.2

# Warming up a turn. One that is watched for it has this many slices, as far as these seconds allow.
_WATCHED_SLICES, _WATCHED_SECONDS = (4, 16), 0.02
# A slice is warm this near to the level of a long turn, or within so many of its usual steps.
_WARM, _OF_NOISE = 0.02, 2.5
_FEELS_THE_SWITCH = 0.01  # seconds; a cold start costs a longer call less than `_WARM`

# Brief slices. Those of so many iterations are tried at a part of their length, for so many turns:
# with fewer there is nothing to cut, and shorter calls come in batches.
_MAY_BE_SHORTENED, _SHORTER, _TRIAL_TURNS = range(3, 65), 4, 16
_NEARLY_WARM = 0.15  # if a turn's first is further off, they would time the switch and not the case

# Renewal is not tried after a first set-up of so many seconds, though that includes compiling.
_HOPELESS_SET_UP = 1.0


class Pace(NamedTuple):
    iterations: int  # of a slice
    warmup_iterations: int = 0  # untimed, after another side's turn has left the caches cold
    renew_every: int = 0  # blocks between fresh set-ups; 0: never
    start_seconds: float = 0.0  # of the first round's programs, which started with no others
    brief_iterations: int = 0  # of shorter slices for the ratio; they are too cold for a value

    def in_brief_slices(self) -> "Pace":
        if not (few := self.brief_iterations):
            return self
        return Pace(few, renew_every=self.renew_every * self.iterations // few)


def warm_up(turns: Turns, pace: Pace | None) -> Pace:
    """Bring the case to speed on each side, and find its pace unless that is known."""
    if pace and (pace.iterations > 1 or pace.warmup_iterations):
        _come_to_speed(turns, pace.iterations)
        return pace
    set_up = max(turns.ask(side, 1).seconds for side in turns.sides)
    if pace:
        return pace
    iterations, seconds = min(_fitting_slice(turns, side) for side in turns.sides)
    start = max(handle.server.start_seconds for handle in turns.handles.values())
    if seconds < _LONG_REQUEST:
        _come_to_speed(turns, iterations)
    if seconds >= _LONG_REQUEST or len(turns.sides) == 1:
        return Pace(iterations, start_seconds=start)
    untimed = _warmup_slices(turns, iterations, seconds)
    brief = _brief_iterations(turns, iterations, seconds) if iterations in _MAY_BE_SHORTENED else 0
    stretch = max(untimed // 2, 1)  # a turn has two slices, and times as much as it throws away
    renew_every = _blocks_between_renewals(turns, set_up, stretch * iterations, stretch * seconds)
    return Pace(stretch * iterations, untimed * iterations, renew_every, start, brief)


def _come_to_speed(turns: Turns, iterations: int) -> None:
    """Untimed slices, until the requests' own durations stop falling."""
    before, last = math.inf, sum(turns.ask(side, iterations).seconds for side in turns.sides)
    deadline = time.perf_counter() + _LONGEST_WARM_UP
    while last < (1 - _GAINING) * before and time.perf_counter() < deadline:
        before, last = last, sum(turns.ask(side, iterations).seconds for side in turns.sides)


def _fitting_slice(turns: Turns, side: int) -> tuple[int, float]:
    """A slice's iterations and seconds, found by doubling. A request's own cost does not count.

    A large such cost, as of a program's own warm-up, makes the slice up to twice as long.
    """
    fixed = turns.ask(side, 1).seconds
    if fixed > _LONG_REQUEST:
        return 1, fixed
    fixed = min(fixed, turns.ask(side, 1).seconds)
    full = fixed + _FULL_ENOUGH * min(max(fixed / 2, _SLICE_SECONDS), 2 * _SLICE_SECONDS)
    iterations = 2
    while True:
        seconds = turns.ask(side, iterations).seconds
        if seconds >= full:  # two tries must agree: one may have been interrupted
            seconds = min(seconds, turns.ask(side, iterations).seconds)
        if seconds >= full or iterations >= _MOST_ITERATIONS:
            break
        iterations *= 2
    return (1, fixed) if iterations == 2 and fixed > 2 * _SLICE_SECONDS else (iterations, seconds)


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
            return int(iterations <= 2 and seconds < _FEELS_THE_SWITCH)
    return 1 + _cold_slices(offsets)


def _cold_slices(offsets: Sequence[Sequence[float]]) -> int:
    """How many at the start are off in all turns but one, by more than later slices differ."""
    steps = [abs(b - a) for own in offsets for a, b in pairwise(own[len(own) // 2 :])]
    least = max(_WARM, _OF_NOISE * median(steps))
    ordered = map(sorted, zip(*offsets, strict=True))
    return len([*takewhile(lambda each: each[1] > least or each[-2] < -least, ordered)])


def _brief_iterations(turns: Turns, iterations: int, seconds: float) -> int:
    """Those of a shorter slice, if a trial shows it to be noisy, nearly warm and quicker; or 0.

    On a restless machine neighbouring slices differ alike at any length, so more of them gain.
    """
    few = max(iterations // _SHORTER, 1)
    order = turns.sides * (_TRIAL_TURNS // len(turns.sides) + 1)
    trials = [[turns.ask(side, few) for _ in range(3)] for side in order][1:]
    if any(one.value <= 0 for trial in trials for one in trial):
        return 0
    cold = median([first.value / last.value - 1 for first, _, last in trials])
    noise = median([abs(second.value / last.value - 1) for _, second, last in trials])
    short = median([last.seconds for *_, last in trials])
    return few if noise > _WARM and abs(cold) < _NEARLY_WARM and short < seconds / 2 else 0


def _blocks_between_renewals(turns: Turns, set_up: float, iterations: int, seconds: float) -> int:
    """Enough that renewing takes no longer than measuring; 0 if it is not offered, or too dear.

    A set-up also lives for enough calls to reach a stall that it counts towards, such as a flush.
    """
    if not turns.all_take(RENEW) or set_up > _HOPELESS_SET_UP:
        return 0
    cost = min(turns.ask(side, 1, RENEW).seconds for side in turns.sides)
    slices = max(cost / seconds, ENOUGH_CALLS / iterations)
    return math.ceil(slices / 2) if cost < _LONG_REQUEST else 0
