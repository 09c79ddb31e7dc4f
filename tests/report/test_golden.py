"""Whole reports, pinned. After a deliberate change, run with UPDATE_GOLDEN=1 and read the diff."""

import os
from pathlib import Path

import pytest
from report_scenes import against_history, history_changes, nightly_run, side_by_side, softmax_sweep

from steadybench.report.comparison.job_summaries import execution_summary, regression_summary
from steadybench.report.render import render_changes, render_comparison, render_run

GOLDEN = Path(__file__).parent / "golden"
STYLES = {"txt": "text", "md": "markdown", "csv": "csv"}
SCENES = {
    "run": lambda style: render_run(nightly_run(), style),
    "compare": lambda style: render_comparison(against_history(), style, chart=True),
    "ab": lambda style: render_comparison(side_by_side(), style),
    "versus": lambda style: render_comparison(softmax_sweep(), style, with_results=True),
    "changes": lambda style: render_changes(history_changes(12 if style == "text" else 2), style),
}


def check(name, text):
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text, encoding="utf-8")
    assert text == (GOLDEN / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("ending", STYLES)
@pytest.mark.parametrize("scene", SCENES)
def test_report(scene, ending):
    check(f"{scene}.{ending}", SCENES[scene](STYLES[ending]))


def test_execution_summary():
    check("summary_exe.md", execution_summary(nightly_run()))


def test_regression_summary():
    text = regression_summary(
        against_history(), gates=lambda row: "_sycl " in row.label, gating_name="SYCL"
    )
    check("summary_reg.md", text)
