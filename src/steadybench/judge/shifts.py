"""Results and their histories, put to the statistics all at once."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from steadybench.judge.baseline import Past
from steadybench.judge.series import threshold_of
from steadybench.model.errors import InputError
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.stats.noise import ENOUGH_RUNS
from steadybench.stats.shift import Histories, shifts_of
from steadybench.stats.streaks import streaks_of
from steadybench.stats.table import quantile, quartiles, table_of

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
    noise: float
    shift: float
    reach: float
    rise: float
    fall: float
    changed: bool
    suspect: bool
    blocked: bool
    vague: bool
    revisited: bool
    spikes: int
    settled: float


def shifts(
    judged: Sequence[tuple[Result, Past]], threshold: float, level: Level, least_noise: float = 0.0
) -> list[Shift]:
    """Each past needs a value of its own. A short one is taken to have `least_noise` at least."""
    if level != "auto" and level not in _LEVELS:
        raise InputError(f"the level is one of auto, {', '.join(_LEVELS)}, not {level!r}")
    return _rows(_histories(judged, threshold, level, least_noise)) if judged else []


def shifts_and_streaks(
    judged: Sequence[tuple[Result, Past]],
    stretches: Sequence[int],
    threshold: float,
    least_noise: float,
) -> Iterator[tuple[Shift, int, int]]:
    """Each shift, with the fields of `stats.streaks.Streaks`."""
    histories = _histories(judged, threshold, "auto", least_noise)
    length, level_runs = streaks_of(histories, np.array(stretches))
    return zip(_rows(histories), length.tolist(), level_runs.tolist(), strict=True)


def _rows(histories: Histories) -> list[Shift]:
    columns = (column.tolist() for column in shifts_of(histories))
    return [Shift(*row) for row in zip(*columns, strict=True)]


def _histories(
    judged: Sequence[tuple[Result, Past]], threshold: float, level: Level, least_noise: float
) -> Histories:
    results, pasts = zip(*judged, strict=True)
    families: dict[tuple[str, ...], int] = {}
    scatters = [[_scatter(old) for _, old in past.points[-_USUAL_RUNS:]] for past in pasts]
    return Histories(
        table=table_of([[*(p.borrowed + p.values)[-_WINDOW:], r.value or 0.0] for r, p in judged]),
        own=np.array([1 if level == "latest" else len(past.values) for past in pasts]),
        family=np.array([families.setdefault(_family(r), len(families)) for r in results]),
        launch_noise=np.maximum(_launch_noises(judged), least_noise),
        scatter=np.array([_scatter(result) for result in results]),
        usual_scatter=quantile(table_of(scatters), _USUAL_SHARE),
        threshold=np.array([threshold_of(result, threshold) for result in results]),
        repeated=np.array(
            [any(map(Judging.REPEATED.is_kind_of, result.notes)) for result in results]
        ),
        level=None if level == "auto" else np.array([_LEVELS[level](p.values) for p in pasts]),
    )


def is_short(past: Past) -> bool:
    return len(past.values) + len(past.borrowed) < ENOUGH_RUNS


def _family(result: Result) -> tuple[str, ...]:
    """Benchmarks whose labels begin alike mostly run the same code, and are disturbed alike."""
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
    if result.reference_error is not None:  # the launches' own scatter cancels in the ratio
        return min(abs(result.reference_error), _WILDEST)
    if result.stddev and result.value:
        return min(abs(result.stddev / result.value), _WILDEST)
    return _sample_scatter(result)


def _sample_scatter(result: Result) -> float:
    low, high = quartiles(result.samples)
    if low is None or high is None or not result.value:
        return 0.0
    return min((high - low) / _QUARTILES_APART / abs(result.value), _WILDEST)
