"""How often suspects are measured again, and what is kept of it."""

import time

import pytest
from builders import result, run, steady

from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.store.baseline import Baseline
from steadybench.tasks.compare import Rules
from steadybench.tasks.confirm import judged_and_confirmed


def settled(first, later, seconds_left=None, history=None):
    """The row, the stored result, and how many further measurements were taken."""
    left = list(later)
    comparison = judged_and_confirmed(
        run(result("a", first, seconds=0.1), day=10),
        Plan(benchmarks=()),
        [Baseline(history or steady("a", 100))],
        Rules(),
        lambda plan: run(result("a", left.pop(0))),
        Progress(),
        None if seconds_left is None else time.monotonic() + seconds_left,
    )
    return comparison.rows[0], comparison.run.results[0], len(later) - len(left)


def test_what_is_plainly_unchanged_is_not_measured_again():
    assert settled(100, [150])[2] == 0


@pytest.mark.parametrize(("second", "verdict"), [(120, "regressed"), (101.5, "inconclusive")])
def test_past_the_deadline_a_suspect_is_still_measured_once(second, verdict):
    row, _, rounds = settled(120, [second, 100], seconds_left=-1)
    assert (row.verdict, rounds) == (verdict, 1)


@pytest.mark.parametrize("seconds_left", [None, 600])
def test_a_doubt_is_measured_until_it_is_settled(seconds_left):
    row, kept, rounds = settled(120, [101.5, 100.2, 100, 100], seconds_left)
    assert (row.verdict, rounds) == ("unchanged", 2)
    assert (kept.value, kept.samples) == (100.2, (120, 101.5, 100.2))


def test_a_budget_allows_more_rounds_but_not_endless_ones():
    erratic = [80] * 20
    assert [settled(120, erratic, left)[2] for left in (None, 600)] == [3, 9]
    assert settled(120, erratic)[0].verdict == "inconclusive"


@pytest.mark.parametrize("odd", [100, 130])
def test_one_odd_measurement_neither_clears_nor_accuses(odd):
    noisy = [run(result("a", 100 + 3 * (day % 3 - 1)), day=day) for day in range(10)]
    row, kept, rounds = settled(108, [107, odd, 107], history=noisy)
    assert (row.verdict, kept.value, rounds) == ("inconclusive", 108, 3)
