"""The one rule, and both of its error rates on made-up noise."""

import math
from statistics import fmean

import numpy as np
import pytest
from builders import result, run
from hypothesis import given
from hypothesis import strategies as st

from steadybench import Changes, compare
from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.judge.verdict import Estimate, verdict_of
from steadybench.model.paired import Paired
from steadybench.stats.paired import looks

FLAGGED = ("regressed", "improved")


@pytest.mark.parametrize(
    ("change", "half_width", "can_narrow", "verdict"),
    [
        (0.10, 0.03, False, "regressed"),
        (-0.10, 0.03, False, "improved"),
        (0.018, 0.002, False, "unchanged"),
        (0.0, 0.039, False, "unchanged"),
        (0.0, 0.041, False, "noisy"),
        (0.0, 0.041, True, "inconclusive"),
        (0.015, 0.03, False, "noisy"),
        (0.021, 0.015, False, "inconclusive"),
        (0.05, 0.044, False, "inconclusive"),
        (0.05, 0.06, False, "noisy"),
    ],
)
def test_the_verdicts(change, half_width, can_narrow, verdict):
    widths = half_width, 2 * half_width
    estimate = Estimate(100, 100 * (1 + change), math.log1p(change), *widths, can_narrow=can_narrow)
    assert verdict_of(estimate, 0.02, lower_is_better=True) == verdict


def against_history(table, threshold=0.02):
    """A row for each column. The last line of the table is the new run."""
    *base, new = (
        run(*(result(str(at), value) for at, value in enumerate(line)), day=day)
        for day, line in enumerate(table.tolist())
    )
    return compare(base, new, threshold=threshold, changes=Changes()).rows


def in_pairs(ratios, rule):
    """The row, once the rule has stopped taking these ratios."""
    for count in looks(rule.max_pairs):  # the runner asks at no other
        new = result("a", 1.0, samples=tuple(ratios[:count]))
        paired = Paired(base=result("a", 1.0, samples=(1.0,) * count), new=new)
        if can_stop(paired, rule):
            break
    return judge_pairs(paired, rule)


@given(
    st.integers(0, 999),
    st.integers(2, 31),
    st.floats(0, 0.05),
    st.floats(0.9, 1.1),
    st.floats(0.005, 0.1),
)
def test_unchanged_means_the_same_against_history_and_in_pairs(
    seed, count, noise, factor, threshold
):
    values = np.random.default_rng(seed).lognormal(0, noise, (count, 1))
    paired = in_pairs((values[:, 0] * factor).tolist(), PairRule(threshold, count))
    values[-1] *= factor
    for row in (paired, *against_history(values, threshold)):
        is_small = abs(row.change) < threshold
        is_bounded = row.interval is not None and max(map(abs, row.interval)) <= 2 * threshold
        assert (row.verdict == "unchanged") == (is_small and is_bounded)
    assert paired.verdict != "noisy"


def test_five_percent_in_a_restless_series_is_not_unchanged():
    values = 100 * np.random.default_rng(1).lognormal(0, 0.015, (31, 100))
    values[-1] = np.median(values[-11:-1], axis=0) * np.where(np.arange(100) < 3, 1.05, 1)
    assert {row.verdict for row in against_history(values)[:3]} == {"inconclusive"}


def test_a_steady_series_can_rule_out_a_small_threshold():
    values = np.full((11, 2), 1000.0)
    values[-1, 1] = 1001
    assert [row.verdict for row in against_history(values, 0)] == ["unchanged", "regressed"]


def heavy_tailed(rng, shape, scale):
    return np.exp(scale * rng.standard_t(4, shape))


# Each bound on an error is under twice the rate that its seed gives. The other two see to it that
# saying nothing does not pass.


def test_the_error_rates_against_history():
    rng, null, changed = np.random.default_rng(0), [], []
    for _ in range(12):
        table = heavy_tailed(rng, (31, 1000), rng.uniform(0.003, 0.015, 1000))
        table[-1, :300] *= 1.04
        rows = against_history(table)
        changed += rows[:300]
        null += rows[300:]
    assert fmean(row.verdict in FLAGGED for row in null) < 0.006
    assert fmean(row.verdict == "unchanged" for row in changed) < 0.03
    assert fmean(row.verdict == "unchanged" for row in null) > 0.55
    assert fmean(row.verdict == "regressed" for row in changed) > 0.25


def test_the_error_rates_of_pairs():
    rng, rule = np.random.default_rng(0), PairRule()
    null = [in_pairs(own, rule) for own in rng.lognormal(0, 0.08, (3000, 20)).tolist()]
    changed = [
        in_pairs(own, rule) for own in (1.03 * heavy_tailed(rng, (1500, 20), 0.015)).tolist()
    ]
    assert fmean(row.verdict in FLAGGED for row in null) < 0.013
    assert fmean(row.verdict == "unchanged" for row in changed) < 0.09
    assert fmean(row.verdict == "regressed" for row in changed) > 0.88
