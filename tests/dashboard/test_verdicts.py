"""The verdicts on runs' pages, and that a site which grew is the same as a new one."""

import shutil
from datetime import timedelta
from pathlib import Path

import dashboard_scene
import pytest
from builders import START, result, run, steady
from dashboard_scene import DAYS, STEP_DAY, commit, data, stored
from msgspec import structs

from steadybench.tasks.history import cached_changes
from steadybench.tasks.site import backlog, parallel, sections
from steadybench.tasks.site import pages as site_pages

NOTE = "--note", "as agreed"


@pytest.fixture
def built(cli):
    def build(*flags, site="site"):
        assert cli("dashboard", "--output-dir", site, *flags).code == 0
        return {(entry["name"], entry["id"]): entry for entry in data("catalogue", site)["runs"]}

    return build


def contents(site):
    return {path.name: path.read_bytes() for path in Path(site).rglob("*.*")}


def test_each_run_is_judged_against_the_runs_before_it(built):
    history = steady("a", 10, days=14)
    history[8], history[11] = run(result("a", 15), day=8), run(day=11)
    stored(history)
    counts = {at: entry["counts"] for (_, at), entry in built().items()}
    assert counts["day7"] == {"ok": 1, "unchanged": 1}
    assert counts["day8"] == {"ok": 1, "regressed": 1}
    assert counts["day11"] == {"missing": 1}


def test_a_guilty_commit_that_was_measured_again_stays_regressed_on_an_old_page(built):
    bad = [run(result("a", 15), day=day, commit=commit(10)) for day in (10, 11)]
    stored([*steady("a", 10), *bad, *steady("a", 15, days=18)[12:]])
    runs = built()
    assert [runs["main", f"day{day}"]["counts"].get("regressed") for day in (10, 11, 12)] == [
        1,
        1,
        None,
    ]


def test_only_a_run_that_should_have_had_a_benchmark_misses_it(built):
    history = [run(result("a", 1), result("b", 1), day=day) for day in range(12)]
    trial = run(result("a", 1), day=12, name="trial")
    stored([*history, trial, structs.replace(trial, name="PR1", baselines=("main",))])
    runs = built()
    assert runs["trial", "day12"]["counts"] == {"ok": 1, "unchanged": 1}
    assert runs["PR1", "day12"]["counts"]["missing"] == 1


def test_notes_name_a_run_by_date_and_commit(built):
    later = (
        run(result("a", 15), day=10, commit=commit(10)),
        run(result("a", 30), day=11, driver="2"),
    )
    stored([*steady("a", 10), *later, *steady("a", 10, days=20)[12:]])
    page = data(built()["main", "day11"]["file"])
    assert "the run of 2025-01-11 at 101010101 " in " ".join(page["rows"][0]["notes"])
    assert not any(words in str(page) for words in ("latest run", "itself"))


def test_the_site_that_run_writes_has_the_reports_threshold(cli):
    config = '[[benchmark]]\nname = "a"\nformat = "regex"\npattern = "(\\\\S+) (ms)"\n'
    Path("steadybench.toml").write_text(config + 'command = ["cat", "value"]\n')
    for value in [10] * 6 + [11.5]:
        Path("value").write_text(f"{value} ms")
        flags = ["--output-html", "--output-dir", "site"] if value > 10 else []
        outcome = cli("run", "--threshold", 0.2, "--iterations", 1, "--format", "json", *flags)
    assert [row["verdict"] for row in outcome.json["rows"]] == ["unchanged"]
    assert data("overview")["tracked"][0]["counts"] == {"ok": 1, "unchanged": 1}
    cli("dashboard", "--output-dir", "site")
    assert data("overview")["totals"]["regressed"] == 1


def test_amendments_are_obeyed(cli, built):
    history = steady("old", 10, days=8) + steady("new", 10, days=14)[8:]
    history[5] = run(result("old", 99), day=5)
    stored(
        structs.replace(each, machine="next" if at > 10 else "rig")
        for at, each in enumerate(history)
    )
    assert len(built()) == 14
    for act in ("exclude", "main@2025-01-06"), ("rename", "old", "new"), ("machine", "rig", "next"):
        assert cli("amend", *act, *NOTE).code == 0
    runs = built()
    assert ("main", "day5") not in runs
    assert [entry["counts"] for entry in runs.values()][5:] == [{"ok": 1, "unchanged": 1}] * 8
    [benchmark] = data("catalogue")["benchmarks"]
    [line] = data(benchmark["file"])["lines"]
    assert (benchmark["label"], line["machines"]) == ("new", [["next", 13]])


def test_an_accepted_step_of_the_last_run_raises_no_alarm(cli, built):
    stored([*steady("a", 10), run(result("a", 15), day=10)])
    assert built()["main", "day10"]["counts"] == {"ok": 1, "regressed": 1}
    cli("changes", "--accept", data("events")[0]["id"], *NOTE)
    assert built()["main", "day10"]["counts"] == {"ok": 1, "accepted": 1}


def test_one_more_run_makes_two_pages_anew(built, monkeypatch):
    history = steady("a", 10, days=41)
    store = stored(history[:-1])
    built()
    made, make = [], site_pages.run_page
    monkeypatch.setattr(site_pages, "run_page", lambda *given: made.append(given) or make(*given))
    store.save(history[-1])
    built()
    assert [comparison.run.id for comparison, *_ in made] == ["day39", "day40"]


def test_whatever_happens_to_the_store_the_site_is_that_of_a_build_without_a_cache(
    cli, built, monkeypatch, tmp_path
):
    store = dashboard_scene.fill(dashboard_scene.DEFAULT)
    last, step = store.find("main"), store.runs("main")[STEP_DAY]

    def night(day):
        return structs.replace(
            last, id=f"at{day}", date=START + timedelta(days=day), commit=commit(int(day))
        )

    def event():
        return next(e["id"] for e in data("events") if e["after"]["id"] == step.id)

    happenings = [
        lambda: store.save(night(DAYS + 1)),
        lambda: store.save(night(3.5)),  # a late arrival
        lambda: cli("changes", "--accept", event(), *NOTE),
        lambda: cli("amend", "reopen", event(), *NOTE),
        lambda: store.path_of(step).write_text("{"),
        lambda: next(Path("site").rglob("run-*.js")).write_text("cut"),
        lambda: [store.save(night(DAYS + day)) for day in range(2, 12)],
    ]
    built()
    for number, happen in enumerate(happenings):
        happen()
        built()
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / f"empty{number}"))
            built(site="fresh")
        assert contents("site") == contents("fresh"), number
        shutil.rmtree("fresh")


@pytest.mark.parametrize(("cores", "long"), [(1, 500), (2, 5), (2, 500), (4, 500)])
def test_several_processes_write_what_one_does(built, monkeypatch, cores, long):
    dashboard_scene.fill(dashboard_scene.DEFAULT)
    stored(steady("a", 10, days=40, name="Baseline_long"))
    built(site="alone")
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("empty").absolute()))
    monkeypatch.setattr(backlog, "_FEWEST_RUNS", 5)
    monkeypatch.setattr(sections, "_LONG", long)
    built()
    assert contents("site") == contents("alone")


def test_what_a_build_leaves_in_the_cache_does_not_change_status(cli, built, monkeypatch):
    stored([*steady("a", 10, days=20), *steady("a", 12, days=45)[20:]])
    built()
    with monkeypatch.context() as patch:
        patch.setattr(cached_changes, "page_of", lambda *_: pytest.fail("it was worked out twice"))
        after = cli("status", "--format", "json").json
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("empty").absolute()))
    assert after == cli("status", "--format", "json").json
    assert [row["label"] for row in after["names"][0]["open"]] == ["a"]
