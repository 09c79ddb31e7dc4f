import json
import signal
from pathlib import Path

import psutil
import pytest
from scripted import (
    by_label,
    configure,
    is_gone,
    pids_in,
    reading,
    serving,
    shell,
    spawn,
    wait_for,
    write_values,
)

from steadybench.runner.serving import pace
from steadybench.tasks.measure.ab_stop_rule import AbOptions

SCALED = "echo time: ${MS:-10} ms"


def ab(cli, *flags):
    outcome = cli("ab", "--format", "json", *flags)
    return outcome.code, by_label(outcome.json["rows"])


def test_a_serving_program_is_measured_in_lockstep_and_stops_when_settled(cli):
    configure(serving("s", {"a": 10, "b": {"value": 4}}))
    code, rows = ab(cli, "--new-env", "FACTOR=1.1")
    assert code == 1
    assert [(row["verdict"], row["method"]) for row in rows.values()] == [
        ("regressed", "lockstep"),
        ("unchanged", "lockstep"),
    ]
    assert rows["a"]["interval"][0] < rows["a"]["change"] == pytest.approx(0.1)
    assert rows["a"]["pairs"] < 6
    assert len(pids_in("starts")) == 2 * max(row["pairs"] for row in rows.values())
    assert all(map(is_gone, pids_in("starts")))


def test_the_sides_take_turns_with_equal_iterations_and_the_idle_one_is_stopped(cli, monkeypatch):
    monkeypatch.setattr(
        pace, "_warmup_slices", lambda *_: 0
    )  # on a busy machine turns start untimed
    script = """echo $$ > $SIDE.pid; echo '[{"label": "a", "unit": "us"}]'
    while read index n; do
        read _ _ state _ < /proc/$(cat $OTHER.pid)/stat; echo $SIDE $n $state >> turns; echo 5
    done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    sides = ["--base-env=SIDE=A", "--base-env=OTHER=B", "--new-env=SIDE=B", "--new-env=OTHER=A"]
    ab(cli, "--max-pairs", 1, *sides)
    turns = [line.split() for line in Path("turns").read_text().splitlines()]
    assert "".join(side for side, _, _ in turns[-12:]) == "ABBA" * 3
    assert len({iterations for _, iterations, _ in turns[-12:]}) == 1
    assert sum(state == "T" for _, _, state in turns) >= 0.9 * len(turns)


def test_other_programs_alternate_who_goes_first(cli):
    configure(shell("a", f"printf %s $MS >> order; {SCALED}"))
    code, rows = ab(cli, "--base-env", "MS=2", "--new-env", "MS=1")
    assert (code, rows["a"]["verdict"], rows["a"]["method"]) == (0, "improved", "alternate")
    assert Path("order").read_text().startswith("211221")


def test_slicing_from_outside_is_for_programs_that_ask_for_it(cli):
    configure(shell("a", f"sleep 0.02; {SCALED}", slice=True))
    code, rows = ab(cli, "--new-env", "MS=20")
    assert (code, rows["a"]["method"], rows["a"]["change"]) == (1, "sliced", pytest.approx(1))
    assert ab(cli, "--new-env", "MS=20", "--method", "alternate")[1]["a"]["method"] == "alternate"


def test_sides_that_do_not_fit_together_alternate_and_say_so(cli):
    configure(serving("s", {"a": 10, "b": 3}, env={"EXCLUSIVE": "1"}))
    code, rows = ab(cli, "--new-env", "FACTOR=2")
    assert (code, list(rows)) == (1, ["a", "b"])
    for row in rows.values():
        assert (row["verdict"], row["method"]) == ("regressed", "alternate")
        assert "fell back to alternating" in " ".join(row["notes"])


@pytest.mark.parametrize("method", ["auto", "alternate"])
def test_cases_are_matched_by_label_and_a_fault_costs_one_case(cli, method):
    configure(serving("s", {"gone": 1, "breaks": 2, "same": 3000, "lacks": 4}))
    cases = {"same": 3, "added": 5, "breaks": "crash", "lacks": {"skip": "no fp64"}}
    code, rows = ab(
        cli, "--new-env", f"CASES={json.dumps(cases)}", "--new-env", "UNIT=ms", "--method", method
    )
    assert code == 3
    assert {label: row["verdict"] for label, row in rows.items()} == {
        "same": "unchanged",
        "added": "new",
        "breaks": "failed",
        "lacks": "skipped",
        "gone": "missing",
    }


@pytest.mark.parametrize("side", ["--base-env", "--new-env"])
def test_a_side_that_cannot_start_fails_each_case(cli, side):
    configure(serving("s", {"a": 1, "b": 2}))
    code, rows = ab(cli, side, "CASES=not json")
    assert (code, {label: row["verdict"] for label, row in rows.items()}) == (
        3,
        {"a": "failed", "b": "failed"},
    )


def test_a_crash_in_a_later_pair_is_a_failure(cli):
    script = """echo >> $SIDE; [ $SIDE = new ] && [ $(wc -l < new) = 2 ] && exit 5
    echo '[{"label": "a", "unit": "us"}, {"label": "b", "unit": "us"}]'
    while read x; do echo 5; done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    code, rows = ab(cli, "--base-env", "SIDE=base", "--new-env", "SIDE=new")
    assert (code, {label: row["verdict"] for label, row in rows.items()}) == (
        3,
        {"a": "failed", "b": "failed"},
    )


def test_time_goes_to_the_undecided(cli):
    write_values("values", *[10, 11, 14, 9, 8, 12, 13, 10, 11] * 3)
    configure(shell("steady", SCALED), reading("noisy", "values"))
    _, rows = ab(cli, "--max-pairs", 9)
    assert rows["steady"]["pairs"] < rows["noisy"]["pairs"] == 9


@pytest.mark.parametrize(
    ("threshold", "most"), [(0.05, 20), (0.02, 20), (0.01, 80), (1e-200, 2000), (0, 2000)]
)
def test_a_finer_threshold_allows_more_quick_pairs(threshold, most):
    limits = AbOptions().limits(least=1, finest_threshold=threshold)
    assert (limits.most, limits.most_if_quick) == (20, most)


def test_a_spent_budget_leaves_rows_inconclusive_and_says_what_would_settle_them(cli):
    configure(shell("a", SCALED), shell("b", SCALED))
    code, rows = ab(cli, "--new-env", "MS=20", "--budget", 1e-6, "--fail-on", "inconclusive")
    assert (code, [row["verdict"] for row in rows.values()]) == (1, ["inconclusive"] * 2)
    assert "--budget" in rows["a"]["notes"][0]


def test_a_mean_that_regressed_is_a_regression(cli):
    configure(serving("s", {"a": {"value": 10, "mean": 10}}))
    code, rows = ab(cli, "--new-env", 'CASES={"a": {"value": 10, "mean": 15}}')
    assert (code, rows["a"]["verdict"]) == (1, "regressed")
    assert "its mean moved by +50.0%" in " ".join(rows["a"]["notes"])


def test_it_is_stored_as_a_comparison_that_show_prints_again(cli):
    configure(shell("a", SCALED), more='[variant.slow]\nenv = { MS = "20" }')
    first = cli("ab", "--new", "slow", "--save", "trial", "--format", "json").json
    assert first["differences"] == ["MS: (none) → 20"]
    assert cli("show", "trial", "--format", "json").json == first
    [file] = Path(".steadybench").rglob("*.json")
    assert cli("show", file, "--format", "json").json == first
    assert cli("compare", "trial", "trial").code == 2


def test_it_records_other_programs_and_warns_if_nothing_differs(cli):
    for folder, value in (("old", 1), ("new", 2)):
        Path(folder).mkdir()
        Path(folder, "bench").write_text(f"#!/bin/sh\necho time: {value} ms\n")
        Path(folder, "bench").chmod(0o755)
    configure(shell("a", "") | {"command": ["bench"]})
    sides = [
        f"--{flag}-env=PATH={Path(folder).absolute()}"
        for flag, folder in (("base", "old"), ("new", "new"))
    ]
    outcome = cli("ab", *sides, "--format", "json")
    assert outcome.json["differences"][-1].startswith("program bench: sha256 ")
    assert "nothing differs" not in outcome.err
    assert "nothing differs" in cli("ab", "--env", sides[0].partition("=")[2]).err


@pytest.mark.parametrize("keys", [{}, {"slice": True}, {"format": "serve", "slice": False}])
def test_lockstep_is_refused_where_it_would_mislead(cli, keys):
    configure({"name": "whole", "command": ["true"]} | keys)
    outcome = cli("ab", "--method", "lockstep")
    assert (outcome.code, "'whole'" in outcome.err) == (2, True)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_stopped_or_running(ending):
    configure(serving("s", {"a": "hang"}))
    process = spawn("ab", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: any(psutil.Process(pid).status() == "stopped" for pid in pids_in("starts")))
    children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    process.send_signal(ending)
    assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: all(map(is_gone, children)), 10)


def test_calibrate_counts_false_alarms_and_tells_the_resolution(cli):
    write_values("values", *[10, 11, 14, 9, 8, 12, 13, 10, 11] * 5)
    configure(shell("steady", SCALED), reading("noisy", "values"))
    found = cli("calibrate", "--tries", 2, "--max-pairs", 7, "--format", "json").json
    assert (found["verdicts"], found["false_alarm_rate"]) == (4, 0)
    resolution = {entry["label"]: entry["resolution"] for entry in found["benchmarks"]}
    assert resolution["steady"] == pytest.approx(0.02)
    assert resolution["noisy"] > 0.2
    biased = cli("calibrate", "--tries", 2, "--filter", "steady", "--new-env", "MS=11")
    assert biased.out.startswith("2 false alarms in 2 verdicts")


def test_calibrate_reports_failures(cli):
    configure(shell("bad", "exit 1"))
    outcome = cli("calibrate", "--tries", 1)
    assert (outcome.code, "exit status 1" in outcome.out) == (3, True)
