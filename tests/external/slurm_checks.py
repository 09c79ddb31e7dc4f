"""Checks against the real cluster that slurm.sh starts. `make test-slurm` runs them."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(
    "STEADYBENCH_TEST_DAEMONS" not in os.environ, reason="run these through `make test-slurm`"
)

STEADYBENCH = (sys.executable, "-m", "steadybench")
ON_SLURM = ("--executor", "slurm", "--format", "json")
CONFIG = """
[[benchmark]]
name = "copy {size}"
command = ["sh", "-c", "echo time: $(({size} * ${SLOW:-1})) us"]
matrix = { size = [1, 2, 3, 4, 5] }
format = "regex"
pattern = 'time: (\\S+) (\\S+)'

[[benchmark]]
name = "broken"
command = ["false"]
"""
# It answers a cancellation with a value and exit status 0, the worst that a benchmark can do.
STUBBORN = """
[[benchmark]]
name = "done"
command = ["true"]

[[benchmark]]
name = "stubborn"
command = ["sh", "-c", "trap 'echo 1; exit 0' TERM; sleep 300 & echo $! >p; mv p started; wait"]
format = "regex"
pattern = '(\\d+)'
unit = "us"
"""


@pytest.fixture(autouse=True)
def _config():
    Path("steadybench.toml").write_text(CONFIG)


def slurm(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def outcomes(document):
    return {(r["suite"], r["label"]): (r["status"], r["value"]) for r in document["results"]}


def in_stubborn(*arguments):
    """The command, once its job has got as far as the stubborn benchmark."""
    Path("steadybench.toml").write_text(STUBBORN)
    command = subprocess.Popen([*STEADYBENCH, *arguments, *ON_SLURM], stdout=subprocess.PIPE)
    until(Path("started").exists)
    return command, psutil.Process(int(Path("started").read_text()))


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_the_cluster_listens_on_loopback_only():
    daemons = map(psutil.Process, map(int, os.environ["STEADYBENCH_TEST_DAEMONS"].split()))
    addresses = [one.laddr.ip for daemon in daemons for one in daemon.net_connections()]
    assert len(addresses) >= 2
    assert all(address.startswith("127.") for address in addresses)


def test_jobs_give_the_results_of_a_local_run(cli):
    local = cli("run", "--no-save", "--format", "json")
    spread = cli("run", *ON_SLURM, "--slurm-jobs", 3, "--slurm", "time=5", "--save", "cluster")
    assert (spread.code, local.code) == (3, 3)
    assert outcomes(spread.json) == outcomes(local.json)
    assert {result["host"] for result in spread.json["results"]} == {"node1"}
    assert outcomes(cli("show", "cluster", "--format", "json").json) == outcomes(local.json)
    assert not any(Path(".steadybench/slurm").iterdir())


def test_shards_in_a_job_array_merge_to_the_results_of_a_local_run(cli):
    local = cli("run", "--no-save", "--format", "json")
    shard = f"{' '.join(STEADYBENCH)} run --shard $SLURM_ARRAY_TASK_ID/3 --fail-on none"
    slurm("sbatch", "--wait", "--array=1-3", "--wrap", shard)
    assert outcomes(cli("merge", "--format", "json").json) == outcomes(local.json)


def test_a_regression_against_history_is_measured_again_on_the_cluster(cli, monkeypatch):
    assert cli("run", "--filter", "copy 1").code == 0
    monkeypatch.setenv("SLOW", "2")
    outcome = cli("run", "--filter", "copy 1", *ON_SLURM)
    assert (outcome.code, outcome.json["rows"][0]["verdict"]) == (1, "regressed")
    assert outcome.err.count("Submitted") == 3


def test_ab_keeps_both_sides_on_a_node(cli):
    share = ("--slurm-jobs", 2, "--slurm", "cpus-per-task=1")
    outcome = cli("ab", "--filter", "copy", "--new-env", "SLOW=2", *ON_SLURM, *share)
    rows = outcome.json["rows"]
    assert (outcome.code, [row["verdict"] for row in rows]) == (1, ["regressed"] * 5)
    assert [row["change"] for row in rows] == pytest.approx([1.0] * 5)
    assert {result["host"] for result in outcome.json["results"]} == {"node1"}


@pytest.mark.parametrize("job", ["run", "ab"])
def test_a_cancelled_jobs_benchmarks_have_failed(job):
    command, sleeper = in_stubborn(job, "--slurm-jobs", "2", "--iterations", "1")
    slurm("scancel", sleeper.environ()["SLURM_JOB_ID"])
    results = {one["label"]: one for one in json.loads(command.communicate()[0])["results"]}
    assert command.returncode == 3
    assert (results["done"]["status"], results["stubborn"]["status"]) == ("ok", "failed")
    assert "cancelled" in results["stubborn"]["reason"]
    until(lambda: has_ended(sleeper))


def test_a_cancelled_shard_is_missing_from_the_merge(cli):
    Path("steadybench.toml").write_text(STUBBORN)
    shard = f"exec {' '.join(STEADYBENCH)} run --shard $SLURM_ARRAY_TASK_ID/2"
    [array] = slurm("sbatch", "--parsable", "--array=1-2%1", "--wrap", shard)
    until(Path("started").exists)
    slurm("scancel", array)
    until(lambda: not slurm("squeue", "--noheader"))
    outcome = cli("merge", "--format", "json")
    statuses = {one["label"]: one["status"] for one in outcome.json["results"]}
    assert (outcome.code, statuses) == (3, {"done": "ok", "stubborn": "failed"})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_command_cancels_its_jobs(number):
    command, sleeper = in_stubborn("run")
    command.send_signal(number)
    command.communicate()
    assert command.returncode != 0
    until(lambda: has_ended(sleeper) and not slurm("squeue", "--noheader"))


def test_refusals_and_the_nodes_complaints_are_messages(cli):
    refused = cli("run", *ON_SLURM, "--slurm", "partition=absent")
    assert (refused.code, "invalid partition" in refused.err.lower()) == (2, True)
    nothing = cli("run", *ON_SLURM, "--filter", "absent")
    assert (nothing.code, "absent" in nothing.err, "Traceback" in nothing.err) == (2, True, False)


def test_an_option_wins_over_the_users_variables(cli, monkeypatch):
    monkeypatch.setenv("SBATCH_TIMELIMIT", "no time")
    monkeypatch.setenv("SBATCH_ARRAY_INX", "1-2")
    assert cli("run", "--filter", "copy 1", *ON_SLURM, "--slurm", "time=5").code == 0


def test_a_suspended_jobs_benchmarks_have_failed():
    command, sleeper = in_stubborn("run", "--iterations", "1")
    slurm("scontrol", "suspend", sleeper.environ()["SLURM_JOB_ID"])
    results = json.loads(command.communicate()[0])["results"]
    assert (command.returncode, "suspended" in results[-1]["reason"]) == (3, True)
    until(lambda: has_ended(sleeper))
