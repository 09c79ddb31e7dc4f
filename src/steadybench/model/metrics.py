"""The figures that one set of launches can give. Each is a series of its own."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial

Statistic = Callable[[Sequence[float]], float]

MAX_RSS = "max_rss"  # the peak resident memory of a launch, whatever the program prints

_PERCENTILE = re.compile(r"p(\d{1,2}(?:\.\d{1,3})?)")


def quantile(values: Sequence[float], share: float) -> float:
    """Between the two nearest values, weighted first so that huge ones do not overflow."""
    ordered = sorted(values)
    part, index = math.modf(share * (len(ordered) - 1))
    low, high = ordered[int(index)], ordered[int(index) + (part > 0)]
    return low if low == high else low * (1 - part) + high * part


def median(values: Sequence[float]) -> float:
    return quantile(values, 0.5)


def mean(values: Sequence[float]) -> float:
    return math.fsum(value / len(values) for value in values) if len({*values}) > 1 else values[0]


_STATISTICS: dict[str, Statistic] = {"median": median, "mean": mean, "min": min, "max": max}
NAMES = (*_STATISTICS, "p99")  # for messages; any percentile will do


def share_below(metric: str) -> float | None:
    """0.99 for "p99"; None for what is no percentile."""
    return float(match[1]) / 100 if (match := _PERCENTILE.fullmatch(metric)) else None


def samples_needed(metric: str) -> int:
    """With fewer, a percentile is just the most extreme of them."""
    share = share_below(metric)
    return round(1 / min(share, 1 - share)) if share else 1


def statistic(metric: str) -> Statistic | None:
    """The function that makes this metric of single timings, if there is one."""
    share = share_below(metric)
    return _STATISTICS.get(metric) if share is None else partial(quantile, share=share)


def labelled(label: str, metrics: Sequence[str], metric: str) -> str:
    return label if not metrics or metric == metrics[0] else f"{label} [{metric}]"
