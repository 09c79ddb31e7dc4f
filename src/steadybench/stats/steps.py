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
# Rows are fitted together until their costs, one for each point and level, are this many.
_MOST_COSTS = 2**20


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


class _Ranking:
    """Values that are sorted again and again, which is far quicker by their ranks."""

    def __init__(self, values: Floats) -> None:
        order = np.argsort(values)
        self.values, self._ordered, self._ranks = values, values[order], np.empty_like(order)
        self._ranks[order] = np.arange(len(values))

    def sorted_within(self, groups: Integers) -> Floats:
        """`groups` never falls."""
        offsets = groups * len(groups)
        return self._ordered[np.sort(offsets + self._ranks) - offsets]


def fit_steps(
    table: Floats, floor_share: Floats | float = 1.0, noise: Floats | None = None
) -> StepFit:
    """The steps of each row. No row may be empty. Each has its share of the usual least noise.

    Assumes that noise is alike along a row and that successive runs are about independent; a
    slow drift comes out as a staircase. Time grows with the square of the width.
    `noise` saves the work if `noise_of` has been called on the table.
    """
    present = ~np.isnan(table)
    least = np.maximum(np.full(len(table), LEAST_NOISE) * floor_share, ROUNDING)
    noise = np.maximum(noise_of(table) if noise is None else noise, least)
    values, rows = table[present], np.nonzero(present)[0]
    first, ranking = np.diff(rows, prepend=-1) > 0, _Ranking(values)
    scaled, batch = table / noise[:, None], max(_MOST_COSTS // table.shape[1] ** 2, 1)
    proposed = [_proposals(scaled[at : at + batch]) for at in range(0, len(table), batch)]
    starts = np.flatnonzero(np.concatenate(proposed)[present] | first)
    most = _CLIP * noise[rows]
    while True:
        row = rows[starts]
        stretches = _measure(ranking, starts, rows, most, least)
        strength = np.where(first[starts], np.inf, _strength(stretches))
        order = np.lexsort((strength, row))
        weakest = order[first[starts]]  # both are in the order of the rows
        if not (weak := weakest[strength[weakest] < 1]).size:
            break
        starts = np.delete(starts, weak)
    edges = np.append(starts, len(values))
    # A step is placed between its neighbours, so each row's first goes before its second.
    nth = np.arange(len(starts)) - np.flatnonzero(first[starts])[row]
    for number in range(1, nth.max() + 1):
        at = np.flatnonzero(nth == number)
        edges[at] = _places(values, edges, stretches, at)
    fit = StepFit(
        np.zeros_like(present), np.full_like(table, np.nan), np.zeros(table.shape, np.intp)
    )
    begins = np.zeros_like(first)
    begins[edges[:-1]] = True
    fit.begins[present] = begins & ~first
    fit.level[present] = np.repeat(stretches.level, np.diff(edges))
    fit.length[present] = np.repeat(np.diff(edges), np.diff(edges))
    return fit


def _proposals(scaled: Floats) -> Flags:
    """The steps of the cheapest fit whose levels are values of the row, by Viterbi's method."""
    points = np.ascontiguousarray(scaled.T)
    # By point, level and row. Before a row begins every level costs the same, so the padding
    # proposes nothing.
    cost = points - points[:, None]
    is_near = np.square(cost, out=cost) < _FAR**2
    np.fmin(cost, _POINT_COST, out=cost)
    cost += ~is_near
    fresh = np.empty_like(points)  # the cost of the best fit up to a point, and a step after it
    for at in range(len(points) - 1):
        np.add(np.minimum.reduce(cost[at]), _STEP_COST, out=fresh[at])
        cost[at + 1] += np.minimum(cost[at], fresh[at])
    steps, places = np.zeros(scaled.shape, np.bool_), np.arange(1, len(points))[:, None]
    rows, end = np.arange(len(scaled)), np.full(len(scaled), len(points) - 1)
    while rows.size:
        level = cost[end, :, rows].argmin(axis=1)
        began = (cost[:-1, level, rows] > fresh[:-1, rows]) & (places <= end)
        start = (began * places).max(axis=0, initial=0)
        steps[rows, start] = True
        rows, end = rows[start > 0], start[start > 0] - 1
    return steps


def _measure(
    ranking: _Ranking, starts: Integers, rows: Integers, most: Floats, least: Floats
) -> _Stretches:
    """`rows` and `most`, the furthest that it counts as being from its level, are of each value."""
    values, row = ranking.values, rows[starts]
    length = np.append(starts[1:], len(values)) - starts
    ordered = ranking.sorted_within(np.arange(len(starts)).repeat(length))
    middle = (ordered[starts + (length - 1) // 2] + ordered[starts + length // 2]) / 2
    offsets = np.minimum(np.maximum(values - middle.repeat(length), -most), most)
    mean = np.add.reduceat(offsets, starts) / length
    squares = np.bincount(rows, (offsets - mean.repeat(length)) ** 2)
    scatter = np.sqrt(squares / np.maximum(np.bincount(row, length - 1), 1))
    return _Stretches(middle + mean, length, np.maximum(scatter, least)[row])


def _strength(stretches: _Stretches) -> Floats:
    """For the step into each stretch, its evidence as a share of what a step needs."""
    level, length, scatter = stretches
    previous = np.arange(-1, len(level) - 1)
    size, before = np.abs(level - level[previous]), length[previous]
    error, shorter = scatter * np.sqrt(1 / before + 1 / length), np.minimum(before, length)
    brief = np.minimum(np.maximum(before, length), _BRIEF_DEVIATIONS) * scatter
    needed = np.maximum(STEP_ERRORS * error, np.where(shorter < ENOUGH_RUNS, brief, 0))
    strength: Floats = size / needed
    return np.where(shorter < FEWEST_RUNS, np.minimum(strength, 0.99), strength)


def _places(values: Floats, edges: Integers, stretches: _Stretches, at: Integers) -> Integers:
    """Where the stretches `at` begin: the place that is likeliest to be right or nearly so."""
    start, last = edges[at - 1, None], edges[at + 1, None] - 1
    cells = start + np.arange((last - start).max())
    is_inside, around = cells < last, values[np.minimum(cells, last)]
    levels = np.stack([stretches.level[at - 1, None], stretches.level[at, None]])
    distances = (around - levels) / stretches.scatter[at, None]
    old, new = np.log1p(distances**2 / DEGREES_OF_FREEDOM)
    evidence = np.cumsum(new - old, axis=1) * (DEGREES_OF_FREEDOM + 1) / 2
    evidence[~is_inside] = -np.inf
    width, likelihood = cells.shape[1], np.zeros((len(at), cells.shape[1] + 4))
    likelihood[:, 2:-2] = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    worth = sum(share * likelihood[:, n : n + width] for n, share in enumerate(_NEARNESS))
    places: Integers = start[:, 0] + 1 + np.where(is_inside, worth, -1).argmax(axis=1)
    return places
