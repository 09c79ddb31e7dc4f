"""Runs beside a pinned build, on a machine whose speed differs by 15% from night to night."""

import numpy as np
import pytest
from builders import result, run

from steadybench import compare, find_changes
from steadybench.judge.history.measurements import combined

pytestmark = pytest.mark.filterwarnings("error")


def beside(value, machine, pin=8.0, **fields):
    fields = {"reference_line": "first"} | fields
    return result("a", value * machine, reference_value=pin * machine, **fields)


def nights(levels, seed=0, noise=0.005):
    rng = np.random.default_rng(seed)
    return [
        run(beside(level * (1 + rng.normal(0, noise)), float(rng.lognormal(0, 0.15))), day=day)
        for day, level in enumerate(levels)
    ]


def judged(base, new):
    (row,) = compare(base, run(new, day=len(base))).rows
    return row


def test_twelve_runs_resolve_three_percent():
    rows = [judged(nights([10] * 12, seed), beside(10, 1.3)) for seed in range(9)]
    assert np.median([row.resolution for row in rows]) <= 0.03


@pytest.mark.parametrize("seed", range(3))
def test_five_percent_is_found_on_a_slow_night(seed):
    base = nights([10] * 12, seed)
    same, slower = (judged(base, beside(value, 1.3)) for value in (10, 10.5))
    assert (same.verdict, same.open_since) == ("unchanged", None)
    assert (slower.verdict, slower.change) == ("regressed", pytest.approx(0.05, abs=0.01))
    assert (slower.new, slower.open_since.commit) == (10.5 * 1.3, "0000012")


def test_what_the_machine_did_is_reported_and_blames_no_commit():
    runs = [run(beside(10, 1 if day < 15 else 1.4), day=day) for day in range(30)]
    row = judged(runs[:15], runs[15].results[0])
    assert (row.verdict, row.machine_change) == ("unchanged", pytest.approx(0.4))
    assert not find_changes(runs).changes


def test_a_faster_machine_hides_no_regression():
    row = judged(nights([10] * 12), beside(11, 0.5))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(0.1, abs=0.01))


def test_a_step_is_found_in_the_ratio_and_stays_open():
    runs = nights([10] * 20 + [10.5] * 40)
    (change,) = find_changes(runs).changes
    assert (change.after.commit, change.open) == ("0000020", True)
    assert change.change == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("link", [{"reference_scale": 1.25}, {"reference_line": "second"}])
def test_a_moved_pin_gives_no_step(link):
    """With a link between the pins, and without one, where the old pin could not be measured."""
    runs = [run(beside(10, 1), day=day) for day in range(15)]
    for day in range(15, 25):
        new = beside(10, 1, pin=10, **link)
        assert judged(runs, new).verdict == "unchanged"
        runs.append(run(new, day=day))
        assert not find_changes(runs).changes


def test_a_regression_on_the_night_that_the_pin_moves_is_found_and_stays_open():
    moved = {"pin": 10, "reference_scale": 1.25}
    runs = nights([10] * 15)
    assert judged(runs, beside(10.6, 1.2, **moved)).verdict == "regressed"
    runs += [run(beside(10.6, 0.9, **moved), day=day) for day in range(15, 25)]
    assert judged(runs, beside(10.6, 1.1, **moved)).open_since.commit == "0000015"


@pytest.mark.parametrize("seed", range(5))
def test_taking_up_a_reference_gives_no_step_and_leaves_the_old_noise_behind(seed):
    runs = nights([10] * 32, seed)
    runs[:20] = [run(result("a", old.results[0].value), day=d) for d, old in enumerate(runs[:20])]
    assert not any(find_changes(runs[:end]).open_regressions for end in range(21, 33))
    assert judged(runs, beside(10.5, 1)).verdict == "regressed"


@pytest.mark.parametrize("seed", range(4))
def test_a_new_line_on_a_restless_machine_neither_opens_nor_closes_anything(seed):
    runs = nights([10] * 15 + [10.6] * 35, seed)
    for day, old in enumerate(runs[30:], 30):
        machine = old.results[0].reference_value / 8
        new = beside(old.results[0].value / machine, machine, pin=9, reference_line="second")
        runs[day] = run(new, day=day)
    for end in (31, 32, 33, 35, 50):
        assert [(c.after.commit, c.open) for c in find_changes(runs[:end]).changes] == [
            ("0000015", True)
        ], end


@pytest.mark.parametrize(("second", "verdict"), [(11, "regressed"), (10, "unchanged")])
def test_a_second_measurement_is_freed_of_the_machine_too(second, verdict):
    base = nights([10] * 12)
    looks = (beside(11, 1), beside(second, 0.8 if verdict == "regressed" else 1.3))
    assert judged(base, combined([*looks, looks[1]])).verdict == verdict


def precise_nights():
    noise = np.random.default_rng(0).normal(0, 0.004, 12)
    return [run(beside(10 + 10 * n, 1, reference_error=0.004), day=d) for d, n in enumerate(noise)]


@pytest.mark.parametrize(
    ("value", "error", "verdict"),
    [
        (10.1, 0.004, "unchanged"),
        (10.1, 0.03, "inconclusive"),
        (10.6, 0.004, "regressed"),
        (10.6, 0.03, "inconclusive"),
    ],
)
def test_a_night_whose_pairs_disagree_neither_clears_nor_accuses(value, error, verdict):
    base, new = precise_nights(), beside(value, 1, reference_error=error)
    assert judged(base, new).verdict == verdict
    changes = find_changes([*base, run(new, day=12)]).changes
    assert len(changes) == (verdict == "regressed")


def test_launches_that_scatter_with_the_machine_do_not_blur_a_precise_ratio():
    def night(value, samples):
        return beside(value, 1, reference_error=0.004, samples=samples)

    base = [run(night(10 + day % 2 / 20, (9.9, 10, 10.1)), day=day) for day in range(12)]
    assert judged(base, night(10.6, (5, 8, 10.6, 15, 20))).verdict == "regressed"


@pytest.mark.parametrize(("first", "second"), [(10.5, 20), (12, 10)])
def test_a_measurement_whose_reference_failed_is_not_taken_for_a_ratio(first, second):
    looks = [beside(first, 1), result("a", second, notes=("its reference gave no value",))]
    row = judged(nights([10] * 12), combined(looks))
    assert (row.new, "its reference gave no value" in row.notes) == (first, True)
