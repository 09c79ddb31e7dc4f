"""Reports of open regressions, references, several sides, limits and sweeps."""

import csv
import io
import json
import re
from datetime import timedelta

import pytest
from builders import START, failed, result, run
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from report_scenes import Page, comparison_of, row

from steadybench.model.comparison import Comparison, OpenSince
from steadybench.model.result import Result
from steadybench.report.output import formatting
from steadybench.report.render import render_comparison, render_run

for_readers = pytest.mark.parametrize("style", ["text", "markdown"])


def words(comparison, style, **options):
    report = render_comparison(comparison, style, **options)
    return Page(report).text.strip() if style == "markdown" else report


def lines_of(comparison, **options):
    return list(csv.DictReader(io.StringIO(render_comparison(comparison, "csv", **options))))


@for_readers
@pytest.mark.parametrize(
    ("comparison", "start"),
    [
        (Comparison(run=run(Result(suite="s", label="a", status="skipped"))), "was measured"),
        (Comparison(run=run(failed("a"))), "was measured"),
        (Comparison(run=run(result("a", 1), failed("b"))), "was judged"),
        (comparison_of([row("a", 1.0, 1.0, "incomparable")]), "was judged"),
    ],
)
def test_a_job_that_measured_or_judged_nothing_says_so_first(comparison, start, style):
    assert words(comparison, style).startswith(f"Nothing {start}")


def test_a_run_that_is_only_shown_is_not_expected_to_have_verdicts():
    assert render_run(run(result("a", 1)), "text").startswith("1 measured")


@for_readers
@pytest.mark.parametrize(
    ("theirs", "count"),
    [(False, "1 open regression."), (True, "1 regression already open on main")],
)
def test_open_regressions_are_counted_and_listed_with_age_and_size(style, theirs, count):
    since = OpenSince("abcdef0", START - timedelta(days=40))
    old = row("old", 11.0, 11.0, open_since=since, open_change=0.1, open_on_baseline=theirs)
    comparison = comparison_of([old, row("unsure", 1.0, 1.1, "inconclusive")])
    first, _, rest = words(comparison, style).partition("\n")
    assert count in first
    assert "1 inconclusive" in first
    assert re.search(r"\+10\.0%\s+40 days\s+2024-11-22\s+abcdef0", rest)
    assert lines_of(comparison)[0]["open_since_commit"] == "abcdef0"


@for_readers
@pytest.mark.parametrize(("steps", "size"), [(1, r"49.8x slower"), (2, r"49.8x slower in 2 steps")])
def test_an_open_regression_of_several_steps_is_not_all_put_on_its_first_day(style, steps, size):
    since = OpenSince("abcdef0", START - timedelta(days=40))
    comparison = comparison_of(
        [row("old", 11.0, 11.0, open_since=since, open_change=48.75, open_steps=steps)]
    )
    assert re.search(rf"{size}\s+40 days\s+2024-11-22", words(comparison, style))
    assert lines_of(comparison)[0]["open_steps"] == str(steps)


@for_readers
def test_an_accepted_regression_is_listed_once_among_the_news(style):
    comparison = comparison_of([row("meant", 10.0, 12.0, "regressed", accepted=True)])
    assert words(comparison, style).partition("Geomean")[0].count("meant") == 1
    assert lines_of(comparison)[0]["accepted"] == "true"


@for_readers
def test_what_the_reference_did_is_put_down_to_the_machine(style):
    comparison = Comparison(
        run=run(result("a", 13.0, reference_value=12.5)),
        rows=(row("a", 13.0, 13.0, machine_change=0.3),),
    )
    assert re.search(r"12\.5 us\s+\+30\.0%", words(comparison, style))
    assert "this machine's drift" in words(comparison, style)
    assert "12.5 us" in words(replace(comparison, rows=()), style)
    [line] = lines_of(comparison)
    assert (line["reference_value"], line["machine_change"]) == ("12.5", "0.3")


def three_sides():
    side = {"baseline": "A", "pairs": 5}
    return Comparison(
        base_run=run(result("time", 10.0), variant="A"),
        run=run(result("time", 20.0), variant="B"),
        further_runs=(run(result("time", 5.0), variant="C"), run(failed("time"), variant="D")),
        rows=(
            row("time", 10.0, 20.0, "regressed", variant="B", **side),
            row("time", 10.0, 5.0, "improved", variant="C", **side),
            row("time", 10.0, None, "failed", variant="D", **side),
        ),
    )


@for_readers
def test_each_side_has_its_sentence_its_row_and_its_failures(style):
    first, _, rest = words(three_sides(), style).partition("\n")
    assert "B: 1 regressed against A. C: Faster than A (1 improved)." in first
    assert "2 measured, 1 failed" in first
    assert "side D: exit status 1" in rest
    assert re.search(r"2\.00x faster.* C\n|\nC\s+10 us\s+5 us", rest)


def test_results_name_their_side_and_have_the_base_only_when_asked():
    def sides(comparison, **options):
        document = json.loads(render_comparison(comparison, "json", with_results=True, **options))
        return [(one.get("variant"), one["value"]) for one in document["results"]]

    assert sides(three_sides(), every_side=True) == [("A", 10), ("B", 20), ("C", 5), ("D", None)]
    assert sides(three_sides()) == [("B", 20), ("C", 5), ("D", None)]
    assert sides(replace(three_sides(), further_runs=())) == [(None, 20)]
    assert [line["variant"] for line in lines_of(three_sides())] == ["B", "C", "D"]


def test_a_limit_without_a_baseline_hides_no_other_result():
    beyond = row("slow", None, 12.0, "regressed", baseline="")
    comparison = Comparison(run=run(result("slow", 12.0), result("fine", 7.5)), rows=(beyond,))
    for style in ("text", "markdown"):
        report = words(comparison, style)
        assert report.startswith("1 regressed against the limits. There is no baseline yet.")
        assert re.search(r"7\.5\s+us", report)
    found = lines_of(comparison, with_results=True)
    assert {line["label"]: line["verdict"] for line in found} == {"slow": "regressed", "fine": ""}


def sweep(changes):
    """A program for each size, so that each is a suite of its own."""
    verdicts = {-1: "improved", 0: "unchanged", 1: "regressed"}
    return comparison_of(
        [
            row(
                f"copy {size}",
                size / 100,
                size / 100 * (1 + change),
                verdicts[round(change * 10)],
                suite=f"copy {size}",
                group="copies",
                baseline="base",
                variant="new",
                sweep="copy",
                parameters={"size": size, "unit": "=B"},
            )
            for size, change in changes.items()
        ]
    )


@for_readers
def test_a_sweep_is_one_table_in_numeric_order_with_its_crossover(style):
    report = words(sweep({1024: 0, 128: -0.1, 16384: 0.1}), style)
    assert re.findall(r"copy (\d+)", report) == ["128", "1024", "16384"]
    assert len(re.findall(r"(?i)interval", report)) == 1
    assert re.search(r"\+10\.0% \| +\.*x\n(.*\n)+.*\| o\.+\*\.+o\n(.*\n)+-10\.0% \| x", report)
    assert "new, unit==B is better at size 128, base, unit==B at size 16384" in report


def test_noise_makes_no_crossover():
    assert "Crossover" not in words(sweep({1: 0.01, 2: -0.01, 4: 0.01}), "text")


def test_parameters_are_columns():
    lines = lines_of(sweep({1024: 0, 128: 0}))
    found = [(line["size"], line["parameter_unit"], line["unit"]) for line in lines]
    assert found == [("128", "'=B", "us"), ("1024", "'=B", "us")]


def test_one_runs_curves_cross_where_another_choice_becomes_the_better():
    costs = {"scan": lambda n: n, "index": lambda n: 3000 + n / 10}
    results = (
        result(f"{how} {text}", cost(n), sweep="find", parameters={"how": how, "n": text})
        for text, n in {"1M": 1e6, "512": 512, "4KiB": 4096}.items()
        for how, cost in costs.items()
    )
    report = render_run(run(*results), "text")
    assert re.findall(r"  scan (\w+)", report) == ["512", "4KiB", "1M"]
    assert "how=scan is better at n 512, how=index at n 4KiB" in report


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(finite | st.text(max_size=2), finite, st.none() | finite), max_size=5))
def test_any_sweep_can_be_drawn(points):
    rows = [
        row(f"case {n}", base, new, change=None, interval=None, sweep="s", parameters={"x": x})
        for n, (x, base, new) in enumerate(points)
    ]
    report = render_comparison(comparison_of(rows), "text")
    assert all(one.label in report for one in rows)


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (23656, "us", "23.66 ms"),
        (0.04, "us", "40 ns"),
        (0.5, "ms", "500 us"),
        (1500, "μs", "1500 μs"),
        (0, "ms", "0 ms"),
        (50 * 2**20, "B", "50 MiB"),
        (0.5, "GB/s", "500 MB/s"),
        (5e4, "ns/op", "50 us/op"),
        (45_000, "GFLOPS", "45 TFLOPS"),
        (0.3, "ns/day", "0.3 ns/day"),
        (1e5, "cycles", "100 k cycles"),
    ],
)
def test_a_figure_is_shown_in_a_unit_that_fits(value, unit, shown):
    assert formatting.value(value, unit) == shown


def test_a_row_has_one_unit_and_data_keeps_the_stored_one():
    comparison = comparison_of([row("a", 9000.0, 23656.0, "regressed")])
    assert re.search(r" 9 +23\.66 +ms ", words(comparison, "text"))
    assert (lines_of(comparison)[0]["new"], lines_of(comparison)[0]["unit"]) == ("23656.0", "us")
