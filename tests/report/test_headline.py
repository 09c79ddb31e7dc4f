"""The first line of a report says what is known."""

import random

import pytest
from report_scenes import FEW_RUNS, comparison_of, noisy_rows, row

from steadybench.model.notes.judging import PairJudging
from steadybench.report.comparison.headline import headline
from steadybench.report.comparison.small_changes import small_changes


def moved(change, half_width, verdict="unchanged", label="a", **fields):
    interval = (change - half_width, change + half_width)
    return row(label, 10.0, 10 * (1 + change), verdict, interval=interval, **fields)


def many(count, *figures, **fields):
    return [moved(*figures, label=f"case {n}", **fields) for n in range(count)]


def unsettled(count, note):
    return many(count, 0.01, 0.06, "inconclusive", pairs=30, notes=(note,))


RATE = {"unit": "GB/s", "lower_is_better": False}
OUT_OF_TIME = PairJudging.NEEDS_TIME(pairs=30)
FINDINGS = {
    "Slower than main, but under the threshold: +1.8%, interval +1.6% to +2.0% (1 unchanged).": [
        moved(0.018, 0.002)
    ],
    "Slower than main in 1 of 4, but under the threshold: -1.8% in copy, interval": [
        moved(-0.018, 0.002, label="copy", **RATE),
        *many(3, -0.1, 0.01, "improved"),
    ],
    "Faster than main, but under the threshold: up to -1.8% in a,": [
        moved(-0.012, 0.002, label="b"),
        moved(-0.018, 0.002),
    ],
    "Faster than main (4 improved).": many(4, -0.1, 0.01, "improved"),
    "Faster than main in 1 of 3 (1 improved, 2 noisy).": [
        moved(0.1, 0.01, "improved", **RATE),
        *noisy_rows(0.1, 0.2),
    ],
    "Better than main (1 improved).": [moved(-0.1, 0.01, "improved", unit="MiB")],
    "No change against main: a change of over 3.1% is ruled out (2 unchanged).": [
        moved(-0.01, 0.0204),
        moved(0.001, 0.0001, label="b"),
    ],
    "No change against main (1 unchanged).": [moved(0, 0)],
    "Could not tell whether anything changed against main (64 inconclusive); "
    "a larger --budget may settle it.": unsettled(64, OUT_OF_TIME),
    "Could not tell whether 3 of 4 changed against main (1 improved, 3 inconclusive); "
    "a larger --max-pairs may settle it.": [
        *unsettled(3, PairJudging.NEEDS_PAIRS(pairs=30, more=90)),
        moved(-0.1, 0.01, "improved"),
    ],
    "Could not tell whether anything changed against main (1 inconclusive); "
    "another run, or `steadybench ab`, would settle it.": [moved(0.05, 0.045, "inconclusive")],
    "Could not tell whether anything changed against main (2 noisy); "
    "a history of 5 runs, or `steadybench ab`, would settle it.": noisy_rows(
        0.1, 0.2, note=FEW_RUNS
    ),
    "No change seen against main, but noise could hide one in 1 of 4 (1 noisy, 3 unchanged).": [
        *many(3, 0, 0.01),
        *noisy_rows(0.1),
    ],
    "1 accepted regression against main. ": [moved(0.1, 0.01, "regressed", accepted=True)],
    "1 regressed against main (1 accepted).": [
        moved(0.1, 0.01, "regressed", accepted=True),
        moved(0.1, 0.01, "regressed", label="b"),
    ],
    "1 regressed against main (1 noisy, 1 unchanged).": [
        moved(0.1, 0.01, "regressed", label="b"),
        moved(0.018, 0.002),
        *noisy_rows(0.1),
    ],
}


@pytest.mark.parametrize("start", FINDINGS)
def test_the_first_line_says_what_is_known(start):
    assert headline(comparison_of(FINDINGS[start]))[: len(start)] == start


def test_intervals_that_exclude_zero_by_chance_make_no_slowdown():
    chance = random.Random(0)
    for _ in range(50):
        rows = [moved(chance.gauss(0, 0.004), 0.008, label=str(n)) for n in range(300)]
        assert any(one.interval[0] > 0 for one in rows)
        assert small_changes(rows, 0.02, worse=True) == []


def test_a_clear_small_change_is_found_among_hundreds_and_so_is_one_that_all_share():
    clear = moved(0.018, 0.002)
    assert small_changes([*many(300, 0, 0.01), clear], 0.02, worse=True) == [clear]
    assert len(small_changes(many(300, 0.012, 0.01), 0.02, worse=True)) == 300
