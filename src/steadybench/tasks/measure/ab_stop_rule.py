"""The stop rule and the limits of `ab`: each result gets pairs until its verdict is known."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct, structs

from steadybench.formats.registry import format_named
from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.notes.building import Lost
from steadybench.model.notes.measuring import Ending, Pairing
from steadybench.model.notes.observing import Explaining
from steadybench.model.paired import Paired
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import result_of
from steadybench.model.text import counted
from steadybench.model.units import is_time
from steadybench.plan.inspection import Inspector
from steadybench.runner.context import BASE, MeasureContext, measuring
from steadybench.runner.observers.python_stacks import is_python_case
from steadybench.runner.oneshot.sliced import slicing_may_help
from steadybench.runner.sampling.cpu_load import QuotaWatch
from steadybench.runner.sampling.device_health import DeviceUnhealthyError
from steadybench.runner.sampling.paired_samples import Series
from steadybench.runner.sampling.scheduler import (
    MOST_ROUNDS,
    PATIENCE,
    USUAL_PAIRS,
    Limits,
    measure,
)
from steadybench.runner.sampling.side_group import SideGroup, side_groups
from steadybench.runner.settings import Settings
from steadybench.stats.paired import looks

_MAY_DIFFER = ("regressed", "improved", "inconclusive")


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

    def limits(self, least: int, finest_threshold: float, brief_pairs: int = 0) -> Limits:
        """Under the same noise, half the threshold takes four times the pairs."""
        wanted: float = MOST_ROUNDS
        if finest_threshold and not (self.budget or self.patience):
            finer = DEFAULT_THRESHOLD / finest_threshold
            wanted = min(USUAL_PAIRS * finer * finer, wanted)  # `**` raises where it overflows
        most = self.max_pairs or max(round(wanted), USUAL_PAIRS, least, brief_pairs)
        return Limits(
            most=self.max_pairs or max(USUAL_PAIRS, least),
            most_if_quick=most,
            patience=self.budget or self.patience or PATIENCE,
            budget=self.budget or math.inf,
            least=max(least, looks(most)[0]),
            cutoff=self.budget or math.inf,
        )


class Measured(Struct, frozen=True):
    pairs: list[list[Paired]]  # of each side after the base
    rule: PairRule
    notes: tuple[str, ...] = ()


def measure_pairs(
    plans: Sequence[Plan], settings: Settings, options: AbOptions, progress: Progress
) -> Measured:
    """The first plan is the base."""
    settings = structs.replace(settings, threshold=options.threshold, budget=options.budget)
    thresholds = [settings.threshold_of(one) for plan in plans for one in plan.benchmarks]
    finest = min(thresholds, default=options.threshold)
    with measuring(plans[-1], settings, progress) as context:
        groups = side_groups([plan.benchmarks for plan in plans], context, options.method)
        limits = options.limits(settings.iterations or 1, finest, max(g.most_brief for g in groups))
        context.launcher.records_peak_rss = settings.explain
        pairing, quota = _Pairing(groups, limits, options, context), QuotaWatch()
        try:
            stop, unhealthy = pairing.run(progress), ""
        except DeviceUnhealthyError as error:
            stop = unhealthy = error.args[0]
    if stop:
        progress.warn(stop)
    pairs = [list(pairing.outcomes(side, unhealthy)) for side in range(1, len(plans))]
    if not any(pairs):
        raise InputError(f"no result matches --filter {plans[-1].selection.filter!r}")
    return Measured(pairs, pairing.rule, tuple(filter(None, (stop, quota.note()))))


class _Pairing:
    def __init__(
        self,
        groups: Sequence[SideGroup],
        limits: Limits,
        options: AbOptions,
        context: MeasureContext,
    ) -> None:
        self._groups, self._limits, self._options = groups, limits, options
        self._context = context

    @cached_property
    def rule(self) -> PairRule:
        """It allows for all results, and so must not be used before each group's first round."""
        results = sum(len(one.samples) * max(len(one.sides) - 1, 1) for one in self._groups)
        most, options = self._limits.most_if_quick, self._options
        return PairRule(options.threshold, most, results * options.parts)

    def can_stop(self, series: Series) -> bool:
        samples, side = series
        if side == BASE or not {BASE, side} & samples.sides.keys():
            return True
        if not {BASE, side} <= samples.sides.keys():  # a later launch may give it on both
            return max(map(samples.launches, (BASE, side))) >= self._limits.least
        pairs = samples.pairs(side)
        is_look = pairs >= self._limits.least and pairs in looks(self._limits.most_if_quick)
        # Counts that repeat need no more than the fewest pairs.
        is_look |= samples.is_counted and pairs >= (self._context.settings.iterations or 1)
        if not is_look or samples.agreement(BASE, side).is_doubtful:
            return False
        return can_stop(samples.checked(side), self.rule)

    def run(self, progress: Progress) -> str:
        """Says so if the budget cut it short."""
        waiting, told = list(self._groups), 1
        progress.advance(0, len(waiting), "")
        for turn in measure(self._groups, self.can_stop, self._limits):
            group = self._groups[turn.sampler]
            if turn.is_last:
                group.explain(PATIENCE / len(self._groups) / self._options.parts)
                if group.observers.may_explain:
                    self._count_calls(group)
                group.close()
                waiting.remove(group)
            rounds = min((one.rounds for one in waiting), default=0)
            if turn.ends_round and group.rounds == 1:
                progress.advance(turn.sampler + 1, len(self._groups), f"first pair: {group.title}")
            elif rounds > told and (rounds < self._limits.least or rounds in looks(MOST_ROUNDS)):
                told = rounds
                self._tell(progress, waiting, turn.seconds_left)
        cut = [one for one in self._groups if self._options.budget and self._undecided([one])]
        fewest = min((one.rounds for one in cut), default=math.inf)
        is_cut = fewest < self._limits.most_if_quick
        return Pairing.OUT_OF_TIME(pairs=counted(int(fewest), "pair")) if is_cut else ""

    def outcomes(self, side: int, unhealthy: str) -> Iterator[Paired]:
        for group in self._groups:
            for samples in group.samples.values():
                if {BASE, side} & samples.sides.keys():
                    paired = samples.checked(side)
                    yield paired if samples.observer else self._with_advice(paired, group)
            for key, one in group.benchmarks.items():
                if unhealthy and not group.samples_of[key]:
                    failure = result_of(
                        one, status="failed", reason=Ending.NOT_MEASURED(why=unhealthy)
                    )
                    yield Paired(base=None, new=failure)

    def _with_advice(self, paired: Paired, group: SideGroup) -> Paired:
        """Where time has not settled it: the ways of measuring that noise disturbs less."""
        row = judge_pairs(paired, self.rule)
        if row.verdict != "inconclusive" or any(k.is_kind_of(n) for n in row.notes for k in Lost):
            return paired
        may_slice = self._options.method == "auto" and slicing_may_help(group.sides)
        advice = [Pairing.TRY_SLICED()] * (may_slice and (row.pairs or 0) >= USUAL_PAIRS)
        formats = (format_named(one.interpretation.format) for one in group.benchmarks.values())
        is_open = is_time(row.unit) and not group.observers.measuring and row.interval
        if is_open and not any(one.times_itself for one in formats):
            if not group.observers.has_used_nvidia:
                advice += [Explaining.TRY_COUNTING()] * (not group.most_brief)
            elif not any(map(Explaining.IDLE.is_kind_of, row.notes)):
                advice.append(Explaining.TRY_DEVICE_TIME())
        return structs.replace(paired, notes=(*paired.notes, *advice))

    def _count_calls(self, group: SideGroup) -> None:
        """Of Python cases and SYCL programs, for the results that may have changed."""
        rule = PairRule(self._options.threshold, self._limits.most_if_quick, 1)
        changed = {
            one.key
            for one in group.samples.values()
            for side in one.sides.keys() - {BASE}
            if not one.observer and judge_pairs(one.checked(side), rule).verdict in _MAY_DIFFER
        }
        if changed and any(map(self._has_countable_calls, group.benchmarks.values())):
            group.count_calls(changed)

    def _has_countable_calls(self, benchmark: Benchmark) -> bool:
        if format_named(benchmark.interpretation.format).times_itself:  # for a time, not a count
            return False
        inspector = Inspector(self._context.launcher, None)
        is_known = is_python_case(benchmark) or benchmark.proof.through_adapter
        return is_known or inspector.is_on_unified_runtime(benchmark.launch)

    def _undecided(self, groups: Iterable[SideGroup]) -> list[Series]:
        series = (one for g in groups for key in g.benchmarks for one in g.open_series(key))
        return [one for one in series if not self.can_stop(one)]

    def _tell(self, progress: Progress, waiting: Sequence[SideGroup], seconds_left: float) -> None:
        total = self.rule.benchmarks // self._options.parts
        pairs = counted(min(one.rounds for one in waiting), "pair")
        settled = max(total - len(self._undecided(waiting)), 0)
        progress.settle(settled, total, f"after {pairs}", seconds_left)
