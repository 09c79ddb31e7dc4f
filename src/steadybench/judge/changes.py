"""Where each series stepped or drifted, and what else changed there."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from steadybench.judge.causes import result_differences, run_differences
from steadybench.judge.events import Found, events_of, point_at
from steadybench.judge.series import Series, segments, series_of
from steadybench.judge.wording import change_of, direction
from steadybench.model.change import Acceptance, Change, Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.stats.steps import Segment

# As history grows, the best place for a step may move by this many runs. It stays accepted.
_ACCEPTED_WITHIN = 2

_Notes = dict[tuple[str, Key], dict[datetime, str]]


def find_changes(
    runs: Sequence[Run],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    acceptances: Iterable[Acceptance] = (),
    since: Run | None = None,
) -> Changes:
    """The steps in `runs`, which are oldest first within each name, grouped into events."""
    if not 0 <= threshold < math.inf:
        raise InputError(f"the threshold must be a fraction, such as 0.02 for 2%, not {threshold}")
    lines = _lines(runs)
    all_series = series_of(runs, lambda run: lines[run.name, run.machine])
    notes = _notes(acceptances)
    found = defaultdict(list)
    for series, parts in zip(all_series, segments(all_series, threshold), strict=True):
        found[series.name, lines[series.name, series.machine]] += _steps(series, parts, notes)
    return Changes(events=events_of(runs, found.values()))


def _lines(runs: Sequence[Run]) -> dict[tuple[str, str], str]:
    """For each name and machine, the first machine of the line that it continues.

    Machines whose runs overlap in time stay apart. One that starts after another has stopped
    takes its place, so that a step at the handover is found and put down to the host.
    """
    last = {(run.name, run.machine): index for index, run in enumerate(runs)}
    lines: dict[tuple[str, str], str] = {}
    ended = defaultdict(list)
    for index, run in enumerate(runs):
        key = run.name, run.machine
        if key not in lines:
            lines[key] = ended[run.name].pop() if ended[run.name] else run.machine
        if last[key] == index:
            ended[run.name].append(lines[key])
    return lines


def _notes(acceptances: Iterable[Acceptance]) -> _Notes:
    notes: _Notes = defaultdict(dict)
    for acceptance in sorted(acceptances, key=lambda acceptance: acceptance.date):
        for key in acceptance.benchmarks:
            notes[acceptance.name, key][acceptance.at] = acceptance.note
    return notes


def _accepted(series: Series, indices: range, notes: _Notes) -> str | None:
    for index in sorted(
        indices, key=lambda index: abs(2 * index + 1 - indices.start - indices.stop)
    ):
        if 0 <= index < len(series.runs):
            for key in (series.results[index].key, (series.suite, series.label)):
                if (
                    note := notes.get((series.name, key), {}).get(series.runs[index].date)
                ) is not None:
                    return note
    return None


def _steps(series: Series, parts: list[Segment], notes: _Notes) -> Iterator[Found]:
    for number, (old, new) in enumerate(pairwise(parts), start=2):
        at = new.start
        before, after = series.runs[at - 1], series.runs[at]
        causes = run_differences(before, after)
        causes += result_differences(series.results[at - 1], series.results[at])
        causes = list(dict.fromkeys(causes))
        accepted = _accepted(series, range(at - _ACCEPTED_WITHIN, at + _ACCEPTED_WITHIN + 1), notes)
        size = new.level - old.level
        returned = any((later.level - old.level) / size < 0.25 for later in parts[number:])
        change = Change(
            name=series.name,
            machine=after.machine,
            suite=series.suite,
            label=series.label,
            unit=series.unit,
            before=point_at(before, old.level),
            after=point_at(after, new.level),
            change=change_of(old.level, new.level),
            verdict=direction(size > 0, series.lower_is_better),
            cause="; ".join(causes),
            open=accepted is None and not returned,
            accepted=accepted,
        )
        yield Found(change, before, after, causes)
