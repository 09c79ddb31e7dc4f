"""Measuring suspects again. One run cannot tell a rare outlier from a change."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec import structs

from steadybench.judge.confirmation import SUSPECT, confirmed, may_be_settled
from steadybench.judge.reference import reference_of
from steadybench.model.comparison import Comparison, Row
from steadybench.model.notes.judging import Judging
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.store.baseline import Baseline
from steadybench.tasks.compare import Rules, against, concluded

# Without a deadline, rounds after the first may take this share of the run's own time, or these
# seconds if that is more.
_SPARE_SHARE, _SPARE_SECONDS = 0.2, 5.0
# Launches of one hour agree better than those of different nights, so more would tell nothing new.
_MOST_ROUNDS, _MOST_ROUNDS_IN_BUDGET = 3, 9
_NEARER, _FURTHER = 0, -1  # of two middle measurements, from the first


def judged_and_confirmed(
    run: Run,
    plan: Plan,
    baselines: Sequence[Baseline],
    rules: Rules,
    measure_again: Callable[[Plan], Run] | None,
    progress: Progress,
    deadline: float | None = None,
) -> Comparison:
    """Every suspect is measured once more, whatever the time, since nobody is accused without that.

    What stays inconclusive is measured while there is time. `deadline` is of `time.monotonic`.
    """
    first = judged = [against(baseline, run, rules) for baseline in baselines]
    later: dict[Key, list[Result]] = defaultdict(list)
    suspects = {row.key for row in _rows(first) if may_be_settled(row)}
    for done in range(_MOST_ROUNDS if deadline is None else _MOST_ROUNDS_IN_BUDGET):
        if not suspects or measure_again is None:
            break
        if done and deadline is None:
            spare = _SPARE_SHARE * sum(result.seconds for result in run.results)
            deadline = time.monotonic() + max(spare, _SPARE_SECONDS)
        if done and deadline and time.monotonic() + _cost(run, suspects) > deadline:
            break
        progress.say(f"measuring {counted(len(suspects), 'suspect')} again")
        for result in measure_again(_plan_of(suspects, run, plan)).results:
            if result.key in suspects:
                later[result.key].append(result)
        judged = [_confirmed(*pair, later, rules) for pair in zip(baselines, first, strict=True)]
        unsure = (row for row in _rows(judged) if row.verdict == "inconclusive")
        suspects &= {row.key for row in unsure if may_be_settled(row) and row.key in later}
    rows = defaultdict(list)
    for row in _rows(judged):
        rows[row.key].append(row)
    kept = (_merged(one, later.get(one.key, []), rows[one.key]) for one in run.results)
    return concluded(baselines, judged, structs.replace(run, results=tuple(kept)), rules)


def _rows(comparisons: Sequence[Comparison]) -> list[Row]:
    return [row for comparison in comparisons for row in comparison.rows]


def _cost(run: Run, suspects: set[Key]) -> float:
    return sum(result.seconds for result in run.results if result.key in suspects)


def _plan_of(suspects: set[Key], run: Run, plan: Plan) -> Plan:
    sources = {result.benchmark_key for result in run.results if result.key in suspects}
    return structs.replace(plan, benchmarks=tuple(b for b in plan.benchmarks if b.key in sources))


def _confirmed(
    baseline: Baseline, first: Comparison, later: dict[Key, list[Result]], rules: Rules
) -> Comparison:
    def judged(keys: set[Key], end: int) -> tuple[Row, ...]:
        # Among all the first results, so that the second look allows for as many benchmarks.
        run = first.run
        results = (_middle(r, later[r.key])[end] if r.key in keys else r for r in run.results)
        rows = against(baseline, structs.replace(run, results=tuple(results)), rules).rows
        return tuple(row for row in rows if row.key in keys)

    several = {key for key, results in later.items() if len(results) > 1}
    again = structs.replace(first, rows=judged(set(later), _FURTHER))
    return confirmed(first, again, judged(several, _NEARER) if several else ())


def _middle(first: Result, later: list[Result]) -> list[Result]:
    """The one or two in the middle, the nearer to the first in front."""
    usable = [r for r in later if r.value is not None and conversion(r.unit, first.unit)]
    if len(usable) < len(later):
        return [result for result in later if result not in usable][:1]

    def level(result: Result) -> float:
        reference = reference_of(result)
        value = result.value or 0.0
        return (
            value / reference if reference else value * (conversion(result.unit, first.unit) or 1)
        )

    ordered = sorted(later, key=level)
    middle = ordered[(len(later) - 1) // 2 : len(later) // 2 + 1]
    return sorted(middle, key=lambda result: abs(level(result) - level(first)))


def _merged(first: Result, later: list[Result], rows: list[Row]) -> Result:
    """With the samples of all. A first value that did not repeat must not enter history."""
    if not later or first.value is None:
        return first
    second = _middle(first, later)[_FURTHER]
    factor = conversion(second.unit, first.unit)
    if second.value is None or factor is None:
        note = Judging.NO_SECOND_VALUE(why=second.reason or second.unit)
        return structs.replace(first, notes=(*first.notes, note))
    more = (s * (conversion(r.unit, first.unit) or 1) for r in later for s in r.samples)
    both = structs.replace(
        first,
        samples=(*first.samples, *more),
        seconds=first.seconds + sum(result.seconds for result in later),
    )
    if any(row.verdict in ("regressed", "improved") for row in rows):
        return structs.replace(both, notes=(*first.notes, Judging.REPEATED()))
    if any(row.verdict in SUSPECT for row in rows):
        return both
    why = {note for row in rows for note in row.notes if Judging.DID_NOT_REPEAT.is_kind_of(note)}
    return structs.replace(
        both,
        value=second.value * factor,
        mean=second.mean and second.mean * factor,
        reference_value=second.reference_value and second.reference_value * factor,
        reference_error=second.reference_error,
        reference_scale=second.reference_scale,
        reference_line=second.reference_line,
        settled=second.settled,
        gpu=second.gpu,
        notes=(*second.notes, *sorted(why)[:1]),
    )
