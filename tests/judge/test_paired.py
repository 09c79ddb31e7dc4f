import json
import math
import random
from statistics import fmean, median

import pytest
from builders import failed, result
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from steadybench.judge.pairs.calibration import calibration
from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.model.paired import Paired
from steadybench.stats.paired import alpha_at, looks

RULE = PairRule()
FLAGGED = ("regressed", "improved")


def side(samples, unit="us", **fields):
    return result("a", median(samples), unit, samples=tuple(samples), **fields)


def pairs_of(ratios, **fields):
    new = side([100 * math.exp(ratio) for ratio in ratios], **fields)
    return Paired(base=side([100] * len(ratios), **fields), new=new, log_ratios=tuple(ratios))


def measure(draw, rule=RULE):
    ratios = [draw()]
    while not can_stop(pairs_of(ratios), rule):
        ratios.append(draw())
    return judge_pairs(pairs_of(ratios), rule)


def tries(count, change, noise, rule=RULE):
    rng = random.Random(0)
    return [measure(lambda: rng.gauss(math.log1p(change), noise), rule) for _ in range(count)]


@pytest.mark.parametrize("most", [1, 3, 5, 6, 20, 21, 1000])
def test_the_looks_share_one_error_rate(most):
    assert list(looks(most)) == sorted(set(looks(most)))
    assert looks(most)[-1] == most
    assert sum(alpha_at(pairs, most, 1) for pairs in looks(most)) == pytest.approx(0.007)


@pytest.mark.parametrize("most", [3, 8, 20, 40])
def test_looking_again_and_again_keeps_false_alarms_rare(most):
    rows = tries(600, 0, 0.2, PairRule(max_pairs=most))
    assert fmean(row.verdict in FLAGGED for row in rows) <= 0.015
    assert max(row.pairs for row in rows) == most


def test_launches_in_two_modes_raise_few_alarms():
    rng = random.Random(0)
    rows = [
        measure(lambda: rng.choice([-0.2, 0, 0, 0.2]) + rng.gauss(0, 0.002)) for _ in range(600)
    ]
    assert fmean(row.verdict in FLAGGED for row in rows) <= 0.015


def test_many_benchmarks_need_more_evidence():
    paired = pairs_of([0.05 + 0.04 * (-1) ** pair for pair in range(20)])
    assert judge_pairs(paired, RULE).verdict == "regressed"
    assert judge_pairs(paired, PairRule(benchmarks=6000)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("change", "verdict", "pairs"), [(0.1, "regressed", 5.5), (0, "unchanged", 10.5)]
)
def test_a_clear_case_stops_early(change, verdict, pairs):
    rows = tries(200, change, 0.015)
    assert {row.verdict for row in rows} == {verdict}
    assert fmean(row.pairs for row in rows) < pairs
    assert fmean(row.interval[0] < change < row.interval[1] for row in rows) > 0.95


def test_stopping_early_does_not_lose_a_change_of_two_thresholds():
    assert fmean(row.verdict == "regressed" for row in tries(200, 0.04, 0.02)) > 0.97


def test_a_wild_launch_does_not_hide_a_change():
    ratios = iter([0.1, 0.11, -2.0, 0.09, 0.1, 0.105, 0.095, 0.1, 0.11, 0.09])
    row = measure(lambda: next(ratios))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(0.105, abs=0.01))


def test_a_sure_change_under_the_threshold_is_unchanged():
    assert measure(lambda: 0.01).verdict == "unchanged"


@pytest.mark.parametrize(
    ("ratios", "most", "advice"),
    [
        ([0.7], 1, "at least 3"),
        ([0.7, 0.7], 2, "at least 3"),
        ([0.2, -0.05, 0.1], 3, "--max-pairs 9"),
        ([0.2, -0.05, 0.1], 20, "--budget"),
    ],
)
def test_thin_evidence_says_what_would_settle_it(ratios, most, advice):
    row = judge_pairs(pairs_of(ratios), PairRule(max_pairs=most))
    assert row.verdict == "inconclusive"
    assert advice in row.notes[0]


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [
        (None, side([1]), "new"),
        (side([1]), None, "missing"),
        (failed("a"), side([1]), "failed"),
        (side([1]), failed("a"), "failed"),
        (side([1]), side([1], "cycles"), "incomparable"),
        (side([0] * 5), side([0] * 5), "unchanged"),
        (side([0] * 5), side([40] * 5), "regressed"),
        (side([1500] * 10), side([1.5] * 10, "ms"), "unchanged"),
        (side([2] * 5), side([1] * 5, lower_is_better=False), "regressed"),
    ],
)
def test_outcomes_that_more_pairs_would_not_change(base, new, verdict):
    paired = Paired(base=base, new=new)
    assert judge_pairs(paired, RULE).verdict == verdict
    assert can_stop(paired, RULE)


SAMPLES = st.lists(st.tuples(st.floats(95, 105), st.floats(95, 105)), min_size=1, max_size=20)


@given(SAMPLES, st.floats(0.8, 1.25))
def test_swapping_sides_mirrors_the_verdict(pairs, factor):
    one, other = side([a for a, _ in pairs]), side([b * factor for _, b in pairs])
    rule = PairRule(threshold=0)  # a rise of 2% is a fall of only 1.96%
    there, back = (
        judge_pairs(Paired(base=a, new=b), rule) for a, b in [(one, other), (other, one)]
    )
    mirror = dict(zip(FLAGGED, reversed(FLAGGED), strict=True))
    assert back.verdict == mirror.get(there.verdict, there.verdict)
    assert (1 + there.change) * (1 + back.change) == pytest.approx(1)


@given(SAMPLES, st.floats(0.8, 1.25))
def test_changing_the_unit_changes_nothing(pairs, factor):
    base, new = side([a for a, _ in pairs]), [b * factor for _, b in pairs]
    row = judge_pairs(Paired(base=base, new=side(new)), RULE)
    other = judge_pairs(Paired(base=base, new=side([v / 1000 for v in new], "ms")), RULE)
    assert (other.verdict, other.change) == (row.verdict, pytest.approx(row.change, abs=1e-9))


EXTREME = st.sampled_from([0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, -1e300])


@given(st.lists(st.tuples(EXTREME, EXTREME), min_size=1, max_size=8))
def test_any_finite_values_give_strict_json(pairs):
    base, new = map(side, zip(*pairs, strict=True))
    row = judge_pairs(Paired(base=base, new=new), RULE)
    assert json.loads(json.dumps(row.to_json(), allow_nan=False))["pairs"] == len(pairs)


def test_the_calibrated_resolution_is_found_four_times_in_five():
    rng = random.Random(0)
    same = [[pairs_of([rng.gauss(0, 0.05) for _ in range(20)])] for _ in range(30)]
    found = calibration(
        [*same, [pairs_of([0.1] * 5)], [Paired(base=None, new=failed("a"))]], RULE, 20
    )
    (benchmark,) = found.benchmarks
    assert (found.tries, found.tries_with_alarm, found.false_alarm_rate) == (32, 1, 1 / 31)
    assert benchmark.noise == pytest.approx(0.05, rel=0.1)
    rows = tries(300, benchmark.resolution, 0.05)
    assert fmean(row.verdict == "regressed" for row in rows) == pytest.approx(0.8, abs=0.1)


def test_an_interval_that_leaves_a_real_change_open_is_inconclusive():
    row = judge_pairs(pairs_of([0.028 + 0.11 * (-1) ** pair for pair in range(20)]), RULE)
    assert row.interval == pytest.approx((-0.044, 0.107), abs=0.003)
    assert (row.verdict, "--max-pairs 60" in row.notes[0]) == ("inconclusive", True)


@pytest.mark.parametrize(("factor", "noise"), [(2, 0), (2, 0.01), (1.15, 0.005)])
def test_a_slow_kind_of_launch_on_one_side_is_seldom_unchanged(factor, noise):
    rng = random.Random(0)
    draw = lambda: math.log(factor) * (rng.random() < 0.3) + rng.gauss(0, noise)  # noqa: E731
    assert fmean(measure(draw).verdict == "unchanged" for _ in range(400)) <= 0.05


def test_wild_launches_on_both_sides_do_not_stand_in_the_way():
    ratios = [0.003 * (-1) ** pair for pair in range(16)] + [0.7, -0.7, 0.6, -0.5]
    assert judge_pairs(pairs_of(ratios), RULE).verdict == "unchanged"


def test_a_mean_that_may_have_regressed_is_never_unchanged():
    def verdict(shifts):
        paired = structs.replace(pairs_of([0.0] * 20), mean_shifts=tuple(shifts))
        return judge_pairs(paired, RULE).verdict

    assert verdict([1.3] * 5 + [0] * 15) == "inconclusive"
    assert verdict([1.3] * 15 + [0] * 5) == "regressed"
    assert verdict([0.5, -0.5] * 10) == "unchanged"


def test_a_stall_that_only_some_pairs_meet_is_not_unchanged():
    paired = structs.replace(pairs_of([0.0] * 10), mean_shifts=(0.0,) * 7 + (1.0,) * 3)
    assert judge_pairs(paired, RULE).verdict == "inconclusive"


@pytest.mark.parametrize("statistic", ["", "mean"])
def test_two_stalled_launches_in_a_hundred_are_not_unchanged(statistic):
    base, new = [100.0] * 100, [100.0] * 100
    base[3], new[49], new[99] = 160.0, 10_000.0, 10_000.0
    paired = Paired(base=side(base, statistic=statistic), new=side(new, statistic=statistic))
    assert judge_pairs(paired, PairRule(max_pairs=100)).verdict == "inconclusive"
