"""Where series step from one level to another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import noise_of
from steadybench.stats.table import Floats, Integers, count, relative, table_of

LEAST_NOISE = 0.001


class Segment(NamedTuple):
    start: int
    stop: int
    level: float
    noise: float


def segment_starts(table: Floats, noise: Floats) -> Integers:
    """For each point, the column at which its level began."""
    rows, width = np.arange(len(table)), table.shape[1]
    scaled = table / np.maximum(noise, LEAST_NOISE)[:, None]
    penalty = 4 * np.log(np.maximum(count(table), 2))[:, None]
    levels = np.nan_to_num(scaled, nan=np.inf)
    cost, began = np.zeros_like(table), np.zeros(table.shape, np.intp)
    best_start = np.zeros(table.shape, np.intp)
    for column in range(width):
        fresh = cost.min(axis=1, keepdims=True) + penalty
        began[cost > fresh] = column
        cost = np.minimum(cost, fresh) + np.fmin((levels - scaled[:, column, None]) ** 2, 4)
        best_start[:, column] = began[rows, cost.argmin(axis=1)]
    for column in range(width - 2, -1, -1):
        same = best_start[:, column + 1] <= column
        best_start[same, column] = best_start[same, column + 1]
    return best_start


def segments_of(
    series: Sequence[Sequence[float]], thresholds: Sequence[float]
) -> list[list[Segment]]:
    table, _ = relative(table_of(series))
    noise = noise_of(table)
    found = []
    for values, starts, spread in zip(series, segment_starts(table, noise), noise, strict=True):
        pad = len(starts) - len(values)
        edges = [0, *(int(s) - pad for s in np.unique(starts) if s > pad), len(values)]
        found.append(
            [
                Segment(
                    a, b, float(np.median(values[a:b])), float(spread * abs(np.median(values[a:b])))
                )
                for a, b in pairwise(edges)
            ]
        )
    return found
