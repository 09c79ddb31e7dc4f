"""A slow worsening, of which no one step is large enough to count."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadybench.model.metrics import median
from steadybench.stats.noise import ENOUGH_RUNS, LEAST_NOISE, LEVEL_RUNS, relative_noise
from steadybench.stats.steps import STEP_ERRORS
from steadybench.stats.table import relative, table_of

# The latest level is the median of this many runs: few, so that creep is found early.
_LAST_RUNS = 7
# It began after the last run whose level had gone under this share of the way.
_ONSET = 0.15
# Each stair fits about this many points' noise away, since its place and level were chosen to.
_STAIR_COST = 2.5


class Creep(NamedTuple):
    start: int
    before: float
    after: float


def is_slope(values: Sequence[float], steps: Sequence[int]) -> bool:
    """Whether one straight line fits about as well as a level between each two steps."""
    points = relative(table_of([values]))[0][0]
    places = np.arange(len(points), dtype=float)
    places -= places.mean()
    line = points.mean() + places * (places @ points) / (places @ places)
    stairs = sum(np.abs(part - median(part.tolist())).sum() for part in np.split(points, steps))
    return bool(np.abs(points - line).sum() < (1 + _STAIR_COST * len(steps) / len(points)) * stairs)


def creep_of(
    values: Sequence[float], stretches: Sequence[tuple[int, int]], threshold: float, *, rising: bool
) -> Creep | None:
    """From the best of the first level and those of `stretches`, to the last level."""
    half, sign = len(values) // 2, 1 if rising else -1
    if half < ENOUGH_RUNS:
        return None
    first, last = min(LEVEL_RUNS, half), min(_LAST_RUNS, half)
    lasting = [(a, b) for a, b in stretches if b - a >= LEVEL_RUNS and b <= len(values) - last]
    levels = {stop: median(values[start:stop]) for start, stop in [(0, first), *lasting]}
    before, after = sign * min(sign * level for level in levels.values()), median(values[-last:])
    size = (after / before - 1) * sign if before > 0 < after else 0.0
    if not threshold < size < math.inf:
        return None
    noise = max(relative_noise(values), LEAST_NOISE)
    if abs(math.log(after / before)) < STEP_ERRORS * noise * math.sqrt(1 / first + 1 / last):
        return None
    onset = before + _ONSET * (after - before)
    places = reversed(range(len(values) - ENOUGH_RUNS + 1))
    good = (at for at in places if sign * median(values[at : at + ENOUGH_RUNS]) <= sign * onset)
    return Creep(next(good, 0) + ENOUGH_RUNS // 2 + 1, before, after)
