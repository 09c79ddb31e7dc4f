"""Profiles of a plan's benchmarks: of one variant, or of two against each other."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import structs

from steadybench.machine.gpu_files import has_nvidia_files
from steadybench.machine.system import ROOT
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.metrics import without_metric
from steadybench.model.plan import Plan, Request
from steadybench.model.profile import Profile
from steadybench.model.progress import Progress
from steadybench.model.secrets import masked
from steadybench.model.text import counted
from steadybench.plan.differences import differences_between
from steadybench.report.diagnosis.flamegraph import flame_graph
from steadybench.runner.context import measuring
from steadybench.runner.observers.perf import perf_obstacle
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.settings import Settings
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile, save_upstream_graph
from steadybench.tasks.measure.profiling import ProfileOptions, Profiling, Wanted, ways_to_profile

UNTRACEABLE = "untraceable"  # a tag: `--flamegraph` passes over it unless forced
MOST_REGRESSIONS = 5  # that `ab --profile` looks into; they tend to have one cause
_OF_SOURCE = {
    "cpu": "",
    "python": " in Python",
    "device": " on the device",
    "instructions": " by count",
}


class Profiled(NamedTuple):
    profiles: list[Profile]
    failures: list[str]  # each names a benchmark and the reason


def perf_problem() -> str | None:
    with Launcher() as launcher:
        obstacle = perf_obstacle(launcher)
    return str(obstacle) if obstacle else None


def require_a_profiler(request: Request, settings: Settings) -> None:
    """Before anything is built: without perf, there must be something else to profile with."""
    has_another = request.file or settings.count or has_nvidia_files(ROOT)
    if not has_another and (problem := perf_problem()):
        raise InputError(f"cannot profile: {problem}")


def profile_plans(
    plans: Sequence[Plan],
    settings: Settings,
    options: ProfileOptions,
    keep: Callable[[Profile], Profile],
    progress: Progress,
    wanted: Wanted = lambda key: True,
) -> Profiled:
    """`plans` is one side, or base and new. `keep` is given each profile as it is finished."""
    others = [{benchmark.key: benchmark for benchmark in plan.benchmarks} for plan in plans]
    couples = [[side[key] for side in others] for key in others[-1] if key in others[0]]
    found = Profiled([], [])

    problem = perf_problem()
    options, words = structs.replace(options, has_perf=not problem), _sides_in_words(plans)
    with measuring(plans[-1], settings, progress) as context:
        context.preparations.expect(dict(enumerate(sides)) for sides in couples)
        progress.advance(0, len(couples), "")
        for number, sides in enumerate(couples, 1):
            profiling = Profiling(sides, context, options)
            for way in ways_to_profile(sides[-1], context, options):
                progress.say(f"profiling {sides[-1].name}{_OF_SOURCE[way.source]}")
                for one in profiling.profiles(way, wanted):
                    if isinstance(one, Profile):
                        found.profiles.append(keep(masked(structs.replace(one, sides=words))))
                        continue
                    text = f"no profile of {one.label}{_OF_SOURCE[way.source]}: {one.error}"
                    progress.warn("\n  | ".join([text, *one.error.output.splitlines()[-3:]]))
                    # The trace was not asked for by name, and the CPU's profile stands without it.
                    is_needed = way.source != "device" or bool(problem)
                    found.failures.extend([text] * (is_needed and one.error.status == "failed"))
            progress.advance(number, len(couples), f"profiled {sides[-1].name}")
    if problem and not (found.profiles or found.failures):
        raise InputError(f"cannot profile: {problem}")
    if problem:
        progress.warn(f"no profile of native functions: {problem}")
    return found


def stored_in(store: Store | None) -> Callable[[Profile], Profile]:
    def keep(profile: Profile) -> Profile:
        kept = save_profile(store, profile, flame_graph(profile)) if store else profile
        return kept.without_stacks()

    return keep


def flamegraphs(
    plan: Plan,
    settings: Settings,
    store: Store,
    name: str,
    progress: Progress,
    *,
    force: bool = False,
) -> Profiled:
    """`run --flamegraph`: each graph is also written where upstream writes it."""
    traceable = tuple(b for b in plan.benchmarks if force or UNTRACEABLE not in b.info.tags)
    if left_out := len(plan.benchmarks) - len(traceable):
        progress.say(f"{counted(left_out, 'benchmark')} tagged {UNTRACEABLE}: not profiled")
    date = datetime.now(UTC)

    def keep(profile: Profile) -> Profile:
        profile = structs.replace(profile, date=date)
        progress.say(f"wrote {save_upstream_graph(store, profile, flame_graph(profile))}")
        return stored_in(store)(profile)

    plans = [structs.replace(plan, benchmarks=traceable)]
    return profile_plans(
        plans, settings, ProfileOptions(name=name, graphs_only=True), keep, progress
    )


def with_profiles(
    found: Comparison,
    plans: Sequence[Plan],
    settings: Settings,
    store: Store | None,
    progress: Progress,
) -> Comparison:
    """`ab --profile`. Whatever goes wrong here is a note: the verdicts stand."""
    if not (regressed := [row for row in found.rows if row.verdict == "regressed"]):
        return found
    regressed.sort(key=lambda row: -abs(row.change or 0))
    progress.say(f"{len(regressed)} regressed. The report follows the profiles, in a minute or so.")
    profiles, notes = list[Profile](), list(found.notes)
    for plan, run in zip(plans[1:], found.new_runs, strict=True):
        keys = [row.key for row in regressed if row.variant == run.variant]
        largest = keys[:MOST_REGRESSIONS]
        owners = {result.benchmark_key for result in run.results if result.key in largest}
        own = structs.replace(plan, benchmarks=tuple(b for b in plan.benchmarks if b.key in owners))
        options, keep = ProfileOptions(name=run.name, variant=run.variant), stored_in(store)
        wanted = {(suite, without_metric(label)) for suite, label in largest}.__contains__
        try:
            more = profile_plans([plans[0], own], settings, options, keep, progress, wanted)
        except InputError as error:
            return structs.replace(found, notes=(*found.notes, str(error)))
        profiles += more.profiles
        notes += more.failures
        if keys != largest:
            notes.append(f"only the {MOST_REGRESSIONS} largest regressions were profiled")
    return structs.replace(found, profiles=tuple(profiles), notes=tuple(notes))


def _sides_in_words(plans: Sequence[Plan]) -> str:
    if len(plans) == 1:
        [plan] = plans
        words = [plan.variant.name, f"commit {plan.commit.hash[:12]}" if plan.commit else ""]
        return "; ".join(filter(None, words))
    return "; ".join(differences_between(*plans)[:1]) or "nothing differs between the sides"
