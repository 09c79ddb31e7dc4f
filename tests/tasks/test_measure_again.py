"""How often suspects are measured again, and what is kept of it."""

import time

import pytest
from builders import result, run, steady

from steadybench import compare
from steadybench.judge.history.measurements import combined
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.store.baseline import Baseline
from steadybench.tasks.history.compare import Rules, compare_with
from steadybench.tasks.measure.measure_again import measured_again


def settled(first, later, seconds_left=None, history=None):
    """The row, the stored result, and how many further measurements were taken."""
    left, baselines = list(later), [Baseline(history or steady("a", 100))]
    stored = measured_again(
        run(result("a", first, seconds=0.1), day=10),
        Plan(benchmarks=()),
        baselines,
        Rules(),
        lambda plan: run(result("a", left.pop(0))),
        Progress(),
        None if seconds_left is None else time.monotonic() + seconds_left,
    )
    return (
        compare_with(baselines, stored, Rules()).rows[0],
        stored.results[0],
        len(later) - len(left),
    )


def test_what_is_plainly_unchanged_is_not_measured_again():
    assert settled(100, [150])[2] == 0


def test_a_noisy_row_is_not_measured_again():
    history = [run(result("a", 100 + 9 * (day % 3 - 1)), day=day) for day in range(10)]
    row, _, rounds = settled(104, [150], history=history)
    assert (row.verdict, rounds) == ("noisy", 0)


@pytest.mark.parametrize(("second", "verdict"), [(120, "regressed"), (100, "inconclusive")])
def test_past_the_deadline_a_suspect_is_still_measured_once(second, verdict):
    row, _, rounds = settled(120, [second, 100], seconds_left=-1)
    assert (row.verdict, rounds) == (verdict, 1)


@pytest.mark.parametrize("seconds_left", [None, 600])
@pytest.mark.parametrize(("third", "verdict"), [(100.2, "unchanged"), (119, "regressed")])
def test_a_third_measurement_settles_a_tie(seconds_left, third, verdict):
    row, kept, rounds = settled(120, [100, third, 100], seconds_left)
    assert (row.verdict, rounds) == (verdict, 2)
    assert (kept.value, kept.samples) == (third, (120, 100, third))


def test_measurements_that_disagree_neither_clear_nor_accuse():
    erratic = [80, 100, 60, 140, 40, 160, 20, 180, 100]
    for seconds_left, most in (None, 2), (600, 8):
        row, _, rounds = settled(120, erratic, seconds_left)
        assert (row.verdict, rounds) == ("inconclusive", most)


def test_two_measurements_that_are_both_far_off_agree_enough():
    assert settled(200, [300], seconds_left=-1)[0].verdict == "regressed"


def test_a_mean_needs_a_second_measurement_like_any_other_series():
    def verdict(*means):
        looks = [result("a", 100, mean=mean) for mean in means]
        return compare(steady("a", 100, mean=102), run(combined(looks), day=10)).rows[0].verdict

    assert [verdict(390, 102), verdict(390, 102, 103), verdict(390, 400)] == [
        "inconclusive",
        "unchanged",
        "regressed",
    ]
