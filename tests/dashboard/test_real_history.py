"""The site of 376 real runs of Intel's scripts."""

import pytest
from browsing import PHONE, WIDE

from steadybench.dashboard.site import FOLDER


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_the_first_screen_leads_with_the_last_runs_45_fold_regression(tab, real, size):
    tab.resize(size)
    first = tab.load(real).find(".standing li")
    assert "21.95 → 998.2 μs" in first.text
    assert "(21.95 to 998.2 μs)" in tab.text("h1")
    assert tab.in_first_screen(first if size == WIDE else tab.find("h1"))
    files = [real, *(real.with_name(FOLDER) / n for n in ("app.css", "app.js", "overview.js"))]
    assert sum(file.stat().st_size for file in files) < 250_000


def test_layers_give_the_figures_of_a_past_day(tab, real):
    tab.show(
        real, view="layers", runs="Baseline_PVC_L0", regex="SubmitKernel in order$", to="2025-04-14"
    )
    assert [cell.split()[0] for cell in tab.texts("td.number")] == ["22.16", "15.62", "11.93"]


def test_aprils_layers_have_sycl_over_ur_though_its_last_runs_lack_ur(tab, real):
    april = {"from": "2025-04-01", "to": "2025-04-30"}
    tab.show(real, view="layers", runs="Baseline_PVC_L0", regex="SubmitKernel in order$", **april)
    last, with_ur = tab.texts(".chart:first-child tbody tr")
    assert "2025-04-30 21.92 μs +81.7% over L0" in last
    assert "2025-04-25 the last with UR 21.77 μs +35.2% over UR +73.0% over L0" in with_ur


def test_each_submit_graph_with_events_has_a_bar(tab, real):
    tab.show(real, view="groups", runs="Baseline_PVC_L0", regex="SubmitGraph with events")
    assert [tab.chart("plot.data[0].x.length", number) for number in range(12)] == [3] * 12


@pytest.mark.parametrize("view", ["layers", "groups"])
def test_no_two_charts_share_a_title(tab, real, view):
    titles = tab.show(real, view=view, unstable="true").texts(".chart h3")
    while tab.texts(".pager a:last-child"):
        tab.click(".pager a:last-child")
        titles += tab.texts(".chart h3")
    assert 20 < len(titles) == len(set(titles))


def test_every_sycl_benchmark_has_its_tag(tab, real):
    def count(**more):
        return tab.show(real, view="charts", regex="_sycl|^onednn", unstable="true", **more).text(
            ".subtitle"
        )

    assert count(tags="SYCL") == count() != "0 benchmarks"


def test_the_nightly_run_without_results_misses_them_all(tab, real):
    tab.show(real, view="runs", run="Baseline_PVC_L0v2", regex="2025-07-16")
    assert tab.texts("td .pill") == ["221 missing"]
