"""Verdicts on two variants that were measured in pairs, and when to stop measuring."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from steadybench.judge.limits import held_to_limit
from steadybench.judge.series import threshold_of
from steadybench.judge.wording import as_change, change_of, direction, notes_of, row_for, ruled_out
from steadybench.model import metrics
from steadybench.model.comparison import DEFAULT_THRESHOLD, Row, Verdict
from steadybench.model.notes.judging import PairJudging
from steadybench.model.paired import Paired
from steadybench.model.result import Result
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.stats.noise import ROUNDING
from steadybench.stats.paired import (
    FEWEST_PAIRS,
    Estimate,
    estimate,
    looks,
    plain_estimate,
    share_of,
    split_off,
)

# The most that false alarms may reach, over all looks: in one row, and anywhere in a comparison.
_ROW_RATE, _RUN_RATE = 0.007, 0.04
_INTERVAL_RATE = 0.01
# `unchanged` needs this many pairs, or half of those allowed. They miss a slow kind of launch that
# comes three times in ten with a chance of 3%.
_PAIRS_TO_CLEAR = 10
# Pairs are taken to scatter by at least this share of the threshold.
_LEAST_NOISE = 0.1
# The mean of the iterations takes in every interruption. So it must move this much more than their
# median, with this share of the error rate; at the last rate it "looks changed".
_MEAN_SHIFT, _MEAN_SHARE, _MEAN_SUSPICION = 0.05, 0.3, 0.05
_STALLED = 0.15  # a mean that is this much worse rules out `unchanged`, with no test
# A statistic of launches, such as p99, is taken from each of this many stretches of them.
_STRETCHES = 10


class PairRule(Struct, frozen=True):
    threshold: float = DEFAULT_THRESHOLD
    max_pairs: int = 20
    benchmarks: int = 1  # how many results the comparison judges

    def rate(self, pairs: int) -> float:
        """The error rate of one test of one benchmark, after this many pairs."""
        whole = min(_ROW_RATE, _RUN_RATE / max(self.benchmarks, 1))
        return whole * share_of(pairs, self.max_pairs)


class Differences(NamedTuple):
    """New minus base for each pair, on the scale of `stats.table.relative`."""

    values: list[float]
    divisor: float


def judge_pairs(paired: Paired, rule: PairRule, baseline: str = "base") -> Row:
    """The verdict on the pairs so far. It holds wherever `can_stop` or a time limit stopped."""
    row = _judge_sides(paired, rule, baseline)
    if row.pairs and not _may_stop(row, rule):  # the clock stopped it, so this is its last look
        row = _judge_sides(paired, rule, baseline, last=True)
    row = structs.replace(
        row,
        notes=tuple(dict.fromkeys((*row.notes, *_side_notes(paired)))),
        pairs=row.pairs or 0,
        method=paired.method,
    )
    return held_to_limit(row, paired.new) if paired.new and row.verdict != "failed" else row


def can_stop(paired: Paired, rule: PairRule) -> bool:
    """Asked after every pair. False means that another pair is worth its time."""
    return _may_stop(_judge_sides(paired, rule, ""), rule)


def _may_stop(row: Row, rule: PairRule) -> bool:
    if row.pairs is None or row.pairs >= rule.max_pairs:
        return True
    if row.pairs not in looks(rule.max_pairs) or row.verdict == "inconclusive":
        return False
    enough = row.pairs >= min(_PAIRS_TO_CLEAR, rule.max_pairs // 2)
    return row.verdict != "unchanged" or enough or row.base == row.new == 0


def differences_of(paired: Paired) -> Differences | None:
    """None unless both sides have values in units that convert."""
    base, new = paired.base, paired.new
    if base is None or new is None or base.value is None or new.value is None:
        return None
    if (factor := conversion(base.unit, new.unit)) is None:
        return None
    is_median = new.statistic in ("", "median")
    if paired.log_ratios and is_median:
        return Differences([ratio - math.log(factor) for ratio in paired.log_ratios], 0.0)
    pairs = [(old * factor, now) for old, now in zip(base.samples, new.samples, strict=False)]
    if not is_median and (statistic := metrics.statistic(new.statistic)):
        stretches = (pairs[start::_STRETCHES] for start in range(min(_STRETCHES, len(pairs))))
        pairs = [
            (statistic([p[0] for p in own]), statistic([p[1] for p in own])) for own in stretches
        ]
    if all(old > 0 and now > 0 for old, now in pairs):
        return Differences([math.log(now) - math.log(old) for old, now in pairs], 0.0)
    divisor = max(abs(value) for pair in pairs for value in pair) or 1.0
    return Differences([now / divisor - old / divisor for old, now in pairs], divisor)


def _side_notes(paired: Paired) -> list[str]:
    sides = {"base": paired.base, "new": paired.new}
    base, new = (notes_of(result) if result else () for result in sides.values())
    failed = [side for side, result in sides.items() if result and result.status == "failed"]
    return [
        *new,
        *(PairJudging.BASE_SIDE(note=note) for note in base if note not in new),
        *(PairJudging.FAILED_ON(side=side) for side in failed if len(failed) == 1 and paired.base),
        *paired.notes,
    ]


def _judge_sides(paired: Paired, rule: PairRule, baseline: str, *, last: bool = False) -> Row:
    base, new = paired.base, paired.new
    if new is None:
        if base is None:
            raise ValueError("a pair needs at least one side")
        verdict: Verdict = "missing" if base.status == "ok" else base.status
        return row_for(base, baseline, verdict, base=base.value, new=None)
    if base and base.status == "failed":
        return row_for(new, baseline, "failed")
    if new.status != "ok":
        unit = new.unit or (base.unit if base else "")
        value = base.value if base and base.unit == unit else None
        return row_for(new, baseline, new.status, base=value, unit=unit)
    if base is None or base.value is None:
        return row_for(new, baseline, "new")
    factor, differences = conversion(base.unit, new.unit), differences_of(paired)
    if factor is None or differences is None:
        note = PairJudging.NO_CONVERSION(old=base.unit or "no unit", new=new.unit or "no unit")
        return row_for(
            new, baseline, "incomparable", base=base.value, base_unit=base.unit, notes=(note,)
        )
    pairs = len(paired.log_ratios) or min(len(base.samples), len(new.samples))
    row = row_for(new, baseline, "inconclusive", base=base.value * factor, pairs=pairs)
    rate = rule.rate(rule.max_pairs if last else pairs)
    row = _judge_values(row, new, differences, rule, rate)
    threshold = threshold_of(new, rule.threshold)
    return _doubting_stalls(_judge_means(row, paired, threshold, rate), paired, threshold)


def _judge_values(
    row: Row, new: Result, differences: Differences, rule: PairRule, rate: float
) -> Row:
    base, pairs, (values, divisor) = row.base or 0.0, row.pairs or 0, differences
    too_few = PairJudging.TOO_FEW(pairs=counted(pairs, "pair"), least=FEWEST_PAIRS)
    if pairs < 2:
        return structs.replace(row, change=change_of(base, new.value or 0.0), notes=(too_few,))
    threshold = threshold_of(new, rule.threshold)
    floor = threshold * (abs(base) / divisor if divisor else 1)
    least_noise = max(_LEAST_NOISE * floor, ROUNDING)
    found, apart = estimate(values, least_noise), split_off(values, ruled_out(floor))
    # Trimming would hide the only thing that has changed, or the very tail that is measured.
    if (apart and abs(found.mean) < floor) or metrics.sees_stalls(new.statistic):
        found = plain_estimate(values, least_noise)
    is_narrow = abs(found.mean) + found.reach(_INTERVAL_RATE) <= ruled_out(floor)
    # A row that stopped as unchanged would have been given more pairs for a larger change.
    coarsest = ruled_out(threshold) if is_narrow and pairs < rule.max_pairs else math.inf
    row = _estimated(row, found, divisor, found.reach(rate), (threshold, coarsest))
    if pairs < FEWEST_PAIRS:
        return structs.replace(row, notes=(too_few,))
    moved = abs((row.new or 0.0) - base)
    matters = moved > 0 and moved >= max(threshold - ROUNDING, ROUNDING) * abs(base)
    notes = []
    if apart:
        off = as_change(metrics.median(apart), divisor, base or 1.0)
        notes.append(PairJudging.SPLIT(count=len(apart), pairs=len(values), change=off))
    if matters and abs(found.mean) > found.reach(rate):
        verdict = direction(found.mean > 0, new.lower_is_better)
        return structs.replace(row, verdict=verdict, notes=tuple(notes) if len(apart) > 1 else ())
    if matters or apart or not is_narrow or pairs < metrics.samples_needed(new.statistic):
        return structs.replace(row, notes=(_undecided(pairs, new, rule), *notes))
    return structs.replace(row, verdict="unchanged")


def _estimated(
    row: Row, found: Estimate, divisor: float, bar: float, resolutions: tuple[float, float]
) -> Row:
    """The paired estimate is the precise one, so the row's values are made to show it."""
    base, measured = row.base or 0.0, row.new or 0.0
    value = base + found.mean * divisor if divisor else base * math.exp(min(found.mean, 700))
    value = measured if math.isclose(value, measured) or math.isinf(value) else value
    row = structs.replace(row, new=value, change=change_of(base, value))
    if row.change is None:
        return row
    reach, (finest, coarsest) = found.reach(_INTERVAL_RATE), resolutions
    low, high = sorted(as_change(found.mean + side, divisor, base) for side in (-reach, reach))
    needed = abs(as_change(math.copysign(bar, found.mean), divisor, base))
    return structs.replace(row, interval=(low, high), resolution=max(finest, min(needed, coarsest)))


def _judge_means(row: Row, paired: Paired, threshold: float, rate: float) -> Row:
    """A median hides a rare slow call, such as a flush. The mean does not."""
    if len(paired.mean_shifts) < FEWEST_PAIRS or row.change is None or row.change <= -1:
        return row
    least = max(_MEAN_SHIFT, threshold)
    found = plain_estimate(paired.mean_shifts, _LEAST_NOISE * least)
    if abs(found.mean) <= max(found.reach(_MEAN_SUSPICION), least):
        return row
    is_sure = abs(found.mean) > found.reach(_MEAN_SHARE * rate)
    change = as_change(found.mean, 0, 1)
    note = PairJudging.MEAN_MOVED(change=change)
    worse = 1 if row.lower_is_better else -1
    if min(worse * found.mean, worse * (found.mean + math.log1p(row.change))) < least:
        return structs.replace(row, notes=(*row.notes, note)) if is_sure else row
    if is_sure or row.verdict == "regressed":
        kept = row.notes if row.verdict == "regressed" else ()
        return structs.replace(row, verdict="regressed", notes=(*kept, note))
    return structs.replace(
        row, verdict="inconclusive", notes=(*row.notes, PairJudging.MEAN_UNSURE(change=change))
    )


def _doubting_stalls(row: Row, paired: Paired, threshold: float) -> Row:
    """A stall in a few pairs or launches is too rare to be tested, and too large to be passed."""
    if row.verdict != "unchanged" or not (paired.base and paired.new):
        return row
    shifts, least = paired.mean_shifts, max(_STALLED, threshold)
    if len(shifts) < FEWEST_PAIRS:
        old, now = (_mean_over_median(side.samples) for side in (paired.base, paired.new))
        shifts = (now - old,)
    moved = metrics.mean(shifts)
    if moved * (1 if row.lower_is_better else -1) < least:
        return row
    note = PairJudging.MEAN_UNSURE(change=as_change(moved, 0, 1))
    return structs.replace(row, verdict="inconclusive", notes=(*row.notes, note))


def _mean_over_median(samples: Sequence[float]) -> float:
    if min(samples, default=0) <= 0:
        return 0.0
    return math.log(metrics.mean(samples)) - math.log(metrics.median(samples))


def _undecided(pairs: int, new: Result, rule: PairRule) -> str:
    kind = PairJudging.NEEDS_TIME if pairs < rule.max_pairs else PairJudging.NEEDS_PAIRS
    return kind(pairs=pairs, more=max(3 * pairs, metrics.samples_needed(new.statistic)))
