"""The site in a real browser."""

import csv
import io
import json
from datetime import timedelta
from pathlib import Path

import dashboard_scene
import pytest
from builders import START, result, run
from dashboard_scene import DAYS, MARKUP, REPOSITORY, STEP_DAY, commit
from playwright.sync_api import expect

from steadybench.model.progress import Progress
from steadybench.model.run import Commit
from steadybench.store.folder import Store
from steadybench.tasks.site import build_site

SYCL = {"view": "benchmark", "suite": "api", "label": "sycl submit"}
STABLE = ["l0 submit", "sycl submit", "ur submit", "alloc", "copy", "retired"]


@pytest.fixture(params=["file", "http"])
def address(request, site, served):
    return site if request.param == "file" else served


def titles(page):
    return page.locator(".chart h3")


def test_the_first_screen_tells_what_changed_and_loads_nothing_else(visit, address):
    tab = visit(address)
    page = tab.open()
    expect(page.locator("h1")).to_have_text("2 open regressions in 1 event")
    expect(page.locator(".figures")).to_contain_text("5 measured1 failed1 missing")
    expect(page.locator("aside")).to_contain_text("PR72025-01-251 regressed")
    regression, improvement = page.locator(".event").all()
    expect(regression.locator(".name a")).to_have_text(["sycl submit", "ur submit"])
    expect(regression.locator("strong")).to_have_text(["+30.0%", "+20.0%"])
    expect(regression.locator(".cause")).to_contain_text("driver 1.0 → 2.0")
    expect(regression.locator(".spark")).to_have_count(2)
    commits = f"{commit(STEP_DAY - 1).hash}...{commit(STEP_DAY).hash}"
    expect(regression.locator("code a")).to_have_attribute(
        "href", f"{REPOSITORY}/compare/{commits}"
    )
    expect(improvement.locator("li")).to_contain_text(["+50.0%"])
    loaded = {url.rpartition("/")[2].partition("?")[0] for url in tab.requests[1:]}
    assert loaded == {"app.css", "app.js", "overview.js"}


def test_filters_are_in_the_address_and_the_back_button_undoes_them(visit, address):
    tab = visit(address)
    page = tab.open()
    page.get_by_role("link", name="Benchmarks").click()
    expect(titles(page)).to_have_text(STABLE)
    page.get_by_role("searchbox").fill("^(SYCL|ur|copy)")
    expect(titles(page)).to_have_text(["sycl submit", "ur submit", "copy"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_text("More filters").click()
    page.get_by_role("button", name="api", exact=True).click()
    expect(titles(page)).to_have_text(["sycl submit", "ur submit"])
    page.get_by_role("button", name="UR", exact=True).click()
    expect(titles(page)).to_have_text(["ur submit"])
    page.get_by_label("Add a run name").select_option("PR7")
    expect(page.locator(".chip a")).to_have_text(["main", "PR7"])
    assert list(tab.traces()) == ["main", "PR7"]
    chosen = {"regex": "^(SYCL|ur|copy)", "suites": "api", "tags": "UR", "runs": "main,PR7"}
    assert tab.state == {"view": "charts"} | chosen

    page.reload()  # as whoever is sent the address
    expect(titles(page)).to_have_text(["ur submit"])
    page.evaluate("history.go(-4)")
    expect(titles(page)).to_have_text(STABLE)
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.go_back()
    expect(page.locator("h1")).to_contain_text("open regressions")


def test_upstreams_links_work_and_what_is_unknown_is_said(visit, site):
    tab = visit(site)
    page = tab.open(
        "runs=PR7%2Cdefault%2CPR8&regex=submit&suites=api&tags=SYCL%2Csubmit&archived=true"
    )
    expect(titles(page)).to_have_text(["sycl submit"])
    expect(page.locator(".notice")).to_have_text(["There is no run named “PR8”."])
    expect(page.locator(".note")).to_have_text("One queue.")
    assert list(tab.traces()) == ["PR7", "main"]
    page.get_by_text("Platform of each").click()
    expect(page.locator("details .facts").last).to_contain_text("cpu infoTest CPU")

    tab.switch(regex="sycl", notes="false", customRange="true")
    expect(page.locator(".note")).to_have_count(0)
    assert tab.chart().evaluate("plot => plot.layout.yaxis.range[0]") == 0
    expect(titles(tab.switch(regex="erratic"))).to_have_count(0)
    page.get_by_role("link", name="show 1 unstable").click()
    expect(page.locator(".note")).to_contain_text("It has two modes.")

    for state, complaint in [
        ({"regex": "(", "suites": "none"}, "Invalid regular expression"),
        ({"view": "run", "run": "PR8"}, "no run named “PR8”"),
        ({"view": "run", "run": "main", "at": "abcdef"}, "id or commit “abcdef”"),
        ({"view": "ab", "run": "main"}, "no A/B comparison named “main”"),
        ({"view": "benchmark", "suite": "api", "label": "gone"}, "No run has “gone”"),
        ({"view": "changes", "event": "0"}, "No event has the id"),
        ({"view": "constructor"}, "no view named “constructor”"),
    ]:
        expect(tab.switch(**state).locator("#body")).to_contain_text(complaint)


def test_a_benchmarks_chart_its_points_zoom_and_exports(visit, served):
    tab = visit(served)
    page = tab.open(**SYCL)
    assert tab.traces()["main"][STEP_DAY - 2 : STEP_DAY + 2 : 3] == pytest.approx([20, 26])
    expect(page.locator(".plot .textpoint")).to_have_text(["+30.0%"])
    expect(page.locator(".plot .js-fill[d]")).to_have_count(1)  # the noise band
    assert "driver 1.0 → 2.0" in tab.chart().evaluate("plot => plot.data.at(-1).hovertext[0]")

    first = page.locator(".plot .point").nth(3).bounding_box()
    page.mouse.move(first["x"] + 2, first["y"] + 2)
    expect(page.locator(".hovertext")).to_contain_text("driver 1.0")
    page.mouse.down()
    page.mouse.up()
    point = page.locator(".card.point")
    expect(point).to_contain_text("2025-01-04 00:00 UTC")
    for text in ("19.8, 20, 20.2 us", "--api SYCL 'two words'", "QUEUE=in-order", "1410 MHz"):
        expect(point).to_contain_text(text)
    expect(point).to_contain_text("adapter: level_zero_v2")
    expect(point.locator("code a").first).to_have_attribute(
        "href", f"{REPOSITORY}/commit/{commit(3).hash}"
    )
    page.get_by_role("button", name="Later").press("Enter")
    page.keyboard.press("Enter")
    assert tab.state["at"] == "day5"

    area = page.locator(".plot .nsewdrag").first.bounding_box()
    middle = area["y"] + area["height"] / 2
    page.mouse.move(area["x"] + area["width"] * 0.6, middle)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.9, middle, steps=3)
    page.mouse.up()
    expect(page.get_by_label("From")).to_have_value("2025-01-14")
    assert tab.chart().evaluate("plot => plot.layout.yaxis.range[0]") > 25

    tab.switch(**SYCL, **{"from": "2025-01-02", "to": "2025-01-03"})
    rows = list(csv.DictReader(io.StringIO(tab.saved("CSV").decode())))
    assert [(row["date"], float(row["value"])) for row in rows] == [
        ("2025-01-02T00:00:00Z", 20),
        ("2025-01-03T00:00:00Z", pytest.approx(20.04)),
    ]
    assert tab.saved("PNG").startswith(b"\x89PNG")

    tab.switch(view="benchmark", suite="suite", label="alloc")
    assert len(tab.traces()["failed"]) == 1
    expect(point).to_contain_text("out of memory")
    expect(point).to_contain_text("no room")


def test_a_run_shows_the_verdicts_that_compare_gives(visit, site, cli):
    flags = "--results-dir", site.parents[2] / "results", "--format", "json"
    given = {row["label"]: row for row in cli("compare", "main", "PR7", *flags).json["rows"]}
    tab = visit(site)
    page = tab.open(view="run", run="PR7")
    expect(page.locator(".answer")).to_contain_text("1 regressed against main")
    expect(page.locator("tbody tr").first).to_contain_text("sycl submit")
    shown = list(csv.DictReader(io.StringIO(tab.saved("CSV").decode())))
    assert {row["label"]: (row["verdict"], float(row["change (fraction)"])) for row in shown} == {
        label: (row["verdict"], row["change"]) for label, row in given.items()
    }
    page.get_by_role("button", name="1 regressed").click()
    expect(page.locator("tbody tr")).to_have_count(1)

    tab.switch(view="run", run="main", at=commit(1).hash[:8])
    expect(page.locator("tbody tr", has_text="copy")).to_contain_text("100 GB/s")
    tab.switch(view="runs", run="main")
    expect(page.locator("tbody tr")).to_have_count(DAYS)

    tab.switch(view="compare", base="main", baseAt="day1", run="PR7")
    cells = page.locator("tbody tr").first.locator("td")
    expect(cells).to_contain_text(["sycl submit", "20 us±", "38.92 us", "+94.6%"])
    expect(page.locator("tbody tr").last).to_contain_text("absent")

    tab.switch(view="changes", verdict="improved")
    expect(page.locator(".event .name a")).to_have_text(["copy"])
    page.locator(".event h3 a").click()
    expect(page.locator(".event .name a")).to_have_count(3)


def test_ab_results_and_their_profiles(visit, site):
    page = visit(site).open(view="ab", run="PR7")
    cells = page.locator("tbody td")
    expect(cells).to_contain_text(["26 us", "39 us", "+48.0% to +52.0%", "5lockstep", "regressed"])
    page.get_by_role("link", name="Flame graph").click()
    expect(page.locator(".answer")).to_contain_text("check sycl submit gained most")
    expect(page.locator("tbody")).to_contain_text("libx.so")
    graph = page.frame_locator("iframe")
    graph.locator(".frame").last.hover()
    expect(graph.locator(".status")).to_contain_text("check sycl submit (libx.so)")


def test_layers_and_groups(visit, site):
    tab = visit(site)
    page = tab.open(view="layers")
    assert list(tab.traces()) == ["SYCL", "UR", "L0", "main"]
    expect(page.locator("tbody td")).to_contain_text(["+160% over L0", "+80.0% over L0"])
    tab.switch(view="groups", runs="main,PR7")
    bars = tab.chart().evaluate("plot => plot.data.map(trace => [trace.name, trace.text])")
    assert bars == [["main", ["10.02", "26.05", "18.04"]], ["PR7", ["9.98", "38.92", "17.96"]]]


def test_charts_keep_machines_apart_follow_commit_order_and_convert_units(visit, tmp_path):
    store = Store(tmp_path)
    for day in range(6):
        machine, value = ("x", 10) if day % 2 else ("y", 20)
        store.save(run(result("copy", value), day=day, machine=machine))
    for position, day in enumerate([3, 1, 2], start=1):
        at = Commit(hash=f"{position}" * 8, position=position)
        store.save(run(result("copy", position, "ms"), day=day, name="ordered", commit=at))
    tab = visit(build_site(store, tmp_path / "site", Progress()), timezone_id="Asia/Tokyo")
    tab.open(runs="main,ordered")
    assert tab.traces() == {
        "main on y": [20] * 3,
        "main on x": [10] * 3,
        "ordered": pytest.approx([1e3, 2e3, 3e3]),
    }
    places = tab.chart().evaluate("plot => plot.data.find(trace => trace.name === 'ordered').x")
    assert places == [f"{START + timedelta(days=day):%Y-%m-%dT%H:%M:%S}" for day in (1, 2, 3)]


def test_markup_stays_text_in_every_view(visit, tmp_path):
    store = dashboard_scene.fill_with_markup(tmp_path)
    name = '<img src="x" onerror="window.ran=1">, <b>'  # only upstream's files can be so named
    entry = {"label": f"=UR {MARKUP}", "suite": MARKUP, "value": 1, "unit": MARKUP}
    Path("results").mkdir()
    Path(f"results/{name}_20250301_000000.json").write_text(json.dumps({"results": [entry]}))
    tab = visit(build_site(store, tmp_path / "site", Progress()))
    page = tab.open()
    expect(page.locator("aside")).to_contain_text(name)
    benchmark = {"view": "benchmark", "suite": MARKUP, "label": f"=UR {MARKUP}"}
    states = [{"view": view} for view in ("overview", "changes", "charts", "layers", "groups")]
    states += [{"view": view} for view in ("runs", "compare", "profile")]
    states += [{"view": "run", "run": "main"}, {"view": "ab", "run": "ab"}, {"runs": MARKUP}]
    for state in [*states, benchmark | {"runs": f"main,{name}", "run": "main", "at": "day3"}]:
        expect(tab.switch(**state).locator("main")).to_contain_text(MARKUP)
        if page.locator(".plot").count():
            tab.chart()
            expect(page.locator(".plot").first).to_contain_text(f"{MARKUP}, lower is better")
        assert page.locator("main :is(img, b, script, [href^=javascript])").count() == 0
    expect(page.locator(".legendtext")).to_have_text(["main", name])
    expect(page.locator("pre").first).to_contain_text(MARKUP)
    assert tab.saved("CSV").decode().splitlines()[1].count("\"'=UR ") == 1  # not a formula
    assert page.evaluate("window.ran") is None


def test_every_view_fits_a_phone_and_the_theme_follows_the_system_or_the_address(visit, site):
    tab = visit(site, viewport={"width": 360, "height": 640}, color_scheme="dark")
    page = tab.open()
    states = [{"view": view} for view in ("overview", "changes", "runs", "compare", "profile")]
    for state in [*states, {"view": "run", "run": "PR7"}, {"view": "ab", "run": "PR7"}, SYCL]:
        assert tab.switch(**state).evaluate("document.documentElement.scrollWidth") == 360, state
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")
    page.get_by_role("button", name="Light theme").click()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 249)")
    assert tab.state == {"view": "overview", "theme": "light"}


@pytest.mark.parametrize("width", [360, 1280])
def test_a_legend_stands_above_its_chart_and_takes_none_of_its_width(visit, site, width):
    tab = visit(site, viewport={"width": width, "height": 900})
    tab.open()
    for state in [{"view": "charts"}, {"view": "layers"}, {"view": "groups"}, SYCL]:
        plot = tab.switch(**state).locator(".plot[data-drawn]").first
        whole, area, legend = (
            part.bounding_box()
            for part in (plot, plot.locator(".nsewdrag"), plot.locator(".legend"))
        )
        assert area["width"] > 0.4 * whole["width"], state
        assert legend["y"] + legend["height"] <= area["y"] + 1, state
