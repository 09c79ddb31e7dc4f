"""Results and their histories, put to the statistics all at once."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from steadybench.judge.baseline import Past
from steadybench.judge.series import threshold_of
from steadybench.model.errors import InputError
from steadybench.model.result import Result
from steadybench.stats.shift import ENOUGH_RUNS, Histories, shifts_of
from steadybench.stats.table import quantile, table_of

Level = Literal["auto", "latest", "average", "median"]

_LEVELS: dict[Level, Callable[[list[float]], float]] = {
    "latest": lambda values: values[-1],
    "average": statistics.mean,
    "median": statistics.median,
}
# Noise and steps are read from this many of the latest values.
_WINDOW = 60
# The usual scatter within a run is what this share of this many runs stayed under.
_USUAL_SHARE, _USUAL_RUNS = 0.8, 15
# The distance between the quartiles of normal noise, in standard deviations.
_QUARTILES_APART = 1.35
# Scatter is cut off here only so that it stays a finite number.
_WILDEST = 1e3


class Shift(NamedTuple):
    """One row of `stats.shift.Shifts`."""

    level: float
    divisor: float
    shift: float
    reach: float
    rise: float
    fall: float
    changed: bool
    suspect: bool
    spikes: int
    settled: float


def shifts(judged: Sequence[tuple[Result, Past]], threshold: float, level: Level) -> list[Shift]:
    """Each past needs a value of its own."""
    if level != "auto" and level not in _LEVELS:
        raise InputError(f"the level is one of auto, {', '.join(_LEVELS)}, not {level!r}")
    if not judged:
        return []
    results, pasts = zip(*judged, strict=True)
    families: dict[tuple[str, ...], int] = {}
    scatters = [[_scatter(old) for _, old in past.points[-_USUAL_RUNS:]] for past in pasts]
    histories = Histories(
        table=table_of([[*(p.borrowed + p.values)[-_WINDOW:], r.value or 0.0] for r, p in judged]),
        own=np.array([1 if level == "latest" else len(past.values) for past in pasts]),
        family=np.array([families.setdefault(_family(r), len(families)) for r in results]),
        launch_noise=np.array(_launch_noises(judged)),
        scatter=np.array([_scatter(result) for result in results]),
        usual_scatter=quantile(table_of(scatters), _USUAL_SHARE),
        threshold=np.array([threshold_of(result, threshold) for result in results]),
        level=None if level == "auto" else np.array([_LEVELS[level](p.values) for p in pasts]),
    )
    columns = (column.tolist() for column in shifts_of(histories))
    return [Shift(*row) for row in zip(*columns, strict=True)]


def is_short(past: Past) -> bool:
    return len(past.values) + len(past.borrowed) < ENOUGH_RUNS


def _family(result: Result) -> tuple[str, ...]:
    """Labels begin with the program and the test; what follows are its settings."""
    return result.suite, *result.label.split()[:2]


def _launch_noises(judged: Sequence[tuple[Result, Past]]) -> list[float]:
    """The median of a handful of launches moves about half as much as one launch.

    A few launches may agree by luck, so no benchmark counts as quieter than its suite's median.
    """
    own: dict[int, float] = {}
    suites = defaultdict(list)
    for index, (new, past) in enumerate(judged):
        if is_short(past):
            own[index] = max(map(_sample_scatter, [new, *(old for _, old in past.points)])) / 2
            suites[new.suite].append(own[index])
    typical = {suite: statistics.median_low(noises) for suite, noises in suites.items()}
    return [
        max(own[index], typical[new.suite]) if index in own else 0.0
        for index, (new, _) in enumerate(judged)
    ]


def _scatter(result: Result) -> float:
    """Programs mean different things by `stddev`, so it is only ever set beside its own past."""
    if result.stddev and result.value:
        return min(abs(result.stddev / result.value), _WILDEST)
    return _sample_scatter(result)


def _sample_scatter(result: Result) -> float:
    if len(result.samples) < 2 or not result.value:
        return 0.0
    ordered = sorted(result.samples)
    quarter = len(ordered) // 4
    spread = (ordered[-1 - quarter] - ordered[quarter]) / _QUARTILES_APART
    return min(spread / abs(result.value), _WILDEST)
