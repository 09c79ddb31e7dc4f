import pytest
from builders import failed, result, run, steady

from steadybench import compare
from steadybench.judge.history import confirmed


def twice(first, second, days=10):
    base = steady("a", 100, days=days)
    comparisons = (compare(base, run(new, day=days)) for new in (result("a", first), second))
    (row,) = confirmed(*comparisons).rows
    return row


@pytest.mark.parametrize(
    ("days", "first", "second", "verdict", "note"),
    [
        (10, 120, 119, "regressed", "measured again: +19.0%"),
        (10, 80, 81, "improved", "measured again: -19.0%"),
        (10, 120, 100, "unchanged", "a first measurement of +20.0% did not repeat"),
        (10, 120, 101.5, "inconclusive", "`steadybench ab` would settle it"),
        (10, 120, 80, "inconclusive", "it is erratic"),
        (1, 114, 130, "regressed", "measured again"),
        (1, 108, 108, "inconclusive", "measured again: +8."),
        (1, 104, 144, "inconclusive", "measured again: +44."),
        (1, 108, 100, "unchanged", "did not repeat"),
    ],
)
def test_a_suspect_must_repeat(days, first, second, verdict, note):
    row = twice(first, result("a", second), days)
    assert row.verdict == verdict
    assert note in row.notes[-1]
    assert any("would settle it" in note for note in row.notes) <= (verdict == "inconclusive")


def test_a_cleared_row_shows_the_second_value():
    assert twice(120, result("a", 100.5)).new == 100.5


def test_a_second_measurement_that_fails_clears_nothing():
    row = twice(120, failed("a", "no device"))
    assert row.verdict == "regressed"
    assert row.notes == ("a second measurement gave no value: no device",)


def test_a_second_measurement_accuses_nobody_new():
    assert twice(100, result("a", 150)).verdict == "unchanged"
