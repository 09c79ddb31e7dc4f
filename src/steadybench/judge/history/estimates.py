"""Results and their histories, laid out as tables for the estimator in `stats.history`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from steadybench.judge.history.baseline import Past
from steadybench.judge.history.spells import launch_scatter, scatter_of
from steadybench.judge.verdict import Estimate, threshold_of
from steadybench.model import metrics
from steadybench.model.result import Result
from steadybench.model.units import is_time
from steadybench.stats.history import Histories, shifts_of
from steadybench.stats.noise import LEVEL_RUNS, STEADIER
from steadybench.stats.table import table_of

Level = Literal["auto", "latest", "average", "median"]
Subject = tuple[Result, Past]  # a new result, and a past with a value of its own

_LEVELS: dict[Level, metrics.Statistic] = {
    "latest": lambda values: values[-1],
    "average": metrics.mean,
    "median": metrics.median,
}


class Finding(NamedTuple):
    """An estimate, and what explains it: see `stats.history.Shifts`."""

    estimate: Estimate
    noise: float
    spikes: int
    previous_level: float


def findings(histories: Histories) -> list[Finding]:
    base, divisor, shift, half_width, critical, can_narrow, *rest = (
        column.tolist() for column in shifts_of(histories)
    )
    new = histories.table[:, -1].tolist()
    estimates = map(Estimate, base, new, shift, half_width, critical, divisor, can_narrow)
    return list(map(Finding, estimates, *rest))


def histories_of(
    subjects: Sequence[Subject], threshold: float, level: Level = "auto", least_noise: float = 0.0
) -> Histories:
    """A short history is taken to have `least_noise` at least."""
    results, pasts = zip(*subjects, strict=True)
    return Histories(
        table=table_of([[*p.borrowed, *p.values, r.value or 0.0] for r, p in subjects]),
        scatter=table_of([[*p.scatters[-LEVEL_RUNS:], scatter_of(r)] for r, p in subjects]),
        own=np.array([1 if level == "latest" else len(past.values) for past in pasts]),
        assumed_noise=np.maximum(_launch_noises(subjects), least_noise),
        floor_share=np.array(list(map(floor_share, results))),
        threshold=np.array([threshold_of(result, threshold) for result in results]),
        disagreement=np.array([disagreement_of(result.measurements) for result in results]),
        expected=np.array([past.cut_at is not None for past in pasts]),
        level=None if level == "auto" else np.array([_LEVELS[level](p.values) for p in pasts]),
    )


def floor_share(result: Result) -> float:
    """How far the least noise of a clock's series applies: not at all to a count that repeats."""
    if not result.is_observed:
        return 1.0
    repeats = len(result.samples) > 1 and len({*result.samples}) == 1
    return 0.0 if repeats and not is_time(result.unit) else STEADIER


def disagreement_of(measurements: Sequence[float]) -> float:
    """Their median absolute deviation, within which half of them lie; NaN for fewer than two."""
    if len(measurements) < 2:
        return math.nan
    middle = metrics.median(measurements)
    return metrics.median([abs(value - middle) for value in measurements])


def _launch_noises(subjects: Sequence[Subject]) -> list[float]:
    """For short histories. The median of a few launches moves about half as much as one launch.

    A few launches may agree by luck, so no benchmark counts as quieter than its suite's median.
    """
    noises, suites = {}, defaultdict[str, list[float]](list)
    for new, past in subjects:
        if past.is_short:
            old = [result for _, result in past.points]
            own = old if _has_moved_wholly(new, old[-1]) else [*old, new]
            noises[new.key] = max(map(launch_scatter, own)) / 2
            suites[new.suite] += [] if new.is_observed else [noises[new.key]]
    if not noises:
        return [0.0] * len(subjects)
    typical = {suite: metrics.median(own) for suite, own in suites.items() if own}
    least = (0.0 if new.is_observed else typical.get(new.suite, 0.0) for new, _ in subjects)
    return [
        max(noises.get(new.key, 0.0), one) for (new, _), one in zip(subjects, least, strict=True)
    ]


def _has_moved_wholly(new: Result, old: Result) -> bool:
    """Measured again, and with no launch among the old ones: its scatter is no reason to doubt."""
    if not (new.measurements and new.samples and old.samples and new.unit == old.unit):
        return False
    return min(new.samples) > max(old.samples) or max(new.samples) < min(old.samples)
