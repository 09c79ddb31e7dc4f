"""Whether the last few values of each series agree on a new level, before that counts as a step.

Assumes that successive runs are about independent, but for lone spikes. A series that has had a
streak as long before, and come back, is not believed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import ENOUGH_RUNS
from steadybench.stats.segments import middle
from steadybench.stats.shift import APART, HABIT, Histories, noise_between_runs
from steadybench.stats.table import Flags, Integers, count, last, median, relative, trailing

# A longer streak that matters is found as a step.
_LONGEST = 8
_LEVEL_RUNS, _FEWEST_LEVEL_RUNS = 15, 3
# The standard errors that a streak needs. Two runs may both be outliers, and so may the few of a
# short history, whose noise is a guess.
_ERRORS, _ERRORS_OF_FEW = 3.7, 5.5
# Each run of a streak must show this share of it, or stand apart. One in five is excused.
_SHARE, _EXCUSED = 0.4, 5
# A series that was this share of the way there in this share of its runs has not moved.
_THERE, _OFTEN = 0.75, 0.2
# Runs this many times as far from the level as those before them are a change of their own.
_FURTHER = 2.5


class Streaks(NamedTuple):
    length: Integers  # 0 where there is none
    level_runs: Integers  # how many runs before it give the old level


class Stage(NamedTuple):
    age: int  # how many runs from the end it begins
    before: float
    after: float


def stages_of(level: float, streak: Sequence[float], noise: float) -> list[Stage]:
    """A streak, cut where all that follows is much further still. `noise` is in its unit."""
    away = [abs(value - level) for value in streak]
    for at in range(1, len(streak)):
        near, far = max(away[:at]), min(away[at:])
        if far > _FURTHER * near and far - near > APART * noise:
            first = middle(streak[:at])
            if abs(first - level) < APART * noise / math.sqrt(at):
                return stages_of(level, streak[at:], noise)
            return [Stage(len(streak), level, first), *stages_of(first, streak[at:], noise)]
    return [Stage(len(streak), level, middle(streak))]


def streaks_of(histories: Histories, stretch: Integers) -> Streaks:
    """`stretch` is how many values of each row, the newest too, come after its last step."""
    table, _ = relative(histories.table)
    best, length = np.ones(len(table)), np.zeros(len(table), np.intp)
    apart, counts = np.zeros_like(table, np.bool_), count(table)
    for runs in range(2, min(_LONGEST, table.shape[1] - 1) + 1):
        before, earlier = table[:, :-runs], stretch - runs
        level_runs = np.clip(earlier, 1, _LEVEL_RUNS)
        offsets = table - median(np.where(last(before, level_runs), before, np.nan))[:, None]
        offsets *= np.sign(median(offsets[:, -runs:]))[:, None]
        size = median(offsets[:, -runs:])
        # The streak's own scatter tells the noise too, once its shift is taken out.
        flat = np.hstack([offsets[:, :-runs], offsets[:, -runs:] - size[:, None]])
        short = (counts <= ENOUGH_RUNS + 1) | (earlier < _FEWEST_LEVEL_RUNS)
        noise = noise_between_runs(flat, histories, short)
        errors = size / (noise * np.sqrt(1 / runs + 1 / level_runs))
        strength = errors / np.where(short | (runs == 2), _ERRORS_OF_FEW, _ERRORS)
        weakest = np.sort(offsets[:, -runs:], axis=1)[:, runs // _EXCUSED]
        agree = np.minimum(weakest, offsets[:, -runs]) > np.minimum(_SHARE * size, APART * noise)
        agree &= offsets[:, -1] > _SHARE * weakest
        # A coarse clock has few values, and noise from successive runs makes too little of them.
        there = (offsets[:, :-runs] > _THERE * size[:, None]) & last(before, earlier)
        agree &= there.sum(axis=1) <= np.maximum(_OFTEN * earlier, HABIT)
        far = offsets > np.maximum(size / 2, APART * noise)[:, None]
        far &= last(table, stretch)
        better = (earlier > 0) & agree & (strength > best) & ~_seen_before(far[:, :-runs], runs)
        best, length = np.where(better, strength, best), np.where(better, runs, length)
        apart[better] = (offsets > APART * noise[:, None])[better]
    # A run that already stood apart belongs to the streak, even if those after it went further.
    leading = trailing(apart | last(table, length)).sum(axis=1)
    length = np.minimum(leading, stretch - 1)
    return Streaks(length, np.minimum(stretch - length, _LEVEL_RUNS))


def _seen_before(far: Flags, runs: int) -> Flags:
    """Whether a row was as far away for `runs` runs on end. Habitual spikes may come in twos."""
    # Those just before the streak have not come back.
    far = far & ~trailing(far)
    totals = np.cumsum(np.pad(far, ((0, 0), (runs, 0))), axis=1)
    seen: Flags = (totals[:, runs:] - totals[:, :-runs] == runs).any(axis=1)
    return seen | ((runs == 2) & (totals[:, -1] >= HABIT))
