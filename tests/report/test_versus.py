"""Implementations side by side, and rates, in each format."""

import csv
import io
import json
import subprocess
import sys

import pytest
from builders import failed, result, run
from msgspec.structs import replace
from report_scenes import Page, comparison_of, implementations, row, softmax_sweep, versus_of

from steadybench.model.narrowing import selected
from steadybench.model.rates import Work
from steadybench.report.comparison.headline import headline
from steadybench.report.comparison.job_summaries import execution_summary, regression_summary
from steadybench.report.comparison.text import comparison_text
from steadybench.report.comparison.versus_views import versus_text
from steadybench.report.output.terminal import Screen
from steadybench.report.render import render_comparison, render_run


def case(scatter=0.002, **times):
    return versus_of(*implementations("add", times, scatter=scatter))


def sweep(times_at, *others, **fields):
    cases = (implementations("add", t, parameters={"n": n}, **fields) for n, t in times_at.items())
    return versus_of(*(one for own in cases for one in own), *others)


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def report(comparison, style="text"):
    return render_comparison(comparison, style, with_results=True)


@pytest.mark.parametrize(
    ("comparison", "answer"),
    [
        (case(torch=28.0, mine=10.0), "mine is 2.80x faster than torch."),
        (case(torch=10.0, mine=10.5), "mine is 1.050x slower than torch."),
        (case(torch=10.0, mine=10.0), "mine is about the same as torch."),
        (case(0.2, torch=10.0, mine=10.5), "Could not tell whether mine is faster than torch."),
        (case(torch=10.0, mine="wrong"), "Incomplete: 1 failed. mine failed."),
        (
            case(torch="crashed", mine=1.0),
            "Incomplete: 1 failed. mine could not be compared with torch.",
        ),
        (case(a=4.0, b=2.0, c=8.0), "Against a: b is 2.00x faster; c is 2.00x slower."),
        (
            sweep({1: {"a": 3.0, "b": 2.0}, 2: {"a": 6.0, "b": 2.0}, 3: {"a": 9.0, "b": 4.0}}),
            "b is faster than a in all 3 sizes (1.50x to 3.00x).",
        ),
        (
            versus_of(*(r for n in range(7) for r in implementations(f"f{n}", {"a": 4, "b": 2}))),
            "b is faster than a in all 7 cases (2.00x).",
        ),
        (
            case(a=4.0, **dict.fromkeys("bcdefg", 2.0), h=8.0),
            "Against a, the others are faster in 6 of 7 comparisons (2.00x), slower in 1 (2.00x).",
        ),
    ],
)
def test_the_headline_answers_the_question(comparison, answer):
    assert headline(comparison).rpartition(". ")[0] + "." == answer


def test_history_is_still_judged_and_its_regression_comes_first():
    found = case(torch=28.0, mine=10.0)
    found = replace(found, rows=(row("add impl=mine", 9.0, 10.0, "regressed"),))
    text = report(found)
    assert text.startswith("1 regressed against main. mine is 2.80x faster than torch.")
    assert text.index("speed-up") < text.index("Against main") < text.index("+11.1%")
    rows = json.loads(report(found, "json"))["rows"]
    assert [one["baseline"] for one in rows] == ["torch", "main"]


def test_a_first_run_has_rows_in_json_and_loses_no_result_in_csv():
    results = implementations("add", {"a": 4.0, "b": 2.0}, work=Work(bytes=8000))
    found = versus_of(*results, result("plain", 1.0), failed("broken"))
    [one] = json.loads(report(found, "json"))["rows"]
    assert (one["variant"], one["speedup"], one["rate"]) == ("b", 2, pytest.approx(4))
    cells = list(csv.DictReader(io.StringIO(report(found, "csv"))))
    assert [(c["label"], c["baseline"], c["verdict"], c["rate_unit"]) for c in cells] == [
        ("add impl=b", "a", "improved", "GB/s"),
        ("add impl=a", "", "new", "GB/s"),
        ("plain", "", "new", ""),
        ("broken", "", "failed", ""),
    ]
    assert "impl=" not in report(found) and "plain" in report(found)


@pytest.mark.parametrize("width", [80, 100])
@pytest.mark.parametrize("names", ["ab", "abcdef", ["a long name " * 6, "another " * 9]])
def test_a_table_fits_the_terminal(names, width):
    times = {n: {name: n * 1.111 * at for at, name in enumerate(names, 1)} for n in (16, 4096)}
    found = sweep(times, work=Work(bytes=1e6, peak_bandwidth=3e12), device_time=8.0)
    text = comparison_text(found, Screen(width))
    assert max(map(len, text.splitlines())) <= width
    assert sum("2.00x slower" in line for line in text.splitlines()[3:]) == 2


def test_failures_keep_their_place_in_a_sweep():
    lost = failed("add n=3", "out of memory", sweep="add", parameters={"n": 3})
    text = report(sweep({1: {"a": 4.0, "b": 2.0}, 2: {"a": 4.0, "b": "wrong"}}, lost))
    assert {"2 4 us failed", "3 failed", "1 failed: wrong"} <= set(lines(text))
    assert "faster than a in 1 of 3 sizes (2.00x), failed in 1." in text


def test_a_winner_is_named_only_where_it_changes():
    steady = {1: {"a": 9.0, "b": 2.0, "c": 2.0}, 2: {"a": 9.0, "b": 2.0, "c": 3.0}}
    assert "winner" not in report(sweep(steady))
    text = report(sweep(steady | {3: {"a": 9.0, "b": 4.0, "c": 3.0}}))
    assert "The winner changes: b and c are fastest at n=1, b at n=2, c at n=3." in text


def test_a_filter_that_leaves_out_the_first_still_shows_its_time():
    text = report(selected(case(torch=28.0, mine=10.0), "impl=mine"))
    assert "torch 28 us" in lines(text)


def test_names_stay_text():
    name = "<img src=x>|@you\x1b[31m"
    found = versus_of(*implementations("*add*", {"a": 4.0, name: 2.0}))
    page = Page(report(found, "markdown"))
    assert page.rows[2][:3] == [name.replace("\x1b", "\\x1b"), "2 us", "2.00x faster"]
    assert not {"img", "em"} & page.tags and "\x1b" not in report(found)


def test_job_summaries_have_the_table():
    found = softmax_sweep()
    for text in execution_summary(found.run, found.versus), regression_summary(found):
        assert "mine is faster than torch" in text
        assert Page(text).rows[-1][-2:] == ["2.80x faster", "2.79 to 2.81"]


def test_the_text_for_python_has_failures_and_notes_but_no_facts_of_the_run():
    results = implementations("calls", {"a": 4.0, "b": 4.1, "c": "it is wrong"}, scatter=0.2)
    results[0] = replace(results[0], notes=("it got slower in a long run",))
    text = versus_text(versus_of(*results))
    assert {"a: it got slower in a long run", "c: it is wrong"} <= set(lines(text))
    assert "could not tell" in text
    assert not any(word in text for word in ("--max-pairs", "base side", "Threshold"))


def test_the_text_for_python_loads_no_large_library():
    script = "import sys, steadybench.report.comparison.versus_views; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "matplotlib", "jinja2", "rich"}.intersection(loaded)


def test_any_value_with_work_shows_its_rates_and_its_other_clock():
    work = Work(bytes=8e6, flops=4e6, items=2400, peak_bandwidth=3.2e12)
    found = run(result("copy", 2000.0, "ns", work=work, device_time=900.0), result("plain", 1.0))
    text = render_run(found, "text")
    assert "value unit spread samples kernels GB/s peak TFLOP/s items/s benchmark" in lines(text)
    assert "2000 ns - 1 900 ns 4000 125% 2 1.2 G copy" in lines(text)
    assert "of the 3200 GB/s" in text and "Over 100% means" in text
    assert Page(render_run(found, "markdown")).rows[0][3:6] == ["Kernels", "GB/s", "Peak"]
    first = next(csv.DictReader(io.StringIO(render_run(found, "csv"))))
    assert (float(first["rate"]), first["rate_unit"]) == (pytest.approx(4000), "GB/s")


def test_a_row_against_history_shows_only_the_rate_that_it_has():
    text = report(comparison_of([row("copy", 1.0, 2.0, "regressed", work=Work(bytes=8000))]))
    assert "verdict base new unit change interval GB/s benchmark" in lines(text)


def test_a_row_of_a_sweep_is_printed_once():
    swept = [
        row(f"copy n={n}", 1.0, 1.2, "regressed", sweep="copy", parameters={"n": n}) for n in (1, 2)
    ]
    found = comparison_of([*swept, row("other", 1.0, 1.0)])
    assert report(found).count("copy n=1") == report(found, "markdown").count("copy n=1") == 1
