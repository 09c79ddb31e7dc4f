"""Slurm's split and join, with jobs that run in this process; and its queue, as squeue tells it."""

import os
import pickle
from pathlib import Path

import pytest
from scripted import configure, shell
from scripted_suites import script

from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.tasks.cluster import slurm, slurm_queue
from steadybench.tasks.cluster.slurm_jobs import JobEnd, SlurmOptions

ON_SLURM = ("--executor", "slurm", "--slurm-jobs", 2, "--format", "json")


@pytest.fixture
def lost(monkeypatch):
    """The numbers of the jobs that give nothing."""
    numbers = set()

    def run_jobs(calls, options, progress):
        return [
            JobEnd(str(number), f"node{number}", None, "it was lost")
            if number in numbers
            else JobEnd(str(number), f"node{number}", pickle.loads(pickle.dumps(call))(), None)
            for number, call in enumerate(calls, 1)
        ]

    monkeypatch.setattr(slurm, "run_jobs", run_jobs)
    monkeypatch.setattr(slurm, "_JobLog", Progress)
    variants = "".join(f"[variant.x{by}]\nenv.BY = {by}\n" for by in (1, 2, 3))
    copy = shell("copy {n}", "echo time: $(({n} * ${BY:-1})) ms", matrix={"n": [1, 2, 3]})
    configure(copy, more=variants)
    return numbers


def test_a_run_is_split_and_joined_and_a_lost_job_costs_only_its_share(cli, lost):
    results = cli("run", "--no-save", *ON_SLURM).json["results"]
    assert sorted((r["value"], r["host"]) for r in results) == [
        (1, "node1"),
        (2, "node2"),
        (3, "node1"),
    ]
    lost.add(2)
    outcome = cli("run", *ON_SLURM)
    failed = [(r["label"], r["reason"]) for r in outcome.json["results"] if r["status"] != "ok"]
    assert (outcome.code, failed) == (3, [("copy 2", "it was lost")])


def test_all_sides_of_a_benchmark_go_to_one_job(cli, lost):
    lost.add(2)
    outcome = cli("ab", "--new", "x2", "--new", "x3", "--max-pairs", 4, *ON_SLURM)
    assert [(r["variant"], r["label"], r["base"], r["new"]) for r in outcome.json["rows"]] == [
        (f"x{by}", f"copy {n}", *((None, None) if n == 2 else (n, n * by)))
        for by in (2, 3)
        for n in (1, 3, 2)
    ]
    assert outcome.code == 3


@pytest.mark.parametrize(
    ("lines", "ending", "cancelled"),
    [
        (
            ["PENDING||Priority", "PENDING||QOSMaxJobsPerUserLimit", "COMPLETED|n|None"],
            "completed",
            0,
        ),
        (["COMPLETING|n|None", "OUT_OF_MEMORY|n|None"], "out of memory", 0),
        (["PENDING||PartitionTimeLimit"], "it would never start (PartitionTimeLimit)", 1),
        (["RUNNING|n|None", "SUSPENDED|n|None"], "suspended", 1),
        (["RUNNING|n|None"], "no longer in the queue", 0),
    ],
)
def test_a_job_is_awaited_only_while_it_may_give_a_true_result(
    monkeypatch, lines, ending, cancelled
):
    Path("queue").write_text("".join(f"7|{line}\n" for line in lines))
    script("bin/squeue", "head -n 1 queue; sed -i 1d queue")
    script("bin/scancel", "touch cancelled")
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    monkeypatch.setattr(slurm_queue, "_LONGEST_POLL", 0)
    state, _ = slurm_queue.wait_for(["7"], Progress())["7"]
    assert (slurm_queue.in_words(state), Path("cancelled").exists()) == (ending, cancelled)


@pytest.mark.parametrize("option", ["output", "out", "clusters", "test-only"])
def test_options_that_would_lose_the_job_are_refused(option):
    with pytest.raises(InputError, match=f"cannot set {option}"):
        SlurmOptions(folder=Path(), sbatch={option: "x"})


def test_a_jobs_log_holds_no_secret(capsys):
    slurm._JobLog().warn("get --token abc123 failed")
    assert capsys.readouterr().out == "warning: get --token *** failed\n"


def test_a_lost_job_stores_no_secret(cli, lost):
    lost.add(2)
    outcome = cli("run", "--env", "HF_TOKEN=abc123", *ON_SLURM)
    [stored] = Path(".steadybench/runs").glob("*/*.json")
    assert '"HF_TOKEN":"***"' in stored.read_text()
    assert "abc123" not in stored.read_text() + outcome.out + outcome.err
