"""What needs no cluster. tests/external/slurm_checks.py has the rest."""

from pathlib import Path

import pytest

CONFIG = """
[[benchmark]]
name = "copy {size}"
command = ["echo", "{size} us"]
matrix = { size = [1, 2, 3] }
format = "regex"
pattern = '(\\S+) (\\S+)'
"""


@pytest.fixture(autouse=True)
def _config():
    Path("steadybench.toml").write_text(CONFIG)


def values(outcome):
    return {one["label"]: one["value"] for one in outcome.json["results"]}


def night(cli, count, *flags):
    for index in range(1, count + 1):
        shard = ("--shard", f"{index}/{count}", "--machine", f"rig{index}")
        assert cli("run", *shard, *flags).code == 0


def test_shards_merge_to_a_local_run_even_if_one_has_no_work(cli):
    night(cli, 4)
    merged = cli("merge", "--format", "json")
    assert (merged.code, values(merged)) == (0, values(cli("run", "--no-save", "--format", "json")))
    assert [one["host"] for one in merged.json["results"]] == ["rig1", "rig2", "rig3"]


def test_a_pull_request_is_split_like_its_baseline(cli):
    night(cli, 2, "--save", "main")
    assert cli("merge", "main").code == 0
    Path("steadybench.toml").write_text(CONFIG.replace("[1, 2", "[0.5, 1, 2"))
    night(cli, 2, "--save", "PR_1", "--compare", "main")
    rows = cli("merge", "PR_1", "--format", "json").json["rows"]
    assert sorted(row["verdict"] for row in rows) == ["new", *["noisy"] * 3]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--slurm", "partition=gpu"], "need --executor slurm"),
        (["--executor", "slurm", "--slurm", "comment=a\nsleep 9"], "long option of sbatch"),
        (["--executor", "slurm", "--slurm", "p=gpu"], "long option of sbatch"),
        (["--executor", "slurm", "--slurm=--nodes=2"], "cannot set nodes"),
        (["--executor", "slurm"], "needs sbatch"),
    ],
)
def test_what_is_wrong_is_said_before_anything_is_submitted(cli, monkeypatch, flags, message):
    monkeypatch.setenv("PATH", "")
    outcome = cli("run", *flags)
    assert (outcome.code, message in outcome.err) == (2, True)
