"""Whether the newest value of each series has left the level of its history."""

from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import noise_of
from steadybench.stats.steps import segment_starts
from steadybench.stats.table import Floats, Integers, count, last, median, relative

ENOUGH_RUNS = 5
ASSUMED_NOISE = 0.03


class Histories(NamedTuple):
    """A row for each benchmark."""

    table: Floats  # earlier values, then the new one
    own: Integers  # how many of the earlier values, from the end, may give the level
    family: Integers  # equal for benchmarks whose noise is likely to be alike
    launch_noise: Floats  # the relative spread between launches, where history is short
    threshold: Floats
    level: Floats  # NaN, unless the user chose how to take it


class Shifts(NamedTuple):
    """All but `level` and `divisor` are on the scale of `table.relative`."""

    level: Floats
    divisor: Floats
    shift: Floats
    reach: Floats  # half the width of the shift's interval
    suspect: Floats  # a shift beyond this looks like a change
    bar: Floats  # a shift beyond this is one


def shifts_of(histories: Histories) -> Shifts:
    table, divisor = relative(histories.table)
    past, new = table[:, :-1], table[:, -1]
    noise = noise_of(past)
    since = past.shape[1] - segment_starts(past, noise)[:, -1]
    used = last(past, np.minimum(np.minimum(since, histories.own), 10))
    level = median(np.where(used, histories.table[:, :-1], np.nan))
    level = np.where(np.isnan(histories.level), level, histories.level)
    centre = np.where(
        divisor > 0,
        level / np.where(divisor > 0, divisor, 1),
        np.log(np.where(divisor > 0, 1, level)),
    )
    noise = np.where(
        count(past) < ENOUGH_RUNS,
        np.maximum(noise, np.maximum(ASSUMED_NOISE, histories.launch_noise)),
        noise,
    )
    error = np.maximum(noise, 0.002) * np.sqrt(1 + 1 / used.sum(axis=1))
    return Shifts(level, divisor, new - centre, 2 * error, 3 * error, 4.5 * error)
