"""Values measured beside a pinned build, freed of what the machine did to both."""

from collections.abc import Sequence

from steadybench.model.metrics import median
from steadybench.model.result import Result
from steadybench.stats.noise import ENOUGH_RUNS


def reference_of(result: Result, factor: float = 1.0) -> float | None:
    """What the first pin of its line would have given, times the factor to another unit."""
    value, scale = result.reference_value, result.reference_scale
    return value / scale * factor if value and value > 0 < scale else None


def recent_level(references: Sequence[float]) -> float:
    return median(references[-ENOUGH_RUNS:])


def machine_factors(references: Sequence[float | None], lines: Sequence[str]) -> list[float]:
    """For each point of a series, what the machine has multiplied it by since the series began.

    Where no reference tells, the machine is taken to have stayed as it last was: at a point
    without one, and from one line to the next.
    """
    anchors: dict[str, float] = {}
    factors: list[float] = []
    told = [1.0]
    for at, (reference, line) in enumerate(zip(references, lines, strict=True)):
        if reference is None:
            factors.append(recent_level(told))
            continue
        if line not in anchors:
            # The newest point is the one on trial, so it has no say in its own level.
            later = range(at + 1, min(at + ENOUGH_RUNS, len(lines) - 1))
            first = [reference, *(r for i in later if (r := references[i]) and lines[i] == line)]
            anchors[line], told = median(first) / recent_level(told), []
        told.append(reference / anchors[line])
        factors.append(told[-1])
    return factors
