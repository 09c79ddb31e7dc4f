"""A run of anything but the usual subject stays out of the `local` baseline."""

import sys
from pathlib import Path

import pytest
from repositories import commit, repository
from scripted import configure, shell


@pytest.fixture
def name_of(cli, monkeypatch):
    monkeypatch.chdir(repository("project"))
    configure(shell("a", "echo time: 10 ms # {python}"), more="[variant.other]")
    commit(Path())
    Path("build/lib").mkdir(parents=True)
    for library in ("libsycl.so", "libze_intel_gpu.so"):
        Path("build/lib", library).touch()

    def name_of(*flags):
        outcome = cli("run", *flags, "--format", "json")
        assert outcome.out, outcome.err
        return outcome.json["name"]

    return name_of


@pytest.mark.parametrize(
    "flags",
    [
        ("--env", "A=1"),
        ("--variant", "other"),
        ("--ref", "main"),
        ("--sycl", "build"),
        ("--driver", "build"),
        ("--python", sys.executable),
        ("--adapter", "opencl"),
        ("--umf", "build", "--suite", "config"),
        ("--pytorch-root", "build", "--suite", "config"),
        ("--offload-prefix", "build", "--suite", "config"),
    ],
    ids=lambda flags: flags[0],
)
def test_whatever_changes_the_subject_makes_an_experiment(name_of, flags):
    assert name_of(*flags) == "experiment"
    assert name_of(*flags, "--save", "mine") == "mine"


def test_how_and_where_it_is_measured_makes_none(name_of):
    assert name_of("--filter", "a", "--iterations", 4, "--cpus", "all") == "local"
    assert name_of("--target", "level_zero:gpu", "--adapter", "level_zero") == "local_L0"
    assert name_of("--target", "level_zero:gpu", "--env", "A=1") == "experiment_L0"


def test_an_experiment_with_nothing_to_compare_with_says_how_to_get_a_history(name_of, cli):
    assert "--save NAME gives" in cli("run", "--ref", "main").err
    name_of()
    [row] = cli("run", "--ref", "main", "--format", "json").json["rows"]
    assert row["baseline"] == "local"
