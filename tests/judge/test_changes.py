import json
import tarfile

import pytest
from builders import START, result, run
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from steadybench import InputError, find_changes, from_upstream
from steadybench.judge.changes.find import fit_of
from steadybench.model.benchmark import Info
from steadybench.model.change import Acceptance

pytestmark = pytest.mark.filterwarnings("error")


def history(name="main", **series):
    """A run a day. A value of None is a gap."""
    return [
        run(
            *(result(k, v) for k, v in zip(series, values, strict=True) if v is not None),
            day=day,
            name=name,
        )
        for day, values in enumerate(zip(*series.values(), strict=True))
    ]


def from_day(day, runs, **fields):
    return runs[:day] + [structs.replace(one, **fields) for one in runs[day:]]


def labels(changes):
    return [[change.label for change in event.changes] for event in changes.events]


STEP = [10] * 10 + [12] * 10


def test_a_step_has_its_commits_and_what_else_changed():
    runs = from_day(10, from_day(0, history(a=STEP), driver="1.0"), driver="2.0")
    (change,) = find_changes(runs).to_json()["changes"]
    assert (change["before"]["commit"], change["after"]["commit"]) == ("0000009", "0000010")
    assert (change["verdict"], change["change"]) == ("regressed", pytest.approx(0.2))
    assert (change["name"], change["cause"]) == ("main", "driver 1.0 → 2.0")


def test_new_arguments_are_a_cause():
    runs = [
        run(result("a", v, command=("p", "-q", "-n", str(v))), day=d) for d, v in enumerate(STEP)
    ]
    assert find_changes(runs).events[0].cause == "arguments -n 10 → -n 12"


def test_a_new_unit_is_no_step():
    runs = history(a=[1500] * 10) + [run(result("a", 1.5, "ms"), day=d) for d in range(10, 20)]
    assert find_changes(runs).events == ()


def test_machines_side_by_side_stay_apart_but_a_successor_continues_the_line():
    runs = history(a=[10, 20] * 10)
    mixed = [structs.replace(one, machine="xy"[day % 2]) for day, one in enumerate(runs)]
    assert find_changes(mixed).events == ()
    (event,) = find_changes(from_day(10, history(a=STEP), machine="new")).events
    assert event.cause == "host rig → new"


def test_steps_that_coincide_are_one_event_even_across_a_gap():
    gap = [10] * 8 + [None] * 4 + [13] * 8
    changes = find_changes(history(a=STEP, alone=[10] * 14 + [14] * 6, gap=gap))
    assert labels(changes) == [["gap", "a"], ["alone"]]
    assert changes.events[0].after.commit == "0000010"
    assert changes.changes[0].after.commit == "0000012"


def test_an_events_id_survives_growth_and_filters():
    runs = history(a=STEP + [12] * 200, b=[10] * 10 + [None] + [15] * 209)
    found = [find_changes(runs[:20]), find_changes(runs), find_changes(runs, pattern="b")]
    assert len({changes.events[0].id for changes in found}) == 1
    assert labels(found[2]) == [["b"]]


def test_a_step_that_was_undone_is_not_open():
    changes = find_changes(history(a=STEP + [10] * 10)).changes
    assert {c.verdict: c.open for c in changes} == {"regressed": False, "improved": True}


def test_an_acceptance_covers_only_its_benchmarks_and_follows_a_step_that_moves():
    runs = history(a=STEP, b=STEP)
    word = Acceptance(
        name="main", at=runs[11].date, benchmarks=(("suite", "a"),), note="known", date=START
    )
    changes = find_changes(runs, acceptances=[word]).changes
    assert {c.label: (c.accepted, c.open) for c in changes} == {
        "a": ("known", False),
        "b": (None, True),
    }


def test_drift_is_the_whole_change_since_the_pin():
    ramp = [100 * 1.002**day for day in range(60)]
    stepped, early = [10] * 40 + [12] * 20, [10] * 6 + [12] * 54
    runs = history(ramp=ramp, flat=[10] * 60, stepped=stepped, early=early)
    changes = find_changes(runs, since=runs[10])
    (drift,) = changes.events[0].changes
    assert (drift.kind, drift.label, drift.verdict) == ("drift", "ramp", "regressed")
    assert (drift.before.commit, drift.change) == ("0000010", pytest.approx(0.103, abs=0.005))
    assert {change.label for change in changes.changes} - {"ramp"} == {"stepped"}


def test_the_pin_may_have_a_name_of_its_own_but_not_a_machine():
    runs, release = history(a=[12] * 10), run(result("a", 0.01, "ms"), day=-1, name="v1")
    (drift,) = find_changes(runs, since=release).changes
    assert drift.change == pytest.approx(0.2)
    with pytest.raises(InputError, match="from other, but the later runs are from rig"):
        find_changes(runs, since=structs.replace(release, machine="other"))


def test_bands_follow_the_steps():
    (parts,) = fit_of(history(a=[v + 0.1 * (-1) ** d for d, v in enumerate(STEP)])).parts
    assert [part.level for part in parts] == pytest.approx([10, 12])
    assert all(
        low < level - 0.1 < level + 0.1 < high for level, low, high in (p.band for p in parts)
    )


def test_no_runs_have_no_changes():
    assert find_changes([]).to_json() == {"changes": [], "events": []}


EXTREME = st.sampled_from([0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, 1.7e308, -1.7e308])


@given(st.lists(st.tuples(EXTREME, st.integers(1, 7)), min_size=2, max_size=5))
def test_any_finite_values_give_strict_json(stretches):
    runs = history(a=[value for value, length in stretches for _ in range(length)])
    for since in (None, runs[0]):
        document = find_changes(runs, since=since).to_json()
        assert json.loads(json.dumps(document, allow_nan=False)) == document


def test_the_newest_change_is_listed_after_a_pin_too():
    runs = history(a=[22] * 20 + [998])
    (change,) = (c for c in find_changes(runs, since=runs[5]).changes if c.kind == "step")
    assert (change.after.value, change.unconfirmed, change.open) == (998, True, True)


@pytest.fixture(scope="module")
def real(shared):
    with tarfile.open(shared / "history" / "upstream-results.tar.xz") as archive:
        files = (archive.extractfile(m) for m in archive if "/Baseline_PVC_L0v2_" in m.name)
        runs = [from_upstream(json.load(file)) for file in files]
    return sorted(runs, key=lambda one: one.date)


def test_the_real_history_has_its_last_steps_open_and_none_under_the_threshold(real):
    changes = find_changes(real, since=real[-20]).changes
    found = {(c.label, f"{c.after.date:%m-%d}"): c for c in changes if c.kind == "step"}
    assert all(found[f"Velocity-Bench {name}", "07-30"].open for name in ("svm", "dl-cifar"))
    assert min(abs(change.change) for change in find_changes(real).changes) > 0.02


def test_the_driver_updates_of_the_real_history(real):
    top = {f"{event.after.date:%m-%d}": event for event in find_changes(real).events[:5]}
    assert len(top["04-25"].changes) > 40
    assert top["04-25"].cause == "driver 25.09.32961.8 → 25.13.33276.18"
    label = "api_overhead_benchmark_syclpreview SubmitKernel out of order not using events"
    (step,) = (change for change in top["06-27"].changes if change.label == label)
    assert (round(step.before.value, 1), round(step.after.value, 1)) == (17.3, 19.5)
    assert (step.before.commit, step.after.commit) == ("a0062cf99", "858fd156d3")
    assert step.cause == "driver 25.22.33944.4 → 25.22.33944.8"


@pytest.mark.parametrize(
    ("old", "new", "is_cause"),
    [
        ("a" * 40, "b" * 40, True),
        ("v1.2", "v1.3", True),
        ("v1.2", "v1.2.1", True),
        ("0a1b2c3", "0a1b2c3d4e", False),
    ],
)
def test_another_suite_version_is_a_cause(old, new, is_cause):
    runs = [
        run(result("a", value, info=Info(suite_version=old if day < 10 else new)), day=day)
        for day, value in enumerate(STEP)
    ]
    assert find_changes(runs).events[0].cause.startswith("suite version") == is_cause
