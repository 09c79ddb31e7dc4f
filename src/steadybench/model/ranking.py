"""Which of two changes is the greater."""

import math
from collections.abc import Iterable

from steadybench.model.comparison import Row


def size_of(change: float | None) -> float:
    """Halving counts as much as doubling. A change from or to zero is the greatest."""
    return math.inf if change is None or change <= -1 else abs(math.log1p(change))


def largest_first(rows: Iterable[Row], verdict: str) -> list[Row]:
    """The rows with one verdict."""
    chosen = (row for row in rows if row.verdict == verdict)
    return sorted(chosen, key=lambda row: -size_of(row.change))


def open_ones(rows: Iterable[Row]) -> list[Row]:
    """The rows of open regressions, the greatest first."""
    return sorted((row for row in rows if row.open_since), key=lambda r: -size_of(r.open_change))
