"""The one rule that turns an estimate into a verdict, whichever estimator gave it."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import structs

from steadybench.model.arguments import fraction
from steadybench.model.comparison import Row, Verdict
from steadybench.model.notes.commands import Leftover
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.ranking import change_of
from steadybench.model.result import Result
from steadybench.model.units import format_value
from steadybench.stats.noise import ROUNDING

# A mean takes in every interruption, so it must worsen by this much more than its median.
MEAN_THRESHOLD = 0.05
_WIDEST = 20.0  # a bound of e^20 times the base says "anything", and is still a finite number


class Estimate(NamedTuple):
    """Values are in the result's unit. Distances are on the scale of `stats.table.relative`."""

    base: float
    new: float
    shift: float
    half_width: float  # of the shift's interval; infinite if nothing is known of it
    critical_shift: float  # the least that is significant, allowing for all rows and looks
    divisor: float = 0.0
    can_narrow: bool = True  # more launches now would narrow the interval

    @property
    def interval(self) -> tuple[float, float] | None:
        if change_of(self.base, self.new) is None or math.isinf(self.half_width):
            return None
        low = self.fraction(self.shift - self.half_width)
        high = self.fraction(self.shift + self.half_width)
        return (high, low) if high < low else (low, high)

    @property
    def bound(self) -> float:
        """The greatest change that the interval leaves possible.

        A base of zero has no percentages. Its bound is a share of the series' typical size.
        """
        if not self.base:
            return abs(self.half_width)
        low, high = self.interval or (-math.inf, math.inf)
        return max(abs(low), abs(high))

    def fraction(self, shift: float) -> float:
        """A distance as a share of the base, which must not be 0."""
        if self.divisor:
            return max(-math.exp(_WIDEST), min(shift * self.divisor / self.base, math.exp(_WIDEST)))
        return math.expm1(min(shift, _WIDEST))


def verdict_of(estimate: Estimate, threshold: float, *, lower_is_better: bool) -> Verdict:
    size = abs(estimate.shift)
    if exceeds(estimate.base, estimate.new, threshold):
        if size > estimate.critical_shift:
            return direction(estimate.shift > 0, lower_is_better)
        if size > estimate.half_width:
            return "inconclusive"  # it looks changed
    elif estimate.bound <= ruled_out(threshold):
        return "unchanged"
    return "inconclusive" if estimate.can_narrow else "noisy"


def with_verdict(row: Row, estimate: Estimate, threshold: float) -> Row:
    """`row` with the estimate's figures, and the verdict that follows from them."""
    change, resolution = change_of(estimate.base, estimate.new), None
    if change is not None and estimate.critical_shift < math.log(10):
        side = -1 if estimate.shift < -ROUNDING else 1
        resolution = max(threshold, abs(estimate.fraction(side * estimate.critical_shift)))
    return structs.replace(
        row,
        verdict=verdict_of(estimate, threshold, lower_is_better=row.lower_is_better),
        base=estimate.base,
        new=estimate.new,
        change=change,
        interval=estimate.interval,
        resolution=resolution,
    )


def worse_of(value: Row, mean: Row) -> Row:
    """The row to show of a result's two series. A median hides a rare slow call; a mean does not.

    It is the mean's if that has regressed, or is inconclusive at twice its threshold.
    """
    if value.change is None or mean.change is None or value.verdict == "regressed":
        return value
    excess = mean_excess(1 + value.change, 1 + mean.change, value.lower_is_better)
    is_doubtful = mean.verdict == "inconclusive" and value.verdict != "inconclusive"
    least = MEAN_THRESHOLD if mean.verdict == "regressed" else ruled_out(MEAN_THRESHOLD)
    is_worse = (mean.change > 0) == value.lower_is_better and excess > least
    if not (is_worse and (mean.verdict == "regressed" or is_doubtful)):
        return value
    note = Judging.MEAN_SHOWN(mean=mean.change, median=value.change)
    return structs.replace(mean, notes=(note, *mean.notes))


def mean_excess(value_ratio: float, mean_ratio: float, lower_is_better: bool) -> float:
    """How much further a mean has worsened than its median. Each ratio is new over old."""
    if min(value_ratio, mean_ratio) <= 0:
        return 0.0
    return (mean_ratio / value_ratio if lower_is_better else value_ratio / mean_ratio) - 1


def is_beyond_limit(result: Result) -> bool:
    if result.limit is None or result.value is None:
        return False
    excess = (result.value - result.limit) * (1 if result.lower_is_better else -1)
    return excess > ROUNDING * abs(result.limit)


def held_to_limit(row: Row, result: Result) -> Row:
    """A value beyond the `limit` that the user set has regressed, whatever its estimate."""
    if not is_beyond_limit(result):
        return row
    value, limit = (format_value(v or 0.0, result.unit) for v in (result.value, result.limit))
    notes = (note for note in row.notes if not any(kind.is_kind_of(note) for kind in Doubt))
    note = Judging.BEYOND_LIMIT(value=value, limit=limit)
    return structs.replace(row, verdict="regressed", accepted=False, notes=(note, *notes))


def without_undone_gain(row: Row, result: Result, bases: Iterable[Result]) -> Row:
    """A command is not faster for leaving something waiting that its base did not leave."""
    if row.verdict != "improved":
        return row
    left = list(filter(Leftover.UNFINISHED.is_kind_of, result.notes))
    if all(note in old.notes for old in bases for note in left):
        return row
    return structs.replace(row, verdict="inconclusive", notes=(Leftover.NO_GAIN(), *row.notes))


def exceeds(before: float, after: float, threshold: float) -> bool:
    """Whether a change reaches the threshold. The values are halved so that none overflows."""
    return abs(after / 2 - before / 2) > max(threshold - ROUNDING, ROUNDING) * abs(before) / 2


def ruled_out(threshold: float) -> float:
    """The change that an interval must exclude for `unchanged`. It is above rounding even at 0."""
    return max(2 * threshold, math.sqrt(ROUNDING))


def direction(rose: bool, lower_is_better: bool) -> Literal["regressed", "improved"]:
    return "regressed" if rose == lower_is_better else "improved"


def threshold_of(result: Result, default: float) -> float:
    return default if result.threshold is None else max(result.threshold, 0)


def check_threshold(threshold: object) -> float:
    return fraction("threshold", threshold)
