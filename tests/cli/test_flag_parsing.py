"""Flags with an optional value or with several words, and flags that cannot apply."""

from pathlib import Path

import pytest
from scripted import configure, shell


@pytest.fixture(autouse=True)
def _config():
    configure(shell("a --flamegraph", "touch ran; echo time: 10 ms"))


def test_a_word_that_is_another_flags_value_is_no_flag(cli):
    [result] = cli("run", "--filter", "--flamegraph", "--format", "json").json["results"]
    assert result["label"] == "a --flamegraph"
    flags = "-L", "flag", "-S", "--runs", 1, "--format", "json"
    assert (cli("time", "touch -- {flag}", *flags).code, Path("-S").exists()) == (0, True)


def test_a_bare_flag_may_come_before_workdir_and_a_misspelt_value_is_named(cli):
    assert cli("run", "--suite", "config", "--output-markdown", ".").code == 0
    assert Path("benchmark_results.md").exists()
    assert "'ful' is not one of" in cli("run", "--output-markdown", "ful").err


def test_epsilon_is_the_threshold(cli):
    cli("run")
    assert cli("run", "--epsilon", 0.1, "--format", "json").json["threshold"] == 0.1
    flags = "--epsilon", 0.1, "--threshold", 0.3, "--format", "json"
    assert cli("compare", "local", "local", *flags).json["threshold"] == 0.3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --chart", "--chart needs --format markdown"),
        ("run --branch results", "--branch needs --remote"),
        ("run --output-dir out", "--output-dir needs"),
        ("run --output-markdown --archive-pr-after 3", "need --output-html"),
        ("calibrate --machine rig", "--machine does not apply to calibrate"),
        ("profile --machine rig", "--machine does not apply to profile"),
        ("calibrate --results-dir out", "No such option"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused_before_measuring(cli, line, message):
    outcome = cli(*line.split())
    assert (outcome.code, Path("ran").exists()) == (2, False)
    assert message in outcome.err
