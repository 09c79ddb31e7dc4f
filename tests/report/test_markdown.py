import re

import pytest
from builders import failed, result, run, steady
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from report_scenes import Page, against_history, comparison_of, history_changes, row

from steadybench import compare
from steadybench.model.benchmark import Info
from steadybench.model.outcome import FailPolicy
from steadybench.report.comparison.markdown_groups import geomean
from steadybench.report.output.markup import code, prose
from steadybench.report.output.tables import render_table
from steadybench.report.render import render_changes, render_comparison

OWN_TAGS = {"p", "strong", "em", "h3", "ul", "li", "code", "pre", "br", "sub", "ins"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "details", "summary"}
AWKWARD = [
    "Fill<float>",
    "Fill<int>",
    "a|b",
    "a\\|b",
    "x_*y*",
    "`tick``s",
    "</details><img src=x onerror=alert(1)>",
    "[click](https://example.com)",
    "&lt;&#64;x",
    "# title",
    "1. item",
    "$x$ ~~y~~",
]


def markdown(comparison, **options):
    return render_comparison(comparison, "markdown", **options)


def test_names_are_shown_whole_and_tables_keep_their_columns():
    page = Page(markdown(comparison_of([row(name, 1.0, 2.0, "regressed") for name in AWKWARD])))
    assert [cells[0] for cells in page.rows[1 : len(AWKWARD) + 1]] == AWKWARD
    assert all(cells[3] == "2.00x slower" for cells in page.rows[1 : len(AWKWARD) + 1])


@pytest.mark.parametrize("text", [*AWKWARD, "two\n\n# lines\n<!-- x -->\n```"])
def test_no_field_can_add_markup(text):
    fields = {"suite": text, "unit": text, "notes": (text,)}
    good = result(text, 2.0, info=Info(group=text), command=(text,), env={text: text}, **fields)
    bad = failed("bad", text, output=text)
    comparison = replace(
        comparison_of([row(text, 1.0, 2.0, "regressed", baseline=text, group=text, **fields)]),
        run=run(good, bad, name=text, machine=text, driver=text, evidence={text: text}),
        notes=(text,),
    )
    for report in (markdown(comparison, chart=True), markdown(replace(comparison, rows=()))):
        assert Page(report).tags <= OWN_TAGS
        assert not re.search(r"^<!--", report, re.MULTILINE)


@given(st.text(st.sampled_from("ab1 \\`*_[]()<>&|~$#+=-.!:/@;"), max_size=12))
def test_any_text_reads_back_as_it_was(text):
    text = text.strip() or "a"
    page = Page(f"{prose(text)}\n\n| a | b |\n| - | - |\n| {prose(text)} | {code(text)} |\n")
    assert page.rows[1] == [text, text]
    assert page.text.startswith(f"{text}\n")
    assert page.tags == {"p", "table", "thead", "tbody", "tr", "th", "td", "code"}


def test_nobody_is_mentioned_and_nothing_is_linked():
    text = "@someone @org/team #12 GH-12 https://example.com www.example.com"
    comparison = comparison_of([row("@someone", 1.0, 2.0, "regressed", suite=text, notes=(text,))])
    report = markdown(comparison, chart=True)
    assert not re.search(
        r"@\w|#\d|GH-\d|://|www\.", re.sub(r"`[^`@\n]*`|`[^`\n]*@\u2060[^`]*`", "", report)
    )


def test_3000_long_names_fit_a_comment_that_shows_the_last_one_regressed():
    names = [f"{number:04}".ljust(80, "x") for number in range(3000)]
    base = [run(*(result(name, 10.0) for name in names), day=day) for day in range(6)]
    new = run(*(result(n, 20.0 if n == names[-1] else 10.0) for n in names), day=9)
    comparison = compare(base, new)
    report = markdown(comparison)
    page = Page(report)
    assert len(report) < 65_536
    assert page.rows[1][0] == names[-1]
    left_out = int(re.search(r"Left out to fit: (\d+) rows of group tables", report)[1])
    assert left_out + sum(len(cells) == 7 for cells in page.rows) - 1 == 3000
    assert set(re.findall(r"\d{4}x{76}", markdown(comparison, full=True))) == set(names)
    assert FailPolicy().code(comparison) == 1


@pytest.mark.parametrize("limit", [1500, 3000, 6000, 65_535])
def test_a_flood_of_failures_does_not_push_out_a_regression(limit):
    failures = [failed(f"case {n}", f"reason {n}", output="log " * 50) for n in range(500)]
    report = markdown(comparison_of([row("slow", 1.0, 2.0, "regressed")], *failures), limit=limit)
    assert len(report) <= limit
    assert Page(report).rows[1][0] == "slow"
    assert "500 failed" in report.partition("\n")[0]


def test_one_huge_text_does_not_break_the_limit_or_hide_the_answer():
    huge = "x" * 100_000
    report = markdown(comparison_of([row(huge, 1.0, 2.0, "regressed", baseline=huge)]))
    assert len(report) < 65_536
    assert report.startswith("**1 regressed")


def test_changes_fit_a_comment():
    report = render_changes(history_changes(3000), "markdown")
    assert len(report) < 65_536
    assert "accepted: new checks" in Page(report).text


def test_long_lists_are_folded_after_the_largest():
    rows = [row(f"case {n}", 10.0, 11.0 + n, "regressed") for n in range(30)]
    above = markdown(comparison_of(rows)).partition("<details><summary>20 more")[0]
    assert re.findall(r"case (\d+)", above) == [str(n) for n in range(29, 19, -1)]


@pytest.mark.parametrize("style", ["text", "markdown", "json", "csv"])
@pytest.mark.parametrize(("value", "verdict"), [(0.0, "unchanged"), (40.0, "regressed")])
def test_a_baseline_of_zero_has_no_percentage(style, value, verdict):
    comparison = compare(
        steady("faults", 0.0, "count"), run(result("faults", value, "count"), day=20)
    )
    report = render_comparison(comparison, style, chart=True)
    assert verdict in report
    assert not re.search(r"(?i)\b(nan|inf|infinity)\b|[+-][\d.]+%", report)
    assert ("0 to 40" in report) == (value == 40 and style in ("text", "markdown"))


def test_relative_performance_is_above_one_for_better_whichever_way_the_unit_points():
    faster = row("time", 10.0, 5.0)
    narrower = row("rate", 100.0, 50.0, lower_is_better=False)
    assert [r.speedup for r in (faster, narrower)] == [2.0, 0.5]
    assert geomean([faster, narrower, row("new", None, 1.0)]) == pytest.approx(1.0)
    assert row("upstream's example", 748.528, 886.996).speedup == pytest.approx(0.8439, abs=5e-5)


def test_the_chart_is_an_option():
    assert "mermaid" not in markdown(against_history())


def test_a_table_of_records_keeps_its_columns():
    page = Page(render_table("names", [{"name": name, "runs": 2} for name in AWKWARD], "markdown"))
    assert page.rows[1:] == [[name, "2"] for name in AWKWARD]
