"""Measuring again what looks changed, since one measurement cannot tell an outlier from a change.

That only adds launches to the run. Its verdicts then follow from what is stored, like any other's.
"""

import re
import time
from collections.abc import Callable, Sequence

from msgspec import structs

from steadybench.judge.history.measurements import combined
from steadybench.judge.verdict import exceeds, threshold_of
from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.judging import Judging
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.store.baseline import Baseline
from steadybench.tasks.history.compare import Rules, compare_with

# A third measurement settles a tie. A budget allows more, up to as many as tell anything new:
# launches of one hour agree better than those of different nights.
_MOST_MEASUREMENTS, _MOST_IN_BUDGET = 3, 9
_METRIC = r" \[\S+\]"  # at the end of a label


def measured_again(
    run: Run,
    plan: Plan,
    baselines: Sequence[Baseline],
    rules: Rules,
    measure_again: Callable[[Plan], Run],
    progress: Progress,
    deadline: float | None = None,
) -> Run:
    """Whatever looks changed against `baselines`."""

    def suspects_of(run: Run) -> list[Result]:
        return _suspects(run, baselines, rules)

    return measured_while_suspect(run, plan, suspects_of, measure_again, progress, deadline)


def measured_while_suspect(
    run: Run,
    plan: Plan,
    suspects_of: Callable[[Run], list[Result]],
    measure_again: Callable[[Plan], Run],
    progress: Progress,
    deadline: float | None = None,
) -> Run:
    """Each suspect is measured a second time even past the `deadline`, of `time.monotonic`."""
    measured = {result.key: [result] for result in run.results}
    for done in range(1, _MOST_MEASUREMENTS if deadline is None else _MOST_IN_BUDGET):
        suspects = suspects_of(run)
        seconds = sum(measured[result.key][-1].seconds for result in suspects)
        is_late = done > 1 and deadline is not None and time.monotonic() + seconds > deadline
        if not suspects or is_late:
            break
        progress.say(f"measuring again {counted(len(suspects), 'result')} that may have changed")
        owners = {result.benchmark_key for result in suspects}
        chosen = tuple(benchmark for benchmark in plan.benchmarks if benchmark.key in owners)
        again = measure_again(_with_only_cases(structs.replace(plan, benchmarks=chosen), suspects))
        for key, result in _outcomes(again, run, suspects, chosen).items():
            measured[key].append(result)
        run = structs.replace(run, results=tuple(map(combined, measured.values())))
    return run


def _with_only_cases(plan: Plan, suspects: Sequence[Result]) -> Plan:
    """Only beside a reference, which cancels what a program's other cases do to a value."""
    if not plan.references:
        return plan

    def narrowed(benchmark: Benchmark) -> Benchmark:
        labels = [one.label for one in suspects if one.benchmark_key == benchmark.key]
        if not (labels and benchmark.serves and benchmark.interpretation.case is None):
            return benchmark
        cases = "|".join(re.escape(re.sub(f"{_METRIC}$", "", label)) for label in labels)
        return benchmark.changed(keep=f"^(?:{cases})(?:{_METRIC})?$")

    references = (
        structs.replace(one, benchmarks=tuple(map(narrowed, one.benchmarks)))
        for one in plan.references
    )
    benchmarks = tuple(map(narrowed, plan.benchmarks))
    return structs.replace(plan, benchmarks=benchmarks, references=tuple(references))


def _suspects(run: Run, baselines: Sequence[Baseline], rules: Rules) -> list[Result]:
    """Those that look changed after one measurement, or whose measurements disagree."""
    rows = compare_with(baselines, run, rules, with_open=False).rows
    flagged = {row.key for row in rows if row.verdict in ("regressed", "improved")}
    undecided = {row.key for row in rows if row.verdict == "inconclusive"}

    def is_suspect(result: Result) -> bool:
        if not (
            result.key in undecided or (result.key in flagged and len(result.measurements) <= 2)
        ):
            return False
        least = threshold_of(result, rules.threshold)
        series = filter(None, (result.measurements, result.mean_measurements))
        return not result.measurements or any(exceeds(min(s), max(s), least) for s in series)

    return list(filter(is_suspect, run.results))


def _outcomes(
    again: Run, run: Run, suspects: Sequence[Result], launched: Sequence[Benchmark]
) -> dict[Key, Result]:
    """The suspects' new results, and any failure. A whole benchmark fails under its own name."""
    later, owners = {r.key: r for r in again.results}, {benchmark.key for benchmark in launched}
    failures = {key: result for key, result in later.items() if result.status == "failed"}
    found = {s.key: later[s.key] for s in suspects if s.key in later}
    for suspect in (s for s in suspects if s.key not in later and s.benchmark_key in owners):
        found[suspect.key] = structs.replace(
            suspect, status="failed", value=None, reason=Judging.NOT_GIVEN()
        )
    for result in (r for r in run.results if r.status == "ok"):
        if failure := failures.get(result.key if result.key in later else result.benchmark_key):
            found[result.key] = failure
    return found
