import csv
import io
import json
import math
import re

import pytest
from builders import failed, result, run
from msgspec.structs import replace
from report_scenes import against_history, comparison_of, history_changes, nightly_run, row

from steadybench.report.comparison.text import comparison_text
from steadybench.report.output.tables import render_table
from steadybench.report.output.terminal import Screen
from steadybench.report.render import render_changes, render_comparison, render_run

STEERING = "a\x1b[2J\x1b]0;title\x07\r\u202eb\x9b"


def strict(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize("style", ["text", "markdown", "json", "csv"])
def test_nothing_that_steers_a_terminal_is_printed(style):
    fields = {"suite": STEERING, "unit": STEERING, "notes": (STEERING,)}
    comparison = replace(
        comparison_of([row(STEERING, 1.0, 2.0, "regressed", baseline=STEERING, **fields)]),
        run=run(
            result(STEERING, 2.0, command=(STEERING,), **fields),
            failed("bad", STEERING, output=STEERING),
            name=STEERING,
            evidence={STEERING: STEERING},
        ),
    )
    reports = [
        render_comparison(comparison, style),
        render_run(comparison.run, style),
        render_table("names", [{"name": STEERING}], style),
    ]
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", "".join(reports))


@pytest.mark.parametrize("label", ["=1+1", "+1", "-2+3", "@SUM(A1)", "  =1", "\t=1"])
def test_a_formula_stays_text_in_csv_and_a_number_stays_a_number(label):
    text = render_comparison(comparison_of([row(label, 2.0, 1.0)]), "csv")
    [entry] = csv.DictReader(io.StringIO(text))
    assert entry["label"][0] in "'\\"
    assert entry["label"].endswith(label.strip())
    assert float(entry["change"]) == -0.5


def test_json_has_the_promised_keys():
    document = strict(render_comparison(against_history(), "json", with_results=True))
    results = {"suite", "label", "status", "value", "unit", "lower_is_better", "samples", "reason"}
    rows = {"baseline", "suite", "label", "unit", "base", "new", "change", "interval"}
    assert all(results <= entry.keys() for entry in document["results"])
    assert all(rows | {"resolution", "verdict", "notes"} <= r.keys() for r in document["rows"])
    assert (len(document["results"]), len(document["rows"])) == (12, 13)
    assert "rows" not in strict(render_run(nightly_run(), "json"))
    assert len(strict(render_changes(history_changes(), "json"))["changes"]) == 14


@pytest.mark.parametrize("style", ["text", "markdown", "json", "csv"])
def test_numbers_that_are_not_finite_are_never_shown(style):
    odd = row("odd", 1e-320, 1e308, "regressed", interval=(math.nan, math.inf), resolution=math.inf)
    report = render_comparison(comparison_of([odd]), style, chart=True)
    assert not re.search(r"(?i)\b(nan|inf|infinity)\b", report)


def test_a_terminal_gets_colour_and_wrapped_names_but_loses_no_word():
    plain = comparison_text(against_history(), Screen())
    shown = comparison_text(against_history(), Screen(width=110, colour=True))
    bare = re.sub(r"\x1b\[\d+m", "", shown)
    assert "\x1b[31mregressed" in shown
    assert max(map(len, bare.splitlines())) <= 110 < max(map(len, plain.splitlines()))
    assert bare.split()[: len(plain.split())] == plain.split()


def test_a_long_report_ends_with_the_answer_and_the_worst_rows():
    rows = [row(f"case {n}", 10.0, 10.0) for n in range(60)] + [row("slow", 1.0, 2.0, "regressed")]
    lines = render_comparison(comparison_of(rows), "text").splitlines()
    assert lines[-2:] == [lines[0], "2.00x slower  slow"]


def test_a_note_on_every_compared_row_is_said_once():
    rows = [row(f"case {n}", 1.0, 1.0, notes=("driver 1 to 2",)) for n in range(5)]
    report = render_comparison(comparison_of([*rows, row("fresh", None, 1.0, "new")]), "text")
    assert report.count("driver 1 to 2") == 1
    assert "note 1" not in report


def test_two_suites_with_one_label_are_told_apart():
    rows = [row("copy", 1.0, 2.0, "regressed", suite=suite) for suite in ("l0", "cuda")]
    report = render_comparison(comparison_of(rows), "text")
    assert "l0: copy" in report
    assert "cuda: copy" in report
