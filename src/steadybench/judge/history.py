"""Verdicts on a run against the runs before it."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import structs

from steadybench.judge.baseline import WINDOW, Likeness, Past, Point, past_of, points_by_key
from steadybench.judge.causes import argument_difference, result_differences, run_differences
from steadybench.judge.identity import current_keys
from steadybench.judge.series import threshold_of
from steadybench.judge.wording import as_change, change_of, direction, notes_of, row_for
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison, Row, Verdict
from steadybench.model.errors import InputError
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.stats.noise import ROUNDING
from steadybench.stats.shift import ENOUGH_RUNS, Histories, shifts_of
from steadybench.stats.table import table_of

Level = Literal["auto", "latest", "average", "median"]

_LEVELS: dict[Level, Callable[[list[float]], float]] = {
    "auto": lambda values: math.nan,
    "latest": lambda values: values[-1],
    "average": statistics.mean,
    "median": statistics.median,
}


class _Shift(NamedTuple):
    """One row of `Shifts`."""

    level: float
    divisor: float
    shift: float
    reach: float
    suspect: float
    bar: float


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
    if not 0 <= threshold < math.inf:
        raise InputError(f"the threshold must be a fraction, such as 0.02 for 2%, not {threshold}")
    if not base:
        return Comparison(run=new, threshold=threshold)
    name, keys = base[-1].name, current_keys([*base, new])
    points = points_by_key(base, keys)
    likeness = Likeness(None if any_machine else new.machine, not any_arguments)
    rows, comparable = {}, []
    for result in new.results:
        earlier = points.get(keys[result.key], [])
        past = past_of(result, earlier, likeness)
        if result.status == "ok" and past.values:
            comparable.append((result, past))
        else:
            rows[result.key] = _unjudged(result, earlier, past, likeness, name)

    latest = next((run for run in reversed(base) if likeness.machine in (None, run.machine)), None)
    differences = run_differences(latest, new) if latest else []
    for (result, past), shift in zip(
        comparable, _shifts(comparable, threshold, level), strict=True
    ):
        row = _judged(result, past, shift, threshold_of(result, threshold), name)
        notes = (*row.notes, *notes_of(result), *_circumstances(row, past, new, result))
        rows[result.key] = structs.replace(row, notes=tuple(dict.fromkeys(notes)))
    absent = _absent(latest or base[-1], new, keys, rows, name)
    return Comparison(
        run=new,
        rows=(*(rows[result.key] for result in new.results), *absent),
        threshold=threshold,
        notes=tuple(f"since the latest run of {name}: {text}" for text in differences),
    )


def _shifts(comparable: list[tuple[Result, Past]], threshold: float, level: Level) -> list[_Shift]:
    if not comparable:
        return []
    families: dict[tuple[str, ...], int] = {}
    histories = Histories(
        table=table_of(
            [[*(p.borrowed + p.values)[-WINDOW:], r.value or 0.0] for r, p in comparable]
        ),
        own=np.array([len(past.values) for _, past in comparable]),
        family=np.array([families.setdefault(_family(r), len(families)) for r, _ in comparable]),
        launch_noise=np.array([_launch_noise(result, past) for result, past in comparable]),
        threshold=np.array([threshold_of(result, threshold) for result, _ in comparable]),
        level=np.array([_LEVELS[level](past.values) for _, past in comparable], dtype=float),
    )
    return [_Shift(*row) for row in np.column_stack(shifts_of(histories)).tolist()]


def _family(result: Result) -> tuple[str, ...]:
    """Labels begin with the program and the test; what follows are its settings."""
    return result.suite, *result.label.split()[:2]


def _is_short(past: Past) -> bool:
    return len(past.values) + len(past.borrowed) < ENOUGH_RUNS


def _launch_noise(new: Result, past: Past) -> float:
    """The widest relative scatter between the launches of one run, where history is short."""
    if not _is_short(past):
        return 0.0
    noises = [0.0]
    for result in (new, *(old for _, old in past.points)):
        if len(result.samples) > 1 and (centre := statistics.median(result.samples)):
            deviation = statistics.median(abs(sample - centre) for sample in result.samples)
            noises.append(min(1.4826 * deviation / abs(centre), 1e3))
    return max(noises)


def _judged(result: Result, past: Past, found: _Shift, threshold: float, name: str) -> Row:
    base, shift = found.level, found.shift
    change = change_of(base, result.value or 0.0)
    matters = change is None or abs(change) >= threshold - ROUNDING
    verdict: Verdict = "unchanged"
    notes = []
    if matters and abs(shift) > found.bar:
        verdict = direction(shift > 0, result.lower_is_better)
    elif matters and abs(shift) > found.suspect:
        verdict = "inconclusive"
        notes.append(_doubt(past, name))
    row = row_for(result, name, verdict, base=base, change=change, notes=tuple(notes))
    if change is None:
        return row
    ends = (as_change(shift + side, found.divisor, base) for side in (-found.reach, found.reach))
    low, high = sorted(ends)
    bar = found.bar if verdict == "unchanged" else math.copysign(found.bar, shift)
    resolution = max(threshold, abs(as_change(bar, found.divisor, base)))
    return structs.replace(row, interval=(low, high), resolution=resolution)


def _doubt(past: Past, name: str) -> str:
    if _is_short(past):
        return (
            f"{counted(len(past.values), 'earlier run')} cannot show its noise; "
            f"{ENOUGH_RUNS} runs of {name}, or `steadybench ab`, would settle it"
        )
    return "unusual, but noise could explain it; another run, or `steadybench ab`, would settle it"


def _circumstances(row: Row, past: Past, run: Run, result: Result) -> list[str]:
    old_run, old = past.points[-1]
    return run_differences(old_run, run) + result_differences(old, result)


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
    here = [point for point in measured if likeness.machine in (None, point[0].machine)]
    run, old = (here or measured)[-1]
    if (factor := conversion(old.unit, result.unit)) is None:
        why = f"{old.unit or 'no unit'} does not convert to {result.unit or 'no unit'}"
        fields = {"base": old.value, "base_unit": old.unit}
        return row_for(result, name, "incomparable", notes=(why, *notes), **fields)
    if here:
        why = f"{argument_difference(old, result)}; --any-arguments compares all the same"
    else:
        why = (
            f"{name} has it from {run.machine} but not from {likeness.machine}; "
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


def confirmed(first: Comparison, again: Comparison) -> Comparison:
    """`first`, with each suspect settled by its second measurement, which `again` judged."""
    second = {(row.baseline, row.key): row for row in again.rows}
    rows = (_settled(row, second.get((row.baseline, row.key))) for row in first.rows)
    return structs.replace(first, rows=tuple(rows))


def _settled(first: Row, second: Row | None) -> Row:
    """Both are held to the first one's resolution, which allowed for the whole run."""
    if second is None or first.verdict not in ("regressed", "improved", "inconclusive"):
        return first
    if first.base is None or first.new is None or second.new is None:
        why = second.notes[0] if second.notes else second.verdict
        return _noted(first, first.verdict, f"a second measurement gave no value: {why}")
    sign = math.copysign(1, first.new - first.base)
    moved, again = (sign * (value - first.base) for value in (first.new, second.new))
    bar = abs(first.base) * (first.resolution or 0) * (1 - ROUNDING) or moved / 2
    said = _said(second)
    if again >= bar and (first.verdict != "inconclusive" or (moved + again) / 2 >= bar > 0):
        verdict = direction(sign > 0, first.lower_is_better)
        notes = first.notes[1:] if first.verdict == "inconclusive" else first.notes
        return _noted(structs.replace(first, notes=notes), verdict, f"measured again: {said}")
    if again >= min(bar, moved) / 2:
        advice = "" if first.verdict == "inconclusive" else "; `steadybench ab` would settle it"
        return _noted(first, "inconclusive", f"measured again: {said}{advice}")
    note = f"a first measurement of {_said(first)} did not repeat"
    if -again >= bar:
        return _noted(first, "inconclusive", f"measured again: {said}; it is erratic")
    notes = second.notes[1:] if second.verdict == "inconclusive" else second.notes
    cleared = structs.replace(second, resolution=first.resolution, notes=notes)
    return _noted(cleared, "unchanged", note)


def _said(row: Row) -> str:
    return f"{row.new:.4g} {row.unit}".rstrip() if row.change is None else f"{row.change:+.1%}"


def _noted(row: Row, verdict: Verdict, note: str) -> Row:
    return structs.replace(row, verdict=verdict, notes=(*row.notes, note))
