"""That a link leads to what it names: a side's profile, an event, a run, a failure's output."""

from dashboard_nights import DAYS, EXCLUDED_DAY
from dashboard_scene import commit
from selenium.webdriver import Keys

PROFILED = {"view": "ab", "run": "sides", "at": f"day{DAYS}"}
PARSE = {"view": "benchmark", "suite": "suite", "label": "parse", "runs": "range"}
TWICE = "twice (a+b)"


def test_a_rows_flame_graph_is_that_of_its_side(tab, nights):
    links = ["Flame graph", "Flame graph (CPU)", "Flame graph (Python)"]
    assert tab.show(nights, **PROFILED).texts(".details a") == links
    for row, side in (2, "a"), (3, "b"):
        assert tab.texts("td.variant")[row - 1] == side
        tab.click(f"tr:nth-child({row}) .details a")
        assert f"{side}_work slowed most" in tab.text(".answer")
        assert f"side {side}" in tab.text(".subtitle")
        tab.back()
    tab.click(".actions a", "Profiles")
    assert len(tab.texts("tbody tr")) == 3


def test_a_comparison_without_profiles_links_to_none(tab, nights):
    assert tab.show(nights, view="ab", run="sides").texts("td .pill.unchanged")
    assert tab.texts("main a[href*=profile]") == []


def test_a_benchmarks_flame_graph_says_whose_it_is(tab, nights):
    tab.show(nights, view="benchmark", suite="suite", label="fresh")
    assert tab.texts(".actions a") == ["Flame graph of sides, side b, 2025-01-25"]


def test_a_profiles_functions_sort_by_name_and_by_figure(tab, nights):
    def names():
        return tab.texts("td:first-child")

    tab.show(nights, **PROFILED).click(".details a")
    tab.click("th button", "New")
    assert names() == ["a_work", "parse"], "39 is more than 5"
    tab.keys(Keys.ENTER)
    assert names() == ["parse", "a_work"]
    tab.click("th button", "Function")
    assert names() == ["a_work", "parse"]


def test_a_benchmark_that_failed_in_an_ab_shows_its_output(tab, nights):
    tab.show(nights, **PROFILED).click("td.name > *", "once 0")
    assert (tab.state, tab.text("td pre")) == (PROFILED, "it ran out of memory")


def test_since_leads_to_the_event_of_that_date_and_the_steps_to_all(tab, nights):
    for start in {}, {"view": "run", "run": "steps"}:
        tab.show(nights, **start).click("#body a", "since 2025-01-09")
        assert tab.text("h1") == f"{TWICE} regressed in steps on 2025-01-09"
    tab.back()
    tab.click("td a", "in 2 steps")
    assert tab.texts(".event time") == ["2025-01-17", "2025-01-09"]
    tab.show(nights, view="run", run="steps", verdict="open").click("tr:last-child a", "since")
    assert tab.texts(".event .name a")[:2] == ["once 0", "once 6"], "its own change comes first"


def test_an_event_leads_to_its_two_runs(tab, nights):
    tab.show(nights, view="changes", runs="steps", regex="once").click("a", "run before")
    assert tab.state == {"view": "run", "run": "steps", "at": "day11"}
    tab.back()
    tab.click(".event h3 a")
    tab.click(".subtitle a", "2025-01-13")
    assert "7 regressed" in tab.text(".answer")


def test_a_link_to_an_excluded_run_tells_why(tab, nights):
    why = "The run of steps at 2025-01-03 00:00 UTC is excluded: “the <b>fan</b> broke”."
    benchmark = {"view": "benchmark", "suite": "suite", "label": "fresh"}
    for state in {"view": "run"}, {"view": "compare"}, benchmark:
        for at in f"day{EXCLUDED_DAY}", commit(EXCLUDED_DAY).hash:
            assert tab.show(nights, **state, run="steps", at=at).text(".notice").startswith(why)
    assert tab.text(".notice code").startswith("steadybench amend undo ")
    tab.show(nights, view="runs", run="steps").click("summary", "1 excluded run")
    assert tab.text(".fold p").startswith(why)


def test_a_range_names_the_commit_of_a_step_and_when_it_was_measured(tab, nights):
    tab.show(nights, view="run", run="range")
    assert "committed 2025-01-04 00:00 UTC, measured 2025-04-11" in tab.text(".subtitle")
    tab.click("td a", "since 2025-01-03")
    assert tab.text(".cause") == f"Likely cause: commit {commit(14).hash[:9]}"
    tab.show(nights, view="changes", runs="range").click("#newest")
    assert tab.texts(".cause code") == [commit(n).hash[:9] for n in (18, 14)]


def test_the_commits_of_one_second_can_each_be_pressed(tab, nights):
    tab.show(nights, **PARSE)
    for number in 5, 6, 7:
        tab.press_at(tab.place(tab.chart(f"plot.querySelectorAll('.point')[{number}]")))
        assert tab.state["at"] == f"c{number}"
