"""What comparisons of a variant with itself say about a machine."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from steadybench.judge.paired import PairRule, differences_of, judge_pairs
from steadybench.judge.series import threshold_of
from steadybench.judge.wording import as_change
from steadybench.model.paired import Paired
from steadybench.model.result import Key
from steadybench.stats.paired import critical, estimate

# A change this many standard errors beyond the bar is found four times in five.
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
            if paired.new and differences_of(paired):
                measured[paired.new.key].append(paired)
    return Calibration(
        benchmarks=tuple(_resolution(key, own, rule, usual) for key, own in measured.items()),
        tries=len(tries),
        tries_with_alarm=sum(any(_alarms(paired, rule) for paired in one) for one in tries),
    )


def _alarms(paired: Paired, rule: PairRule) -> bool:
    return judge_pairs(paired, rule).verdict in ("regressed", "improved")


def _resolution(key: Key, tries: list[Paired], rule: PairRule, usual: PairRule) -> Resolution:
    found = [differences for paired in tries if (differences := differences_of(paired))]
    ratios = [value for differences in found for value in differences.values]
    noise = resolution = None
    if len(ratios) > 1 and not any(differences.divisor for differences in found):
        noise = estimate(ratios, 0).error * math.sqrt(len(ratios))
        pairs, latest = max(usual.max_pairs, 2), tries[-1].new
        error = noise / math.sqrt(pairs)
        threshold = threshold_of(latest, rule.threshold) if latest else rule.threshold
        bar = max(math.log1p(threshold), critical(pairs - 1, usual.rate(pairs)) * error)
        resolution = as_change(bar + _FOUR_IN_FIVE * error, 0, 1)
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
