"""Series of any length, cut into the stretches between their steps."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import LEAST_NOISE, noise_of
from steadybench.stats.steps import fit_steps
from steadybench.stats.table import relative, table_of

# Steps are sought in windows, which keeps time linear, lets noise change over the months, and
# leaves old steps where they are as history grows. A step in a window's margin waits for the next.
_WINDOW, _MARGIN = 96, 16
# Series that are fitted together. More would only take more memory.
_BATCH = 512
# The level at one end of a step or a drift is the median of this many runs.
END_RUNS = 5
# Of the difference of two such levels. Noise alone passes it about once in 500 series.
_DRIFT_ERRORS = 4.0


class Segment(NamedTuple):
    """`level` and `noise` are in the unit of the series."""

    start: int
    stop: int
    level: float
    noise: float


class Drift(NamedTuple):
    before: float
    after: float
    doubt: float  # the largest difference that noise could explain


def segments_of(
    series: Sequence[Sequence[float]], thresholds: Sequence[float]
) -> list[list[Segment]]:
    """The stretches of each series. What is surely under its threshold is no step."""
    return [
        parts
        for at in range(0, len(series), _BATCH)
        for parts in _segments(series[at : at + _BATCH], thresholds[at : at + _BATCH])
    ]


def _segments(
    series: Sequence[Sequence[float]], thresholds: Sequence[float]
) -> Iterator[list[Segment]]:
    table, divisors = relative(table_of(series))
    for values, steps, noise, divisor in zip(
        series, _steps(series, thresholds), noise_of(table).tolist(), divisors.tolist(), strict=True
    ):
        edges = list(pairwise([0, *steps, len(values)]))
        levels = [_median(values[start:stop]) for start, stop in edges]
        yield [
            Segment(start, stop, level, noise * (divisor or level))
            for (start, stop), level in zip(edges, levels, strict=True)
        ]


def _steps(series: Sequence[Sequence[float]], thresholds: Sequence[float]) -> list[list[int]]:
    steps: list[list[int]] = [[] for _ in series]
    starts = dict.fromkeys(range(len(series)), 0)
    while starts:
        table, _ = relative(table_of([series[i][at : at + _WINDOW] for i, at in starts.items()]))
        fit = fit_steps(table, np.log1p([thresholds[i] for i in starts]))
        for (index, start), begins in zip(list(starts.items()), fit.begins, strict=True):
            stop = min(start + _WINDOW, len(series[index]))
            found = (np.flatnonzero(begins) + stop - len(begins)).tolist()
            if stop == len(series[index]):
                del starts[index]
            else:
                found = [at for at in found if at < stop - _MARGIN]
                starts[index] = max([start + _WINDOW // 2, *found])
            steps[index] += found
    return steps


def _median(values: Sequence[float]) -> float:
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2


def levels_beside(values: Sequence[float], old: Segment, new: Segment) -> tuple[float, float]:
    """The levels next to a step, which leave out any drift along its two stretches.

    Where so few runs show under half of the step, noise has hidden it, and all runs are used.
    """
    before = _median(values[max(old.start, old.stop - END_RUNS) : old.stop])
    after = _median(values[new.start : min(new.stop, new.start + END_RUNS)])
    shown = (after - before) / (new.level - old.level)
    return (before, after) if shown > 0.5 else (old.level, new.level)


def drift_of(old: Sequence[float], new: Sequence[float], noise: float) -> Drift:
    """Between two groups of values, each of which has this much noise."""
    before, after = _median(old), _median(new)
    noise = max(noise, LEAST_NOISE * abs(before))
    return Drift(before, after, _DRIFT_ERRORS * noise * math.sqrt(1 / len(old) + 1 / len(new)))
