"""Verdicts on two variants that were measured in pairs, and when to stop measuring."""

import math
from typing import NamedTuple

from msgspec import Struct, structs

from steadybench.judge.series import threshold_of
from steadybench.judge.wording import as_change, change_of, direction, notes_of, row_for
from steadybench.model.comparison import DEFAULT_THRESHOLD, Row, Verdict
from steadybench.model.notes.measuring import Pairing
from steadybench.model.paired import Paired
from steadybench.model.result import Result
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.stats.noise import ROUNDING
from steadybench.stats.paired import FEWEST_PAIRS, estimate, looks, share_of

# The most that false alarms may reach, over all looks: in one row, and anywhere in a comparison.
_ROW_RATE, _RUN_RATE = 0.007, 0.04
_INTERVAL_RATE = 0.01
# A change that passes a single plain test at this rate "looks changed".
_SUSPICION_RATE = 0.1
# With fewer pairs than this, a wide scatter is no proof that the benchmark is usually noisy.
_KNOWS_ITS_NOISE = 10
# Measuring stops as unchanged once the interval rules out a change of this many thresholds.
_RULED_OUT = 2
# Pairs are taken to scatter by at least this share of the threshold.
_LEAST_NOISE = 0.1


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
    """The verdict on the pairs so far. It holds wherever `is_settled` or a time limit stopped."""
    row = _judge_sides(paired, rule, baseline)
    return structs.replace(
        row,
        notes=tuple(dict.fromkeys((*row.notes, *_side_notes(paired)))),
        pairs=row.pairs or 0,
        method=paired.method,
    )


def is_settled(paired: Paired, rule: PairRule) -> bool:
    """Asked after every pair. False means that another pair is worth its time."""
    row = _judge_sides(paired, rule, "")
    if row.pairs is None or paired.new is None or row.pairs >= rule.max_pairs:
        return True
    if row.pairs not in looks(rule.max_pairs):
        return False
    if row.verdict != "unchanged":
        return row.verdict != "inconclusive"
    if row.interval is None:
        return row.new == row.base
    return _widest(row.interval) <= _ruled_out(threshold_of(paired.new, rule.threshold))


def _widest(interval: tuple[float, float]) -> float:
    return max(-interval[0], interval[1])


def _ruled_out(threshold: float) -> float:
    return max(_RULED_OUT * threshold, 1e3 * ROUNDING)


def differences_of(paired: Paired) -> Differences | None:
    """None unless both sides have values in units that convert."""
    base, new = paired.base, paired.new
    if base is None or new is None or base.value is None or new.value is None:
        return None
    if (factor := conversion(base.unit, new.unit)) is None:
        return None
    if paired.log_ratios:
        return Differences([ratio - math.log(factor) for ratio in paired.log_ratios], 0.0)
    pairs = [(old * factor, now) for old, now in zip(base.samples, new.samples, strict=False)]
    if all(old > 0 and now > 0 for old, now in pairs):
        return Differences([math.log(now) - math.log(old) for old, now in pairs], 0.0)
    divisor = max(abs(value) for pair in pairs for value in pair) or 1.0
    return Differences([now / divisor - old / divisor for old, now in pairs], divisor)


def _side_notes(paired: Paired) -> list[str]:
    own = notes_of(paired.new) if paired.new else ()
    other = notes_of(paired.base) if paired.base else ()
    others = (Pairing.BASE_SIDE(note=note) for note in other if note not in own)
    return [*own, *others, *paired.notes, *_mean_notes(paired.mean_shifts)]


def _mean_notes(shifts: tuple[float, ...]) -> list[str]:
    """A median hides a rare slow call, such as a flush. The mean does not."""
    if len(shifts) < FEWEST_PAIRS:
        return []
    found = estimate(shifts, 0.0)
    moved = abs(found.mean) > max(found.reach(_INTERVAL_RATE), 0.05)
    return [Pairing.MEAN_MOVED(change=math.expm1(found.mean))] * moved


def _judge_sides(paired: Paired, rule: PairRule, baseline: str) -> Row:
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
        note = f"{base.unit or 'no unit'} does not convert to {new.unit or 'no unit'}"
        return row_for(
            new, baseline, "incomparable", base=base.value, base_unit=base.unit, notes=(note,)
        )
    return _judge_values(base.value * factor, new, differences, rule, baseline)


def _judge_values(
    base: float, new: Result, differences: Differences, rule: PairRule, baseline: str
) -> Row:
    pairs, divisor, measured = len(differences.values), differences.divisor, new.value or 0.0
    row = row_for(new, baseline, "inconclusive", base=base, pairs=pairs)
    if pairs < 2:
        return structs.replace(row, change=change_of(base, measured), notes=(_too_few(pairs),))
    threshold = threshold_of(new, rule.threshold)
    floor = threshold * (abs(base) / divisor if divisor else 1)
    found = estimate(differences.values, max(_LEAST_NOISE * floor, ROUNDING))
    bar, reach = found.reach(rule.rate(pairs)), found.reach(_INTERVAL_RATE)
    # The paired estimate is the precise one, so the row's values are made to show it.
    value = base + found.mean * divisor if divisor else base * math.exp(min(found.mean, 700))
    value = measured if math.isclose(value, measured) or math.isinf(value) else value
    row = structs.replace(row, new=value, change=change_of(base, value))
    if row.change is not None:
        low, high = sorted(as_change(found.mean + side, divisor, base) for side in (-reach, reach))
        needed = abs(as_change(math.copysign(bar, found.mean), divisor, base))
        if pairs < rule.max_pairs and _widest((low, high)) <= _ruled_out(threshold):
            needed = min(needed, _ruled_out(threshold))  # it would have been given more pairs
        row = structs.replace(row, interval=(low, high), resolution=max(threshold, needed))

    matters = abs(value - base) >= max(threshold - ROUNDING, ROUNDING) * abs(base) and value != base
    if pairs < FEWEST_PAIRS:
        return structs.replace(row, notes=(_too_few(pairs),))
    if matters and abs(found.mean) > bar:
        return structs.replace(row, verdict=direction(found.mean > 0, new.lower_is_better))
    if matters and (pairs < _KNOWS_ITS_NOISE or abs(found.mean) > found.reach(_SUSPICION_RATE)):
        return structs.replace(row, notes=(_undecided(pairs, rule),))
    return structs.replace(row, verdict="unchanged")


def _too_few(pairs: int) -> str:
    return Pairing.TOO_FEW(pairs=counted(pairs, "pair"), least=FEWEST_PAIRS)


def _undecided(pairs: int, rule: PairRule) -> str:
    kind = Pairing.NEEDS_TIME if pairs < rule.max_pairs else Pairing.NEEDS_PAIRS
    return kind(pairs=pairs, more=3 * pairs)
