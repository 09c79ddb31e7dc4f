"""Which cases of the chosen suites a request takes in, and whose absence is a failure."""

from collections.abc import Sequence
from pathlib import Path

from steadybench.formats.checks import prints_labels
from steadybench.model.benchmark import Benchmark
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.run import Selection
from steadybench.model.selection import selects
from steadybench.plan.context import Context
from steadybench.plan.providers.upstream.suite import SuitePlan, SuitePlanner
from steadybench.suites.upstream import SUITES


def upstream_plan(context: Context, suites: Sequence[str]) -> Plan:
    request, pattern = context.request, context.request.filter or ""
    planners = {name: SuitePlanner(name, context) for name in suites}
    plans = _planned(planners, pattern, build=not request.listing)
    asked = {n for n in suites if request.suites or len(suites) == 1 or planners[n].located}
    present = {name for name, plan in plans.items() if not plan.absence}
    wanted = present | asked | set(request.expected_suites if context.variant.workdir else ())
    if request.listing and not present:
        wanted = {name for name in suites if name in asked or not planners[name].open_ended}
    offered = [b for name, plan in plans.items() if name in wanted for b in plan.benchmarks]
    kept = _filtered(offered, pattern, context.progress)
    launched = {benchmark.key for benchmark in kept}
    # No filter can tell that it has no use for a suite whose cases are unknown.
    kept += [
        b for b in offered if not b.launch.command and b.suite in asked and b.key not in launched
    ]
    if not request.listing:
        for folder in {benchmark.launch.cwd for benchmark in kept if not benchmark.proof.error}:
            Path(folder or ".").mkdir(parents=True, exist_ok=True)
    left_out = [(name, label) for name, plan in plans.items() for label in plan.left_out]
    # Their labels may match the filter, yet they were not launched to find out.
    left_out += [b.key for b in offered if prints_labels(b) and b.key not in launched]
    notes = [note for plan in plans.values() for note in (plan.absence, *plan.notes) if note]
    unchosen = tuple(name for name in SUITES if name not in suites)
    selection = Selection(left_out=tuple(left_out), left_out_suites=unchosen)
    return Plan(benchmarks=tuple(kept), selection=selection, notes=tuple(notes))


def _planned(planners: dict[str, SuitePlanner], pattern: str, build: bool) -> dict[str, SuitePlan]:
    """A suite that the filter has no use for is not built."""
    named = [name for name, planner in planners.items() if planner.has_name(pattern)]
    return {
        name: planner.plan(build=build and (name in named or planner.open_ended or not named))
        for name, planner in planners.items()
    }


def _filtered(benchmarks: list[Benchmark], pattern: str, progress: Progress) -> list[Benchmark]:
    """By name. These suites take hours, so labels are tried only when no name matches."""
    if named := [benchmark for benchmark in benchmarks if selects(pattern, benchmark)]:
        return named
    by_label = [b.changed(keep=pattern) for b in benchmarks if prints_labels(b)]
    if by_label:
        progress.warn(
            f"no name matches {pattern!r}, so it is tried on the labels that "
            f"{len(by_label)} of the benchmarks print, which means running them"
        )
    return by_label
