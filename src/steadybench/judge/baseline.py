"""Which earlier results a new one may be compared with."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.judge.identity import arguments, same_arguments
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion

Point = tuple[Run, Result]

# Fewer values than this, from one other machine or with other arguments, say nothing of noise.
_FEWEST_BORROWED = 3


class Likeness(NamedTuple):
    """What an earlier point must share with the new one to give its level."""

    machine: str | None
    arguments: bool


class Past(NamedTuple):
    """The history of one benchmark, oldest first and in the new result's unit."""

    points: list[Point]  # those that may give the level
    values: list[float]  # of `points`
    borrowed: list[float]  # the scatter of other points, moved to the level of `values`


def earlier_points(runs: Sequence[Run], new: Run, keys: dict[Key, Key]) -> dict[Key, list[Point]]:
    """The points in `runs` of each benchmark of `new`, by its current key."""
    points: dict[Key, list[Point]] = {keys[result.key]: [] for result in new.results}
    wanted = {key: points[current] for key, current in keys.items() if current in points}
    for run in runs:
        for result in run.results:
            if (found := wanted.get((result.suite, result.label))) is not None:
                found.append((run, result))
    return points


def past_of(new: Result, points: Sequence[Point], likeness: Likeness) -> Past:
    machine, check_arguments = likeness
    own, values, others = [], [], defaultdict(list)
    unit, command = new.unit, new.command
    for point in points:
        run, old = point
        factor = 1.0 if old.unit == unit else conversion(old.unit, unit)
        if old.value is None or factor is None:
            continue
        if (machine is None or run.machine_of(old) == machine) and (
            not check_arguments or old.command == command or same_arguments(old.command, command)
        ):
            own.append(point)
            values.append(old.value * factor)
        else:
            others[run.machine_of(old), arguments(old.command)].append(old.value * factor)
    return Past(own, values, _borrowed(values, list(others.values())) if others else [])


def _borrowed(values: list[float], others: list[list[float]]) -> list[float]:
    if not values or min(values) <= 0:
        return []
    level, moved = statistics.median(values[:5]), []
    for other in others:
        if len(other) >= _FEWEST_BORROWED and min(other) > 0:
            other_level = statistics.median(other[-5:])
            moved += [value / other_level * level for value in other]
    return moved
