"""What comparisons of a variant with itself say about a machine."""

import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, judge_pairs, series_of
from steadybench.judge.verdict import threshold_of
from steadybench.model.calibration import Calibration, Failure, Resolution
from steadybench.model.paired import Paired
from steadybench.model.result import Key
from steadybench.stats.paired import estimate
from steadybench.stats.student_t import critical_t

# A change this many standard errors beyond the critical shift is found four times in five.
_FOUR_IN_FIVE = 0.84


def calibration(tries: Sequence[Sequence[Paired]], rule: PairRule, pairs: int) -> Calibration:
    """Each try is a whole comparison of two equal sides. Resolutions are those of `pairs`."""
    measured: dict[Key, list[Paired]] = defaultdict(list)
    failures = {}
    for paired in (paired for one_try in tries for paired in one_try):
        if paired.new and series_of(paired):
            measured[paired.new.key].append(paired)
        for side in (s for s in (paired.base, paired.new) if s and s.status == "failed"):
            failures[side.key] = Failure(*side.key, side.reason)
    usual = structs.replace(rule, max_pairs=pairs)
    found = tuple(_resolution(key, own, rule, usual) for key, own in measured.items())
    verdicts, alarms = sum(one.tries for one in found), sum(one.false_alarms for one in found)
    return Calibration(
        tries=len(tries),
        tries_with_alarm=sum(any(_alarms(paired, rule) for paired in one) for one in tries),
        verdicts=verdicts,
        false_alarms=alarms,
        false_alarm_rate=alarms / verdicts if verdicts else None,
        max_pairs=pairs,
        benchmarks=found,
        failures=tuple(failures.values()),
    )


def _alarms(paired: Paired, rule: PairRule) -> bool:
    return judge_pairs(paired, rule).verdict in ("regressed", "improved")


def _resolution(key: Key, tries: list[Paired], rule: PairRule, usual: PairRule) -> Resolution:
    found = [series_of(paired)[0] for paired in tries]
    ratios = [value for series in found for value in series.differences]
    noise = resolution = None
    if len(ratios) > 1 and not any(series.divisor for series in found):
        noise = estimate(ratios, 0).error * math.sqrt(len(ratios))
        pairs, latest = max(usual.max_pairs, 2), tries[-1].new
        error = noise / math.sqrt(pairs)
        threshold = threshold_of(latest, rule.threshold) if latest else rule.threshold
        critical = max(math.log1p(threshold), critical_t(usual.alpha(pairs), pairs - 1) * error)
        resolution = math.expm1(min(critical + _FOUR_IN_FIVE * error, 20))
    return Resolution(
        suite=key[0],
        label=key[1],
        method=tries[-1].method,
        pairs=len(ratios),
        tries=len(tries),
        false_alarms=sum(_alarms(paired, rule) for paired in tries),
        noise=noise,
        resolution=resolution,
    )
