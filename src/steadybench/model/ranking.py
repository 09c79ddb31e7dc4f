"""The size of a change, and which of two is the greater."""

import math
from collections.abc import Iterable

from msgspec import structs

from steadybench.model.change import Change, Changes, Event
from steadybench.model.comparison import Row


def change_of(base: float, new: float) -> float | None:
    """new / base - 1, where that is a number."""
    change = new / base - 1 if base else math.inf
    return change if math.isfinite(change) else None


def size_of(change: float | None) -> float:
    """Halving counts as much as doubling. A change from or to zero is the greatest."""
    return math.inf if change is None or change <= -1 else abs(math.log1p(change))


def largest_first(rows: Iterable[Row], verdict: str) -> list[Row]:
    """The rows with one verdict, or "accepted"."""
    chosen = (row for row in rows if row.outcome == verdict)
    return sorted(chosen, key=lambda row: -size_of(row.change))


def open_ones(rows: Iterable[Row]) -> list[Row]:
    """The rows of open regressions, the greatest first."""
    return sorted((row for row in rows if row.open_since), key=lambda r: -size_of(r.open_change))


def open_first(changes: Changes) -> Changes:
    """Open regressions lead, the greatest first, then suspects. The rest keep their order."""

    def urgency(change: Change) -> tuple[int, float]:
        is_suspect = change.unconfirmed and change.verdict == "regressed"
        if change.accepted is not None or not (change.is_open_regression or is_suspect):
            return 2, 0
        return int(not change.is_open_regression), -size_of(change.change)

    def rank(event: Event) -> tuple[bool, int, float]:
        return event.changes[0].kind != "drift", *urgency(event.changes[0])

    events = (
        structs.replace(event, changes=tuple(sorted(event.changes, key=urgency)))
        for event in changes.events
    )
    return structs.replace(changes, events=tuple(sorted(events, key=rank)))
