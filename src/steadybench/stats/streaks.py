"""Whether the last few values of each series agree on a new level, before that counts as a step.

Assumes that successive runs are about independent, but for lone spikes.
`benchmarks/open_regressions.py` scores the constants.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadybench.model.metrics import median
from steadybench.stats.history import Histories, noise_between_runs
from steadybench.stats.noise import APART, ENOUGH_RUNS, HABIT
from steadybench.stats.steps import STEP_ERRORS
from steadybench.stats.table import Flags, Floats, Integers, last, relative, row_medians, trailing

_LONGEST = 8  # a longer streak that matters is found as a step
# The standard errors that a streak needs. Two runs may both be outliers, and need those of a step.
_ERRORS = 3.4
# Each run of a streak must show this share of it, or stand apart. One in ENOUGH_RUNS is excused.
_SHARE = 0.4


class Stage(NamedTuple):
    age: int  # how many runs from the end it begins
    before: float
    after: float


def stages_of(level: float, streak: Sequence[float], noise: float) -> list[Stage]:
    """A streak, cut where all that follows is much further still. `noise` is in its unit."""
    away = [abs(value - level) for value in streak]
    for at in range(1, len(streak)):
        near, far = max(away[:at]), min(away[at:])
        if near < _SHARE * far and far - near > APART * noise:
            first = median(streak[:at])
            if abs(first - level) < APART * noise / math.sqrt(at):
                return stages_of(level, streak[at:], noise)
            return [Stage(len(streak), level, first), *stages_of(first, streak[at:], noise)]
    return [Stage(len(streak), level, median(streak))]


def streaks_of(histories: Histories, stretch: Integers) -> Integers:
    """For each row, how many of its latest values agree on a new level; 0 if none do.

    `stretch` is how many values have come since the row's last step. The older ones give the level.
    """
    table, _ = relative(histories.table)
    best, length = np.ones(len(table)), np.zeros(len(table), np.intp)
    apart = np.zeros_like(table, np.bool_)
    for runs in range(2, min(_LONGEST, table.shape[1] - 1) + 1):
        rows, strength, own = _streaks(table, histories, stretch, runs)
        better = strength > best[rows]
        best[rows[better]], length[rows[better]] = strength[better], runs
        apart[rows[better]] = own[better]
    # A run that already stood apart belongs to the streak, even if those after it went further.
    leading: Integers = trailing(apart | last(table, length)).sum(axis=1)
    return np.minimum(leading, stretch - 1)


def _streaks(
    table: Floats, histories: Histories, stretch: Integers, runs: int
) -> tuple[Integers, Floats, Flags]:
    """The rows whose last `runs` may be a streak, its strength or 0, and what stands apart."""
    before, earlier = table[:, :-runs], stretch - runs
    levels = row_medians(np.where(last(before, np.maximum(earlier, 1)), before, np.nan))
    shift = row_medians(table[:, -runs:] - levels[:, None])
    rows = np.flatnonzero((earlier > 0) & (np.abs(shift) > histories.threshold))
    histories, earlier, size = histories.of_rows(rows), earlier[rows], np.abs(shift[rows])
    offsets = (table[rows] - levels[rows, None]) * np.sign(shift[rows, None])
    # The streak's own scatter tells the noise too, once its shift is taken out.
    flat = np.hstack([offsets[:, :-runs], offsets[:, -runs:] - size[:, None]])
    noise = noise_between_runs(flat, histories)
    error = noise * np.sqrt(1 / runs + 1 / earlier)
    strength = size / error / np.where((runs == 2) | (earlier < HABIT), STEP_ERRORS, _ERRORS)
    weakest = np.sort(offsets[:, -runs:], axis=1)[:, runs // ENOUGH_RUNS]
    agree = np.minimum(weakest, offsets[:, -runs]) > np.minimum(_SHARE * size, APART * noise)
    agree &= offsets[:, -1] > _SHARE * weakest
    # Real series wander by about a threshold, so a streak must be two errors past it.
    is_large = size - 2 * error > histories.threshold
    return rows, np.where(agree & is_large, strength, 0), offsets > APART * noise[:, None]
