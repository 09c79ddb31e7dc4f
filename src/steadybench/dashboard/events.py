"""Steps and drifts as the pages draw them, each with the values around it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from steadybench.dashboard.history import History, Line
from steadybench.dashboard.runs import run_entry
from steadybench.model.change import Change, Event
from steadybench.report import wording

_SPARK_REACH = 20  # points on each side of a change
# The first screen has this many events of each verdict, with this many changes of each.
_LEADING_EVENTS, _LEADING_CHANGES = 8, 3


def change_data(change: Change, history: History) -> dict[str, Any]:
    before = history.number_of(change.name, change.before.run_id)
    after = history.number_of(change.name, change.after.run_id)
    return {
        "suite": change.suite,
        "label": change.label,
        "unit": change.unit,
        "runs": (before, after),
        "levels": (change.before.level, change.after.level),
        "change": change.change,
        "verdict": change.verdict,
        "cause": change.cause,
        "open": change.open,
        "state": wording.change_state(change),
        "kind": change.kind,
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
        "changes": [change_data(c, history) | {"spark": _spark(c, history)} for c in changes],
    }


def leading_events(events: Sequence[Event], verdict: str, history: History) -> dict[str, Any]:
    """The greatest events among the open changes of one verdict, and how many there are."""
    chosen = [(e, [c for c in e.changes if c.open and c.verdict == verdict]) for e in events]
    chosen = sorted((pair for pair in chosen if pair[1]), key=lambda pair: -_weight(pair[1]))
    return {
        "events": len(chosen),
        "changes": sum(len(changes) for _, changes in chosen),
        "leading": [
            event_data(event, changes[:_LEADING_CHANGES], history) | {"count": len(changes)}
            for event, changes in chosen[:_LEADING_EVENTS]
        ],
    }


def _weight(changes: Sequence[Change]) -> float:
    """Each change counts by the share of the higher level that it spans, so for at most 1."""
    levels = ((change.before.level, change.after.level) for change in changes)
    return sum(abs(new - old) / (max(abs(old), abs(new)) or 1) for old, new in levels)


def _spark(change: Change, history: History) -> list[Sequence[float]]:
    """The values up to the change, and those after it. Another machine may have measured those."""
    lines = history.subjects[change.suite, change.label].lines
    old, last = _place(lines, history.number_of(change.name, change.before.run_id))
    new, first = _place(lines, history.number_of(change.name, change.after.run_id))
    after = new.series.values[last + 1 if new is old else first : first + _SPARK_REACH]
    before = old.series.values[max(last + 1 - _SPARK_REACH, 0) : last + 1]
    return [before, after[:: max(len(after) // _SPARK_REACH, 1)]]


def _place(lines: Sequence[Line], run: int) -> tuple[Line, int]:
    places = ((line, bisect_left(line.numbers, run)) for line in lines)
    return next((line, at) for line, at in places if line.numbers[at : at + 1] == [run])
