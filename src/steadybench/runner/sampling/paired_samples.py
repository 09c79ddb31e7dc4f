"""All that the rounds so far have given for one result, on every side."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import structs

from steadybench.model.comparison import Method
from steadybench.model.notes.measuring import Measuring
from steadybench.model.paired import Paired
from steadybench.model.result import Key, Result
from steadybench.model.units import conversion
from steadybench.runner.context import BASE, Round
from steadybench.runner.sampling.launch_samples import LaunchSamples


class PairedSamples:
    def __init__(self, owner: Key, method: Method, rounds_so_far: int) -> None:
        self.owner = owner  # the benchmark that gives it
        self.method = method
        self.notes: tuple[str, ...] = ()
        self.tallies: dict[int, LaunchSamples] = {}
        self.retakes = 0
        self.chances = Counter[int]()  # later rounds in which each side could have given it
        self._rounds_so_far = rounds_so_far
        # Each method has noise of its own, so only the pairs of the current one are evidence.
        self._ratios: dict[tuple[Method, int], list[float | None]] = defaultdict(list)
        self._mean_shifts: dict[int, list[float]] = defaultdict(list)

    def is_stopped(self, side: int) -> bool:
        return side in self.tallies and self.tallies[side].stopped is not None

    def pairs(self, side: int) -> int:
        return len(self._ratios[self.method, side])

    def add(self, results: Mapping[int, Result], taken: Round) -> None:
        for side, result in results.items():
            if taken.has_absolute_value or result.status != "ok":
                self.tallies.setdefault(side, LaunchSamples()).add(result)
        measured = {side: results[side] for side in results if not self.is_stopped(side)}
        if (base := measured.pop(BASE, None)) is None:
            return
        for side, new in measured.items():
            old, now = self._value(BASE, base), self._value(side, new)
            correction = taken.corrections.get((new.key, side), 0.0)
            ratio = math.log(now) - math.log(old) + correction if min(old, now) > 0 else None
            self._ratios[taken.method, side].append(ratio)
            if (before := _mean_share(base)) and (after := _mean_share(new)):
                self._mean_shifts[side].append(math.log(after) - math.log(before))

    def result(self, side: int, *, settled: bool = True) -> Result | None:
        if (tally := self.tallies.get(side)) is None:
            return None
        result = tally.result(settled=settled)
        seen, launches = len(tally.samples), self._rounds_so_far + self.chances[side] - self.retakes
        if result.status != "ok" or seen >= launches:
            return result
        note = Measuring.GAPS(seen=seen, launches=launches)
        return structs.replace(result, notes=(*result.notes, note))

    def paired(self, side: int) -> Paired:
        ratios = [ratio for ratio in self._ratios[self.method, side] if ratio is not None]
        return Paired(
            base=self.result(BASE),
            new=self.result(side),
            log_ratios=tuple(ratios) if len(ratios) == self.pairs(side) else (),
            mean_shifts=tuple(self._mean_shifts[side]),
            method=self.method,
            notes=self.notes,
        )

    def _value(self, side: int, result: Result) -> float:
        return (result.value or 0.0) * (conversion(result.unit, self.tallies[side].unit) or 0.0)


def _mean_share(result: Result) -> float | None:
    share = (result.mean or 0) / (result.value or math.inf)
    return share if 0 < share < math.inf else None
