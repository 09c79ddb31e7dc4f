"""Verdicts on a run against the runs before it."""

import math
from collections.abc import Iterator, Sequence

from msgspec import structs

from steadybench.judge.baseline import Likeness, Past, Point, earlier_points, past_of
from steadybench.judge.causes import argument_difference, result_differences, run_differences
from steadybench.judge.confirmation import confirmed
from steadybench.judge.identity import current_keys
from steadybench.judge.series import check_threshold, threshold_of
from steadybench.judge.shifts import Level, Shift, is_short, shifts
from steadybench.judge.wording import as_change, change_of, direction, notes_of, row_for
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison, Row, Verdict
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.model.units import conversion, format_value
from steadybench.stats.shift import ENOUGH_RUNS

__all__ = ["Level", "compare", "confirmed"]

# The least move of the mean against the median that gets a note.
_MEAN_SHIFT = 0.05


def compare(
    base: Sequence[Run],
    new: Run,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    level: Level = "auto",
    any_machine: bool = False,
    any_arguments: bool = False,
) -> Comparison:
    """Judge each result of `new` against `base`, which is oldest first.

    By default a benchmark's level is the median of its latest runs since its last step. Only
    runs from the same machine with the same arguments give it, unless `any_...` says otherwise.
    """
    check_threshold(threshold)
    if not base:
        return Comparison(run=new, threshold=threshold)
    name, keys = base[-1].name, current_keys([*base, new])
    points = earlier_points(base, new, keys)
    rows, comparable = {}, []
    for result in new.results:
        likeness = Likeness(None if any_machine else new.machine_of(result), not any_arguments)
        earlier = points[keys[result.key]]
        past = past_of(result, earlier, likeness)
        if result.status == "ok" and past.values:
            comparable.append((result, past))
        else:
            rows[result.key] = _unjudged(result, earlier, past, likeness, name)

    latest = next(
        (run for run in reversed(base) if any_machine or run.machine == new.machine), None
    )
    differences = run_differences(latest, new) if latest else []
    for (result, past), shift in zip(comparable, shifts(comparable, threshold, level), strict=True):
        row = _judged(result, past, shift, threshold_of(result, threshold), name)
        notes = (*row.notes, *notes_of(result), *_circumstances(past, new, result))
        rows[result.key] = structs.replace(row, notes=tuple(dict.fromkeys(notes)))
    absent = _absent(latest or base[-1], new, keys, rows, name)
    return Comparison(
        run=new,
        rows=(*(rows[result.key] for result in new.results), *absent),
        threshold=threshold,
        notes=tuple(f"since the latest run of {name}: {text}" for text in differences),
    )


def _judged(result: Result, past: Past, found: Shift, threshold: float, name: str) -> Row:
    base, shift = found.level, found.shift
    verdict: Verdict = "unchanged"
    if found.changed:
        verdict = direction(shift > 0, result.lower_is_better)
    notes = []
    if found.suspect:  # its note comes first, where `confirmed` looks for it
        verdict = "inconclusive"
        notes.append(_doubt(past, found, name))
    if not math.isnan(found.settled) and (base != found.settled or verdict != "unchanged"):
        old, latest = (format_value(v, result.unit) for v in (found.settled, past.values[-1]))
        notes.append(f"{name} was at {old}, but its latest run gave {latest}")
    change = change_of(base, result.value or 0.0)
    row = row_for(result, name, verdict, base=base, change=change, notes=tuple(notes))
    if change is None:
        return row
    ends = (as_change(shift + side, found.divisor, base) for side in (-found.reach, found.reach))
    low, high = sorted(ends)
    # A value that stayed put has no direction, so it is given the one that would be a regression.
    rising = shift > 0 if abs(shift) > found.reach else result.lower_is_better
    needed = abs(as_change(found.rise if rising else -found.fall, found.divisor, base))
    return structs.replace(row, interval=(low, high), resolution=max(threshold, needed))


def _doubt(past: Past, found: Shift, name: str) -> str:
    if is_short(past):
        return (
            f"{counted(len(past.values), 'earlier run')} cannot show its noise; "
            f"{ENOUGH_RUNS} runs of {name}, or `steadybench ab`, would settle it"
        )
    why = "noise could explain it"
    if found.spikes:
        why = f"{name} itself went about as far in {counted(int(found.spikes), 'run')}"
    return f"unusual, but {why}; another run, or `steadybench ab`, would settle it"


def _circumstances(past: Past, run: Run, result: Result) -> list[str]:
    old_run, old = past.points[-1]
    return [
        *_mean_notes(past, result),
        *run_differences(old_run, run),
        *result_differences(old, result),
    ]


def _mean_notes(past: Past, result: Result) -> list[str]:
    """A median hides a rare slow call. It shows in the mean, as a multiple of the median."""
    if not result.mean or not result.value:
        return []
    earlier = [old.mean / old.value for _, old in past.points if old.mean and old.value]
    if len(earlier) < ENOUGH_RUNS:
        return []
    ratio, low, high = result.mean / result.value, min(earlier), max(earlier)
    slack = max(high - low, _MEAN_SHIFT * abs(low))
    if low - slack <= ratio <= high + slack:
        return []
    return [
        f"its mean is {ratio:.2f} times its median, and was {low:.2f} to {high:.2f} times: "
        "rare slow calls have changed"
    ]


def _unjudged(
    result: Result, earlier: list[Point], past: Past, likeness: Likeness, name: str
) -> Row:
    notes = notes_of(result)
    if result.status != "ok":
        base = past.values[-1] if past.values else None
        return row_for(result, name, result.status, base=base, notes=notes)
    measured = [point for point in earlier if point[1].value is not None]
    if not measured:
        if earlier:
            old = earlier[-1][1]
            notes = (f"{name} has no value for it ({old.status}: {old.reason})", *notes)
        return row_for(result, name, "new", notes=notes)
    here = [
        point for point in measured if likeness.machine in (None, point[0].machine_of(point[1]))
    ]
    run, old = (here or measured)[-1]
    if (factor := conversion(old.unit, result.unit)) is None:
        why = f"{old.unit or 'no unit'} does not convert to {result.unit or 'no unit'}"
        fields = {"base": old.value, "base_unit": old.unit}
        return row_for(result, name, "incomparable", notes=(why, *notes), **fields)
    if here:
        why = f"{argument_difference(old, result)}; --any-arguments compares all the same"
    else:
        why = (
            f"{name} has it from {run.machine_of(old)} but not from {likeness.machine}; "
            "--any-machine compares all the same"
        )
    base = (old.value or 0.0) * factor
    return row_for(result, name, "incomparable", base=base, notes=(why, *notes))


def _absent(
    latest: Run, new: Run, keys: dict[Key, Key], rows: dict[Key, Row], name: str
) -> Iterator[Row]:
    """Rows for what the latest baseline run has and the new run lacks."""
    present, covers = {keys[key] for key in rows}, new.selection.test()
    stopped = {result.key: result for result in new.results if result.status != "ok"}
    measured = {result.benchmark_key for result in new.results if result.status == "ok"}
    for old in latest.results:
        if keys[old.key] in present or old.status == "skipped" or not covers(old):
            continue
        if old.status == "failed" and old.benchmark_key in measured:
            continue  # it failed as a whole then, and gives its own labels now
        if old.benchmark_key in stopped:
            continue  # the benchmark's own row says why its results are absent
        yield row_for(old, name, "missing", base=old.value, new=None)
