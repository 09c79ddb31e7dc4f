"""Where a row of commits steps, each of which was measured beside the same reference.

Unlike a night's run, such a value has an error of its own, from its pairs. So one commit can show
a level, and a step can be at either end or next to another. Assumes independent errors.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import APART, ENOUGH_RUNS
from steadybench.stats.steps import STEP_ERRORS
from steadybench.stats.table import Flags, Floats

# A step may as well be at any place that fits worse by fewer squared errors than this.
_AS_LIKELY = 9.0
# The median distance between two values of normal noise, in its standard deviations.
_MEDIAN_JUMP = 0.954
# Builds also differ by chance, which no pair shows. But most commits of a thin sample may differ in
# earnest, so no more of their scatter than this is put down to chance.
_MOST_CHANCE = 0.01


class CommitStep(NamedTuple):
    """Places count the row's values. Levels are logarithms."""

    start: int  # the likeliest first value of the new level
    last_before: int  # the last that is surely at the old level
    first_after: int  # the first that is surely at the new one
    before: float
    after: float
    is_sure: bool  # far outside the errors, and each level was measured more than once


def errors_among(logs: Floats, own: Floats, repeated: Flags, least: float) -> Floats:
    """Each value's whole error. A few pairs may agree by luck, so none is under the usual one."""
    single = np.where(repeated, math.sqrt(2), 1.0)
    pooled = np.maximum(own, np.median(own * single) / single)
    chance = np.median(np.abs(np.diff(logs))) / _MEDIAN_JUMP if len(logs) > ENOUGH_RUNS else 0.0
    errors: Floats = np.maximum(np.hypot(pooled, least), min(chance, _MOST_CHANCE))
    return errors


def steps_among(logs: Floats, errors: Floats, repeated: Flags) -> list[CommitStep]:
    """The steps of the best weighted fit, in which each costs `APART` errors, squared."""
    weights, steps = errors**-2, []
    edges = _edges(logs - logs[0], weights)
    for (first, start), (_, stop) in pairwise(pairwise(edges)):
        sides = slice(first, start), slice(start, stop)
        before, after = (float(np.average(logs[s], weights=weights[s])) for s in sides)
        error = math.sqrt(sum(1 / weights[side].sum() for side in sides))
        inner = slice(first, stop - 1)
        costs = np.cumsum(
            weights[inner] * ((logs[inner] - before) ** 2 - (logs[inner] - after) ** 2)
        )
        likely = first + np.flatnonzero(costs < costs[start - first - 1] + _AS_LIKELY)
        is_repeated = all(len(logs[side]) > 1 or repeated[side].all() for side in sides)
        is_sure = is_repeated and abs(after - before) > STEP_ERRORS * error
        steps.append(CommitStep(start, int(likely[0]), int(likely[-1]) + 1, before, after, is_sure))
    return steps


def _edges(logs: Floats, weights: Floats) -> list[int]:
    """Where each level begins, and then the row's end: optimal partitioning by least squares."""
    total, sums = (np.append(0.0, np.cumsum(each)) for each in (weights, weights * logs))
    gains, began = np.zeros(len(logs) + 1), [0]
    for stop in range(1, len(logs) + 1):
        each = gains[:stop] + (sums[stop] - sums[:stop]) ** 2 / (total[stop] - total[:stop])
        began.append(int(each.argmax()))
        gains[stop] = each.max() - APART**2
    edges = [len(logs)]
    while edges[-1]:
        edges.append(began[edges[-1]])
    return edges[::-1]
