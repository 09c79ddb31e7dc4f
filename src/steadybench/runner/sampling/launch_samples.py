"""The launches of one result, gathered into its value."""

import math
import statistics
from collections.abc import Iterable, Sequence

from msgspec import structs

from steadybench.model.implementation import Implementation
from steadybench.model.metrics import median, samples_needed, statistic
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Result
from steadybench.model.units import conversion
from steadybench.runner.settings import DEFAULT_LAUNCHES

# One launch in this many may be wild in a result that has converged: the median ignores it.
_WILD_ONE_IN = 5


class LaunchSamples:
    """One failed launch fails the result, since a crash now and then is a finding."""

    def __init__(self) -> None:
        self.values: list[float] = []
        self.stopped: Result | None = None  # a failure, or a skip before any value
        self._launches: list[Result] = []
        self._means: list[float] = []
        self.seconds = 0.0

    @property
    def unit(self) -> str:
        return self._launches[0].unit

    @property
    def implementation(self) -> Implementation | None:
        """With the ratios of all its launches."""
        known = self._launches[0] if self._launches else self.stopped
        if not (known and known.implementation):
            return None
        each = [one.implementation for one in self._launches if one.implementation]
        return structs.replace(
            known.implementation,
            log_ratios=tuple(ratio for one in each for ratio in one.log_ratios),
            mean_shifts=tuple(shift for one in each for shift in one.mean_shifts),
        )

    @property
    def lacks_launches(self) -> bool:
        """Whether they are too few for the percentile that is its value."""
        return any(len(self.values) < samples_needed(one.statistic) for one in self._launches[:1])

    def add(self, result: Result) -> None:
        self.seconds += result.seconds
        if self.stopped:
            return
        unit = self.unit if self._launches else result.unit
        factor = 1.0 if unit == result.unit else conversion(result.unit, unit)
        if result.status == "skipped" and self.values:
            self._fail(result, Measuring.SKIPPED_LATER(reason=result.reason))
        elif result.value is None:
            self.stopped = result
        elif factor is None or not math.isfinite(result.value * factor):
            self._fail(result, Measuring.UNIT_CHANGED(old=unit, new=result.unit))
        else:
            self._launches.append(result)
            self.values.append(result.value * factor)
            self._means += [] if result.mean is None else [result.mean * factor]

    def has_converged(self, spread: float) -> bool:
        """Whether the value is as sure as three launches that scatter by `spread` make it."""
        error, tame = relative_error(self.values), _tame_count(self.values)
        return error is None or error <= spread / math.sqrt(min(tame, DEFAULT_LAUNCHES))

    def result(self, *, converged: bool = True) -> Result:
        seconds = round(self.seconds, 4)
        if self.stopped:
            known = self._launches[0] if self._launches else self.stopped
            return structs.replace(
                self.stopped,
                unit=known.unit,
                lower_is_better=known.lower_is_better,
                samples=tuple(self.values),
                seconds=seconds,
            )
        first, last = self._launches[0], self._launches[-1]
        peaks = [one.max_rss for one in self._launches if one.max_rss]
        notes = [note for one in self._launches for note in one.notes]
        if self.lacks_launches:
            needed = samples_needed(first.statistic)
            notes.append(
                Measuring.FEW_SAMPLES(metric=first.statistic, what="launches", needed=needed)
            )
        disturbed = (one.gpu for one in self._launches if one.gpu and one.gpu.disturbance)
        return structs.replace(
            first,
            value=(statistic(first.statistic) or median)(self.values),
            max_rss=round(median(peaks)) if peaks else None,
            usage=tuple(used for one in self._launches for used in one.usage),
            device_time=_median_of(one.device_time for one in self._launches),
            host_time=_median_of(one.host_time for one in self._launches),
            implementation=self.implementation,
            samples=tuple(self.values),
            mean=median(self._means) if self._means else None,
            notes=tuple(dict.fromkeys(notes)),
            settled=converged,
            output=last.output,
            seconds=seconds,
            gpu=next(disturbed, last.gpu),
        )

    def _fail(self, result: Result, reason: str) -> None:
        self.stopped = structs.replace(result, status="failed", value=None, reason=reason)


def _median_of(times: Iterable[float | None]) -> float | None:
    known = list(filter(None, times))
    return median(known) if known else None


def relative_error(samples: Sequence[float]) -> float | None:
    """The standard error of two or more launches, wild ones aside, as a share of their median."""
    if len(samples) < 2:
        return None
    middle = median(samples)
    tame = sorted(samples, key=lambda sample: abs(sample - middle))[: _tame_count(samples)]
    scale = max(map(abs, tame)) or 1.0
    error = statistics.stdev(sample / scale for sample in tame) / math.sqrt(len(tame))
    return error * (scale / abs(middle)) if middle else error and math.inf


def _tame_count(samples: Sequence[float]) -> int:
    return len(samples) - len(samples) // _WILD_ONE_IN
