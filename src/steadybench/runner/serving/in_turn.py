"""Implementations that take turns in one process, in slices of about equal time.

`benchmarks/versus.py` scores the constants.
"""

import math
import random
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.model.result import Result
from steadybench.runner.serving import blocks, long_run
from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.long_run import Asker, Habits
from steadybench.runner.serving.pace import FEELS_THE_SWITCH

_SLICE_SECONDS = 0.001
# Calls within this factor of the slowest of their kind are as many to a slice, and so are timed
# alike: in batches of one size, with the same share of cold calls.
_ALIKE = 2
# The median of so many calls hides the first, which finds the caches as a rival has left them.
_HIDES_THE_FIRST = 3
# A kernel of so many nanoseconds may draw a GPU's full power, which it allows for about 0.1 s.
_HEAVY, _HEAVY_RUN, _REST = 100_000, 0.3, 0.1
_LONG_RUNS_SHARE = 0.3  # of a budget
_LIGHT_RUN = 0.025  # seconds for any other kernel, as in triton.testing.do_bench


class Level(NamedTuple):
    """What one implementation gave in a round."""

    value: float
    mean: float | None
    log_ratio: float | None  # to the first that took part, slice by slice


def long_run_of(budget: float | None, implementations: int) -> float | None:
    """The most seconds of each one's long run, if the user has given a budget."""
    return budget and _LONG_RUNS_SHARE * budget / implementations


def habits_in_turn(
    asker: Asker,
    known: Mapping[int, Habits],
    sides: Sequence[int],
    allowed: float | None,
    *,
    on_gpu: bool,
) -> dict[int, Habits]:
    """Brings each to speed. One that is not `known` from an earlier process has a long run."""
    habits, is_hot = {}, False
    for side in sides:
        if side in known:
            habits[side] = long_run.warm_by(asker, side, known[side])
            continue
        is_heavy = on_gpu and asker.ask(side, 1).value >= _HEAVY
        usual = _HEAVY_RUN if is_heavy else _LIGHT_RUN if on_gpu else long_run.SHORTEST
        seconds = allowed or usual
        if is_heavy and is_hot and seconds >= usual:
            time.sleep(_REST)  # so that its run also begins with a burst
        habits[side] = long_run.habits_of(asker, side, seconds, least=min(seconds, usual))
        is_hot = is_heavy
    return habits


def take_turns(
    asker: Asker, habits: Mapping[int, Habits], seconds: float, order: random.Random
) -> dict[int, Level]:
    """Blocks for about `seconds`. Each has all in a random order, and then in its reverse."""
    calls = _calls_of_slices(habits)
    taken: dict[int, list[Slice]] = {side: [] for side in habits}
    deadline = time.perf_counter() + seconds
    while True:
        sides = order.sample(list(habits), len(habits))
        for side in (*sides, *reversed(sides)):
            taken[side].append(asker.ask(side, calls[side]))
        has_met_stalls = all(
            len(taken[side]) * calls[side] >= one.calls_to_stall for side, one in habits.items()
        )
        if has_met_stalls and time.perf_counter() >= deadline:
            break
    first = taken[min(taken)]
    return {
        side: Level(
            blocks.value_of(own), blocks.mean_of(own, calls[side]), blocks.log_ratio(first, own)
        )
        for side, own in taken.items()
    }


def with_level(result: Result, level: Level, first: Level | None) -> Result:
    """An implementation's result, with its ratio to the first's in the same round."""
    own = result.implementation
    if not (own and first) or own.is_first or level.log_ratio is None:
        return result
    means = (level.mean or 0.0) * first.value, (first.mean or 0.0) * level.value
    shifts = (math.log(means[0] / means[1]),) if min(means) > 0 else ()
    own = structs.replace(own, log_ratios=(level.log_ratio,), mean_shifts=shifts)
    return structs.replace(result, implementation=own)


def _calls_of_slices(habits: Mapping[int, Habits]) -> dict[int, int]:
    calls, slowest = {}, math.inf
    for side in sorted(habits, key=lambda side: -habits[side].call_seconds):
        if _ALIKE * (seconds := habits[side].call_seconds) < slowest:
            slowest = seconds
        least = _HIDES_THE_FIRST if slowest < FEELS_THE_SWITCH else 1
        calls[side] = min(max(round(_SLICE_SECONDS / slowest), least), long_run.MOST_ITERATIONS)
    return calls
