"""The changes of one run name as the pages draw them, each with the values around it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from steadybench.dashboard.files import Data
from steadybench.dashboard.runs import run_entry
from steadybench.judge.changes.events import weight_of
from steadybench.judge.changes.find import Fit
from steadybench.model.change import Change, Changes, Event
from steadybench.model.ranking import open_first, size_of
from steadybench.model.run import Run
from steadybench.report.history.changes_wording import change_state

_SPARK_REACH = 20  # points on each side of a change
# The first screen has this many events of each verdict, with this many changes of each.
_LEADING_EVENTS, _LEADING_CHANGES = 6, 3
_MOST_URGENT = 1e3  # for a change from zero, since JSON has no infinity


class Open(NamedTuple):
    """The open changes of one verdict."""

    events: int
    benchmarks: int
    leading: list[Data]  # the greatest events, each with what ranks it


class Steps(Struct, frozen=True, kw_only=True):
    events: list[bytes]  # as JSON
    by_benchmark: list[tuple[str, str, list[bytes]]]  # suite, label and changes, as JSON
    open: dict[str, Open]  # by verdict


def steps_of(changes: Changes, fit: Fit) -> Steps:
    data_of, encode = _EventData(fit), msgspec.json.Encoder(enc_hook=str).encode
    events, by_benchmark = [], defaultdict(list)
    for event in open_first(changes).events:
        drawn = [data_of.change(change) for change in event.changes]
        events.append(data_of.event(event) | {"changes": drawn})
        for change, data in zip(event.changes, drawn, strict=True):
            in_chart = data | {"name": event.name, "event": event.id, "cause": change.cause}
            del in_chart["suite"], in_chart["label"], in_chart["spark"]
            by_benchmark[change.key].append(encode(in_chart))
    return Steps(
        events=list(map(encode, events)),
        by_benchmark=[(*key, own) for key, own in by_benchmark.items()],
        open={verdict: _open(events, verdict) for verdict in ("regressed", "improved")},
    )


def greatest(events: Sequence[Data]) -> list[Data]:
    """By the greatest open regression, as `changes` lists them, and then by size and breadth."""
    return sorted(events, key=lambda event: (-event["urgency"], -event["weight"]))[:_LEADING_EVENTS]


def _open(events: Sequence[Data], verdict: str) -> Open:
    chosen, benchmarks = [], set()
    for event in events:
        if changes := [c for c in event["changes"] if c["open"] and c["verdict"] == verdict]:
            benchmarks |= {(change["suite"], change["label"]) for change in changes}
            totals = {
                "count": len(changes),
                "urgency": max(change["urgency"] for change in changes),
                "weight": sum(change["weight"] for change in changes),
            }
            chosen.append(event | totals | {"changes": changes[:_LEADING_CHANGES]})
    return Open(len(chosen), len(benchmarks), greatest(chosen))


class _EventData:
    def __init__(self, fit: Fit) -> None:
        self._runs = fit.runs
        self._numbers = {run.id: number for number, run in enumerate(fit.runs)}
        self._lines = defaultdict(list)
        for series in fit.series:
            self._lines[series.suite, series.label].append((series.values, series.runs))

    def event(self, event: Event) -> Data:
        before, after = (self._runs[self._numbers[p.run_id]] for p in (event.before, event.after))
        return {
            "id": event.id,
            "before": run_entry(before),
            "after": run_entry(after),
            "cause": event.cause,
        } | _culprit(event.changes[0], before, after)

    def change(self, change: Change) -> Data:
        before, after = (self._numbers[point.run_id] for point in (change.before, change.after))
        values, at = next(
            (values, at)
            for values, runs in self._lines[change.key]
            if (at := bisect_left(runs, after, key=lambda run: self._numbers[run.id])) < len(runs)
            and runs[at] is self._runs[after]
        )
        marks = _culprit(change, self._runs[before], self._runs[after])
        if change.accepted is not None:
            marks["accepted"] = True
        return {
            "suite": change.suite,
            "label": change.label,
            "unit": change.unit,
            "runs": (before, after),
            "levels": (change.before.level, change.after.level),
            "change": change.change,
            "urgency": min(size_of(change.change), _MOST_URGENT) * change.is_open_regression,
            "weight": weight_of(change),
            "verdict": change.verdict,
            "open": change.open,
            "state": change_state(change),
            "spark": (values[max(at - _SPARK_REACH, 0) : at], values[at : at + _SPARK_REACH]),
        } | marks


def _culprit(change: Change, before: Run, after: Run) -> Data:
    """Whether a range of commits has placed the step at one of them."""
    if not after.in_range or before.position is None or after.position != before.position + 1:
        return {}
    return {"one_commit": change.kind == "step" and not change.unconfirmed}
