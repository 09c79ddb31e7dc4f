"""Runs turned into series: each benchmark's values over time, with their level and noise."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress, groupby, pairwise
from operator import attrgetter

import numpy as np
from msgspec import Struct, structs

from steadybench.judge.changes.commit_ranges import RangeFit, latest_of_each_commit, range_fits
from steadybench.judge.changes.compact_history import (
    DISAGREEMENT,
    MEAN,
    MEAN_DISAGREEMENT,
    REFERENCE,
    STDDEV,
    VALUE,
    Page,
    restored,
)
from steadybench.judge.history.estimates import floor_share
from steadybench.judge.history.spells import Point
from steadybench.judge.identity import is_upgrade
from steadybench.judge.reference import machine_factors
from steadybench.model.metrics import median
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion
from steadybench.stats.noise import ENOUGH_RUNS
from steadybench.stats.segments import Segment, Windows, segments_of
from steadybench.stats.table import Floats

Lines = Mapping[tuple[str, str], str]  # for a name and machine, the machine that it continues
_TRAITS = attrgetter("status", "host", "suite", "label", "unit", "evidence")  # that choose a series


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
    numbers: Floats  # of `results`, each in its own unit; see `compact_history.Page`
    values: tuple[float, ...]  # in `unit`; free of the machine's moves, where it has a reference
    raw: tuple[float, ...] = ()  # as measured; empty unless some point has a reference
    references: tuple[float | None, ...] = ()  # likewise: the reference, as if never repinned
    upgrades: tuple[int, ...] = ()  # the points from which another release measured in another way
    ranges: tuple[RangeFit, ...] = ()  # where it was measured commit by commit

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.results[-1].benchmark or self.label

    @property
    def all_keys(self) -> list[Key]:
        return [(self.suite, label) for label in (self.label, *self.results[-1].former_labels)]

    @property
    def stddevs(self) -> list[float]:
        """In `unit`; 0 where none was reported."""
        stddevs = np.nan_to_num(self.numbers[:, STDDEV]) * _factors(self.results, self.unit)
        return list(stddevs.tolist())

    def is_in_range(self, start: int) -> bool:
        """Whether a range of commits has the say on a step that would begin there."""
        return any(one.decides(start) for one in self.ranges)

    def latest_points(self, count: int) -> list[Point]:
        results, numbers = self.results[-count:], self.numbers[-count:]
        values = numbers[:, VALUE].tolist()
        if 0 in values or values != [result.value for result in results]:
            results = tuple(
                result if result.value == own[VALUE] != 0 else restored(result, own)
                for result, own in zip(results, numbers.tolist(), strict=True)
            )
        return list(zip(self.runs[-count:], results, strict=True))


def series_in(pages: Sequence[Page], lines: Lines, keys: dict[Key, Key]) -> list[Series]:
    """A series for each name, machine, suite and label of `pages`, which are oldest first.

    Former labels are joined and units converted; one that does not convert starts a new series.
    """
    runs = [page.run for page in pages]
    kinds = _UnitKinds()
    numbering: dict[tuple[str, str, Key, str, str | None], int] = {}

    def number(run: Run, result: Result) -> int:
        if result.status != "ok":
            return -1
        machine = run.machine_of(result)
        line = lines.get((run.name, machine), machine)
        key = keys[result.suite, result.label]
        identity = run.name, line, key, kinds[result.unit], result.without_gpu
        return numbering.setdefault(identity, len(numbering))

    layouts = {(run.name, run.machine, id(run.results)): run for run in runs}
    numbered: dict[tuple[str, str, int], list[int]] = {}
    previous, own = None, []
    for at, run in layouts.items():  # most have the very benchmarks of the one before
        traits = run.name, run.machine, run.merged, list(map(_TRAITS, run.results))
        if traits != previous:
            previous, own = traits, [number(run, one) for one in run.results]
        numbered[at] = own
    if not numbering:
        return []
    owners = np.fromiter(chain(*(numbered[r.name, r.machine, id(r.results)] for r in runs)), int)
    run_at = np.repeat(np.fromiter(runs, object), [len(run.results) for run in runs])
    result_at = np.fromiter(chain(*(run.results for run in runs)), object)
    numbers, order = np.concatenate([p.numbers for p in pages]), np.argsort(owners, kind="stable")
    edges = np.searchsorted(owners[order], range(len(numbering) + 1)).tolist()
    all_runs, results = tuple(run_at[order].tolist()), tuple(result_at[order].tolist())
    numbers, series = numbers[order], _with_ranges if any(r.in_range for r in runs) else _series
    return [
        series(key, all_runs[at], results[at], numbers[at])
        for (_, _, key, *_), at in zip(numbering, map(slice, edges, edges[1:]), strict=True)
    ]


class _UnitKinds(dict[str, str]):
    """For each unit, the first one seen that it converts to."""

    def __missing__(self, unit: str) -> str:
        return self.setdefault(unit, next((k for k in self.values() if conversion(unit, k)), unit))


def _factors(results: Sequence[Result], unit: str) -> Floats | float:
    units = [result.unit for result in results]
    if units.count(unit) == len(units):
        return 1.0
    return np.array([conversion(own, unit) for own in units])


def _series(
    key: Key, runs: tuple[Run, ...], results: tuple[Result, ...], numbers: Floats
) -> Series:
    latest = results[-1]
    factors = _factors(results, latest.unit)
    values = tuple((numbers[:, VALUE] * factors).tolist())
    raw: tuple[float, ...] = ()
    references: tuple[float | None, ...] = ()
    if np.fmax.reduce(numbers[:, REFERENCE]) > 0:
        pins = zip((numbers[:, REFERENCE] * factors).tolist(), results, strict=True)
        references = tuple(
            v / r.reference_scale if v > 0 < r.reference_scale else None for v, r in pins
        )
        moves = machine_factors(references, [result.reference_line for result in results])
        raw, values = values, tuple(v / move for v, move in zip(values, moves, strict=True))
    return Series(
        name=runs[-1].name,
        machine=runs[-1].machine_of(latest),
        suite=key[0],
        label=key[1],
        unit=latest.unit,
        lower_is_better=latest.lower_is_better,
        runs=runs,
        results=results,
        numbers=numbers,
        values=values,
        raw=raw,
        references=references,
        upgrades=_upgrades(results),
    )


def _with_ranges(
    key: Key, runs: tuple[Run, ...], results: tuple[Result, ...], numbers: Floats
) -> Series:
    kept = latest_of_each_commit(runs)
    one = _series(key, tuple(compress(runs, kept)), tuple(compress(results, kept)), numbers[kept])
    fits = range_fits(one.runs, one.results, one.numbers, one.values)
    return structs.replace(one, ranges=tuple(fits))


def _upgrades(results: Sequence[Result]) -> tuple[int, ...]:
    if len({result.method_revision for result in results}) == 1:
        return ()
    return tuple(at for at, both in enumerate(pairwise(results), 1) if is_upgrade(*both))


def segments(series: Sequence[Series], windows: Windows | None = None) -> list[list[Segment]]:
    """The stretches between the steps of each series. One call for all is much the fastest.

    What different releases measured in different ways is fitted apart, and so is each level that
    a range of commits has shown.
    """
    pieces = [
        (index, start, one.values[start:stop], [at - start for at in seams if start < at < stop])
        for index, (one, seams) in enumerate(zip(series, map(seams_of, series), strict=True))
        for start, stop in pairwise(_known_edges(one))
    ]
    shares = [
        floor_share(one.latest_points(1)[0][1]) if one.results[-1].is_observed else 1.0
        for one in series
    ]
    values, borders = [piece[2] for piece in pieces], [piece[3] for piece in pieces]
    fitted = segments_of(values, borders, windows, [shares[piece[0]] for piece in pieces])
    found: list[list[Segment]] = [[] for _ in series]
    for (index, start, *_), parts in zip(pieces, fitted, strict=True):
        moved = (Segment(p.start + start, p.stop + start, p.level, p.noise) for p in parts)
        found[index] += moved if start else parts
    return list(map(_without_steps_in_ranges, series, found))


def _known_edges(series: Series) -> list[int]:
    if not series.ranges:
        return [0, *series.upgrades, len(series.values)]
    steps = (step.start for one in series.ranges for step in one.steps)
    return sorted({0, *series.upgrades, *steps, len(series.values)})


def _without_steps_in_ranges(series: Series, parts: list[Segment]) -> list[Segment]:
    """But for their own. Any other may be a step just outside, so it moves to the nearer end."""
    if not series.ranges:
        return parts
    edges = set(known := _known_edges(series))
    for start in (part.start for part in parts if part.start not in known):
        around = next((one for one in series.ranges if one.decides(start)), None)
        edges.add(around.nearer_end(start) if around else start)
    return [
        Segment(start, stop, median(series.values[start:stop]), noise)
        for start, stop in pairwise(sorted(edges))
        for noise in [next(part.noise for part in parts if start < part.stop)]
    ]


def seams_of(series: Series) -> list[int]:
    """Where a reference comes, goes for more than a few runs, or begins a new line.

    The levels on the two sides are joined only by raw values, and their noise may differ.
    """
    seams: list[int] = []
    if not series.references:
        return seams
    at, last = 0, None
    pinned = zip(series.references, series.results, strict=False)
    for line, group in groupby(r.reference_line if value else None for value, r in pinned):
        length = len(list(group))
        if line != last and (line is not None or length >= ENOUGH_RUNS):
            seams, last = [*seams, at] if at else seams, line
        at += length
    return seams


def means_of(series: Series) -> Series | None:
    """The series of its means, if it has them. Its column `MEAN` then holds the medians."""
    if not series.numbers[-1, MEAN] > 0:
        return None
    known = (series.numbers[:, MEAN] > 0) & (series.numbers[:, VALUE] > 0)
    if known.sum() < 2:
        return None
    numbers = series.numbers[known]
    of_value, of_mean = [VALUE, DISAGREEMENT], [MEAN, MEAN_DISAGREEMENT]
    numbers[:, of_value + of_mean] = numbers[:, of_mean + of_value]
    runs, results = tuple(compress(series.runs, known)), tuple(compress(series.results, known))
    return _series((series.suite, series.label), runs, results, numbers)
