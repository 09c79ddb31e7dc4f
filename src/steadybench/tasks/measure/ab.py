"""Variants measured against a base, each result for only as long as its verdict needs."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from steadybench.judge.pairs.compare import PairRule, judge_pairs
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.errors import InputError
from steadybench.model.notes.measuring import Ending, Pairing
from steadybench.model.paired import Paired
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import result_of
from steadybench.plan.differences import differences_between
from steadybench.runner.context import BASE, planned_outcome
from steadybench.runner.oneshot.sliced import slicing_obstacle
from steadybench.runner.sampling.device_health import DeviceUnhealthyError
from steadybench.runner.sampling.side_group import SideGroup, side_groups
from steadybench.runner.settings import Settings
from steadybench.tasks.measure.measured_run import context_for, empty_run, without_clashes
from steadybench.tasks.measure.schedule import Limits, Schedule

USUAL_PAIRS, _MOST_PAIRS = 20, 2000
_USUAL_PATIENCE = 8.0


class AbOptions(Struct, frozen=True, kw_only=True):
    threshold: float = DEFAULT_THRESHOLD
    max_pairs: int | None = None
    budget: float | None = None  # seconds, after which no further pair is begun
    patience: float | None = None  # with neither: seconds for which pairs go on past the usual ones
    method: str = "auto"
    name: str = "ab"
    machine: str = ""
    parts: int = 1  # how many jobs share the comparison, and so its allowance of false alarms

    @property
    def usual_pairs(self) -> int:
        return self.max_pairs or USUAL_PAIRS

    def most_pairs(self, threshold: float) -> int:
        """Under the same noise, half the threshold takes four times the pairs."""
        if self.max_pairs or self.budget or self.patience:
            return self.max_pairs or _MOST_PAIRS
        finer = DEFAULT_THRESHOLD / max(threshold, DEFAULT_THRESHOLD / 10)
        return max(round(USUAL_PAIRS * finer**2), USUAL_PAIRS)


class Measured(Struct, frozen=True):
    pairs: list[list[Paired]]  # of each side after the base
    rule: PairRule
    notes: tuple[str, ...] = ()


def measure_ab(
    plans: Sequence[Plan], settings: Settings, options: AbOptions, progress: Progress
) -> Comparison:
    """The first plan is the base."""
    base, *others = plans
    names = [plan.variant.name or plan.variant.ref or "new" for plan in others]
    found = dict(zip(names, (differences_between(base, plan) for plan in others), strict=True))
    prefix = "{}: " if len(others) > 1 else ""
    same = [prefix.format(name) + Pairing.SAME_SIDES() for name in names if not found[name]]
    for warning in same:
        progress.warn(warning)
    measured = measure_pairs(plans, settings, options, progress)
    baseline = baseline_name(base)
    bases = {pair.base.key: pair.base for own in measured.pairs for pair in own if pair.base}
    results = [bases.values(), *([pair.new for pair in own if pair.new] for own in measured.pairs)]
    base_run, run, *further = (
        structs.replace(
            empty_run(
                plan, settings, name=options.name if side else baseline, machine=options.machine
            ),
            variant=[baseline, *names][side],
            results=without_clashes(results[side]),
        )
        for side, plan in enumerate(plans)
    )
    return Comparison(
        run=run,
        base_run=base_run,
        further_runs=tuple(further),
        rows=tuple(
            structs.replace(judge_pairs(pair, measured.rule, baseline), variant=name)
            for name, own in zip(names, measured.pairs, strict=True)
            for pair in own
        ),
        threshold=options.threshold,
        differences=tuple(prefix.format(name) + text for name in names for text in found[name]),
        notes=(*measured.notes, *same),
    )


def baseline_name(base: Plan) -> str:
    return base.variant.name or base.variant.ref or "base"


def measure_pairs(
    plans: Sequence[Plan], settings: Settings, options: AbOptions, progress: Progress
) -> Measured:
    lineups = side_groups([p.benchmarks for p in plans], method=options.method)
    _require_method(lineups, options.method)
    settings = structs.replace(settings, threshold=options.threshold)
    schedule = _schedule(lineups, settings, options, progress)
    with context_for(plans[-1], settings, progress) as context:
        try:
            stop, unhealthy = schedule.run(context), ""
        except DeviceUnhealthyError as error:
            stop = unhealthy = str(error)
    if stop:
        progress.warn(stop)
    pairs = [
        _distinct(
            [pair for lineup in lineups for pair in _outcomes(lineup, side, schedule, unhealthy)]
        )
        for side in range(1, len(plans))
    ]
    if not any(pairs):
        raise InputError(f"no result matches --filter {plans[-1].selection.filter!r}")
    return Measured(pairs, schedule.rule, (stop,) if stop else ())


def _schedule(
    lineups: Sequence[SideGroup], settings: Settings, options: AbOptions, progress: Progress
) -> Schedule:
    own = (one.criteria.threshold for lineup in lineups for one in lineup.benchmarks)
    finest = min((options.threshold if t is None else t for t in own), default=options.threshold)
    least = settings.iterations or 1
    most = options.max_pairs or max(options.most_pairs(finest), least)
    limits = Limits(
        least=min(least, most),
        sure=max(options.usual_pairs, min(least, most)),
        patience=options.budget or options.patience or _USUAL_PATIENCE,
        budget=options.budget or math.inf,
    )
    return Schedule(lineups, PairRule(options.threshold, most, options.parts), limits, progress)


def _require_method(lineups: Sequence[SideGroup], method: str) -> None:
    for lineup in lineups:
        firsts = [group[0] for group in lineup.sides.values()]
        is_launched = len(firsts) > 1 and not any(map(planned_outcome, firsts))
        if not is_launched or method in ("auto", lineup.method):
            continue
        why = "it does not speak the serve protocol; --method sliced is for other programs"
        if method == "sliced":
            why = slicing_obstacle(firsts) or why
        raise InputError(f"--method {method} cannot measure {firsts[-1].name!r}: {why}")


def _outcomes(lineup: SideGroup, side: int, schedule: Schedule, unhealthy: str) -> Iterator[Paired]:
    for score in lineup.scores.values():
        if {BASE, side} & score.tallies.keys():
            yield schedule.paired(score, side)
    if unhealthy and not lineup.rounds:
        reason = Ending.NOT_MEASURED(why=unhealthy)
        for benchmark in lineup.benchmarks:
            if all(score.owner != benchmark.key for score in lineup.scores.values()):
                yield Paired(base=None, new=result_of(benchmark, status="failed", reason=reason))


def _distinct(pairs: Sequence[Paired]) -> list[Paired]:
    named = without_clashes(side for pair in pairs if (side := pair.new or pair.base))
    return [
        pair if side in (pair.new, pair.base) else Paired(base=None, new=side)
        for pair, side in zip(pairs, named, strict=False)
    ]
