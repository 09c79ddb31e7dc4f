"""Where series step from one level to another.

A generous piecewise-constant fit proposes steps, the weak ones are merged away, and each that
is left is moved to its likeliest place. All of it runs on many series at once.
`benchmarks/steps.py` scores the constants.
"""

from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import DEGREES_OF_FREEDOM, ENOUGH_RUNS, LEAST_NOISE, ROUNDING, noise_of
from steadybench.stats.table import Flags, Floats, Integers

# In the fit a point costs its squared distance from the level, in deviations, up to this. So no
# outlier is worth a step, however wild.
_POINT_COST, _STEP_COST = 3.0, 6.5
# A point this many deviations away costs one more, so that three at an end of a row, or five
# within it, pay for a large step.
_FAR = 10.0
# A step must be this many standard errors. The best of all places in pure noise reaches about
# 3.5; real series also wander.
STEP_ERRORS = 5.5
# A level of fewer than ENOUGH_RUNS is more often a bad few nights than a change, so it must be
# a deviation away for each run of the level beside it, up to this many.
FEWEST_RUNS, _BRIEF_DEVIATIONS = 3, 20
# Levels and their scatter count a point as at most this many deviations away.
_CLIP = 2.0
# What a place is worth when the step is there, or one or two runs from it.
_NEARNESS = (1.0, 1.05, 1.1, 1.05, 1.0)


class StepFit(NamedTuple):
    """A value for each cell of a table."""

    begins: Flags  # the first point of a new level
    level: Floats
    length: Integers  # of the stretch at that level


class _Stretches(NamedTuple):
    """A value for each stretch between steps."""

    level: Floats
    length: Integers
    scatter: Floats  # of its whole row, about the levels


def fit_steps(table: Floats, floor_share: Floats | float = 1.0) -> StepFit:
    """The steps of each row. No row may be empty. Each has its share of the usual least noise.

    Assumes that noise is alike along a row and that successive runs are about independent; a
    slow drift comes out as a staircase. Time grows with the square of the width.
    """
    present = ~np.isnan(table)
    least = np.maximum(np.full(len(table), LEAST_NOISE) * floor_share, ROUNDING)
    noise = np.maximum(noise_of(table), least)
    values, rows = table[present], np.nonzero(present)[0]
    first = np.diff(rows, prepend=-1) > 0
    starts = np.flatnonzero(_proposals(table / noise[:, None])[present] | first)
    while True:
        row = rows[starts]
        stretches = _measure(values, starts, row, noise, least)
        strength = np.where(first[starts], np.inf, _strength(stretches))
        order = np.lexsort((strength, row))
        weakest = order[np.diff(row[order], prepend=-1) > 0]
        if not (weak := weakest[strength[weakest] < 1]).size:
            break
        starts = np.delete(starts, weak)
    edges = np.append(starts, len(values))
    for at in np.flatnonzero(~first[starts]):
        around = values[edges[at - 1] : edges[at + 1]]
        place = _place(around, stretches.level[at - 1 : at + 1], stretches.scatter[at])
        edges[at] = edges[at - 1] + place
    fit = StepFit(
        np.zeros_like(present), np.full_like(table, np.nan), np.zeros(table.shape, np.intp)
    )
    fit.begins[present] = np.isin(np.arange(len(values)), edges) & ~first
    fit.level[present] = np.repeat(stretches.level, np.diff(edges))
    fit.length[present] = np.repeat(np.diff(edges), np.diff(edges))
    return fit


def _proposals(scaled: Floats) -> Flags:
    """The steps of the cheapest fit whose levels are values of the row, by Viterbi's method."""
    rows, width = np.arange(len(scaled)), scaled.shape[1]
    # Before a row begins every level costs the same, so the padding proposes nothing.
    cost, began = np.zeros_like(scaled), np.zeros(scaled.shape, np.intp)
    last_step = np.zeros_like(began)
    for column in range(width):
        fresh = cost.min(axis=1, keepdims=True) + _STEP_COST
        began[cost > fresh] = column
        distance = (scaled - scaled[:, column, None]) ** 2
        point = np.where(distance < _FAR**2, np.minimum(distance, _POINT_COST), _POINT_COST + 1)
        cost = np.minimum(cost, fresh) + point
        last_step[:, column] = began[rows, cost.argmin(axis=1)]
    steps, at = np.zeros(scaled.shape, np.bool_), last_step[:, -1]
    while at.any():
        steps[rows, at] = True
        at = last_step[rows, np.maximum(at - 1, 0)]
    return steps


def _measure(
    values: Floats, starts: Integers, row: Integers, noise: Floats, least: Floats
) -> _Stretches:
    length = np.diff(starts, append=len(values))
    stretch = np.repeat(np.arange(len(starts)), length)
    ordered = values[np.lexsort((values, stretch))]
    middle = (ordered[starts + (length - 1) // 2] + ordered[starts + length // 2]) / 2
    most = _CLIP * noise[row[stretch]]
    offsets = np.clip(values - middle[stretch], -most, most)
    mean = np.add.reduceat(offsets, starts) / length
    squares = np.bincount(row[stretch], (offsets - mean[stretch]) ** 2)
    scatter = np.sqrt(squares / np.maximum(np.bincount(row, length - 1), 1))
    return _Stretches(middle + mean, length, np.maximum(scatter, least)[row])


def _strength(stretches: _Stretches) -> Floats:
    """For the step into each stretch, its evidence as a share of what a step needs."""
    level, length, scatter = stretches
    size, before = np.abs(level - np.roll(level, 1)), np.roll(length, 1)
    error, shorter = scatter * np.sqrt(1 / before + 1 / length), np.minimum(before, length)
    brief = np.minimum(np.maximum(before, length), _BRIEF_DEVIATIONS) * scatter
    needed = np.maximum(STEP_ERRORS * error, np.where(shorter < ENOUGH_RUNS, brief, 0))
    strength: Floats = size / needed
    return np.where(shorter < FEWEST_RUNS, np.minimum(strength, 0.99), strength)


def _place(values: Floats, levels: Floats, scatter: float) -> int:
    """Where the second level begins: the place that is likeliest to be right or nearly so."""
    old, new = np.log1p(((values - levels[:, None]) / scatter) ** 2 / DEGREES_OF_FREEDOM)
    evidence = np.cumsum(new - old)[:-1] * (DEGREES_OF_FREEDOM + 1) / 2
    return 1 + int(np.convolve(np.exp(evidence - evidence.max()), _NEARNESS)[2:-2].argmax())
