"""Where each series stepped or drifted, and what else changed there."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.drift import Pin
from steadybench.judge.events import (
    Found,
    Group,
    by_rank,
    coinciding,
    end_of,
    event_id,
    event_of,
    found_between,
)
from steadybench.judge.series import Series, check_threshold, segments, series_of
from steadybench.model.change import Acceptance, Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.stats.segments import Segment, levels_beside

# As history grows, the best place for a step may move by this many runs. It stays accepted.
_NEARBY = (0, -1, 1, -2, 2)
# A step is undone once a later level has under this share of it left.
_UNDONE = 0.25

_Notes = dict[tuple[str, Key, datetime], str]


class Fit(NamedTuple):
    """Every series of a history, and the stretches of each."""

    lines: dict[tuple[str, str], str]
    series: list[Series]
    parts: list[list[Segment]]


def fit_of(runs: Sequence[Run], threshold: float = DEFAULT_THRESHOLD) -> Fit:
    lines = _lines(runs)
    series = series_of(runs, lines)
    return Fit(lines, series, segments(series, threshold))


def find_changes(
    runs: Sequence[Run],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    acceptances: Iterable[Acceptance] = (),
    since: Run | None = None,
    pattern: str | None = None,
    fit: Fit | None = None,
) -> Changes:
    """The steps in `runs`, which are oldest first within each name, grouped into events.

    With `since`, only the steps after that run, and each series' drift from it. `pattern` keeps
    the labels in which it is found, and leaves the events' ids as they are. `fit` saves the work
    if `fit_of` has been called on the same runs.
    """
    check_threshold(threshold)
    notes, pin = _notes(acceptances), since and Pin(since, runs)
    lines, all_series, all_parts = fit or fit_of(runs, threshold)
    steps: dict[tuple[str, str], list[Found]] = defaultdict(list)
    drifts: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for series, parts in zip(all_series, all_parts, strict=True):
        line = series.name, lines[series.name, series.machine]
        steps[line] += _steps(series, parts, notes)
        if pin and (drift := pin.drift(series, parts, threshold)):
            drifts[line].append(drift)
    order = _order(runs)
    groups = [group for found in steps.values() for group in coinciding(found, order)]
    if pin:
        groups = [group for group in groups if pin.precedes(group.after)]
        for found in drifts.values():
            latest = max((one.after for one in found), key=lambda run: order[id(run)])
            groups.append(Group(event_id(found[0].change, pin.run), pin.run, latest, found))
    wanted = re.compile(pattern or "").search
    kept = (g._replace(members=[m for m in g.members if wanted(m.change.label)]) for g in groups)
    return Changes(events=by_rank(event_of(group) for group in kept if group.members))


def _order(runs: Sequence[Run]) -> dict[int, int]:
    """The runs of one name are numbered in a row."""
    return {id(run): place for place, run in enumerate(sorted(runs, key=lambda run: run.name))}


def _lines(runs: Sequence[Run]) -> dict[tuple[str, str], str]:
    """For each name and machine, the first machine of the line that it continues.

    Machines whose runs overlap in time stay apart. One that starts after another has stopped
    takes its place, so that a step at the handover is found and put down to the host.
    """
    machines = [
        sorted(set(map(run.machine_of, run.results))) if run.merged else [run.machine]
        for run in runs
    ]
    last = {(run.name, m): index for index, run in enumerate(runs) for m in machines[index]}
    lines: dict[tuple[str, str], str] = {}
    ended: dict[str, list[str]] = defaultdict(list)
    for index, run in enumerate(runs):
        keys, free = [(run.name, machine) for machine in machines[index]], ended[run.name]
        lines |= {key: free.pop() if free else key[1] for key in keys if key not in lines}
        free += [lines[key] for key in keys if last[key] == index]
    return lines


def _notes(acceptances: Iterable[Acceptance]) -> _Notes:
    return {
        (acceptance.name, key, acceptance.at): acceptance.note
        for acceptance in sorted(acceptances, key=lambda acceptance: acceptance.date)
        for key in acceptance.benchmarks
    }


def _accepted(series: Series, at: int, notes: _Notes) -> str | None:
    nearby = (at + offset for offset in _NEARBY if 0 <= at + offset < len(series.runs))
    dates = [series.runs[index].date for index in nearby]
    labels = (series.label, *series.results[-1].former_labels)
    keys = ((series.name, (series.suite, label), date) for date in dates for label in labels)
    return next((notes[key] for key in keys if key in notes), None)


def _steps(series: Series, parts: list[Segment], notes: _Notes) -> Iterator[Found]:
    lowest = highest = parts[-1].level  # of the levels from the step on
    for new, old in pairwise(reversed(parts)):
        lowest, highest = min(lowest, new.level), max(highest, new.level)
        if not (size := new.level - old.level):
            continue
        undone = ((lowest if size > 0 else highest) - old.level) / size < _UNDONE
        levels = levels_beside(series.values, old, new)
        before, after = (
            end_of(series, new.start - 1, levels[0]),
            end_of(series, new.start, levels[1]),
        )
        found = found_between(series, before, after, "step")
        accepted = _accepted(series, new.start, notes)
        is_open = accepted is None and not undone
        yield found._replace(change=structs.replace(found.change, open=is_open, accepted=accepted))
