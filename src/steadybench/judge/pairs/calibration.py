"""What comparisons of a variant with itself say about a machine."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from steadybench.judge.pairs.compare import PairRule, judge_pairs, series_of
from steadybench.judge.verdict import threshold_of
from steadybench.model.paired import Paired
from steadybench.model.result import Key
from steadybench.stats.paired import estimate
from steadybench.stats.student_t import critical_t

# A change this many standard errors beyond the critical shift is found four times in five.
_FOUR_IN_FIVE = 0.84


class Resolution(Struct, frozen=True, kw_only=True):
    """One benchmark. Its noise is None with under two pairs, or with values of zero or less."""

    suite: str
    label: str
    method: str
    pairs: int
    tries: int
    false_alarms: int
    noise: float | None  # the standard deviation of one pair's ratio, wild pairs aside
    resolution: float | None  # the smallest change that `max_pairs` pairs find 4 times in 5

    def to_json(self) -> dict[str, Any]:
        return structs.asdict(self)


class Calibration(Struct, frozen=True, kw_only=True):
    benchmarks: tuple[Resolution, ...]
    tries: int
    tries_with_alarm: int

    @property
    def false_alarm_rate(self) -> float | None:
        """The share of verdicts that were `regressed` or `improved`; None if there were none."""
        verdicts = sum(benchmark.tries for benchmark in self.benchmarks)
        return sum(b.false_alarms for b in self.benchmarks) / verdicts if verdicts else None


def calibration(
    tries: Sequence[Sequence[Paired]], rule: PairRule, pairs: int | None = None
) -> Calibration:
    """Each try is a whole comparison of two sides that are the same. Failures are left out.

    Resolutions are those of so many `pairs`, by default the most that the rule allows.
    """
    usual = structs.replace(rule, max_pairs=pairs or rule.max_pairs)
    measured: dict[Key, list[Paired]] = defaultdict(list)
    for one_try in tries:
        for paired in one_try:
            if paired.new and series_of(paired):
                measured[paired.new.key].append(paired)
    return Calibration(
        benchmarks=tuple(_resolution(key, own, rule, usual) for key, own in measured.items()),
        tries=len(tries),
        tries_with_alarm=sum(any(_alarms(paired, rule) for paired in one) for one in tries),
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
