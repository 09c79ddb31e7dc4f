"""A release that measures in another way blames no commit for it."""

from pathlib import Path

import pytest
from builders import result, run

from steadybench.judge.changes.find import find_changes
from steadybench.judge.history.compare import compare
from steadybench.judge.identity import other_settings
from steadybench.model.comparison import WINDOW
from steadybench.model.method_settings import FORMER_METHOD, METHOD_REVISION
from steadybench.model.result import Result
from steadybench.store.folder import Store

EARLIER = {"seconds": 0.3}
IMPORTED = {}


def today(**settings):
    return {"seconds": 0.3, "method_revision": METHOD_REVISION, "settings": settings}


def history(*stretches):
    nights = [(value, fields) for days, value, fields in stretches for _ in range(days)]
    return [
        run(result("case", value * (1 + (day % 3 - 1) * 0.0007), **fields), day=day)
        for day, (value, fields) in enumerate(nights)
    ]


def last_row(*stretches):
    *base, new = history(*stretches)
    return compare(base, new).rows[0]


@pytest.mark.parametrize("name", FORMER_METHOD)
def test_the_first_run_after_an_upgrade_is_incomparable_and_says_why(name):
    row = last_row((10, 100, EARLIER), (1, 200, today(**{name: "other"})))
    assert (row.verdict, row.starts_anew, row.is_open) == ("incomparable", True, False)
    assert f"{name} {FORMER_METHOD[name]} → other" in row.notes[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (EARLIER, today(collector="off")),
        (EARLIER, today()),
        (EARLIER, today(clock="device", cold_l2="true")),
        (IMPORTED, today(output="pipe", cpus="all")),
        # As when a commit adds a second case to a program, and makes the first one slower.
        (today(), today(process="own")),
        (today(process="own"), today()),
    ],
)
def test_a_history_goes_on_where_the_method_made_no_difference(old, new):
    assert last_row((10, 100, old), (1, 200, new)).verdict == "regressed"


def test_the_way_out_returns_to_the_old_history():
    on, off = today(collector="on"), today(collector="off")
    row = last_row((10, 100, EARLIER), (2, 200, on), (1, 100, off))
    assert (row.verdict, row.is_open) == ("unchanged", False)


def test_a_setting_that_the_user_changed_is_no_upgrade():
    row = last_row((10, 100, today(collector="on")), (1, 50, today(collector="off")))
    assert (row.verdict, row.starts_anew) == ("incomparable", False)


@pytest.mark.parametrize("days", [1, 2, 3, 8, 40])
@pytest.mark.parametrize("level", [50, 103, 200])
@pytest.mark.parametrize("pin", [{}, {"reference_value": 80.0, "reference_line": "a"}])
def test_an_upgrade_is_no_step_creep_or_drift(days, level, pin):
    runs = history((12, 100, EARLIER | pin), (days, level, today(collector="on") | pin))
    assert not find_changes(runs).events
    assert not find_changes(runs, since=runs[5]).events


def test_regressions_on_both_sides_of_an_upgrade_are_found():
    new = today(collector="on")
    runs = history((8, 100, EARLIER), (8, 120, EARLIER), (8, 60, new), (8, 66, new))
    changes = find_changes(runs).changes
    assert [(c.after.run_id, c.open) for c in changes] == [("day8", True), ("day24", True)]
    assert changes[0].remaining == pytest.approx(0.32, abs=0.01)


def test_a_sweep_that_lost_a_member_at_the_upgrade_misses_it():
    base = [run(result("sum n=1", 1, sweep="sum", **EARLIER, settings={"clock": "host"}))]
    new = run(result("sum n=2", 1, sweep="sum", **today(collector="on")), day=1)
    assert [row.verdict for row in compare(base, new).rows] == ["new", "missing"]


@pytest.mark.parametrize("days", [6, WINDOW + 5])
def test_no_command_fails_or_blames_a_commit(cli, days):
    store = Store(Path("results"))
    for one in history((days, 100, EARLIER), (1, 200, today(collector="on"))):
        store.save(one)
    for _ in ("afresh", "from the cache"):
        compared = cli("compare", "main", "main", "--results-dir", "results")
        assert compared.code == 0
        assert "collector off → on" in " ".join(compared.out.split())
        assert "another release" in cli("status", "main", "--results-dir", "results").out
        assert "No changes found" in cli("changes", "main", "--results-dir", "results").out
    assert cli(
        "compare", "main", "main", "--results-dir", "results", "--fail-on", "incomparable"
    ).code


def test_counts_by_cachegrind_are_not_compared_with_callgrinds():
    count = {"suite": "s", "label": "b", "value": 1.0, "evidence": {"counted_by": "valgrind"}}
    old = Result(**count, method_revision=1)  # that release stored no seconds with a count
    new = Result(**count, **today(counter="callgrind"))
    assert other_settings(old, new) == {"counter": ("cachegrind", "callgrind")}
