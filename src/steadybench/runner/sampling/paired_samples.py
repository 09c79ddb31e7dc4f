"""All that the rounds so far have given for one result, on every side."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import structs

from steadybench.model.amounts import Amounts
from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.notes.checking import Checking
from steadybench.model.notes.measuring import Measuring
from steadybench.model.paired import Paired
from steadybench.model.result import COUNTED_BY, Key, Result
from steadybench.model.units import conversion
from steadybench.runner.context import BASE, Round
from steadybench.runner.sampling.agreement import Agreement, agreement
from steadybench.runner.sampling.launch_samples import LaunchSamples
from steadybench.runner.sampling.side_amounts import SideAmounts
from steadybench.runner.serving.case_report import CaseReport


class PairedSamples:
    def __init__(
        self,
        key: Key,
        benchmark: Benchmark,
        method: Method,
        first_round: int,
        notes: tuple[str, ...],
        observer: object = None,
        *,
        keeps_amounts: bool = False,
    ) -> None:
        """`observer` is the counter or tracer that gives it, if the timed launches do not."""
        self.key, self.benchmark, self.method, self.notes = key, benchmark, method, notes
        self.observer, self.is_counted, self._keeps_amounts = observer, False, keeps_amounts
        self.sides: dict[int, LaunchSamples] = {}  # those that have given it
        self.side_notes: dict[int, tuple[str, ...]] = {}  # of one side against the base
        self.had_no_gpu = False  # so that a result is whatever its memory happened to hold
        self.chances = Counter[int]()  # later rounds in which each side could have given it
        self._first_round = first_round
        self._log_ratios: dict[int, list[float | None]] = defaultdict(list)
        self._mean_shifts: dict[int, list[float]] = defaultdict(list)
        self._reports: dict[int, list[CaseReport]] = defaultdict(list)
        self._amounts: dict[int, SideAmounts] = defaultdict(SideAmounts)

    def is_open(self, side: int) -> bool:
        """Whether it has neither failed nor been skipped there."""
        return side not in self.sides or self.sides[side].stopped is None

    def has_value(self, side: int) -> bool:
        return side in self.sides and self.is_open(side)

    def pairs(self, side: int) -> int:
        return len(self._log_ratios[side])

    def launches(self, side: int) -> int:
        """Those that gave it, or could have."""
        seen = len(self.sides[side].values) if side in self.sides else 0
        return max(seen, self._first_round + self.chances[side])

    def add(self, results: Mapping[int, Result], taken: Round) -> None:
        for side, result in results.items():
            self.sides.setdefault(side, LaunchSamples()).add(result)
            self.is_counted = COUNTED_BY in result.evidence
            if self._keeps_amounts:
                self._amounts[side].add_timed(result.amounts)
            if report := taken.reports.get((result.key, side)):
                self._reports[side].append(report)
        measured = {side: results[side] for side in results if self.is_open(side)}
        if (base := measured.pop(BASE, None)) is None:
            return
        for side, new in measured.items():
            old, now = self._value(BASE, base), self._value(side, new)
            correction = taken.corrections.get((new.key, side), 0.0)
            ratio = math.log(now) - math.log(old) + correction if min(old, now) > 0 else None
            self._log_ratios[side].append(ratio)
            if (before := _mean_over_value(base)) and (after := _mean_over_value(new)):
                self._mean_shifts[side].append(math.log(after) - math.log(before))

    def add_amounts(self, side: int, amounts: Amounts) -> None:
        if self._keeps_amounts:
            self._amounts[side].add_observed(amounts)

    def add_note(self, side: int, note: str) -> None:
        self._amounts[side].notes[note] = None

    def result(self, side: int, *, converged: bool = True) -> Result | None:
        if side not in self.sides:
            return None
        result, launches = self.sides[side].result(converged=converged), self.launches(side)
        result = self._amounts[side].applied_to(result, self.benchmark)
        if result.status != "ok" or len(result.samples) == launches:
            return result
        note = Measuring.GAPS(seen=len(result.samples), launches=launches)
        return structs.replace(result, notes=(*result.notes, note))

    def reports(self, side: int) -> list[CaseReport]:
        return self._reports[side]

    def agreement(self, base: int, side: int) -> Agreement:
        if self.had_no_gpu or not (self.is_open(base) and self.is_open(side)):
            return Agreement()
        return agreement(self._reports[base], self._reports[side])

    def checked(self, side: int) -> Paired:
        """As `paired`, but a side whose answer is not the base's has failed."""
        paired, found = self.paired(side), self.agreement(BASE, side)
        new = paired.new and found.applied_to(paired.new)
        return structs.replace(paired, new=new)

    def paired(self, side: int) -> Paired:
        ratios = [ratio for ratio in self._log_ratios[side] if ratio is not None]
        return Paired(
            base=self.result(BASE),
            new=self.result(side),
            log_ratios=tuple(ratios) if len(ratios) == self.pairs(side) else (),
            mean_shifts=tuple(self._mean_shifts[side]),
            first_calls=(self._first_call(BASE), self._first_call(side)),
            method=self.method,
            notes=(*self.notes, *self.side_notes.get(side, ()), *self._code_notes(side)),
        )

    def _code_notes(self, side: int) -> list[str]:
        versions = {one.code for each in (BASE, side) for one in self._reports[each][:1]}
        return [Checking.OTHER_CODE()] * (len(versions) > 1)

    def _first_call(self, side: int) -> float | None:
        """The least, since each is a single timing, to which an interruption can only add."""
        return min((one.first for one in self._reports[side] if one.first), default=None)

    def _value(self, side: int, result: Result) -> float:
        return (result.value or 0.0) * (conversion(result.unit, self.sides[side].unit) or 0.0)


class Series(NamedTuple):
    """One result on one side: what a stop rule is asked about."""

    samples: PairedSamples
    side: int


def _mean_over_value(result: Result) -> float | None:
    share = (result.mean or 0) / (result.value or math.inf)
    return share if 0 < share < math.inf else None
