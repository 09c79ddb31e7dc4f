"""The ways of saving work when a whole history is judged change no row."""

import random

import pytest
from builders import failed, result, run, steady

from steadybench.judge.changes.find import changes_in, fit_of
from steadybench.judge.changes.unconfirmed import Focus
from steadybench.judge.history.baseline import STRICT
from steadybench.judge.history.compare import compare, compared
from steadybench.judge.history.window import Window
from steadybench.model.change import Acceptance, Changes
from steadybench.model.run import Commit

THRESHOLD, LENGTH = 0.02, 12


def eventful(seed, days=30):
    """Steps, reruns, gaps and failures, and other labels, units, arguments and machines."""
    dice, levels, runs, commit = random.Random(seed), dict.fromkeys("abcdef", 10.0), [], 0
    for day in range(days):
        commit += dice.random() < 0.6
        results = []
        for label in levels:
            levels[label] *= dice.choice([1.3, 0.8, *[1] * 14])
            value = levels[label] * dice.gauss(1, 0.005)
            one = result(label, value, stddev=value * dice.random() / 50)
            if label == "a" and dice.random() < 0.5:
                one = result("renamed", value, former_labels=("a",))
            elif label == "b" and day > 15:
                one = result(label, value * 1000, "ns")
            elif label == "c":
                one = result(label, value, command=("run", f"--size={day // 9}"))
            elif label == "d":
                one = result(label, value, mean=value * (1.01 + (day > 17) / 3))
            results += dice.choice([[], [failed(one.label)], *[[one]] * 20])
        machine = "rig" if day < 22 else "next"
        runs.append(run(*results, day=day, machine=machine, commit=Commit(hash=f"{commit:07}")))
    return runs


@pytest.mark.parametrize("seed", range(4))
def test_a_window_that_has_been_elsewhere_gives_the_rows_of_a_new_one(seed):
    runs, window = eventful(seed), Window()
    for at in [*range(1, len(runs)), 20, 20, 3, 25, 27]:
        base, new = runs[:at], runs[at]
        slid = compared(base, new, THRESHOLD, "auto", LENGTH, STRICT, (), Changes(), window)
        assert slid == compare(base, new, window=LENGTH, changes=Changes())


@pytest.mark.parametrize("seed", range(4))
def test_a_focus_loses_no_step_that_begins_in_its_runs(seed):
    runs, seen = eventful(seed), 0
    for end in range(6, len(runs)):
        fit = fit_of(runs[:end])
        whole = changes_in(fit, THRESHOLD, (), STRICT)
        for one in fit.runs[-4:]:
            focused = changes_in(fit, THRESHOLD, (), STRICT, focus=Focus({id(one)}))
            assert steps_at(one, focused) == steps_at(one, whole)
            seen += len(steps_at(one, whole))
    assert seen > 10


def test_a_reruns_step_is_accepted_by_what_was_said_of_the_run_before():
    base = steady("a", 10)
    rerun = run(result("a", 13), day=10, commit=base[-1].commit)
    said = Acceptance(
        name="main", at=base[-1].date, benchmarks=(("suite", "a"),), note="ok", date=rerun.date
    )
    assert [row.outcome for row in compare(base, rerun, acceptances=[said]).rows] == ["accepted"]


def steps_at(one, changes):
    steps = (c for c in changes.changes if c.kind == "step" and c.after.run_id == one.id)
    return {(c.key, c.before, c.after, c.open, c.remaining, c.of_mean) for c in steps}
