"""Many series at once: one to a row, newest last, with NaN before a short one begins."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


def table_of(series: Sequence[Sequence[float]]) -> Floats:
    lengths = np.array([len(values) for values in series], dtype=np.intp)
    table = np.full((len(series), lengths.max(initial=1)), np.nan)
    table[last(table, lengths)] = np.fromiter(chain.from_iterable(series), np.float64)
    return table


def last(table: Floats, counts: Integers) -> Flags:
    """Marks the last `counts` columns of each row."""
    return np.arange(table.shape[1], 0, -1) <= counts[:, None]


def trailing(flags: Flags) -> Flags:
    """Those of each row that reach its end without a gap."""
    return np.logical_and.accumulate(flags[:, ::-1], axis=1)[:, ::-1]


def count(table: Floats) -> Integers:
    counts: Integers = table.shape[1] - np.isnan(table).sum(axis=1)
    return counts


def row_quantiles(table: Floats, share: float | Floats) -> Floats:
    """0 for an empty row. Many times faster than `np.nanquantile` on short rows."""
    if not table.size:
        return np.zeros(len(table))
    ordered, rows = np.sort(table, axis=1), np.arange(len(table))
    place = np.maximum(count(table) - 1, 0) * share
    low, high = (ordered[rows, side(place).astype(np.intp)] for side in (np.floor, np.ceil))
    part = place % 1
    found: Floats = low * (1 - part) + high * part
    return found if np.isfinite(found).all() else np.nan_to_num(found)


def row_medians(table: Floats) -> Floats:
    return row_quantiles(table, 0.5)


def quartiles(samples: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    """Of two samples, those two."""
    if len(samples) < 2:
        return None, None
    ordered = sorted(samples)
    return ordered[len(ordered) // 4], ordered[-1 - len(ordered) // 4]


def relative(table: Floats) -> tuple[Floats, Floats]:
    """The table on a scale where a difference of 0.01 is about 1%, and each row's divisor.

    That is the logarithm, shown by a divisor of 0. A row that holds zero or negative values has
    none, and is divided by its typical size instead.
    """
    linear = (table <= 0).any(axis=1)
    if not linear.any():
        return np.log(table), np.zeros(len(table))
    sizes = np.abs(table[linear])
    typical = np.maximum(
        row_medians(np.where(sizes > 0, sizes, np.nan)), row_quantiles(sizes, 1) * 1e-100
    )
    divisors, scaled = np.zeros(len(table)), np.empty_like(table)
    divisors[linear] = np.where(typical > 0, typical, 1)
    scaled[linear] = table[linear] / divisors[linear, None]
    scaled[~linear] = np.log(table[~linear])
    return scaled, divisors


def rescaled(values: Floats, divisors: Floats) -> Floats:
    """A value for each row, on the scale that `relative` chose for that row."""
    linear = divisors > 0
    logarithms = np.log(np.where(linear, 1, np.maximum(values, np.finfo(float).smallest_subnormal)))
    return np.where(linear, values / np.where(linear, divisors, 1), logarithms)
