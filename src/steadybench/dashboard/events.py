"""Steps as the pages draw them, each with the values around it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from steadybench.dashboard.history import History, Line
from steadybench.dashboard.runs import run_entry
from steadybench.judge.events import by_rank
from steadybench.model.change import Change, Event
from steadybench.model.units import conversion
from steadybench.report import wording

_SPARK_REACH = 20  # points on each side of a change
# The first screen has this many events of each verdict, with this many changes of each.
_LEADING_EVENTS, _LEADING_CHANGES = 8, 3


def change_data(change: Change, history: History) -> dict[str, Any]:
    line, at = _place(change, history)
    unit, values = line.series.unit, line.series.values
    factor = conversion(change.unit, unit) or 1.0
    return {
        "suite": change.suite,
        "label": change.label,
        "unit": unit,
        "runs": line.numbers[at - 1 : at + 1],
        "levels": (change.before.level * factor, change.after.level * factor),
        "change": change.change,
        "verdict": change.verdict,
        "cause": change.cause,
        "open": change.open,
        "state": wording.change_state(change),
        "spark": (values[max(at - _SPARK_REACH, 0) : at], values[at : at + _SPARK_REACH]),
    }


def event_data(event: Event, changes: Sequence[Change], history: History) -> dict[str, Any]:
    before, after = (
        history.runs[history.number_of(event.name, point.run_id)]
        for point in (event.before, event.after)
    )
    return {
        "id": event.id,
        "before": run_entry(before),
        "after": run_entry(after),
        "cause": event.cause,
        "changes": [change_data(change, history) for change in changes],
    }


def leading_events(events: Sequence[Event], verdict: str, history: History) -> dict[str, Any]:
    """The greatest events among the open changes of one verdict, and how many there are."""
    kept = ((e, tuple(c for c in e.changes if c.open and c.verdict == verdict)) for e in events)
    chosen = by_rank(structs.replace(event, changes=changes) for event, changes in kept if changes)
    return {
        "events": len(chosen),
        "changes": sum(len(event.changes) for event in chosen),
        "leading": [
            event_data(event, event.changes[:_LEADING_CHANGES], history)
            | {"count": len(event.changes)}
            for event in chosen[:_LEADING_EVENTS]
        ],
    }


def _place(change: Change, history: History) -> tuple[Line, int]:
    """The line that stepped, and its first point at the new level."""
    run = history.number_of(change.name, change.after.run_id)
    lines = history.subjects[change.suite, change.label].lines
    places = ((line, bisect_left(line.numbers, run)) for line in lines)
    return next((line, at) for line, at in places if line.numbers[at : at + 1] == [run])
