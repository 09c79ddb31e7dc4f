"""The figures that one set of launches can give. Each is a series of its own."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from steadybench.model.amounts import DEVICE_METRICS

Statistic = Callable[[Sequence[float]], float]

MAX_RSS = "max_rss"  # the peak resident memory of a launch, whatever the program prints
# The runner measures these for any program, so no format is asked for them.
MEASURED_APART = frozenset({MAX_RSS, *DEVICE_METRICS})

_LABELLED = re.compile(r" \[\S+\]$")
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


class Metric(NamedTuple):
    compute: Statistic
    is_centre: bool = False  # so the samples' scatter and mean still describe it
    sees_stalls: bool = False  # a few slow samples move it


_METRICS = {
    "median": Metric(median, is_centre=True),
    "mean": Metric(mean, is_centre=True, sees_stalls=True),
    "min": Metric(min),
    "max": Metric(max, sees_stalls=True),
}
NAMES = (*_METRICS, "p99")  # for messages; any percentile will do


def share_below(metric: str) -> float | None:
    """0.99 for "p99"; None for what is no percentile."""
    return float(match[1]) / 100 if (match := _PERCENTILE.fullmatch(metric)) else None


def samples_needed(metric: str) -> int:
    """With fewer, a percentile is just the most extreme of them."""
    share = share_below(metric)
    return round(1 / min(share, 1 - share)) if share else 1


def named(metric: str) -> Metric | None:
    """None for what is not made of single timings."""
    if (share := share_below(metric)) is None:
        return _METRICS.get(metric)
    return Metric(partial(quantile, share=share), sees_stalls=share > 0.5)


def statistic(metric: str) -> Statistic | None:
    return known.compute if (known := named(metric)) else None


def sees_stalls(metric: str) -> bool:
    return (known := named(metric)) is not None and known.sees_stalls


def labelled(label: str, metrics: Sequence[str], metric: str) -> str:
    return label if not metrics or metric == metrics[0] else f"{label} [{metric}]"


def without_metric(label: str) -> str:
    """The inverse of `labelled`."""
    return _LABELLED.sub("", label)
