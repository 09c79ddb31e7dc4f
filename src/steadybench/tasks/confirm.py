"""Measuring suspects again. One run cannot tell a rare outlier from a change."""

from collections.abc import Callable, Sequence

from msgspec import structs

from steadybench.judge.history import confirmed
from steadybench.model.comparison import Comparison
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.store.baseline import Baseline
from steadybench.tasks.compare import Rules, compare_with


def judged_and_confirmed(
    run: Run,
    plan: Plan,
    baselines: Sequence[Baseline],
    rules: Rules,
    measure_again: Callable[[Plan], Run] | None,
    progress: Progress,
    deadline: float | None = None,
) -> Comparison:
    first = compare_with(baselines, run, rules)
    suspects = _suspects(first)
    if not suspects or measure_again is None:
        return first
    progress.say(f"measuring {counted(len(suspects), 'suspect')} again")
    sources = {result.benchmark_key for result in run.results if result.key in suspects}
    benchmarks = tuple(benchmark for benchmark in plan.benchmarks if benchmark.key in sources)
    measured = measure_again(structs.replace(plan, benchmarks=benchmarks))
    second = {result.key: result for result in measured.results if result.key in suspects}
    # Among all the first results, so that the second look allows for as many benchmarks.
    results = tuple(second.get(result.key, result) for result in run.results)
    again = compare_with(baselines, structs.replace(run, results=results), rules)
    again = structs.replace(again, rows=tuple(row for row in again.rows if row.key in second))
    final = confirmed(first, again)
    cleared = suspects - _suspects(final)
    why = {row.key: row.notes[-1] for row in final.rows if row.key in cleared and row.notes}
    kept = (_merged(one, second.get(one.key), why.get(one.key)) for one in run.results)
    return structs.replace(final, run=structs.replace(run, results=tuple(kept)))


def _suspects(comparison: Comparison) -> set[Key]:
    return {
        r.key for r in comparison.rows if r.verdict in ("regressed", "improved", "inconclusive")
    }


def _merged(first: Result, second: Result | None, why_cleared: str | None) -> Result:
    """With every sample of both. A first value that did not repeat must not enter history."""
    if second is None or first.value is None:
        return first
    factor = conversion(second.unit, first.unit)
    if second.value is None or factor is None:
        note = f"a second measurement gave no value: {second.reason or second.unit}"
        return structs.replace(first, notes=(*first.notes, note))
    both = structs.replace(
        first,
        samples=(*first.samples, *(sample * factor for sample in second.samples)),
        seconds=first.seconds + second.seconds,
    )
    if why_cleared is None:
        return both
    return structs.replace(
        both,
        value=second.value * factor,
        mean=second.mean and second.mean * factor,
        settled=second.settled,
        gpu=second.gpu,
        notes=(*second.notes, why_cleared),
    )
