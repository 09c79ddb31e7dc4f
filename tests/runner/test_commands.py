"""Plain commands: their metrics, slicing, preparations and suspension."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
from scripted import (
    by_label,
    configure,
    is_gone,
    pids_in,
    reading,
    shell,
    spawn,
    wait_for,
    write_values,
)

from steadybench.runner.process.child import Child

HOLD = "import os; held = b'x' * int(os.environ['MIB']) * 2**20"
COUNT = "i=0; while [ $i -lt $N ]; do i=$((i + 1)); done"


def wall(name, *command, **keys):
    return {"name": name, "command": list(command)} | keys


def rows_of(cli, *flags):
    return by_label(cli("ab", "--format", "json", *flags).json["rows"])


def test_a_peak_memory_that_doubles_is_a_regression_however_small(cli):
    configure(wall("a", sys.executable, "-S", "-c", HOLD, metrics=["median", "max_rss"]))
    flags = "--base-env", "MIB=2", "--new-env", "MIB=12", "--max-pairs", 5, "--method", "alternate"
    row = rows_of(cli, *flags)["a [max_rss]"]
    assert (row["verdict"], row["unit"]) == ("regressed", "MiB")
    assert row["new"] - row["base"] == pytest.approx(10, abs=1)


def test_a_weighed_command_fails_like_any_other(cli):
    weighed = {"metrics": ["median", "max_rss"]}
    configure(wall("bad", "sh", "-c", "echo why; exit 4", **weighed), wall("no", "./no", **weighed))
    results = by_label(cli("run", "--format", "json").json["results"])
    assert (results["bad"]["exit_code"], results["bad"]["output"]) == (4, "why")
    assert results["no"]["reason"].startswith("cannot start ./no")


def test_metrics_of_single_values_are_statistics_of_the_launches(cli):
    write_values("values", 10, 10, 40, 10, 10)
    configure(reading("a", "values", metrics=["median", "mean", "max"]))
    results = cli("run", "--iterations", 5, "--format", "json").json["results"]
    assert {one["label"]: one["value"] for one in results} == {
        "a": 10,
        "a [mean]": 16,
        "a [max]": 40,
    }


def test_a_percentile_of_too_few_launches_is_not_unchanged(cli):
    configure(shell("a", "echo time: 5 ms", metrics=["median", "p99"]))
    rows = rows_of(cli)
    assert (rows["a"]["verdict"], rows["a [p99]"]["verdict"]) == ("unchanged", "inconclusive")
    assert "--max-pairs 100" in rows["a [p99]"]["notes"][0]


def test_a_value_beyond_its_limit_has_regressed_on_both_sides_alike(cli):
    configure(shell("a", "echo time: 5 ms", limit="4000 us"))
    assert rows_of(cli)["a"]["verdict"] == "regressed"


@pytest.mark.parametrize("command", [["ab", "--max-pairs", 7], ["run", "--reference", "pinned"]])
def test_sides_never_overlap_unless_that_is_asked_for(cli, command):
    script = f"echo begin >> log; N=$(($(wc -l < log) % 3 + 1))0000; {COUNT}; echo end >> log"
    configure(wall("a", "sh", "-c", script), more="[variant.pinned]\nenv = { OLD = '1' }")
    cli(*command, "--iterations", 7, "--budget", 1)
    log = Path("log").read_text().split()
    assert len(log) >= 4
    assert log == ["begin", "end"] * (len(log) // 2)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (wall("a", "true", slice=False), "slice = false"),
        (shell("a", "true", output="out.txt"), "the same `output` file"),
        (wall("a", "true", format="serve"), "in slices already"),
    ],
)
def test_slicing_is_refused_where_it_cannot_apply(cli, entry, words):
    configure(entry)
    outcome = cli("ab", "--method", "sliced")
    assert (outcome.code, words in outcome.err) == (2, True)


def test_sides_that_name_one_output_file_differently_are_not_sliced(cli):
    sides = "".join(
        f"[variant.{v}]\nvars = {{ d = '{d}' }}\n" for v, d in [("x", "."), ("y", "./.")]
    )
    configure(shell("a", "echo time: 1 ms > out", output="{d}/out", slice=True), more=sides)
    assert rows_of(cli, "--base", "x", "--new", "y")["a"]["method"] == "alternate"


@pytest.mark.parametrize(("keys", "asked"), [({"slice": True}, []), ({}, ["--method", "sliced"])])
def test_a_cpu_bound_command_is_sliced_on_request(cli, keys, asked):
    configure(wall("a", "sh", "-c", COUNT, **keys))
    flags = "--base-env", "N=30000", "--new-env", "N=60000", "--max-pairs", 5, *asked
    found = cli("ab", "--format", "json", *flags).json
    [row], [result] = found["rows"], found["results"]
    assert (row["method"], row["pairs"], len(result["samples"])) == ("sliced", 5, 5)
    assert row["change"] > 0.3


def test_a_sliced_command_whose_end_is_noticed_late_has_not_waited(cli, monkeypatch):
    await_end = Child._await_end

    def late(child, writer):
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        time.sleep(0.2)
        await_end(child, writer)

    monkeypatch.setattr(Child, "_await_end", late)
    configure(wall("a", "sh", "-c", COUNT, slice=True, env={"N": "30000"}))
    assert rows_of(cli, "--max-pairs", 3)["a"]["method"] == "sliced"


def test_a_command_that_waits_is_never_sliced(cli):
    configure(wall("a", "sleep", "0.03", slice=True))
    row = rows_of(cli, "--max-pairs", 5)["a"]
    assert (row["method"], row["base"] >= 0.03) == ("alternate", True)
    assert any(note.startswith("not sliced") for note in row["notes"])


def test_commands_that_cannot_run_side_by_side_go_back_to_alternating(cli):
    script = f"set -C; echo > held || exit 9; {COUNT}; rm held"
    configure(wall("a", "sh", "-c", script, slice=True, env={"N": "30000"}))
    outcome = cli("ab", "--format", "json", "--max-pairs", 5)
    [row] = outcome.json["rows"]
    assert (row["method"], row["pairs"], outcome.code < 3) == ("alternate", 5, True)


def test_a_server_that_prepare_starts_lives_until_its_benchmark_ends(cli):
    server = "(seq 100000; touch ready; exec sleep 300) & echo $! > server"
    waiting = "until [ -e ready ]; do sleep 0.01; done"
    configure(
        shell("a", f"{waiting}; kill -0 $(cat server) && echo time: 1 ms", timeout=20)
        | {"prepare": [["sh", "-c", server]]},
        shell("b", "grep -sq sleeping /proc/$(cat server)/status || echo time: 1 ms"),
    )
    assert cli("run").code == 0
    assert all(map(is_gone, pids_in("server")))


def test_each_benchmark_meets_only_the_server_of_its_own_preparation(cli):
    server = "sleep 300 & echo $! {n} >> servers"
    script = """while read pid n; do
        grep -sq 'State:.[RSD]' /proc/$pid/status && sum=$((sum + n))
    done < servers; echo time: $sum ms"""
    configure(shell("a {n}", script, matrix={"n": [1, 10]}, prepare=[["sh", "-c", server]]))
    results = cli("ab", "--max-pairs", 3, "--format", "json").json["results"]
    assert [one["samples"] for one in results] == [[1] * 3, [10] * 3]


@pytest.mark.parametrize("command", [["run"], ["ab", "--max-pairs", "1"]])
def test_a_launch_during_which_we_were_suspended_is_repeated(command):
    first = "echo $$ >> launches; [ $(wc -l < launches) != 1 ] || exec sleep 300"
    configure(wall("a", "sh", "-c", first, timeout=0.5))
    process = spawn(*command, "--no-save", "--format", "json")
    wait_for(Path("launches").exists)
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.6)
    process.send_signal(signal.SIGCONT)
    assert '"status": "failed"' not in process.communicate()[0]
    assert process.returncode == 0


def test_a_runs_budget_goes_to_what_is_unsettled(cli):
    write_values("values", *[10, 12] * 500)
    configure(shell("steady", "echo time: 5 ms"), reading("noisy", "values"))
    results = by_label(cli("run", "--budget", 60, "--format", "json").json["results"])
    assert len(results["steady"]["samples"]) == 3
    assert (len(results["noisy"]["samples"]) > 15, "settled" in results["noisy"]) == (True, False)


def built(name, time, **keys):
    build = f"printf '#!/bin/sh\\necho time: %s ms' {time} > program; chmod +x program"
    return shell(name, "", prepare=[["sh", "-c", build]], **keys) | {"command": "./program"}


def test_benchmarks_that_build_one_program_differently_each_run_their_own(cli):
    configure(built("a {n}", "{n}", matrix={"n": [1, 1000]}))
    rows = rows_of(cli, "--max-pairs", 5)
    assert (rows["a 1"]["base"], rows["a 1000"]["base"]) == (1, 1000)


def test_a_crash_in_slices_fails_the_benchmark(cli):
    script = f"echo >> launches; {COUNT}; [ $(wc -l < launches) -lt 10 ] || kill -SEGV $$"
    configure(wall("a", "sh", "-c", script, slice=True, env={"N": "30000"}))
    row = rows_of(cli, "--max-pairs", 5)["a"]
    assert (row["verdict"], "killed by SIGSEGV" in row["notes"]) == ("failed", True)


def test_a_plain_command_that_stays_undecided_is_told_of_slicing(cli):
    configure(wall("a", "true"), wall("b", "true", slice=False), shell("c", "echo time: $$ ms"))
    rows = rows_of(cli, "--max-pairs", 20, "--threshold", 1e-9)
    told = [label for label, row in rows.items() if "--method sliced" in " ".join(row["notes"])]
    assert told == (["a"] if rows["a"]["verdict"] == "inconclusive" else [])
