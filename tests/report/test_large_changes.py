"""A large change reads as a factor."""

import pytest
from report_scenes import comparison_of, row

from steadybench.model.amounts import Cause
from steadybench.model.display_units import with_units
from steadybench.model.notes.judging import Judging
from steadybench.report.comparison.causes import cause_lines
from steadybench.report.output import formatting
from steadybench.report.render import render_comparison


@pytest.mark.parametrize(
    ("base", "new", "unit", "lower_is_better", "words"),
    [
        (10, 14.9, "us", True, "+49.0%"),
        (10, 15, "us", True, "1.50x slower"),
        (15, 10, "us", True, "1.50x faster"),
        (28, 10, "ns/op", True, "2.80x faster"),
        (10, 28, "GB/s", False, "2.80x faster"),
        (128, 1, "TFLOPS", False, "128x slower"),
        (10, 99.99, "B", True, "10.0x higher"),
        (10, 5, "score", False, "2.00x lower"),
        (10, 20, "s", False, "2.00x higher"),
        (10, 20, "errors/s", True, "2.00x higher"),
        (10, 0, "launches", True, "-100%"),
        (0, 3, "launches", True, "0 to 3"),
        (-2, -4, "dB", True, "+100%"),
    ],
)
def test_the_words_follow_the_size_and_the_unit(base, new, unit, lower_is_better, words):
    found = row("a", base, new, unit=unit, lower_is_better=lower_is_better)
    assert formatting.row_change(found) == words


@pytest.mark.parametrize(
    ("new", "interval", "words"),
    [
        (4.0, (-0.75, -0.5), "2.00x to 4.00x"),
        (20.0, (-0.2, 3.0), "1.25x faster to 4.00x slower"),
        (11.0, (-0.5, 1.0), "-50.0% to +100%"),
    ],
)
def test_an_interval_has_the_form_of_its_change(new, interval, words):
    assert formatting.interval(row("a", 10.0, new, interval=interval)) == words


def test_a_cause_reads_as_a_factor_and_one_launch_is_singular():
    time = Cause(kind="kernel", name="k", base=300, new=100, unit="ns", interval=(-0.75, -0.6))
    count = Cause(kind="kernel", name="k", base=3, new=1, unit="launches", interval=None)
    [line] = cause_lines([time, count])
    assert line.figures == "300 ns → 100 ns, 3.00x faster (2.50x to 4.00x); 3 → 1 launch"
    assert with_units("launches", 1, 2) == ["1 launch", "2 launches"]


def test_the_note_of_a_baselines_open_regression_has_the_factor_too():
    note = Judging.OPEN_ON_BASELINE(name="main", size=" of +180.0%", steps="", run="May")
    text = render_comparison(
        comparison_of([row("a", 9, 9, notes=(note,), open_change=1.8)]), "text"
    )
    assert "has an open regression (2.80x slower), since May" in text
