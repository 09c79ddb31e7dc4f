"""Verdicts on a run against the runs before it."""

import math
from collections.abc import Iterable, Sequence

from msgspec import structs

from steadybench.judge.baseline import Latitude, Past, earlier_points, past_of
from steadybench.judge.causes import result_differences, run_differences
from steadybench.judge.changes import find_changes
from steadybench.judge.confirmation import confirmed
from steadybench.judge.identity import current_keys
from steadybench.judge.limits import with_limits
from steadybench.judge.means import with_means
from steadybench.judge.series import check_threshold, threshold_of
from steadybench.judge.shifts import Level, Shift, is_short, shifts
from steadybench.judge.standing import with_open
from steadybench.judge.unjudged import unjudged, with_absent
from steadybench.judge.wording import (
    as_change,
    change_of,
    direction,
    named,
    notes_of,
    row_for,
    ruled_out,
)
from steadybench.model.change import Acceptance
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison, Row, Verdict
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.model.units import format_value
from steadybench.stats.noise import ENOUGH_RUNS
from steadybench.stats.shift import HABIT

__all__ = ["Level", "compare", "confirmed", "verdicts"]

# A resolution past this says only that nothing could have been flagged.
_COARSEST = 10.0
_PAIR_ERRORS = 2.6  # on each side of a 99% interval


def compare(
    base: Sequence[Run],
    new: Run,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    level: Level = "auto",
    any_machine: bool = False,
    any_arguments: bool = False,
    acceptances: Iterable[Acceptance] = (),
) -> Comparison:
    """Judge each result of `new` against `base`, which is oldest first.

    By default a benchmark's level is the median of its latest runs since its last step. Only
    runs from the same machine with the same arguments give it, unless `any_...` says otherwise.
    A regression is open as far back as `base` reaches. It is the run's own if they share a name.
    """
    latitude = Latitude(any_machine, any_arguments)
    comparison = verdicts(base, new, threshold, level, latitude)
    rows = comparison.rows
    if base:
        name = base[-1].name
        runs = [run for run in (*base, new) if run.name == name]
        changes = find_changes(
            runs, threshold=threshold, acceptances=acceptances, latitude=latitude
        )
        rows = with_open(rows, new, name, changes, latitude)
    return structs.replace(comparison, rows=with_limits(rows, new))


def verdicts(
    base: Sequence[Run], new: Run, threshold: float, level: Level, latitude: Latitude
) -> Comparison:
    """What `base` alone says of `new`, with no word on limits or on what is open."""
    check_threshold(threshold)
    if not base:
        return Comparison(run=new, threshold=threshold)
    name, keys = base[-1].name, current_keys([*base, new])
    points = earlier_points(base, new, keys)
    rows, comparable = {}, []
    for result in new.results:
        earlier = points[keys[result.key]]
        past = past_of((new, result), earlier, latitude)
        if result.status == "ok" and past.values:
            comparable.append((result, past))
        else:
            rows[result.key] = unjudged((new, result), earlier, past, latitude, name)
    judged = [
        _judged(result, past, shift, threshold_of(result, threshold), name)
        for (result, past), shift in zip(
            comparable, shifts(comparable, threshold, level), strict=True
        )
    ]
    judged = with_means(judged, comparable, threshold, level)
    last_runs = {id(run): run for _, past in comparable for run, _ in past.points[-1:]}
    of_runs = {at: run_differences(run, new) for at, run in last_runs.items()}
    for (result, past), row in zip(comparable, judged, strict=True):
        old_run, old = past.points[-1]
        differences = (*of_runs[id(old_run)], *result_differences(old, result))
        notes = (*row.notes, *notes_of(result), *differences)
        rows[result.key] = structs.replace(row, notes=tuple(dict.fromkeys(notes)))

    own = (run for run in reversed(base) if latitude.any_machine or run.machine == new.machine)
    latest = next(own, None)
    since = (
        [f"{name}, since {named(latest)}: {text}" for text in run_differences(latest, new)]
        if latest
        else []
    )
    return Comparison(
        run=new,
        rows=tuple(with_absent(rows, latest or base[-1], new, keys, name)),
        threshold=threshold,
        notes=tuple(since),
    )


def _judged(result: Result, past: Past, found: Shift, threshold: float, name: str) -> Row:
    base, shift = found.level, found.shift
    change = change_of(base, result.value or 0.0)
    verdict: Verdict = "unchanged"
    notes = []
    if found.changed:
        verdict = direction(shift > 0, result.lower_is_better)
    elif found.suspect or found.vague or found.revisited:
        verdict = "inconclusive"
        notes.append(_doubt(past, found, name))
    elif past.machine_change is not None and abs(change or 0.0) > threshold:
        verdict = "inconclusive"  # a ratio is too precise for noise to excuse that
        notes.append(Doubt.NOISE())
    elif past.machine_change is not None and _pairs_leave_open(result, change or 0.0, threshold):
        verdict = "inconclusive"
        notes.append(Doubt.LOOSE_RATIO())
    if not math.isnan(found.settled) and (base != found.settled or verdict != "unchanged"):
        old, latest = (format_value(v, result.unit) for v in (found.settled, past.values[-1]))
        run = named(past.points[-1][0])
        notes.append(Judging.UNSTEADY(name=name, level=old, run=run, value=latest))
    fields = {"base": base, "change": change, "machine_change": past.machine_change}
    row = row_for(result, name, verdict, notes=tuple(notes), **fields)
    if change is None:
        return row
    ends = (as_change(shift + side, found.divisor, base) for side in (-found.reach, found.reach))
    low, high = sorted(ends)
    # A value that stayed put has no direction, so it is given the one that would be a regression.
    rising = shift > 0 if abs(shift) > found.reach else result.lower_is_better
    needed = abs(as_change(found.rise if rising else -found.fall, found.divisor, base))
    resolution = max(threshold, needed) if needed < _COARSEST else None
    return structs.replace(row, interval=(low, high), resolution=resolution)


def _pairs_leave_open(result: Result, change: float, threshold: float) -> bool:
    """A history of precise ratios says nothing for a night on which the pairs disagreed."""
    return abs(change) + _PAIR_ERRORS * abs(result.reference_error or 0.0) > ruled_out(threshold)


def _doubt(past: Past, found: Shift, name: str) -> str:
    if not (found.suspect or found.revisited):
        return Doubt.NOISY()
    if is_short(past):
        runs = counted(len(past.values), "earlier run")
        return Doubt.FEW_RUNS(runs=runs, enough=ENOUGH_RUNS, name=name)
    if found.revisited:
        return Doubt.REVISITED(name=name)
    if not found.spikes:
        return Doubt.NOISE()
    kind = Doubt.SPIKES if found.spikes < HABIT else Doubt.HABIT
    return kind(name=name, runs=counted(found.spikes, "run"))
