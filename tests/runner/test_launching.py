import os
import time

import psutil
import pytest
from scripted import by_label, configure, is_gone, pids_in, shell, wait_for

from steadybench.runner.process import child
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.process.output_capture import Capture
from steadybench.runner.sampling.cpu_load import CpuLoad


def launch(script, timeout=60, cpus=(), **keys):
    with Launcher(cpus) as launcher:
        return launcher.run(["sh", "-c", script], env=os.environ, timeout=timeout, **keys)


def test_a_timeout_ends_the_whole_group_and_the_run_goes_on(cli):
    script = "sleep 300 & echo $! >> pids; echo $$ >> pids; exec sleep 300"
    configure(shell("hangs", script, timeout=1), shell("next", "echo time: 5 ms"))
    outcome = cli("run", "--format", "json")
    results = by_label(outcome.json["results"])
    assert outcome.code == 3
    assert results["hangs"]["reason"] == "timeout after 1 s"
    assert results["next"]["value"] == 5
    assert len(pids_in("pids")) == 2
    wait_for(lambda: all(map(is_gone, pids_in("pids"))), 5)


def test_large_output_on_both_streams_does_not_block(cli):
    configure(shell("loud", 'seq 500000 >&2; seq 500000; echo "time: 5 ms"'))
    outcome = cli("run", "--format", "json", "--iterations", 1)
    assert (outcome.code, outcome.json["results"][0]["value"]) == (0, 5)


def test_a_program_that_prints_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(child, "MOST_PRINTED", 2**20)
    finished = launch("yes")
    assert finished.problem.startswith("stopped after printing more than")
    assert not finished.timed_out


def test_of_too_much_output_only_whole_lines_at_both_ends_are_kept():
    capture = Capture(40)
    for number in range(1000, 2000):
        capture.add(b"n%d\n" % number)
    assert capture.cut
    assert capture.text().split() == ["n1000", "n1001", "n1002", "n1998", "n1999"]


def test_a_background_process_neither_delays_the_result_nor_survives():
    finished = launch("sleep 300 & echo $!; setsid sleep 300 & echo $!")
    assert finished.problem is None
    wait_for(lambda: all(is_gone(int(pid)) for pid in finished.stdout.split()), 5)


def test_children_are_pinned_and_the_runner_is_not():
    allowed = os.sched_getaffinity(0)
    finished = launch("grep Cpus_allowed_list /proc/self/status", cpus=[max(allowed)])
    assert finished.stdout.split()[-1] == str(max(allowed))
    assert os.sched_getaffinity(0) == allowed


@pytest.mark.parametrize(
    ("script", "problem", "code"),
    [
        ("echo why >&2; exit 7", "exit status 7", 7),
        ("echo why; kill -SEGV $$", "killed by SIGSEGV", -11),
    ],
)
def test_a_failure_keeps_its_cause_and_the_end_of_its_output(script, problem, code):
    finished = launch(script)
    assert (finished.problem, finished.exit_code, finished.tail) == (problem, code, "why")


def test_what_cannot_start_is_a_failure_that_names_it(cli):
    configure(
        {"name": "absent", "command": ["./nothing"]},
        {"name": "lost", "command": ["true"], "cwd": "gone"},
    )
    outcome = cli("run", "--format", "json")
    results = by_label(outcome.json["results"])
    assert outcome.code == 3
    assert "./nothing: No such file" in results["absent"]["reason"]
    assert "gone" in results["lost"]["reason"]


def test_frozen_time_does_not_count_and_a_frozen_child_dies_with_the_launcher():
    with Launcher() as launcher:
        sleeper = launcher.start(["sleep", "300"], env=os.environ)
        sleeper.freeze()
        before = sleeper.seconds
        time.sleep(0.02)
        assert sleeper.seconds == before
    assert is_gone(sleeper.pid)


def test_a_child_that_is_woken_after_its_partner_keeps_its_cpus():
    allowed = os.sched_getaffinity(0)
    with Launcher() as launcher:
        one, other = (launcher.start(["sleep", "300"], env=os.environ) for _ in range(2))
        one.freeze()
        one.thaw_after(other)
        assert os.sched_getaffinity(one.pid) == allowed
        wait_for(lambda: psutil.Process(one.pid).status() == psutil.STATUS_SLEEPING, 5)


@pytest.mark.parametrize(("ticks", "noted"), [(600, "other processes took 50%"), (150, None)])
def test_other_processes_on_the_benchmarks_cpus_get_a_note(tmp_path, monkeypatch, ticks, noted):
    stat, times = tmp_path / "stat", iter([(0, 0, 0, 0, 100), (0, 0, 1, 0, 110)])
    monkeypatch.setattr(os, "times", lambda: os.times_result(next(times)))
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    monkeypatch.setattr("steadybench.runner.sampling.cpu_load.online_cpus", lambda: [0, 2])
    rest = " 0" * 9
    stat.write_text(f"cpu 0{rest}\ncpu0 0{rest}\ncpu2 0{rest}\n")
    crowding = CpuLoad([2])
    stat.write_text(f"cpu 0{rest}\ncpu0 999{rest}\ncpu2 {ticks}{rest}\n")
    note = crowding.note()
    assert (note and note[:24]) == noted
