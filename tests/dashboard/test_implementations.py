"""Implementations, rates and large changes, in a real browser."""

from itertools import product
from pathlib import Path

import pytest
from browsing import PHONE
from builders import result, run, steady
from dashboard_scene import MARKUP, data, stored
from msgspec import to_builtins
from msgspec.structs import replace

from steadybench import dashboard
from steadybench.model.comparison import Row
from steadybench.model.progress import Progress
from steadybench.report.output import formatting
from steadybench.tasks.site.build import build_site

RUN = {"view": "run", "run": "main"}
SOFTMAX = ".versus:first-of-type"
SCRIPTS = Path(dashboard.__file__).with_name("static") / "base"
NEEDED_SCRIPTS = "dom", "units", "format", "changes"


def test_a_sweep_is_one_table_with_a_speed_up_for_each_size(tab, rivals):
    tab.show(rivals, **RUN)
    assert tab.texts("#body h2")[:2] == ["Implementations", "Against main"]
    assert tab.texts(f"{SOFTMAX} th") == ["n", "torch", "mine", "Speed-up"]
    slower, same, faster, failed = tab.texts(f"{SOFTMAX} tbody tr")
    assert faster.startswith("4096 139.9 us 937 GB/s")
    assert faster.endswith("82% of peak kernels 42.98 us 2.80x faster 2.79 to 2.81")
    assert ("1.25x slower" in slower, "about the same" in same) == (True, True)
    assert failed.endswith("failed")
    assert any("mine" in text and "no room" in text for text in tab.texts(".remark"))
    assert tab.texts(".regressed") == []  # to be slower than a rival is no regression
    assert tab.texts("#sweeps h3") == ["fill"]

    rates = tab.traces()
    assert [round(rate) for rate in rates["mine"]] == [546, 1560, 2623]
    assert len(rates["torch"]) == 4
    assert tab.chart("plot.layout.shapes[0].y0") == pytest.approx(3200)
    assert tab.chart("plot.layout.yaxis.title.text") == "GB/s, higher is better"
    assert tab.traces(1) == {"mine": pytest.approx([0.8, 1, 2.8], rel=1e-3)}
    assert tab.saved_rows()[0].keys() == {"implementation", "n", "GB/s"}


def test_a_value_leads_to_its_history_where_the_table_follows_the_chosen_run(tab, rivals):
    tab.show(rivals, **RUN).click("a.history", "49.98")
    assert tab.text("h1") == "softmax n=4096 impl=mine"
    facts = dict(zip(tab.texts(".point dt"), tab.texts(".point dd"), strict=True))
    assert (facts["Rate"], facts["Kernels' own time"]) == ("2623 GB/s82% of peak", "42.98 us")
    assert tab.texts(".versus [aria-current]") == ["49.98 us"]
    tab.click("#earlier")
    tab.awaits(".versus strong.improved", ["1.40x faster"])
    assert tab.traces(2)["mine"][-1] == pytest.approx(1.4, rel=1e-3)
    tab.click("a.history", "140.1")
    assert (tab.text("h1"), tab.state["at"]) == ("softmax n=4096 impl=torch", "day5")


def test_a_lone_case_has_bars_and_its_names_stay_text(tab, rivals):
    tab.resize(PHONE)
    tab.show(rivals, **RUN, regex="Fill<", at="day0")
    assert tab.texts(".versus h3") == [MARKUP]
    assert tab.texts(".versus td.name") == [MARKUP, "2", "1"]
    assert tab.texts(".versus td.number")[1] == "25 us 160 TFLOP/s host 110 us"
    assert tab.chart("plot.data.map(trace => trace.type)") == ["bar"] * 3
    assert tab.chart("plot.querySelector('.legendtext').textContent") == MARKUP
    assert tab.texts("main :is(img, b, script)") == []
    assert tab.run("return [window.ran, document.documentElement.scrollWidth <= 360]") == [None, 1]


def test_rates_stand_beside_values_in_other_sweeps_in_an_ab_and_side_by_side(tab, rivals):
    for day in ("day0", "day6"):  # without verdicts, and with them
        tab.show(rivals, **RUN, at=day, regex="^fill")
        for table in ("#sweeps", "#body > .table"):
            assert "2 us 500 M items/s" in tab.text(f"{table} tbody tr")
    assert "2623 GB/s" in tab.show(rivals, view="compare", run="main").text("tbody tr")

    tab.show(rivals, view="ab", run="tuned", regex="4096 impl=mine")
    assert tab.text("td[data-title=New]") == "50 us 2621 GB/s82% of peak kernels 43 us"
    assert "2.00x faster" in tab.texts("#sweeps tbody tr")[2]
    tab.click("summary", "Samples and commands")
    tab.find("td dt", "Rate")
    assert [text[:4] for text in tab.texts("td dd") if "GB/s" in text] == ["1311", "2621"]


def test_the_script_words_a_change_as_the_reports_do(tab, troubled):
    factors = [1.004, 1.4999, 1.5, 1.625, 2.125, 2.375, 2.8, 9.996, 12.25, 128.5, 999.6, 1e6, 4e12]
    changes = [factor**way - 1 for factor in factors for way in (1, -1)] + [-1, -2.5]
    blank = Row(baseline="", suite="", label="", verdict="regressed")
    kinds = product(("us", "GB/s", "cycles"), (True, False), (8, -8))
    rows = [
        replace(blank, unit=unit, lower_is_better=way, base=base, change=change, interval=ends)
        for (unit, way, base), change in product(kinds, changes)
        for ends in ((change * 0.9993, change * 1.0007), (-0.6, 3), (-1.2, 3))
        if change < 5 or base > 0  # the site writes very long percentages in its own way
    ]
    rows.append(replace(blank, base=0, new=40, interval=(0, 0)))
    scripts = "".join((SCRIPTS / f"{name}.js").read_text() for name in NEEDED_SCRIPTS)
    wording = """adoptUnits(arguments[0]); return arguments[1].map((row) =>
        [formatChange(row.change, row, row.base, row.new), formatInterval(row)].join("; "))"""
    units = data("catalogue", troubled.parent)["units"]
    said = tab.run(scripts + wording, units, to_builtins(rows))
    expected = [f"{formatting.row_change(row)}; {formatting.interval(row)}" for row in rows]
    assert [text.replace("\N{MINUS SIGN}", "-") for text in said] == expected


def test_pages_without_implementations_or_rates_carry_nothing_for_them():
    store = stored([*steady("a", 1, days=3), run(result("b", 1), day=4)])
    build_site(store, Path.cwd() / "site", Progress())
    pages = [data(entry["file"]) for entry in data("catalogue")["runs"]]
    parts = [part for page in pages for part in (page, *page["rows"], *page["results"])]
    assert len(parts) > len(pages) == 4
    assert not any({"versus", "figures", "work"} & part.keys() for part in parts)
