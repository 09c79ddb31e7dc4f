"""Charts in a real browser: their filters, dates, points, gestures and exports."""

import codecs
from datetime import timedelta

import pytest
from browsing import PHONE, WIDE, soon
from builders import START, result, run
from dashboard_scene import DAYS, REPOSITORY, STEP_DAY, commit
from selenium.webdriver import Keys

from steadybench.model.progress import Progress
from steadybench.model.run import Commit
from steadybench.store.folder import Store
from steadybench.tasks.site.build import build_site

SYCL = {"view": "benchmark", "suite": "api", "label": "sycl submit"}
STABLE = ["l0 submit", "sycl submit", "ur submit", "alloc", "copy", "retired"]
TITLES = ".chart h3"
BEFORE_THE_STEP = {"to": "2025-01-05"}


def drag(tab, start, end, by):
    tab.chart()
    area = tab.find(".plot .nsewdrag")
    shares = start, (start + end) / 2, end
    tab.press_at(*(tab.place(area, share) for share in shares), by=by)
    soon(lambda: "from" in tab.state)
    tab.settled().chart()


def point_number(tab, number):
    return tab.chart(f"plot.querySelectorAll('.point')[{number}]")


def test_filters_are_in_the_address_and_the_back_button_undoes_them(tab, site):
    tab.show(site).click("#tabs a", "Benchmarks")
    tab.awaits(TITLES, STABLE)
    tab.click("#regex")
    tab.keys("^(SYCL|ur|copy)")
    tab.awaits(TITLES, ["sycl submit", "ur submit", "copy"])
    assert tab.run("return document.activeElement.id") == "regex"
    tab.unfold_filters()
    tab.click(".toggle", "api")
    tab.awaits(TITLES, ["sycl submit", "ur submit"])
    tab.click(".toggle", "UR")
    tab.awaits(TITLES, ["ur submit"])
    assert tab.state == {
        "view": "charts",
        "regex": "^(SYCL|ur|copy)",
        "suites": "api",
        "tags": "UR",
    }
    for _ in range(3):
        tab.back()
    tab.awaits(TITLES, STABLE)
    assert tab.find("#regex").get_property("value") == ""
    tab.back()
    assert "still open" in tab.text(".standing").lower()


def test_links_to_the_dashboard_of_intels_scripts_work(tab, site):
    link = {"runs": "PR7,default,PR8", "regex": "submit", "suites": "api", "tags": "SYCL,submit"}
    tab.show(site, **link, archived="true")
    assert tab.texts(TITLES) == ["sycl submit"]
    assert tab.texts(".notice") == ["There is no run named “PR8”."]
    assert tab.texts(".note") == ["One queue."]
    assert list(tab.traces()) == ["PR7", "main"]
    tab.click("summary", "Platform of each")
    assert "Test CPU" in soon(lambda: tab.texts("#body details .facts"))[-1]

    tab.show(site, regex="sycl", notes="false", customRange="true")
    assert (tab.texts(".note"), tab.chart("plot.layout.yaxis.range[0]")) == ([], 0)
    assert tab.show(site, regex="erratic").texts(TITLES) == []
    tab.click("a", "show 1 unstable")
    assert "It has two modes." in tab.text(".note")


def test_a_point_tells_all_that_was_stored_of_it(tab, site):
    tab.show(site, **SYCL)
    assert tab.traces()["main"][STEP_DAY - 2 : STEP_DAY + 2 : 3] == pytest.approx([20, 26])
    assert tab.texts(".plot .textpoint") == ["+30.0%"]
    assert len(tab.texts(".plot .js-fill[d]")) == 1  # the noise band
    assert "driver 1.0 → 2.0" in tab.chart("plot.data.at(-1).hovertext[0]")
    tab.hover(point_number(tab, 3))
    assert "driver 1.0" in tab.text(".hovertext")
    tab.press_at(tab.place(point_number(tab, 3)))
    panel = soon(lambda: tab.text(".card.point"), lambda text: "19.8, 20, 20.2 us" in text)
    stored = "--api SYCL 'two words'", "QUEUE=in-order", "1410 MHz", "adapter: level_zero_v2"
    assert [text for text in ("2025-01-04 00:00 UTC", *stored) if text not in panel] == []
    address = tab.find(".card.point code a").get_attribute("href")
    assert address == f"{REPOSITORY}/commit/{commit(3).hash}"
    tab.click("#later")
    tab.keys(Keys.ENTER)
    assert tab.state["at"] == "day5"


@pytest.mark.parametrize("across", [0.3, 0.5, 0.7])
def test_a_steps_triangle_chooses_the_first_run_after_it(tab, site, across):
    tab.resize(PHONE)  # where its neighbours are nearest
    tab.show(site, **SYCL).chart()
    tab.press_at(tab.place(tab.find(".plot .trace:has(.textpoint) .point"), across))
    assert tab.state["at"] == f"day{STEP_DAY}"


def test_the_range_buttons_follow_a_zoom(tab, site):
    assert tab.show(site, **SYCL).texts("[aria-pressed=true]") == ["All"]
    drag(tab, 0.6, 0.9, "mouse")
    assert tab.texts("[aria-pressed=true]") == []
    assert tab.find("#from").get_property("value") == "2025-01-14"
    assert tab.chart("plot.layout.yaxis.range[0]") > 25
    tab.click(".toggle", "7 days")
    assert (tab.texts("[aria-pressed=true]"), tab.state["from"]) == (["7 days"], "2025-01-17")


def test_on_a_phone_a_tap_keeps_the_zoom_and_one_step_back_undoes_each(tab, site):
    tab.resize(PHONE)
    tab.show(site, **SYCL)
    drag(tab, 0.6, 0.9, "touch")
    zoomed, span = tab.state, tab.chart("plot.layout.xaxis.range")
    assert [end[:10] for end in span] == ["2025-01-14", "2025-01-22"]
    tab.press_at(tab.place(point_number(tab, 17)), by="touch")
    assert tab.state == zoomed | {"run": "main", "at": "day17"}
    assert tab.chart("plot.layout.xaxis.range") == span
    tab.back()
    assert tab.state == zoomed
    tab.back()
    assert tab.state == SYCL


def test_a_date_can_be_typed(tab, site):
    tab.show(site, **SYCL)
    tab.press_at(tab.place(tab.find("#to"), 0.12))
    tab.keys("06012025")
    assert tab.state["to"] == tab.find("#to").get_property("value") == "2025-06-01"
    tab.back()
    assert tab.state == SYCL


def test_a_few_keys_reach_a_chart_and_change_the_run(tab, site):
    tab.load(site, **SYCL, runs="main,PR7", run="main").chart()
    tab.keys(Keys.TAB, Keys.ENTER, Keys.LEFT)
    assert tab.state["at"] == f"day{DAYS - 2}"
    tab.keys(Keys.HOME, Keys.RIGHT)
    assert tab.state["at"] == "day1"
    tab.keys(Keys.DOWN)
    assert tab.state["run"] == "PR7"


def test_an_arrow_key_moves_the_choice_of_a_run_and_enter_adds_it(tab, site):
    tab.show(site, view="charts", regex="sycl").click("#regex")
    tab.keys(Keys.TAB, Keys.TAB, Keys.TAB, Keys.DOWN)
    assert (tab.find("#add-run").get_property("value"), tab.texts(".chip a")) == ("PR7", ["main"])
    tab.keys(Keys.ENTER)
    tab.awaits(".chip a", ["main", "PR7"])


def test_exports_hold_what_the_screen_shows(tab, site):
    def saved(runs, hide):
        tab.show(site, **SYCL, runs=runs, **{"from": "2025-01-23"}).chart()
        if hide:
            tab.click(".legend .traces", hide)
            soon(lambda: tab.chart("plot.data.some(trace => trace.visible === 'legendonly')"))
        return [(row["name"], row["date"]) for row in tab.saved_rows()], tab.saved("PNG")

    rows, picture = saved("main,PR7", "PR7")
    assert rows == [("main", "2025-01-23T00:00:00Z"), ("main", "2025-01-24T00:00:00Z")]
    assert picture.startswith(b"\x89PNG")
    assert (rows, picture) == saved("main", None)


def test_layers_are_those_of_the_dates_each_over_the_next(tab, site):
    tab.show(site, view="layers")
    assert list(tab.traces()) == ["SYCL", "UR", "L0", "main"]
    assert "+160% over L0" in tab.texts("tbody td")[1]
    assert tab.show(site, view="layers", **BEFORE_THE_STEP).texts("tbody td") == [
        "main 2025-01-05",
        "20 us +33.3% over UR +100% over L0",
        "15 us +50.0% over L0",
        "10 us",
    ]


def test_groups_are_those_of_the_dates(tab, site):
    def bars(**state):
        tab.show(site, view="groups", runs="main,PR7", **state)
        return dict(tab.chart("plot.data.map(trace => [trace.name, trace.text])"))

    assert bars() == {"main": ["10.02", "26.05", "18.04"], "PR7": ["9.98", "38.92", "17.96"]}
    assert bars(**BEFORE_THE_STEP) == {"main": ["10", "20", "15"]}


@pytest.mark.parametrize("view", ["charts", "layers", "groups", "changes", "benchmark"])
def test_dates_without_a_run_get_a_message(tab, site, view):
    tab.show(site, **(SYCL | {"view": view, "from": "2030-01-01"}))
    assert "No run lies within these dates" in tab.text(".empty")
    assert tab.texts(".plot, .event") == []
    tab.click("a", "Show all dates")
    assert tab.texts(".plot, .event")


@pytest.mark.parametrize("width", [PHONE, WIDE])
def test_a_legend_stands_above_its_chart_and_takes_none_of_its_width(tab, site, width):
    tab.resize(width)
    for state in [{"view": "charts", "regex": "sycl"}, {"view": "layers"}, {"view": "groups"}]:
        tab.show(site, **state).chart()
        whole, area, legend = (
            tab.box(tab.find(part)) for part in (".plot", ".nsewdrag", ".legend")
        )
        assert area["width"] > 0.4 * whole["width"], state
        assert legend["bottom"] <= area["top"] + 1, state


def test_intels_labels_get_tags_and_bars_and_titles_that_tell_them_apart(tab, troubled):
    tab.show(troubled, view="charts", runs="Baseline").unfold_filters()
    tab.click(".toggle", "SYCL")
    assert [title.split()[0] for title in tab.texts(TITLES)] == ["graph_api_benchmark_sycl"] * 4
    tab.click("#tabs a", "Layers")
    layers = tab.texts(TITLES)
    assert len(set(layers)) == 4
    tab.click("#tabs a", "Groups")
    assert len(set(tab.texts(TITLES))) == len(tab.texts(TITLES))
    assert {label.split()[0] for label in tab.chart("plot.layout.yaxis.ticktext")} == {
        "l0",
        "sycl",
        "ur",
    }
    assert "l0 with events ioq 1" in tab.chart("plot.layout.yaxis.ticktext")


def test_notes_show_code_as_code_and_a_csv_suits_a_spreadsheet(tab, troubled):
    tab.show(troubled, view="benchmark", suite="suite", label="lone")
    assert tab.texts(".note code") == ["QUEUE=1"]
    assert "`" not in tab.text("main")
    content = tab.show(troubled, view="run", run="nightly").saved("CSV")
    assert content.startswith(codecs.BOM_UTF8)
    assert all(text in content.decode() for text in ('"change (fraction)"', '"μs"'))


def test_a_reference_gives_a_chart_of_the_ratio_and_one_as_measured(tab, troubled):
    tab.show(troubled, view="benchmark", suite="suite", label="kernel")
    assert tab.texts(TITLES) == ["Against the reference", "As measured"]
    judged, measured = tab.traces(0)["pinned"], tab.traces(1)
    assert judged[-1] / judged[0] == pytest.approx(1.1, abs=0.01)
    assert measured["pinned"][-1] / measured["pinned"][0] == pytest.approx(1.65, abs=0.01)
    assert measured["reference of pinned"][:: DAYS - 1] == [8, 12]
    assert tab.texts(".textpoint") == ["+10.0%"]

    tab.show(troubled, view="charts", runs="pinned").unfold_filters()
    assert list(tab.traces()) == ["pinned"]
    tab.click("#raw")
    assert list(tab.traces()) == ["pinned", "reference of pinned"]
    tab.show(troubled, view="run", run="pinned", at=f"day{DAYS - 4}")
    assert tab.texts("td[data-title=Machine]") == ["1.50x slower"]
    assert tab.texts("td .pill") == ["unchanged"]


def test_units_that_convert_share_a_chart_and_others_do_not(tab, troubled):
    tab.show(troubled, view="benchmark", suite="suite", label="rescaled")
    assert tab.traces()["nightly"] == pytest.approx([1.5] * DAYS, rel=0.01)
    tab.show(troubled, view="benchmark", suite="suite", label="recounted")
    units = [tab.chart("plot.layout.yaxis.title.text", number) for number in (0, 1)]
    assert [unit.split(",")[0] for unit in units] == ["cycles", "us"]


def test_charts_keep_machines_apart_and_follow_commit_order(tab, tmp_path):
    store = Store(tmp_path)
    for day in range(6):
        machine, value = ("x", 10) if day % 2 else ("y", 20)
        store.save(run(result("copy", value), day=day, machine=machine))
    for position, day in enumerate([3, 1, 2], start=1):
        at = Commit(hash=f"{position}" * 8, position=position)
        store.save(run(result("copy", position, "ms"), day=day, name="ordered", commit=at))
    tab.load(build_site(store, tmp_path / "site", Progress()), runs="main,ordered")
    assert tab.traces() == {
        "main on y": [20] * 3,
        "main on x": [10] * 3,
        "ordered": pytest.approx([1e3, 2e3, 3e3]),
    }
    places = tab.chart("plot.data.find(trace => trace.name === 'ordered').x")
    assert places == [f"{START + timedelta(days=day):%Y-%m-%dT%H:%M:%S}" for day in (1, 2, 3)]
