"""The launches of one result, gathered into its value."""

import math
import statistics
from collections.abc import Iterable, Sequence

from msgspec import structs

from steadybench.model.benchmark import Benchmark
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
            self._fail(result, f"skipped after a launch that gave a value: {result.reason}")
        elif result.value is None:
            self.stopped = result
        elif factor is None or not math.isfinite(result.value * factor):
            self._fail(
                result, f"its unit changed from {unit!r} to {result.unit!r} between launches"
            )
        else:
            self._launches.append(result)
            self.samples.append(result.value * factor)
            self._means += [] if result.mean is None else [result.mean * factor]

    def is_settled(self, spread: float) -> bool:
        """Whether the value is as sure as three launches that scatter by `spread` make it."""
        if len(self.samples) < 2:
            return True
        middle = _median(self.samples)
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
            value=_median(self.samples),
            samples=tuple(self.samples),
            mean=_median(self._means) if self._means else None,
            notes=tuple(dict.fromkeys(note for one in self._launches for note in one.notes)),
            settled=settled,
            output=last.output,
            seconds=seconds,
            gpu=next(disturbed, last.gpu),
        )

    def _fail(self, result: Result, reason: str) -> None:
        self.stopped = structs.replace(result, status="failed", value=None, reason=reason)


def whole_failure(benchmark: Benchmark, results: Sequence[Result]) -> Result | None:
    """The result that says that the launch itself failed, which the runner puts last."""
    last = results[-1] if results else None
    return last if last and last.status == "failed" and last.label == benchmark.name else None


def with_failure_spread(
    benchmark: Benchmark, results: Sequence[Result], labels: Iterable[str]
) -> list[Result]:
    """If the launch failed as a whole, each of the known `labels` that it lacks has failed."""
    failure = whole_failure(benchmark, results)
    if failure is None:
        return list(results)
    given = {result.label for result in results[:-1]}
    lacking = [label for label in dict.fromkeys(labels) if label not in given]
    named = [
        structs.replace(
            failure, label=label, benchmark="" if label == failure.label else failure.label
        )
        for label in lacking
    ]
    return [*results[:-1], *(named or [failure])]


def _median(values: Sequence[float]) -> float:
    """Halves first, so that two huge values do not overflow."""
    low, high = statistics.median_low(values), statistics.median_high(values)
    return low if low == high else low / 2 + high / 2
