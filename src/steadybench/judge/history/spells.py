"""A benchmark's points, cut where the way of launching it changed.

Most points were launched like the one before, so what is asked of one is answered for many.
"""

from collections.abc import Iterable
from typing import NamedTuple

from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.stats.table import quartiles

Point = tuple[Run, Result]
_QUARTILES_APART = 1.35  # in standard deviations of normal noise


class Spell(NamedTuple):
    """Successive points of one `launch_of`. Either all of them have a value, or none."""

    launch: tuple[object, ...]
    points: list[Point]
    values: list[float]  # in their own unit; 0 where they have none
    scatters: list[float]


def launch_of(run: Run, result: Result) -> tuple[object, ...]:
    """All that decides whether, and how, a point is compared with another."""
    return (
        run.machine_of(result),
        result.value is None,
        result.unit,
        result.without_gpu,
        result.device,
        result.command,
        result.settings,
        result.implied_settings,
    )


def spells_of(points: Iterable[Point]) -> list[Spell]:
    spells: list[Spell] = []
    for point in points:
        add_point(spells, point)
    return spells


def points_of(spells: Iterable[Spell]) -> list[Point]:
    points: list[Point] = []
    for spell in spells:
        points += spell.points
    return points


def add_point(spells: list[Spell], point: Point) -> None:
    run, result = point
    launch = launch_of(run, result)
    if not spells or spells[-1].launch != launch:
        spells.append(Spell(launch, [], [], []))
    _, points, values, scatters = spells[-1]
    points.append(point)
    values.append(0.0 if result.value is None else result.value * 1.0)
    scatters.append(scatter_of(result))


def drop_oldest_point(spells: list[Spell]) -> None:
    _, points, values, scatters = spells[0]
    del points[0], values[0], scatters[0]
    if not points:
        del spells[0]


def scatter_of(result: Result) -> float:
    """Within its run, as a share of its value."""
    if result.reference_error is not None:  # the launches' own scatter cancels in the ratio
        return abs(result.reference_error)
    if result.measurements:  # their disagreement is counted instead
        return 0.0
    if result.stddev and result.value:
        return min(abs(result.stddev / result.value), 1.0)
    return launch_scatter(result)


def launch_scatter(result: Result) -> float:
    low, high = quartiles(result.samples)
    if low is None or high is None or not result.value:
        return 0.0
    return min((high - low) / _QUARTILES_APART / abs(result.value), 1.0)
