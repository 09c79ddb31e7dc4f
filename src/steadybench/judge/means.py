"""A median hides a rare slow call. The mean shows it, so it is judged too where it is known."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import structs

from steadybench.judge.baseline import Past
from steadybench.judge.events import Moved
from steadybench.judge.ledger import MEAN, VALUE
from steadybench.judge.series import Series
from steadybench.judge.shifts import Level, shifts
from steadybench.judge.wording import change_of, without_doubt
from steadybench.model.comparison import Row
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.result import Key, Result
from steadybench.stats.noise import ENOUGH_RUNS
from steadybench.stats.segments import END_RUNS, middle

# The least move of the mean against the median that is worth a word.
_SHIFT = 0.05
# Until a mean has a history, it is taken to be this noisy: any disturbance of the machine is in it.
MEAN_NOISE = 0.15
# Where this many benchmarks or more are judged, slow calls in most of them are the machine's doing.
_CROWD = 5


def with_means(
    rows: list[Row], judged: Sequence[tuple[Result, Past]], threshold: float, level: Level
) -> list[Row]:
    """`rows` are the verdicts on `judged`. A worse mean can only make them worse."""
    means = {at: both for at, pair in enumerate(judged) if (both := _of_means(*pair))}
    rows, excesses = list(rows), {at: _excess(*judged[at]) for at in means}
    crowded = len(means) >= _CROWD and statistics.median(excesses.values()) > _SHIFT
    found = shifts(list(means.values()), threshold, level, MEAN_NOISE)
    for (at, (mean, _)), shift in zip(means.items(), found, strict=True):
        row, change = rows[at], change_of(shift.level, mean.value or 0.0) or 0.0
        stalls = _stall_notes(*judged[at])
        is_worse = (shift.shift > 0) == mean.lower_is_better and row.verdict != "regressed"
        verdict, notes = row.verdict, (*row.notes, *stalls)
        if is_worse and shift.changed and excesses[at] > _SHIFT and not crowded:
            verdict = "regressed"
            notes = (*stalls, Judging.MEAN_REGRESSED(change=change), *without_doubt(row.notes))
        elif is_worse and verdict == "unchanged" and (shift.changed or (shift.suspect and stalls)):
            verdict, notes = "inconclusive", (Doubt.MEAN(change=change), *notes)
        rows[at] = structs.replace(row, verdict=verdict, notes=notes)
    return rows


def slow_calls(
    means: Sequence[Series], of_means: Iterable[Moved], of_values: Sequence[Moved]
) -> list[Moved]:
    """The means' steps for the worse that the values' own do not account for."""
    told = {_place(one) for one in of_values if one.found.change.verdict == "regressed"}
    steps = [one for one in of_means if one.move.kind == "step" and _step_excess(one) > _SHIFT]
    fresh = Counter(id(one.found.after) for one in steps if _is_one_run(one))
    measured = Counter(id(series.runs[-1]) for series in means)
    crowded = {run for run, count in measured.items() if _CROWD <= count < 2 * fresh[run]}
    return [
        _of_mean(one)
        for one in steps
        if one.found.change.verdict == "regressed" and _place(one) not in told
        if not (_is_one_run(one) and id(one.found.after) in crowded)
    ]


def _place(one: Moved) -> tuple[int, Key]:
    return id(one.found.after), one.found.change.key


def _is_one_run(one: Moved) -> bool:
    return one.move.start == len(one.series.values) - 1


def _step_excess(one: Moved) -> float:
    at, numbers = one.move.start, one.series.numbers
    ratios = (numbers[:, VALUE] / numbers[:, MEAN]).tolist()
    before, after = ratios[max(at - END_RUNS, 0) : at], ratios[at : at + END_RUNS]
    return _worsening(middle(after) / middle(before), one.series.lower_is_better)


def _of_mean(one: Moved) -> Moved:
    causes = [Judging.OF_MEAN(), *one.found.causes]
    change = structs.replace(one.found.change, cause="; ".join(causes), of_mean=True)
    return one._replace(found=one.found._replace(change=change, causes=causes))


def _worsening(ratio: float, lower_is_better: bool) -> float:
    return (ratio if lower_is_better else 1 / ratio) - 1


def _ratio(result: Result) -> float:
    """Of the mean to the value; 0 where there is none."""
    return max(result.mean / result.value, 0.0) if result.mean and result.value else 0.0


def _of_means(result: Result, past: Past) -> tuple[Result, Past] | None:
    if not _ratio(result):
        return None
    known = [
        (p, v * _ratio(p[1])) for p, v in zip(past.points, past.values, strict=True) if _ratio(p[1])
    ]
    if not known:
        return None
    points, values = map(list, zip(*known, strict=True))
    return structs.replace(result, value=result.mean), Past(points, values, [])


def _earlier_ratios(past: Past) -> list[float]:
    return [ratio for _, old in past.points if (ratio := _ratio(old))]


def _excess(result: Result, past: Past) -> float:
    """How much further the mean has worsened than the median."""
    ratio = _ratio(result) / statistics.median(_earlier_ratios(past))
    return _worsening(ratio, result.lower_is_better)


def _stall_notes(result: Result, past: Past) -> tuple[str, ...]:
    earlier = _earlier_ratios(past)
    ratio, low, high = _ratio(result), min(earlier), max(earlier)
    slack = max(high - low, (_SHIFT if len(earlier) >= ENOUGH_RUNS else 2 * MEAN_NOISE) * low)
    usual = low - slack <= ratio <= high + slack
    return () if usual else (Judging.SLOW_CALLS(ratio=ratio, low=low, high=high),)
