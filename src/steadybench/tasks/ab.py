"""Two variants measured against each other, each result for only as long as its verdict needs."""

import math
import time
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from steadybench.judge.paired import PairRule, is_settled, judge_pairs
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison, Paired
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, result_of
from steadybench.model.text import counted
from steadybench.plan.differences import differences_between
from steadybench.runner.health import DeviceUnhealthyError, Health
from steadybench.runner.meter import Meter, verdict_in_advance
from steadybench.runner.pairs import Couple, PairTally, couples_of, method_for
from steadybench.runner.settings import Settings
from steadybench.stats.paired import FEWEST_PAIRS, estimate
from steadybench.tasks.measure import empty_run, meter_for, without_clashes

DEFAULT_MAX_PAIRS = 20
SAME_SIDES = "nothing differs between the two sides, so any change is noise"
# A mean gets a note when it moved this much more than the median, at this error rate.
_MEAN_SHIFT, _MEAN_RATE = 0.05, 0.01


class AbOptions(Struct, frozen=True, kw_only=True):
    threshold: float = DEFAULT_THRESHOLD
    max_pairs: int = DEFAULT_MAX_PAIRS
    budget: float | None = None  # seconds, after which no further pair is begun
    method: str = "auto"
    name: str = "ab"
    machine: str = ""
    parts: int = 1  # how many jobs share the comparison, and so its allowance of false alarms


class Measured(Struct, frozen=True):
    pairs: list[Paired]
    rule: PairRule
    notes: tuple[str, ...] = ()


def measure_ab(
    base: Plan, new: Plan, settings: Settings, options: AbOptions, progress: Progress
) -> Comparison:
    differences = differences_between(base, new)
    if not differences:
        progress.warn(SAME_SIDES)
    measured = measure_pairs(base, new, settings, options, progress)
    baseline = baseline_name(base)
    new_results = without_clashes(pair.new for pair in measured.pairs if pair.new)
    base_results = without_clashes(pair.base for pair in measured.pairs if pair.base)
    runs = [
        structs.replace(empty_run(plan, settings, name=name, machine=options.machine), results=own)
        for plan, name, own in ((base, baseline, base_results), (new, options.name, new_results))
    ]
    return Comparison(
        run=runs[1],
        base_run=runs[0],
        rows=tuple(judge_pairs(pair, measured.rule, baseline) for pair in measured.pairs),
        threshold=options.threshold,
        differences=differences,
        notes=(*measured.notes, *(() if differences else (SAME_SIDES,))),
    )


def baseline_name(base: Plan) -> str:
    return base.variant.name or base.variant.ref or "base"


def measure_pairs(
    base: Plan, new: Plan, settings: Settings, options: AbOptions, progress: Progress
) -> Measured:
    couples = couples_of(base.benchmarks, new.benchmarks, together=options.method != "alternate")
    if options.method == "lockstep":
        _require_lockstep(couples)
    schedule = _Schedule(couples, options, settings.iterations or 1, progress)
    with meter_for(new, settings, progress) as meter:
        try:
            stop, reason = schedule.run(meter), ""
        except DeviceUnhealthyError as error:
            stop = reason = str(error)
    if stop:
        progress.warn(stop)
    pairs = [pair for couple in couples for pair in _outcomes(couple, reason)]
    if not pairs:
        raise InputError(f"no result matches --filter {new.selection.filter!r}")
    return Measured(_distinct(pairs), schedule.rule, (stop,) if stop else ())


class _Schedule:
    """Round after round, a pair for all that is undecided. So time goes where it is needed."""

    def __init__(
        self, couples: Sequence[Couple], options: AbOptions, least: int, progress: Progress
    ) -> None:
        self._couples, self._options, self._progress = couples, options, progress
        self._least = min(least, options.max_pairs)
        self.rule = PairRule(options.threshold, options.max_pairs)
        self.settled: set[PairTally] = set()

    def run(self, meter: Meter) -> str:
        """Says why it stopped early, if it did."""
        deadline = time.monotonic() + (self._options.budget or math.inf)
        health = Health(meter, self._progress)
        # Every benchmark gets its first pair whatever the budget, so that no failure goes unseen.
        self._progress.advance(0, len(self._couples), "")
        for number, couple in enumerate(self._couples, 1):
            couple.take_pair(lambda key: True, meter, health)
            self._progress.advance(number, len(self._couples), f"first pair: {_title(couple)}")
        total = sum(len(couple.tallies) for couple in self._couples)
        self.rule = structs.replace(self.rule, benchmarks=total * self._options.parts)
        waiting = [couple for couple in self._couples if self._undecided(couple)]
        most = self._options.max_pairs
        self._progress.advance(0, most, "")
        for pair in range(2, most + 1):
            for couple in waiting:
                if time.monotonic() > deadline:
                    return f"--budget ran out after {counted(pair - 1, 'pair')}"
                couple.take_pair(self._undecided(couple).__contains__, meter, health)
            if not waiting:
                break
            waiting = [couple for couple in waiting if self._undecided(couple)]
            self._progress.advance(pair, most, f"{len(self.settled)} of {total} settled")
        return ""

    def _undecided(self, couple: Couple) -> set[Key]:
        for tally in couple.tallies.values():
            if tally not in self.settled and self._is_decided(tally.paired()):
                self.settled.add(tally)
        return {key for key, tally in couple.tallies.items() if tally not in self.settled}

    def _is_decided(self, paired: Paired) -> bool:
        counts = [
            len(s.samples) if s and s.status == "ok" else 0 for s in (paired.base, paired.new)
        ]
        return not 0 < min(counts) < self._least and is_settled(paired, self.rule)


def _require_lockstep(couples: Sequence[Couple]) -> None:
    for sides in (couple.sides for couple in couples):
        launched = all(side and not verdict_in_advance(side[0]) for side in sides)
        if launched and method_for(sides) == "alternate":
            raise InputError(
                f"--method lockstep: {sides[1][0].name!r} neither speaks the serve protocol nor "
                "can be sliced; --method auto alternates such benchmarks"
            )


def _outcomes(couple: Couple, unhealthy: str) -> Iterator[Paired]:
    for tally in couple.tallies.values():
        paired = tally.paired()
        yield structs.replace(paired, notes=(*paired.notes, *_mean_notes(tally.mean_shares)))
    if unhealthy and not couple.pairs:
        for benchmark in couple.sides[1] or couple.sides[0]:
            if benchmark.key not in couple.tallies:
                failure = result_of(benchmark, status="failed", reason=f"not measured: {unhealthy}")
                yield Paired(base=None, new=failure)


def _distinct(pairs: Sequence[Paired]) -> list[Paired]:
    named = without_clashes(side for pair in pairs if (side := pair.new or pair.base))
    return [
        pair if side in (pair.new, pair.base) else Paired(base=None, new=side)
        for pair, side in zip(pairs, named, strict=False)
    ]


def _mean_notes(shares: Sequence[tuple[float, float]]) -> list[str]:
    """A median hides a rare slow call, such as a flush. The mean does not."""
    shifts = [math.log(new / base) for base, new in shares if base > 0 and new > 0]
    if len(shifts) < FEWEST_PAIRS:
        return []
    found = estimate(shifts, 0.0)
    if abs(found.mean) <= max(found.reach(_MEAN_RATE), _MEAN_SHIFT):
        return []
    return [
        f"the mean moved {math.expm1(found.mean):+.0%} against the median: look for rare slow calls"
    ]


def _title(couple: Couple) -> str:
    first, *others = couple.sides[1] or couple.sides[0]
    return f"{first.name} and {len(others)} more" if others else first.name
