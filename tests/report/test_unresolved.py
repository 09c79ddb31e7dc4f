"""Noisy rows, and a flood of inconclusive ones, are counted and not listed."""

import json
import re

import pytest
from builders import START, run
from msgspec.structs import replace
from report_scenes import FEW_RUNS, Page, comparison_of, noisy_rows, row

from steadybench.model.notes.judging import Doubt
from steadybench.model.notes.kind import Note
from steadybench.model.status import Night, Standing, Status
from steadybench.report.comparison.job_summaries import regression_summary
from steadybench.report.history.status import View, render_status
from steadybench.report.render import render_comparison

NIGHT = comparison_of([row("calm", 10.0, 10.0), *noisy_rows(0.05, 0.08, 0.4)])
WRITERS = {
    "text": lambda comparison: render_comparison(comparison, "text"),
    "markdown": lambda comparison: unfolded(render_comparison(comparison, "markdown")),
    "summary": lambda comparison: Page(regression_summary(comparison)).text,
}


def unfolded(markdown):
    """What a reader sees before the folded tables of all rows."""
    return Page(markdown.partition("<details><summary>Geomean")[0]).text


@pytest.mark.parametrize("writer", WRITERS)
def test_noisy_rows_are_one_line_with_their_bound_and_the_remedy(writer):
    report = WRITERS[writer](NIGHT)
    [line] = [line for line in report.splitlines() if "--reference" in line]
    assert line.startswith("3 noisy: ")
    assert "up to 8.0% in a typical row, and 40.0% at worst" in line
    assert "wild" not in report


def test_a_short_history_has_its_own_remedy():
    report = WRITERS["text"](comparison_of(noisy_rows(0.2, 0.2, 0.2, note=FEW_RUNS)))
    assert "so short a history could hide one of up to 20.0%; a history of 5 runs, or " in report
    assert "--reference" not in report


def test_a_stored_note_without_its_facts_still_gives_a_remedy():
    bare = Note("too few runs", Doubt.FEW_RUNS, {})
    assert "a history of more runs" in WRITERS["text"](comparison_of(noisy_rows(0.2, note=bare)))


@pytest.mark.parametrize("in_sweep", [False, True])
def test_each_noisy_row_can_still_be_had(in_sweep):
    rows = [replace(r, sweep="s", parameters={"n": n}) for n, r in enumerate(NIGHT.rows)]
    night = comparison_of(rows) if in_sweep else NIGHT
    assert "wild" not in WRITERS["text"](night)
    for style, full in ("text", True), ("markdown", False), ("csv", False):
        assert len(set(re.findall(r"wild \d", render_comparison(night, style, full=full)))) == 3
    assert len(json.loads(render_comparison(night, "json"))["rows"]) == 4


@pytest.mark.parametrize("writer", ["text", "markdown"])
def test_of_many_inconclusive_rows_only_the_greatest_are_listed(writer):
    flood = comparison_of([row(f"case {n}", 100.0, 100.0 + n, "inconclusive") for n in range(64)])
    report = WRITERS[writer](flood)
    assert re.findall(r"case (\d+)", report) == [str(n) for n in range(63, 53, -1)]
    assert "54 more inconclusive" in report
    assert len(re.findall(r"case \d+", render_comparison(flood, "text", full=True))) == 64


def status(style, **fields):
    night = Night.of(run())
    standing = Standing(name="main", last=night, before=night, measured=9, judged=9, **fields)
    report = render_status(Status(standings=(standing,)), style, View(START))
    return Page(report).text.strip() if style == "markdown" else report


@pytest.mark.parametrize("style", ["text", "markdown"])
@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({}, "No new regression. 0 still open"),
        ({"improved": (row("a", 2.0, 1.0, "improved"),)}, "1 improved, and no new regression."),
        (
            {"noisy": noisy_rows(*[0.09] * 3), "inconclusive": 1},
            "No new regression seen, but could not tell for 4 of 9.",
        ),
        ({"noisy": noisy_rows(*[0.09] * 9)}, "Could not tell whether anything regressed."),
    ],
)
def test_status_never_passes_noise_for_an_all_clear(style, fields, start):
    report = status(style, **fields)
    assert report.startswith(start)
    counted = re.findall(r"(\d) noisy: .* up to 9.*steadybench ab", report)
    assert counted == [str(len(fields["noisy"]))] if "noisy" in fields else not counted


def test_a_noisy_name_is_not_steady_in_csv():
    assert ",steady," in status("csv")
    assert ",noisy," in status("csv", noisy=noisy_rows(0.09))
