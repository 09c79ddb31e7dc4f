"""Runs turned into series: each benchmark's values over time, with their level and noise."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from steadybench.judge.identity import current_keys
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion
from steadybench.stats.segments import Segment, segments_of

_BAND_DEVIATIONS = 2


class Series(Struct, frozen=True, kw_only=True):
    """The measured points of one benchmark, oldest first. Its latest point names it."""

    name: str
    machine: str
    suite: str
    label: str
    unit: str
    lower_is_better: bool
    runs: tuple[Run, ...]
    results: tuple[Result, ...]
    values: tuple[float, ...]  # in `unit`; free of the machine's moves, where it has a reference
    raw: tuple[float, ...] = ()  # as measured; empty unless some point has a reference
    references: tuple[float | None, ...] = ()  # likewise: the reference, as if never repinned

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.results[-1].benchmark or self.label


class Band(NamedTuple):
    """A level, and the range that holds about 95% of the values around it."""

    level: float
    low: float
    high: float


def series_of(
    runs: Sequence[Run], lines: Mapping[tuple[str, str], str] | None = None
) -> list[Series]:
    """A series for each name, machine, suite and label of `runs`, which are oldest first.

    Former labels are joined and units converted; a unit that does not convert starts another
    series. `lines` may give, for a name and machine, the machine whose series it continues.
    """
    keys = current_keys(runs)
    points = defaultdict(list)
    for run in runs:
        for result in run.results:
            if result.status == "ok":
                machine = run.machine_of(result)
                line = lines[run.name, machine] if lines else machine
                points[run.name, line, keys[result.suite, result.label]].append((run, result))
    return [series for (*_, key), measured in points.items() for series in _by_unit(key, measured)]


def _by_unit(key: Key, points: list[tuple[Run, Result]]) -> list[Series]:
    found = []
    while points:
        run, latest = points[-1]
        factors = {u: conversion(u, latest.unit) or 0 for u in {r.unit for _, r in points}}
        runs, results = zip(*(point for point in points if factors[point[1].unit]), strict=True)
        points = [point for point in points if not factors[point[1].unit]]
        series = Series(
            name=run.name,
            machine=run.machine_of(latest),
            suite=key[0],
            label=key[1],
            unit=latest.unit,
            lower_is_better=latest.lower_is_better,
            runs=runs,
            results=results,
            values=tuple((result.value or 0.0) * factors[result.unit] for result in results),
        )
        found.append(series)
    return found


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold < math.inf:
        raise InputError(f"the threshold must be a fraction, such as 0.02 for 2%, not {threshold}")


def threshold_of(result: Result, default: float) -> float:
    return default if result.threshold is None else max(result.threshold, 0)


def segments(series: Sequence[Series], threshold: float = DEFAULT_THRESHOLD) -> list[list[Segment]]:
    """The stretches between the steps of each series. One call for all is much the fastest."""
    thresholds = [threshold_of(one.results[-1], threshold) for one in series]
    return segments_of([one.values for one in series], thresholds)


def band_of(segment: Segment) -> Band:
    reach = _BAND_DEVIATIONS * segment.noise
    return Band(segment.level, segment.level - reach, segment.level + reach)
