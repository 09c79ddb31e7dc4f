"""The overview, events, runs, comparisons and profiles in a real browser."""

import json
from pathlib import Path

import dashboard_scene
import pytest
from browsing import PHONE, WIDE, soon
from builders import result, run, steady
from dashboard_scene import DAYS, MARKUP, REPOSITORY, SIZES, STEP_DAY, commit, stored
from selenium.webdriver import Keys

from steadybench.model.progress import Progress
from steadybench.tasks.site.build import build_site

SYCL = {"view": "benchmark", "suite": "api", "label": "sycl submit"}
NAMES = "td.name > a"
LAST_NIGHTS = ["worst", "halved", "doubled", "up by 60%"]


def commits(day):
    return f"{REPOSITORY}/compare/{commit(day - 1).hash}...{commit(day).hash}"


def told(cli, site, *command):
    return cli(*command, "--results-dir", site.parents[2] / "results", "--format", "json").json


def test_the_first_screen_tells_what_changed_and_loads_nothing_else(tab, served):
    tab.load(served.address)
    assert tab.text("h1").startswith("No new regression. 2 still open")
    assert tab.text(".figures").startswith("5 measured 1 failed 1 missing")
    assert "PR7 2025-01-25 1 regressed" in tab.text("aside")
    assert tab.texts(".event .name a") == ["sycl submit", "ur submit", "copy"]
    assert tab.texts(".event strong") == ["+30.0%", "+20.0%", "1.50x faster"]
    assert "driver 1.0 → 2.0" in tab.text(".event .cause")
    assert tab.find(".event code a").get_attribute("href") == commits(STEP_DAY)
    loaded = {path.rpartition("/")[2].partition("?")[0] for path in served.requests}
    assert loaded == {"", "app.css", "app.js", "overview.js"}
    assert list(tab.show(served.address, **SYCL).traces()) == ["main"]


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_the_overview_leads_with_the_last_runs_worst_regression(tab, troubled, cli, size):
    tab.resize(size)
    tab.show(troubled)
    first = tab.find(".standing li")
    assert first.text.split() == ["worst", "45.1x", "slower", "22", "→", "992", "μs"]
    assert "the worst 45.1x slower (22 to 992 μs) in nightly: worst." in tab.text("h1")
    assert tab.in_first_screen(first if size == WIDE else tab.find("h1"))
    assert tab.find(".standing code a").get_attribute("href") == commits(DAYS - 1)
    status = told(cli, troubled, "status")["names"]
    assert tab.texts(".standing h3 a") == [each["name"] for each in status]
    shown = [
        row["label"]
        for each in status
        for kind in ("regressed", "open", "broken")
        for row in each[kind][:5]
    ]
    assert tab.texts(".standing li .name a") == shown
    assert shown[:4] == LAST_NIGHTS


def test_a_file_that_cannot_be_read_is_named_on_the_overview(tab, troubled):
    tab.show(troubled).click("summary", "1 problem in the results folder")
    assert "runs/nightly/cut.json" in tab.text(".notice li")


def test_all_events_keep_the_overviews_ranking_and_agree_with_changes(tab, troubled, cli):
    leading = tab.show(troubled).texts("section:first-child .event h3")
    assert [title[:10] for title in leading[:3]] == ["2025-01-24", "2025-01-13", "2025-01-07"]
    tab.click("#tabs a", "Changes")
    tab.click(".toggle", "Regressions")
    tab.click("#open")
    assert tab.texts(".event h3") == leading
    assert "unconfirmed" in tab.text(".event li")
    listed = told(cli, troubled, "changes")["changes"]
    tab.show(troubled, view="changes")
    assert {
        (r["event"], r["label"], r["open"], "unconfirmed" in r["state"]) for r in tab.saved_rows()
    } == {(c["event"], c["label"], json.dumps(c["open"]), c["unconfirmed"]) for c in listed}


def test_an_event_has_a_title_a_filter_a_csv_and_marks_what_is_unstable(tab, troubled):
    assert tab.show(troubled).texts(".event .name:has(.pill) a") == ["lone"]
    tab.click(".event h3 a", "2025-01-13 nightly")
    assert tab.text("h1") == "lone regressed in nightly on 2025-01-13"
    assert tab.texts(".event .name .pill") == ["unstable"]
    tab.back()
    tab.click(".event h3 a", "2025-01-07")
    assert tab.text("h1") == "9 regressed in nightly on 2025-01-07"
    tab.click("#regex")
    tab.keys("old [12]")
    tab.awaits(".event .name a", ["old 1", "old 2"])
    assert [row["label"] for row in tab.saved_rows()] == ["old 1", "old 2"]


def test_halving_ranks_with_doubling_and_columns_sort(tab, troubled):
    assert tab.show(troubled, view="run", run="nightly").texts(NAMES)[1:5] == LAST_NIGHTS
    tab.click("a", "Side by side")
    assert tab.texts(NAMES)[:5] == ["worst", "halved", "doubled", "quicker", "up by 60%"]
    assert tab.texts("td:last-child")[:5] == ["worse", "worse", "worse", "better", "worse"]
    assert not tab.texts("td .regressed, td .improved, td .unchanged"), "it gives no verdicts"
    tab.click("th button", "Benchmark")
    assert tab.texts(NAMES) == sorted(tab.texts(NAMES))
    tab.keys(Keys.ENTER)
    assert tab.texts(NAMES) == sorted(tab.texts(NAMES), reverse=True)


def test_failures_and_mixed_units_in_a_runs_table(tab, troubled):
    rows = {
        row.split()[0]: row
        for row in tab.show(troubled, view="run", run="nightly").texts("tbody tr")
    }
    assert next(iter(rows)) == "broken"
    for label, parts in {
        "broken": ["exit status 7", "failed"],
        "slow": ["23.66 ms 23.7 ms", "unchanged"],
        "rescaled": ["1.5 ms 1.503 ms", "unchanged"],
        "recounted": ["us 1503 cycles", "incomparable"],
        "lone": ["2.00x slower open since 2025-01-13"],
    }.items():
        assert all(part in rows[label] for part in parts), rows[label]


def test_an_ab_of_three_sides_and_many_benchmarks(tab, troubled):
    tab.show(troubled, view="ab").click(NAMES, "sides")
    assert tab.text("tbody tr").startswith("copy 128")
    assert set(tab.texts("td.variant")) == {"pooled", "checked"}
    tab.click(".actions a", "Sweeps, 1 with a crossover")
    assert 0 <= tab.box(tab.find("#sweeps h2"))["top"] < WIDE[1]
    assert tab.texts("td[data-title=size]") == [str(size) for size in sorted(SIZES)]
    assert tab.traces() == {
        "plain": [16, 128, 2048],
        "pooled": [68, 96, 576],
        "checked": [32, 256, 4096],
    }
    assert any("pooled" in text and "1024" in text for text in tab.texts(".crossover"))
    tab.click(".pager a", "Next")
    assert len(tab.texts("td.variant")) == 26


def test_a_run_shows_its_commits_and_the_verdicts_that_compare_gives(tab, site, cli):
    tab.show(site).click(".standing h3 a")
    assert tab.find(".subtitle a[href*=compare]").get_attribute("href") == commits(DAYS - 1)
    given = {row["label"]: row for row in told(cli, site, "compare", "main", "PR7")["rows"]}
    tab.show(site, view="run", run="PR7")
    assert "1 regressed against main" in tab.text(".answer")
    shown = {r["label"]: (r["verdict"], float(r["change (fraction)"])) for r in tab.saved_rows()}
    assert shown == {label: (row["verdict"], row["change"]) for label, row in given.items()}
    assert "100 GB/s" in tab.show(site, view="run", run="main", at=commit(9).hash[:8]).text("tbody")


def test_noisy_rows_are_one_line_that_opens(tab, site):
    tab.show(site, view="run", run="main", at="day1")
    assert tab.text(".answer.inconclusive").startswith("Could not tell")
    assert tab.text(".noisy-line").startswith("7 noisy: ")
    assert not tab.texts(NAMES)
    assert [row["verdict"] for row in tab.saved_rows()] == ["noisy"] * 7
    tab.click("a", "Show them")
    tab.awaits("td .pill.noisy", ["noisy"] * 7)
    assert tab.show(site, view="run", run="main", at="day1", regex="copy").texts(NAMES) == ["copy"]


def test_the_overview_does_not_pass_a_short_history_as_good(tab, tmp_path):
    index = build_site(stored(steady("a", 10, days=2)), tmp_path / "site", Progress())
    assert tab.show(index).text("h1").startswith("Could not tell whether anything regressed.")
    assert tab.text(".standing .noisy-line").startswith("1 noisy: ")


def test_a_filter_that_leaves_no_row_of_another_run_says_so(tab, site):
    tab.show(site, view="run", run="main").click(".toggle", "1 failed")
    assert tab.texts(NAMES) == ["alloc"]
    tab.click("#earlier")
    assert "No benchmark is “failed” here" in tab.text(".empty")
    tab.click("a", "Show all")
    assert len(tab.texts(NAMES)) == 7


def test_a_missing_benchmark_says_that_the_run_lacks_it(tab, site):
    tab.show(site, view="run", run="main").click(NAMES, "retired")
    lack = "The run of main at 2025-01-24 00:00 UTC has no result for this benchmark."
    assert tab.text(".card.point") == lack


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_a_failed_benchmark_shows_its_reason_and_output_first(tab, site, size):
    tab.resize(size)
    tab.show(site, view="run", run="main").click(NAMES, "alloc")
    assert tab.texts(".point dd")[:2] == ["out of memory", "no room"]
    assert tab.in_first_screen(tab.find(".point pre"))
    assert len(tab.traces()["failed"]) == 1


def test_side_by_side_starts_with_a_run_and_the_one_before(tab, site):
    def sides():
        return [
            tab.find(f"#{name}").get_property("value") for name in ("base", "baseAt", "run", "at")
        ]

    tab.show(site).click("#tabs a", "Side by side")
    assert sides() == ["main", "day22", "main", "day23"]
    tab.show(site, view="compare", run="main", at="day0")
    assert sides() == ["main", "day1", "main", "day0"]
    tab.show(site, view="compare", run="PR7")
    assert sides() == ["main", "day23", "PR7", "day24"]
    tab.show(site, view="compare", base="main", baseAt="day1", run="PR7")
    assert all(part in tab.text("tbody tr") for part in ("20 us ±", "38.92 us", "1.95x slower"))
    assert "absent" in tab.texts("tbody tr")[-1]


def test_runs_can_be_searched(tab, site):
    assert tab.show(site, view="runs").texts(NAMES) == ["PR7", "main"]
    tab.click("#regex")
    tab.keys("pr")
    tab.awaits(NAMES, ["PR7"])
    assert len(tab.show(site, view="runs", run="main").texts(NAMES)) == DAYS


def test_an_ab_has_both_sides_on_one_scale_and_short_hashes(tab, site):
    tab.show(site, view="ab", run="PR7")
    cells = "26 us 39 us 1.50x slower 1.48x to 1.52x 5 lockstep regressed"
    assert tab.text("tbody tr").endswith(cells)
    assert "commit 000000000 → 010101010" in tab.text(".facts")
    assert commit(1).hash not in tab.text("main")
    tab.click("summary", "Samples and commands")
    script = "return [...document.querySelectorAll('.samples circle')].map(c => c.cx.baseVal.value)"
    places = soon(lambda: tab.run(script))
    assert places == sorted(set(places))
    assert len(places) == 6


def test_the_profile_of_a_slowdown_says_slower_and_has_a_search_and_a_dark_theme(tab, site):
    tab.show(site, view="ab", run="PR7", theme="dark").click(".actions a", "Profile")
    assert tab.text(".answer").startswith("1.50x slower.")
    assert "gain" not in tab.text("main").lower()
    assert len(tab.texts("tbody tr")) == 2
    tab.click("#function")
    tab.keys("check")
    assert [row.split()[0] for row in tab.texts("tbody tr")] == ["check"]
    tab.driver.switch_to.frame(tab.find("iframe"))
    try:
        tab.awaits(".found text", ["check sycl submit"])
        assert tab.style(tab.find(".flames"), "backgroundColor") == "rgb(23, 27, 36)"
    finally:
        tab.driver.switch_to.default_content()


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ({"regex": "(", "suites": "none"}, "Invalid regular expression"),
        ({"view": "run", "run": "PR8"}, "no run named “PR8”"),
        ({"view": "run", "run": "main", "at": "abcdef"}, "id or commit “abcdef”"),
        ({"view": "compare", "run": "main", "baseAt": "abcdef"}, "id or commit “abcdef”"),
        (SYCL | {"run": "PR8"}, "no run named “PR8”"),
        (SYCL | {"run": "main", "at": "abcdef"}, "id or commit “abcdef”"),
        ({"view": "ab", "run": "main"}, "no A/B comparison named “main”"),
        (SYCL | {"label": "gone"}, "No run has “gone”"),
        ({"view": "changes", "event": "0"}, "No event has the id"),
        ({"view": "constructor"}, "no view named “constructor”"),
    ],
)
def test_a_link_to_what_is_not_there_gets_a_message(tab, site, state, complaint):
    assert complaint in tab.show(site, **state).text("#body")
    assert tab.texts(".value, tbody .pill.unchanged") == []


def test_every_view_fits_a_phone_and_the_theme_follows_the_system_or_the_address(tab, site):
    tab.resize(PHONE)
    tab.load(site)
    states = [{"view": view} for view in ("overview", "changes", "runs", "compare", "profile")]
    for state in [*states, {"view": "run", "run": "PR7"}, {"view": "ab", "run": "PR7"}, SYCL]:
        width = tab.show(site, **state).run("return document.documentElement.scrollWidth")
        assert width <= PHONE[0], state
    assert tab.style(tab.find("body"), "backgroundColor") == "rgb(14, 17, 23)"
    tab.press_at(tab.place(tab.find("#theme")), by="touch")
    tab.awaits("#theme", ["Dark theme"])
    tab.click("#tabs a", "Overview")
    assert tab.style(tab.find("body"), "backgroundColor") == "rgb(245, 246, 249)"
    assert tab.state == {"view": "overview", "theme": "light"}


def test_markup_stays_text_in_every_view(tab, tmp_path):
    store = dashboard_scene.fill_with_markup(tmp_path)
    name = (
        '<img src="x" onerror="window.ran=1">, <b>'  # only files of Intel's scripts can be so named
    )
    entry = {"label": f"=UR {MARKUP}", "suite": MARKUP, "value": 1, "unit": MARKUP}
    Path("results").mkdir()
    Path(f"results/{name}_20250301_000000.json").write_text(json.dumps({"results": [entry]}))
    site = build_site(store, tmp_path / "site", Progress())
    assert name in tab.load(site).text("aside")
    benchmark = {"view": "benchmark", "suite": MARKUP, "label": f"=UR {MARKUP}"}
    states = [{"view": view} for view in ("overview", "changes", "charts", "layers", "groups")]
    states += [{"view": view} for view in ("runs", "compare", "profile")]
    states += [{"view": "run", "run": "main"}, {"view": "ab", "run": "ab"}, {"runs": MARKUP}]
    for state in [*states, benchmark | {"runs": f"main,{name}", "run": "main", "at": "day3"}]:
        assert MARKUP in tab.show(site, **state).text("main")
        if tab.texts(".plot"):
            assert f"{MARKUP}, lower is better" in tab.chart("plot.textContent")
        assert tab.texts("main :is(img, b, script, [href^=javascript])") == []
    tab.chart()
    assert tab.texts(".legendtext") == ["main", name]
    assert MARKUP in tab.text("pre")
    assert tab.saved_rows()[0]["label"].startswith("'=UR ")  # not a formula
    assert tab.run("return window.ran") is None


@pytest.mark.parametrize("day", [0, 9], ids=["values", "verdicts"])
def test_a_runs_page_names_the_gpu_the_versions_and_each_rows_clock(tab, day):
    def timed(label, clock):
        known = {"device": "NVIDIA H100", "evidence": {"torch": "2.11.0"}}
        return result(label, 10, settings={"clock": clock}, **known)

    store = stored([run(timed("step", "host"), timed("gemm", "device"), day=d) for d in range(10)])
    tab.load(
        build_site(store, Path.cwd() / "site", Progress()), view="run", run="main", at=f"day{day}"
    )
    assert ["device clock" in cell for cell in sorted(tab.texts("td.name"))] == [True, False]
    page = tab.run("return document.querySelector('main').textContent")
    assert "NVIDIA H100" in page
    assert "torch 2.11.0" in page
