"""Plots made of characters, which a terminal, a log and a comment all show alike."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

MARKS = "ox+#%@"
SHARED_MARK = "*"
_BARS = "▁▂▃▄▅▆▇█"
_HEIGHT, _WIDTH = 11, 56
_LOGARITHMIC_FROM = 20  # times between the least and the greatest value

Curve = Sequence[float | None]


def sparkline(values: Curve, least_span: float) -> str:
    """A bar for each value. It spans `least_span` of the top, so that a steady series lies flat."""
    known = [value for value in values if value is not None]
    low, high = min(known, default=0), max(known, default=0)
    span = max(high - low, least_span * abs(high))
    height = _scale(low, low + span, len(_BARS))
    return "".join("·" if value is None else _BARS[height(value)] for value in values)


def plot(ticks: Sequence[str], curves: Sequence[Curve], show: Callable[[float], str]) -> list[str]:
    """Each curve has a value, or None, for each tick. The ticks are evenly spaced."""
    known = [value for curve in curves for value in curve if value is not None]
    low, high = min(known), max(known)
    height = _scale(low, high, _HEIGHT)
    width = _WIDTH if len(ticks) > 3 else _WIDTH // 2
    columns = [round(at * width / (len(ticks) - 1)) for at in range(len(ticks))]
    grid = [[" "] * (width + 1) for _ in range(_HEIGHT)]
    points = [
        [(x, height(value)) for x, value in zip(columns, curve, strict=True) if value is not None]
        for curve in curves
    ]
    for path in points:
        for (left, start), (right, end) in pairwise(path):
            for x in range(left + 1, right):
                grid[round(start + (end - start) * (x - left) / (right - left))][x] = "."
    for mark, path in zip(MARKS, points, strict=False):
        for x, y in path:
            grid[y][x] = mark if grid[y][x] in (" ", ".", mark) else SHARED_MARK
    top = height(high)
    scale = {top: show(high), 0: show(low)}
    margin = max(map(len, scale.values()))
    lines = [f"{scale.get(y, ''):>{margin}} | {''.join(grid[y])}" for y in range(top, -1, -1)]
    axis = f"{'':{margin}} +{'-' * (width + 2)}{' (log scale)' if _is_wide(low, high) else ''}"
    return [line.rstrip() for line in (*lines, axis, " " * (margin + 3) + _labels(ticks, columns))]


def are_distinguishable(curves: Sequence[Curve]) -> bool:
    """Whether a plot would show the curves apart at most ticks."""
    known = [value for curve in curves for value in curve if value is not None]
    height = _scale(min(known), max(known), _HEIGHT)
    rows = [{height(v) for v in values if v is not None} for values in zip(*curves, strict=True)]
    return 2 * sum(len(taken) > 1 for taken in rows) > len(rows)


def _is_wide(low: float, high: float) -> bool:
    return low > 0 and high > _LOGARITHMIC_FROM * low


def _scale(low: float, high: float, steps: int) -> Callable[[float], int]:
    place: Callable[[float], float] = math.log if _is_wide(low, high) else lambda value: value / 2
    span = place(high) - place(low)
    return lambda value: round((place(value) - place(low)) / span * (steps - 1)) if span else 0


def _labels(ticks: Sequence[str], columns: Sequence[int]) -> str:
    """As many as have room."""
    line = ""
    for tick, column in zip(ticks, columns, strict=True):
        start = max(column - len(tick) // 2, 0)
        if not line or start > len(line):
            line = line.ljust(start) + tick
    return line
