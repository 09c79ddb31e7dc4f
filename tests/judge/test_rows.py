"""Limits, means, and results that are not quite the benchmark they were."""

import pytest
from builders import result, run, steady

from steadybench import InputError, compare, find_changes
from steadybench.model.outcome import FailPolicy
from steadybench.model.run import Selection


def rows(base, *results, **fields):
    return compare(base, run(*results, day=99, **fields)).rows


@pytest.mark.parametrize("base", [[], steady("a", 12), steady("b", 1), steady("a", 50)])
def test_a_value_beyond_its_limit_has_regressed_whatever_its_history(base):
    comparison = compare(base, run(result("a", 12, limit=10), day=99))
    assert (comparison.rows[0].verdict, comparison.rows[0].new) == ("regressed", 12)
    assert "beyond its limit of 10" in comparison.rows[0].notes[0]
    assert FailPolicy("regression").code(comparison) == 1


@pytest.mark.parametrize(("value", "beyond"), [(9, True), (10, False), (11, False)])
def test_a_limit_on_a_rate_is_a_floor(value, beyond):
    assert bool(rows([], result("a", value, "GB/s", lower_is_better=False, limit=10))) == beyond


@pytest.mark.parametrize("days", [1, 3, 10])
def test_a_stall_in_one_call_of_fifty_has_regressed(days):
    (row,) = rows(steady("a", 100, days=days, mean=102), result("a", 100, mean=392))
    assert row.verdict == "regressed"
    assert "its mean moved by +284" in " ".join(row.notes)


def test_a_mean_that_stays_high_stays_open():
    base = steady("a", 100, days=20, mean=102)
    for day in range(20, 28):
        base.append(run(result("a", 100, mean=392), day=day))
        (row,) = compare(base[:-1], base[-1]).rows
        assert row.open_since.commit == "0000020"
    assert rows(base, result("a", 100, mean=102))[0].open_since is None


def test_a_better_mean_is_no_regression():
    assert rows(steady("a", 100, mean=392), result("a", 100, mean=102))[0].verdict == "unchanged"


def test_labels_that_stand_side_by_side_are_not_one_series():
    base = [run(result("parse", 10), result("emit", 30), day=day) for day in range(10)]
    new = run(result("both", 10, former_labels=("parse", "emit")), day=10)
    for judge in (lambda: compare(base, new), lambda: find_changes([*base, new])):
        with pytest.raises(InputError, match=r"'parse' and 'emit'.* side by side"):
            judge()


def test_a_resolution_that_means_nothing_is_left_out():
    base = [run(result("a", 1000 ** (day % 2) + day), day=day) for day in range(10)]
    (row,) = rows(base, result("a", 30))
    assert (row.verdict, row.resolution) == ("noisy", None)


@pytest.mark.parametrize(("argument", "hinted"), [("-n1", True), ("-n2", False)])
def test_a_rename_says_how_to_continue_the_history(argument, hinted):
    found = rows(
        steady("old", 10, command=("./p", "-n1")), result("new", 10, command=("./p", argument))
    )
    assert [row.verdict for row in found] == ["new", "missing"]
    assert [any("former_labels" in note for note in row.notes) for row in found] == [hinted] * 2


def test_only_a_run_that_should_have_had_a_benchmark_misses_it():
    base = [run(result("a", 1), result("b", 1), result("c", 1, suite="other"))]
    found = rows(base, result("a", 1), selection=Selection(suites=("suite",)))
    assert [row.label for row in found if row.verdict == "missing"] == ["b"]


def test_a_note_names_a_run_by_date_and_commit():
    base = [*steady("a", 10), run(result("a", 15), day=10)]
    (row,) = rows(base, result("a", 15), name="PR_1")
    assert len(row.notes) == 2
    assert all("the run of 2025-01-11 at 0000010" in note for note in row.notes)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({"settings": {"n_ubatch": "512"}}, {"settings": {"n_ubatch": "32"}}, "n_ubatch 512 → 32"),
        ({"device": "H100"}, {"device": "Arc B580"}, "device H100 → Arc B580"),
    ],
)
def test_another_setting_or_device_is_named_and_not_blamed_on_the_code(old, new, words):
    runs = steady("pp512", 10, **old)
    (row,) = rows(runs, result("pp512", 20, **new))
    assert (row.verdict, row.open_since) == ("incomparable", None)
    assert words in row.notes[0]
    runs += [run(result("pp512", 20, **new), day=day) for day in range(10, 20)]
    (change,) = find_changes(runs).changes
    assert (change.cause, change.open) == (words, False)
