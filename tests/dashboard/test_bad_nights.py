"""What the overview, Layers and Groups say when a history's last night went wrong."""

import pytest
from browsing import PHONE, soon
from dashboard_nights import LAST, WAIT

BARS = "plot.data.map(trace => [trace.name, trace.text])"
CAPTION = ".chart .caption"


def caption(tab, number=0):
    tab.chart(number=number)
    return tab.texts(CAPTION)[number]


def test_the_overview_leads_with_the_first_line_of_status(tab, nights, cli):
    tab.resize(PHONE)
    told = cli("status", "--results-dir", nights.parents[2] / "results").out
    assert " ".join(told.split()).startswith(tab.show(nights).text("h1") + " steps: last run")
    parts = "Nothing was measured in dead.", "2 new regressions", "21 failed or missing", "overdue"
    assert [part for part in parts if part not in tab.text("h1")] == []
    assert tab.in_first_screen(tab.find("h1"))


def test_a_history_that_lost_most_of_its_benchmarks_is_on_the_first_screen(tab, nights):
    lossy = tab.show(nights).find(".histories a", "lossy")
    assert lossy.text.split() == ["lossy", "18", "missing", "overdue"]
    assert tab.in_first_screen(lossy)
    assert "dead nothing measured 1 failed overdue" in tab.texts(".histories a")
    tab.click(".histories a", "lossy")
    assert len(tab.texts("td .pill.missing")) == 18


def test_an_accepted_regression_is_marked_so_and_is_nowhere_red(tab, nights):
    assert "checked" not in tab.show(nights).texts(".name a")
    tab.click(".figures a", "1 accepted")
    assert (tab.texts("td .pill"), tab.texts("#body .regressed")) == (["accepted"], [])
    assert tab.saved_rows()[0]["accepted"] == "true"
    tab.click("td.name a", "checked")
    assert (tab.texts("td .pill"), tab.texts("#body .regressed")) == (["accepted"], [])
    tab.click("td a", "2025-01-24")
    assert tab.text("h1") == "checked accepted in accepted on 2025-01-24"
    assert "accepted: agreed" in tab.text(".event li")
    assert tab.texts("#body .regressed") == []


def test_layers_take_an_overhead_from_the_last_run_that_has_both(tab, nights):
    state = {"view": "layers", "runs": "layers", "regex": "ur submit"}
    assert tab.show(nights, **state, to="2025-01-23").texts("tbody tr") == [
        "layers 2025-01-23 20 us +100% over L0 not in this run 10 us",
        "layers 2025-01-22 the last with UR 19.98 us +33.2% over UR +99.8% over L0 "
        "15 us +50.0% over L0 10 us",
    ]
    stretches = tab.chart("plot.data.filter(t => t.name === 'UR' && t.x[0]).map(t => t.x.length)")
    assert stretches == [9, 11], "no line crosses the days without UR"
    tab.show(nights, **state).click("td a", "failed")
    assert tab.text(".point dd") == "no adapter"


def test_layers_and_groups_give_one_figure_for_a_run_and_obey_raw(tab, nights):
    def figures():
        in_chart = tab.chart("plot.data[0].y.at(-1)"), tab.texts("tbody td")[1], caption(tab)
        tab.click("#tabs a", "Groups")
        assert in_chart[-1] in caption(tab)
        return *in_chart, tab.chart(BARS)[0][1]

    tab.show(nights, view="layers", runs="pinned")
    judged = "Against the reference, so without the machine's moves."
    assert figures() == (20, "20 us +66.7% over L0", judged, ["12", "20"])
    tab.unfold_filters()
    tab.click("#raw")
    tab.click("#tabs a", "Layers")
    measured = "As measured, with the machine's moves."
    assert figures() == (25, "25 us +66.7% over L0", measured, ["15", "25"])


@pytest.mark.parametrize("view", ["layers", "groups", "charts"])
def test_host_costs_are_called_so(tab, nights, view):
    state = {"view": view, "regex": "l0 submit$"}
    assert "Host costs only: no GPU ran." in caption(tab.show(nights, **state, runs="hostly"))
    both = caption(tab.show(nights, **state, runs="layers,hostly"))
    assert "Host costs only for hostly on rig: no GPU ran." in both


def test_a_group_marks_a_member_that_failed_or_was_absent_last_night(tab, nights):
    tab.show(nights, view="groups", runs="layers", regex="ur submit")
    assert tab.chart(BARS) == [["layers", ["10", "30.03", "<b>failed</b>"]]]
    assert tab.chart("plot.data[0].x.at(-1)") == 0
    assert tab.text(".chart .note") == "failed ur submit in layers on 2025-01-24: no adapter"
    assert [row["status"] for row in tab.saved_rows()] == ["ok", "ok", "failed"]
    tab.click(".note a", "ur submit")
    assert (tab.state["at"], tab.text(".point dd")) == (f"day{LAST}", "no adapter")

    tab.show(nights, view="groups", runs="layers", regex=WAIT)
    assert tab.chart(BARS) == [["layers", ["9*", "9"]]]
    assert caption(tab).endswith("As of 2025-01-24. * Not in the last run, so from 2025-01-23.")


def test_a_groups_title_is_its_name_and_its_labels_words_stay_in_order(tab, nights):
    assert tab.show(nights, view="groups", runs="layers", regex=WAIT).texts(".chart h3") == [WAIT]
    assert "“SubmitKernel in order with measure completion not using events”" in caption(tab)


def test_a_case_through_several_layers_is_a_group_and_other_benchmarks_are_counted(tab, nights):
    tab.show(nights, view="groups", runs="layers").search("graph|loner")
    assert (tab.texts(".chart h3"), tab.chart(BARS)) == (["graph"], [["layers", ["5", "5"]]])
    assert tab.text("#body > p").startswith("In no group: 1 benchmark.")
    tab.click("#body > p a")
    assert "loner" in tab.texts(".chart h3")


def test_a_name_keeps_its_colour_in_every_group_and_the_picture_has_the_dates(tab, nights):
    tab.show(nights, view="groups", runs="layers,PR1", regex="^(New|Submit)$")
    colours = "Object.fromEntries(plot.data.map(trace => [trace.name, trace.marker.color]))"
    both, alone = sorted((tab.chart(colours, number) for number in (0, 1)), key=len, reverse=True)
    assert alone == {"PR1": both["PR1"]} != {"PR1": both["layers"]}

    tab.run("""const draw = Plotly.toImage;
        Plotly.toImage = (figure, size) => {
            Plotly.toImage = draw;
            draw(figure, {...size, format: "svg"}).then(svg => window.picture = svg);
            return draw(figure, size);
        }""")
    assert tab.saved("PNG").startswith(b"\x89PNG")
    picture = soon(lambda: tab.run("return window.picture && decodeURIComponent(picture)"))
    assert "As of 2025-01-24 (layers), 2025-01-25 (PR1)." in picture
