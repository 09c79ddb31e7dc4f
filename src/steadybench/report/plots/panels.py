"""What a picture shows: a panel for each sweep, and for each group of other benchmarks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from steadybench.model.benchmark import Parameters
from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.display_units import fitting, ladder
from steadybench.model.implementation import PARAMETER
from steadybench.model.rates import Rate, rates_of
from steadybench.model.result import Result
from steadybench.model.secrets import masked
from steadybench.model.sweeps import number_in, sweeps_in
from steadybench.model.units import conversion
from steadybench.report.comparison.grouping import group_by, numeric_axis, worded
from steadybench.report.comparison.versus_tables import VersusTable, versus_tables
from steadybench.report.comparison.versus_wording import speedup_ends
from steadybench.report.output import formatting

T = TypeVar("T", Row, Result)

_MOST_CURVES = 6  # with more, each choice of the other parameters gets its own panel
_MOST_BARS = 40  # and with more of these, further panels follow


class Mark(NamedTuple):
    """A point of a curve, or a bar."""

    tick: str
    value: float
    ends: tuple[float, float] | None = None


class Panel(NamedTuple):
    title: str
    axis: str  # the parameter under the curves; empty for bars
    ticks: list[str]
    unit: str
    lower_is_better: bool
    values: dict[str, list[Mark]]  # by implementation or side
    comparison: str  # what the speed-ups are
    speedups: dict[str, list[Mark]]
    peak: float | None  # of the GPU's memory, where the values are rates of bytes


class _Point(NamedTuple):
    side: str
    place: str  # its name among bars
    parameters: Parameters
    value: float
    unit: str
    lower_is_better: bool
    rates: list[Rate]
    row: Row | None = None


def panels_of(comparison: Comparison, *, with_history: bool = False) -> list[Panel]:
    """Implementations are drawn against each other and, only `with_history`, against their past."""
    comparison = masked(comparison)
    tables = versus_tables(comparison)
    panels = [panel for table in tables for panel in _panels(table.title, _of_table(table))]
    drawn = {one.result.key for table in tables for one in table.entries if one.result}
    keeps_all = with_history or comparison.base_run
    rows = [row for row in comparison.rows if row.baseline and (keeps_all or row.key not in drawn)]
    drawn |= {row.key for row in rows}
    for own in group_by(rows, lambda row: row.baseline).values():
        for title, members, is_sweep in _groups(own):
            points = (point for row in members for point in _of_row(row, comparison))
            panels += _panels(title, points, is_sweep=is_sweep)
    rest = [one for one in comparison.run.results if one.key not in drawn]
    for title, results, is_sweep in _groups(rest):
        panels += _panels(title, _of_results(results), is_sweep=is_sweep)
    return panels


def _groups(entries: Sequence[T]) -> Iterator[tuple[str, list[T], bool]]:
    """Each sweep, and then the others of each suite."""
    sweeps = sweeps_in(entries)
    yield from ((title, members, True) for title, members in sweeps.items())
    swept = {id(member) for members in sweeps.values() for member in members}
    rest = [entry for entry in entries if id(entry) not in swept]
    suites = group_by(rest, lambda entry: entry.suite)
    # In a config file each benchmark may be a suite of its own.
    is_divided = len(suites) <= len(rest) / 2 or len({e.key for e in rest}) > len(_labels(rest))
    yield from (
        (title, own, False) for title, own in (suites if is_divided else {"": rest}).items()
    )


def _labels(entries: Iterable[Row | Result]) -> set[str]:
    return {entry.label for entry in entries}


def _of_table(table: VersusTable) -> Iterator[_Point]:
    is_cost = all(row.lower_is_better for row in table.rows)
    for size in table.sizes:
        place = worded(size.parameters) * (len(table.sizes) > 1)
        for name, value, rates, _, row in size.entries:
            if value is not None:
                yield _Point(name, place, size.parameters, value, size.unit, is_cost, rates, row)


def _of_row(row: Row, comparison: Comparison) -> Iterator[_Point]:
    name = row.variant or comparison.run.name
    place = row.label
    if comparison.of_commands:  # whose labels name the side, and then the metric
        place = worded(row.parameters) + row.label.removeprefix(row.benchmark or row.label)
    base = None if row.verdict == "incomparable" else row.base
    sides = [
        (row.baseline, base, None),
        ("this run" if name == row.baseline else name, row.new, row),
    ]
    for side, value, own in sides:
        if value is not None:
            rates = rates_of(row.work, value, row.unit)
            yield _Point(
                side, place, row.parameters, value, row.unit, row.lower_is_better, rates, own
            )


def _of_results(results: Iterable[Result]) -> Iterator[_Point]:
    for one in results:
        if one.value is not None:
            yield _Point(
                "", one.label, one.parameters, one.value, one.unit, one.lower_is_better, one.rates
            )


def _panels(title: str, points: Iterable[_Point], *, is_sweep: bool = True) -> Iterator[Panel]:
    """Only values that convert to one unit can share an axis."""
    for alike in group_by(points, _dimension).values():
        axis = numeric_axis(_without_name(one.parameters) for one in alike) if is_sweep else ""
        if len({one.parameters.get(axis) for one in alike}) < 2:
            yield from _bar_panels(title, alike)
        else:
            yield from _curve_panels(title, axis, [one for one in alike if axis in one.parameters])


def _curve_panels(title: str, axis: str, points: Sequence[_Point]) -> Iterator[Panel]:
    """A curve for each side and each choice of the other parameters."""
    choices = list(group_by(points, lambda one: worded(one.parameters, axis)).items())
    sides = len({one.side for one in points})
    step = 1 if sides > 1 and sides * len(choices) > _MOST_CURVES else _MOST_CURVES
    for start in range(0, len(choices), step):
        named = [
            one._replace(
                side=_listed(one.side, choice * (step > 1)), place=str(one.parameters[axis])
            )
            for choice, own in choices[start : start + step]
            for one in own
        ]
        named.sort(key=lambda one: number_in(one.place) or 0)
        yield _panel(_listed(title, choices[start][0] * (step == 1)), axis, named)


def _without_name(parameters: Parameters) -> Parameters:
    """An implementation may be named by a number, which is no size."""
    return {name: value for name, value in parameters.items() if name != PARAMETER}


def _bar_panels(title: str, points: Sequence[_Point]) -> Iterator[Panel]:
    places = list(group_by(points, lambda one: one.place).values())
    step = max(_MOST_BARS // len({one.side for one in points}), 1)
    for start in range(0, len(places), step):
        yield _panel(title, "", [one for own in places[start : start + step] for one in own])


def _dimension(point: _Point) -> tuple[str, bool]:
    steps = ladder(point.unit)
    is_time = conversion(point.unit, "s")
    return "s" if is_time else steps[0][1] if steps else point.unit, point.lower_is_better


def _listed(*names: str) -> str:
    return ", ".join(filter(None, names))


def _panel(title: str, axis: str, points: Sequence[_Point]) -> Panel:
    unit, heights, peak = _heights(points)
    values: dict[str, dict[str, Mark]] = {}
    speedups: dict[str, list[Mark]] = {}
    for point, height in zip(points, heights, strict=True):
        if math.isfinite(height):  # several sides each bring their base
            values.setdefault(point.side, {}).setdefault(point.place, Mark(point.place, height))
        if (row := point.row) and row.verdict in JUDGED and row.speedup:
            mark = Mark(point.place, row.speedup, speedup_ends(row))
            speedups.setdefault(point.side, []).append(mark)
    first = points[0]
    gain = "speed-up" if formatting.is_speed(first.unit, first.lower_is_better) else "gain"
    baseline = next((point.row.baseline for point in points if point.row), "")
    ticks = list(dict.fromkeys(point.place for point in points))
    marks = {side: list(own.values()) for side, own in values.items()}
    is_cost = first.lower_is_better and not _have_one_rate(points)
    return Panel(
        title, axis, ticks, unit, is_cost, marks, f"{gain} over {baseline}", speedups, peak
    )


def _heights(points: Sequence[_Point]) -> tuple[str, list[float], float | None]:
    """The rates if all have one of a kind, and else the values in a unit that fits."""
    first = points[0]
    if _have_one_rate(points):
        rate = first.rates[0]
        peak = rate.value / rate.peak_share if rate.peak_share else None
        return rate.unit, [one.rates[0].value for one in points], peak
    values = [one.value * (conversion(one.unit, first.unit) or 1.0) for one in points]
    factor, unit = fitting(first.unit, *values)
    return unit, [value * factor for value in values], None


def _have_one_rate(points: Sequence[_Point]) -> bool:
    return all(one.rates for one in points) and len({one.rates[0].unit for one in points}) == 1
