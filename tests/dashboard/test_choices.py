"""That what the reader chose stays chosen, and is what gets saved."""

import pytest
from browsing import WIDE, soon
from selenium.webdriver import Keys

NAMES = "td.name > a"
COPY = {"view": "benchmark", "suite": "api", "label": "sycl copy", "runs": "pinned"}
SECOND_CHART = ".chart + .chart"
RING = "plot.layout.shapes.find(shape => shape.name === 'ring')?.yanchor"


def hide(tab, name, number):
    tab.chart(number=number)
    tab.click(f"{SECOND_CHART * number} .legend .traces", name)
    soon(lambda: tab.chart("plot.data.some(trace => trace.visible === 'legendonly')", number))


def test_open_rows_come_worst_first_and_are_saved_with_their_size(tab, nights):
    tab.show(nights).click(".standing h4 a", "all 8")
    worst_first = ["twice (a+b)", *(f"once {n}" for n in reversed(range(7)))]
    assert tab.texts(NAMES) == worst_first
    rows = tab.saved_rows()
    assert [row["label"] for row in rows] == worst_first
    assert float(rows[1]["open change (fraction)"]) == pytest.approx(0.9, abs=0.01)
    assert [row["open steps"] for row in rows[:2]] == ["2", "1"]


def test_side_by_side_keeps_the_base_when_the_new_side_is_chosen(tab, nights):
    tab.show(nights, view="compare", run="steps").choose("#base", "l")
    tab.find("#baseAt").send_keys(Keys.DOWN)
    base = tab.settled().state["baseAt"]
    tab.choose("#run", "a")
    sides = [tab.find(f"#{name}").get_property("value") for name in ("base", "baseAt", "run")]
    assert sides == ["layers", base, "accepted"]


@pytest.mark.parametrize(
    "state", [{"view": "run"}, {"view": "run", "at": "day0"}, {"view": "compare"}]
)
def test_a_table_is_saved_in_the_order_that_it_shows(tab, nights, state):
    before = tab.show(nights, run="steps", **state).texts(NAMES)
    tab.click("th button", "Benchmark")
    tab.keys(Keys.ENTER)
    assert [row["label"] for row in tab.saved_rows()] == tab.texts(NAMES) != before


def test_each_of_two_charts_saves_what_it_shows_under_its_own_name(tab, nights):
    hide(tab.show(nights, **COPY), "pinned", 1)
    assert len(tab.saved_rows()) == len(tab.saved_rows(SECOND_CHART)) == 24
    assert tab.saved_rows(SECOND_CHART)[-1]["value"] == "10", "the reference is all that it shows"
    name, picture = tab.saved_file("PNG")
    assert name == "sycl_copy_against_the_reference.png"
    assert tab.saved_file("CSV", SECOND_CHART)[0] == "sycl_copy_as_measured.csv"
    assert picture == tab.show(nights, **COPY).saved("PNG")


def test_the_ring_is_on_the_runs_own_point(tab, nights):
    tab.show(nights, **COPY)
    assert [soon(lambda n=n: tab.chart(RING, n)) for n in (0, 1)] == [20, 25]


def test_a_selected_point_outside_the_dates_says_so(tab, nights):
    tab.show(nights, **COPY, to="2025-01-10")
    assert tab.texts(".notice") == []
    tab.click("#later")
    assert tab.text(".point .notice").startswith("This run lies outside the chart's dates.")
    tab.click("a", "Widen them")
    assert (tab.state["to"], tab.state["at"], tab.texts(".notice")) == ("2025-01-11", "day10", [])
    assert soon(lambda: tab.chart(RING)) == 20


def test_a_pressed_point_is_told_in_view_with_a_way_to_its_details(tab, nights):
    tab.show(nights, **COPY).press_at(tab.place(tab.chart("plot.querySelectorAll('.point')[3]")))
    assert "20 us" in tab.text(".brief") and "2025-01-04" in tab.text(".brief")
    assert tab.in_first_screen(tab.find(".brief"))
    tab.click(".brief a", "Details")
    assert 0 <= tab.box(tab.find(".point .value"))["top"] < WIDE[1]


def test_a_display_name_is_the_charts_title(tab, nights):
    tab.show(nights, view="charts", runs="steps", regex="fresh")
    assert tab.texts(".chart h3") == ["Fresh <b>title</b>"]
    tab.click(".chart h3 a")
    assert tab.text("h1") == "Fresh <b>title</b>"
    assert "fresh" in tab.texts(".subtitle .dotted > span")


def test_going_back_undoes_one_search_and_keeps_the_date(tab, nights):
    tab.show(nights, view="changes", runs="steps").unfold_filters()
    tab.search("once")
    tab.press_at(tab.place(tab.find("#to"), 0.12))
    tab.keys("01202025")
    dated = tab.state
    tab.search(" 3")
    tab.back()
    assert tab.state == dated
    assert (dated["regex"], dated["to"]) == ("once", "2025-01-20")


def test_filters_last_through_a_benchmark_to_layers(tab, nights):
    filters = {"runs": "layers", "regex": "l0 submit", "suites": "api", "to": "2025-01-20"}
    tab.show(nights, view="charts", **filters).click(".chart h3 a")
    tab.click("#tabs a", "Layers")
    assert tab.state == filters | {"view": "layers"}


def test_the_rest_of_an_event_is_filtered_as_its_start_was(tab, nights):
    tab.show(nights, view="changes", runs="steps", regex="once [0-5]").click("footer a", "1 more")
    assert len(tab.texts(".event li")) == 6
    assert tab.find("#regex").get_property("value") == "once [0-5]"


def test_changes_can_be_searched_for_a_date_or_a_commit(tab, nights):
    tab.show(nights, view="changes", runs="steps").search("2025-01-13")
    assert tab.texts(".event time") == ["2025-01-13"]
    tab.click("footer a", "2 more")
    assert len(tab.texts(".event li")) == 7
    tab.show(nights, view="changes", runs="steps", regex="0808080")
    assert tab.texts(".event time") == ["2025-01-09"]
    assert tab.show(nights, view="changes", runs="steps", regex="13").texts(".event") == []


@pytest.mark.parametrize(
    ("start", "days"),
    [
        ("2025-01-13T00:00:00Z", 3),
        ("2025-01-13T00:00:01Z", 2),
        ("2025-01-13 00:00 UTC", 3),
        ("2025-01-13T02:00:00+02:00", 3),
        ("2025-01-13T02:00:00 02:00", 3),
    ],
)
def test_a_time_may_have_a_zone(tab, nights, start, days):
    tab.show(nights, view="changes", runs="steps", **{"from": start})
    assert (len(set(tab.texts(".event time"))), tab.texts(".notice")) == (days, [])


@pytest.mark.parametrize("text", ["June", "2025-04-31", "2025-01-13T25:00"])
def test_what_is_no_date_gets_a_message(tab, nights, text):
    tab.show(nights, view="changes", runs="steps", **{"from": text})
    assert tab.text(".notice").startswith(f"“from={text}” is no date, and is not applied.")
    assert len(set(tab.texts(".event time"))) == 4
