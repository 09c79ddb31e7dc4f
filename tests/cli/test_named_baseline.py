"""A gate that compared nothing must not pass."""

from pathlib import Path

import pytest
from scripted import configure, shell

ELSEWHERE = ("--machine", "another")


@pytest.fixture(autouse=True)
def _main(cli):
    configure(shell("a", "echo time: 10 ms"), shell("b", "echo time: 10 ms"))
    assert cli("run", "--save", "main", "--compare", "main").code == 0  # the first of its name


@pytest.mark.parametrize("name", ["pr", "main"])
def test_a_run_on_another_machine_fails_and_is_stored(cli, name):
    outcome = cli("run", "--save", name, "--compare", "main", *ELSEWHERE)
    assert outcome.code == 3
    assert outcome.err.endswith("see --any-machine and --any-arguments\n")
    assert outcome.err.count("error: nothing could be compared with main") == 1
    assert cli("compare", "main", name).code == 3
    assert cli("compare", "main", name, "--any-machine").code == 0


@pytest.mark.parametrize(("policy", "code"), [("regression", 3), ("incomparable", 3), ("none", 0)])
def test_only_the_policy_none_lets_it_pass(cli, policy, code):
    outcome = cli("run", "--compare", "main", "--fail-on", policy, *ELSEWHERE)
    assert (outcome.code, "error:" in outcome.err) == (code, bool(code))


def test_a_baseline_that_nobody_named_need_not_be_comparable(cli):
    assert cli("run", "--save", "main", *ELSEWHERE).code == 0


def test_one_compared_row_is_enough(cli):
    configure(*(shell(name, "echo time: 10 ms") for name in "abc"))
    assert cli("run", "--compare", "main").code == 0
    outcome = cli("run", "--compare", "main", "--filter", "c")
    assert (outcome.code, "it has no value for any of these" in outcome.err) == (3, True)


def test_a_baseline_that_cannot_be_read_fails(cli):
    for file in Path(".steadybench/runs/main").iterdir():
        file.write_text("{")
    outcome = cli("run", "--compare", "main")
    assert (outcome.code, "no earlier run that can be read" in outcome.err) == (3, True)


@pytest.mark.parametrize(
    ("name", "of_shards", "of_merge", "code"),
    [
        ("pr", ["--save", "pr", "--compare", "main"], [], 3),
        ("pr", ["--save", "pr"], ["--compare", "main"], 3),
        ("main", ["--save", "main"], [], 0),
        ("experiment", ["--env", "A=1"], [], 0),
    ],
)
def test_shards_leave_it_to_their_merge(cli, name, of_shards, of_merge, code):
    for shard in ("1/2", "2/2"):
        assert cli("run", "--shard", shard, *of_shards, *ELSEWHERE).code == 0
    assert cli("merge", name, *of_merge).code == code


@pytest.mark.parametrize(
    ("flags", "code"),
    [([], 3), (["--regression-filter", "a"], 3), (["--any-machine"], 0), (["--dry-run"], 0)],
)
def test_to_hist(cli, flags, code):
    cli("run", "--save", "pr", *ELSEWHERE)
    assert cli("to_hist", "--name", "main", "--compare-file", "pr", *flags).code == code
