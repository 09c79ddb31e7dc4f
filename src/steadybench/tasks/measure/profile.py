"""Profiles of a plan's benchmarks: of one variant, or of two against each other."""

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct, structs

from steadybench.judge.pairs.profiles import Attribution, attribute, leader_is_clear
from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan
from steadybench.model.profile import Profile, Sampled
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.secrets import masked
from steadybench.model.text import counted
from steadybench.plan.differences import differences_between
from steadybench.report.diagnosis.flamegraph import flame_graph
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext, measuring
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import observe
from steadybench.runner.observers.perf import Perf, perf_obstacle
from steadybench.runner.observers.profiled_launches import launches, served_launches
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.sampling.scheduler import USUAL_PAIRS, Limits
from steadybench.runner.serving.program import ServedCase
from steadybench.runner.settings import Settings
from steadybench.stats.paired import FEWEST_PAIRS, looks
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile, save_upstream_graph

UNTRACEABLE = "untraceable"  # a tag: `--flamegraph` passes over it unless forced
MOST_REGRESSIONS = 5  # that `ab --profile` looks into; they tend to have one cause
_NO_KERNEL = (
    "The kernel's share is not seen; `sudo sysctl kernel.perf_event_paranoid=1` would show it."
)
_LOST = "perf lost samples, so costs read low; try again on a quieter machine."

Wanted = Callable[[Key], bool]


class ProfileOptions(Struct, frozen=True, kw_only=True):
    name: str
    max_pairs: int = USUAL_PAIRS
    budget: float = 60.0  # seconds for each benchmark, after which it gets no further pair


class Profiled(NamedTuple):
    profiles: list[Profile]
    failures: list[str]  # each names a benchmark and the reason


def require_perf() -> None:
    with Launcher() as launcher:
        if obstacle := perf_obstacle(launcher):
            raise InputError(f"cannot profile: {obstacle}")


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

    def give_up(label: str, error: LaunchError) -> None:
        text = f"no profile of {label}: {error}"
        last_words = error.output.splitlines()[-3:]
        progress.warn("\n  | ".join([text, *last_words]))
        found.failures.extend([text] * (error.status == "failed"))

    with measuring(plans[-1], settings, progress) as context:
        context.preparations.expect(dict(enumerate(sides)) for sides in couples)
        profiler = _Profiler(context, options, _sides_in_words(plans))
        progress.advance(0, len(couples), "")
        for number, sides in enumerate(couples, 1):
            try:
                subjects = profiler.subjects(sides, wanted)
            except LaunchError as error:
                subjects = {}
                give_up(sides[-1].name, error)
            for label, cases in subjects.items():
                try:
                    found.profiles.append(keep(masked(profiler.profile(label, sides, cases))))
                except LaunchError as error:
                    give_up(label, error)
            progress.advance(number, len(couples), f"profiling {sides[-1].name}")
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
    require_perf()
    traceable = tuple(b for b in plan.benchmarks if force or UNTRACEABLE not in b.info.tags)
    if left_out := len(plan.benchmarks) - len(traceable):
        progress.say(f"{counted(left_out, 'benchmark')} tagged {UNTRACEABLE}: not profiled")
    date = datetime.now(UTC)

    def keep(profile: Profile) -> Profile:
        profile = structs.replace(profile, date=date)
        progress.say(f"wrote {save_upstream_graph(store, profile, flame_graph(profile))}")
        return stored_in(store)(profile)

    plans = [structs.replace(plan, benchmarks=traceable)]
    return profile_plans(plans, settings, ProfileOptions(name=name), keep, progress)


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
    try:
        require_perf()
    except InputError as error:
        return structs.replace(found, notes=(*found.notes, str(error)))
    regressed.sort(key=lambda row: -abs(row.change or 0))
    profiles, notes = list[Profile](), list(found.notes)
    for plan, run in zip(plans[1:], found.new_runs, strict=True):
        keys = [row.key for row in regressed if row.variant == run.variant]
        largest = keys[:MOST_REGRESSIONS]
        owners = {result.benchmark_key for result in run.results if result.key in largest}
        own = structs.replace(plan, benchmarks=tuple(b for b in plan.benchmarks if b.key in owners))
        options, keep = ProfileOptions(name=run.name), stored_in(store)
        more = profile_plans(
            [plans[0], own], settings, options, keep, progress, largest.__contains__
        )
        profiles += more.profiles
        notes += more.failures
        if keys != largest:
            notes.append(f"only the {MOST_REGRESSIONS} largest regressions were profiled")
    return structs.replace(found, profiles=tuple(profiles), notes=tuple(notes))


class _Profiler:
    def __init__(self, context: MeasureContext, options: ProfileOptions, sides: str) -> None:
        self._context, self._options, self._sides = context, options, sides

    def subjects(self, sides: Sequence[Benchmark], wanted: Wanted) -> dict[str, list[ServedCase]]:
        """By label: each served case that both sides have, or else the program as a whole."""
        for side in sides:
            if result := self._context.obstacle(side):
                raise LaunchError(result.reason or "", result.status, output=result.output)
        if len({side.serves for side in sides}) > 1:
            raise LaunchError("only one side speaks the serve protocol")
        if not sides[0].serves:
            return {sides[0].name: []}
        own_code = OwnCode({n: [one] for n, one in enumerate(sides)}, self._context.preparations)
        own_code.stop_watching()
        if len(sides) > 1 and (why := own_code.why_not_together()):
            raise LaunchError(f"its sides cannot be alive at once: {why}", "skipped")
        cases = []
        for [side] in own_code.together({n: [one] for n, one in enumerate(sides)}).values():
            with closing(self._context.program([side])) as program:
                cases.append(program.cases())
        shared = (key for key in cases[-1] if key in cases[0] and wanted(key))
        return {key[1]: [side[key] for side in cases] for key in shared}

    def profile(
        self, label: str, sides: Sequence[Benchmark], cases: Sequence[ServedCase]
    ) -> Profile:
        context, perf = self._context, Perf(self._context.launcher)
        rounds = served_launches(cases, context, perf) if cases else launches(sides, context, perf)
        iterations, most = context.settings.iterations or 1, self._options.max_pairs

        def attributed(seen: list[list[Sampled]]) -> Attribution:
            *base, new = zip(*seen, strict=True)
            return attribute(new, *base, in_lockstep=bool(cases))

        def one_function_leads(seen: list[list[Sampled]]) -> bool:
            is_look = len(seen) >= iterations and len(seen) in looks(most)
            return is_look and leader_is_clear(attributed(seen).functions)

        if len(sides) == 1:
            seen = observe(rounds, Limits(most=iterations))
        else:
            limits = Limits(most, budget=self._options.budget, least=FEWEST_PAIRS)
            seen = observe(rounds, limits, one_function_leads)
        notes = [_LOST] * perf.lost_samples + [_NO_KERNEL] * (not perf.sees_kernel)
        return Profile(
            name=self._options.name,
            date=datetime.now(UTC),
            suite=sides[-1].suite,
            label=label,
            unit=perf.unit,
            per="iteration" if cases else "launch",
            launches=len(seen),
            sides=self._sides,
            notes=tuple(notes),
            **attributed(seen)._asdict(),
        )


def _sides_in_words(plans: Sequence[Plan]) -> str:
    if len(plans) == 1:
        [plan] = plans
        words = [plan.variant.name, f"commit {plan.commit.hash[:12]}" if plan.commit else ""]
        return "; ".join(filter(None, words))
    return "; ".join(differences_between(*plans)[:1]) or "nothing differs between the sides"
