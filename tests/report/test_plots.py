"""What a picture shows, the files that `--plot` writes, and the view for a notebook."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from builders import failed, result, run
from msgspec.structs import replace
from report_scenes import Page, comparison_of, implementations, row, softmax_sweep, versus_of

from steadybench.model.comparison import Comparison
from steadybench.report.comparison.versus_views import versus_html
from steadybench.report.plots.panels import panels_of
from steadybench.store.folder import Store


def words_in(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def store(*results):
    Store(Path(".steadybench")).save(run(*results))


def test_a_sweep_is_a_curve_of_rates_for_each_implementation():
    [panel] = panels_of(softmax_sweep())
    assert (panel.axis, panel.unit, panel.peak) == ("n", "GB/s", pytest.approx(3352))
    assert panel.ticks == ["256", "1024", "4096", "16384"]
    assert round(panel.values["torch"][0].value) == 693
    last = panel.speedups["mine"][-1]
    assert last.ends[0] < 2.8 == pytest.approx(last.value) and last.ends[1] > 2.8


def test_history_is_drawn_beside_implementations_only_where_it_was_asked_for():
    found = versus_of(*implementations("add", {"a": 4.0, "b": 2.0}))
    found = replace(found, rows=(row("add impl=b", 1.0, 2.0, "regressed"),))
    assert [panel.comparison for panel in panels_of(found)] == ["speed-up over a"]
    assert panels_of(found, with_history=True)[1].comparison == "speed-up over main"


def test_benchmarks_outside_sweeps_are_bars_with_a_panel_for_each_kind_of_unit():
    rows = [row("a", 1.0, 2.0), row("b", 3.0, 3.0, unit="ms"), row("c", 5.0, 5.0, unit="B")]
    times, sizes = panels_of(comparison_of(rows))
    assert (times.axis, times.ticks, sizes.ticks) == ("", ["a", "b"], ["c"])
    assert [mark.value for mark in times.values["this run"]] == [2.0, 3000.0]


def test_many_curves_are_spread_over_panels():
    results = [
        result(f"f {n} {kind}", n, sweep="f", parameters={"n": n, "kind": kind})
        for kind in "abcdefgh"
        for n in (1, 2)
    ]
    assert [len(panel.values) for panel in panels_of(Comparison(run=run(*results)))] == [6, 2]


def test_show_draws_a_stored_sweep(cli):
    store(*softmax_sweep().run.results)
    outcome = cli("show", "main", "--plot", "plot.svg")
    assert outcome.code == 0 and "2.80x faster" in outcome.out
    expected = {"softmax", "torch", "mine", "16384", "GB/s (higher is better)"}
    assert expected <= words_in(Path("plot.svg").read_bytes())


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_suffix_decides_the_format(cli, name, start):
    assert cli("time", "true", "--runs", 1, "--plot", name).code == 0
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("ab --plot a.gif", "must end in one of .png, .svg, .pdf"),
        ("time true --plot absent/a.png", "cannot write there"),
        ("compare a b --plot folder.png", "no file that can be replaced"),
        ("run --list --plot a.png", "--list"),
        ("run --flamegraph --plot a.png", "--flamegraph exclusive"),
        ("run --ref a..b --plot a.png", "a range of commits"),
        ("show 0123abcd --plot a.png", "not with an event"),
    ],
)
def test_what_cannot_be_drawn_is_refused_at_once(cli, words, problem):
    Path("folder.png").mkdir()
    outcome = cli(*words.split())
    assert (outcome.code, outcome.out) == (2, "") and problem in outcome.err


def test_a_failure_to_draw_loses_neither_report_nor_run(cli, monkeypatch):
    monkeypatch.setattr("steadybench.report.plots.drawing.draw", lambda *_: 1 / 0)
    outcome = cli("time", "true", "--runs", 1, "--save", "kept", "--plot", "a.png")
    assert outcome.code == 2 and "1 measured" in outcome.out and "not written" in outcome.err
    assert cli("show", "kept").code == 0
    assert "2.80x faster" in versus_html(softmax_sweep())


def test_a_run_without_values_says_that_it_has_no_plot(cli):
    store(failed("a"))
    assert "there is no value to draw" in cli("show", "main", "--plot", "a.png").err


def test_the_view_for_a_notebook_is_escaped_and_holds_its_plot():
    name = "_<script>$x^$"
    text = versus_html(versus_of(*implementations("calls", {"a": 4.0, name: 2.0})))
    [picture] = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]+)"', text)
    assert {name, "speed-up over a"} <= words_in(base64.b64decode(picture))
    page = Page(re.sub("<img [^>]+>", "", text))
    assert page.rows[2][:3] == [name, "2 us", "2.00x faster"] and "script" not in page.tags
