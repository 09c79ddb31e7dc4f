"""The launches of one result, gathered into its value."""

import math
import statistics

from msgspec import structs

from steadybench.model.metrics import median
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Result
from steadybench.model.units import conversion
from steadybench.runner.settings import DEFAULT_LAUNCHES

# One launch in this many may be wild without unsettling a result; the median does not see it.
_WILD_ONE_IN = 5


class Tally:
    """One failed launch fails the result, since a crash now and then is a finding."""

    def __init__(self) -> None:
        self.samples: list[float] = []
        self.stopped: Result | None = None  # a failure, or a skip before any value
        self._launches: list[Result] = []
        self._means: list[float] = []
        self._seconds = 0.0

    def add(self, result: Result) -> None:
        self._seconds += result.seconds
        if self.stopped:
            return
        unit = self._launches[0].unit if self._launches else result.unit
        factor = 1.0 if unit == result.unit else conversion(result.unit, unit)
        if result.status == "skipped" and self.samples:
            self._fail(result, Measuring.SKIPPED_LATER(reason=result.reason))
        elif result.value is None:
            self.stopped = result
        elif factor is None or not math.isfinite(result.value * factor):
            self._fail(result, Measuring.UNIT_CHANGED(old=unit, new=result.unit))
        else:
            self._launches.append(result)
            self.samples.append(result.value * factor)
            self._means += [] if result.mean is None else [result.mean * factor]

    def is_settled(self, spread: float) -> bool:
        """Whether the value is as sure as three launches that scatter by `spread` make it."""
        if len(self.samples) < 2:
            return True
        middle = median(self.samples)
        by_distance = sorted(self.samples, key=lambda sample: abs(sample - middle))
        tame = by_distance[: len(by_distance) - len(by_distance) // _WILD_ONE_IN]
        scale = max(map(abs, tame)) or 1.0
        error = statistics.stdev(sample / scale for sample in tame) / math.sqrt(len(tame))
        return error <= spread * abs(middle) / scale / math.sqrt(min(len(tame), DEFAULT_LAUNCHES))

    def result(self, *, settled: bool = True) -> Result:
        seconds = round(self._seconds, 4)
        if self.stopped:
            known = self._launches[0] if self._launches else self.stopped
            return structs.replace(
                self.stopped,
                unit=known.unit,
                lower_is_better=known.lower_is_better,
                samples=tuple(self.samples),
                seconds=seconds,
            )
        first, last = self._launches[0], self._launches[-1]
        disturbed = (one.gpu for one in self._launches if one.gpu and one.gpu.disturbance)
        return structs.replace(
            first,
            value=median(self.samples),
            samples=tuple(self.samples),
            mean=median(self._means) if self._means else None,
            notes=tuple(dict.fromkeys(note for one in self._launches for note in one.notes)),
            settled=settled,
            output=last.output,
            seconds=seconds,
            gpu=next(disturbed, last.gpu),
        )

    def _fail(self, result: Result, reason: str) -> None:
        self.stopped = structs.replace(result, status="failed", value=None, reason=reason)
