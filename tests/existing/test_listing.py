"""`run --list` tells what keeps a file from being listed."""

import pytest


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\ndef broken(:", "cases.py:2: SyntaxError"),
        ("import nothing_such", "cases.py:1: ModuleNotFoundError: No module named 'nothing_such'"),
        ("", "no function marked with @bench.case"),
        ("import os; os._exit(7)", "7"),
    ],
)
def test_a_file_of_cases_that_fails(cli, project, text, words):
    project({"cases.py": text})
    outcome = cli("run", "cases.py", "--list")
    assert (outcome.code, outcome.out, words in outcome.err) == (2, "", True)


@pytest.mark.parametrize("harness", ["--pytest", "--asv"])
def test_a_suite_with_one_file_that_fails(cli, project, harness):
    good = "def test_good(benchmark): pass\ndef time_good(): pass"
    project({"speed/__init__.py": "", "speed/test_a.py": good, "speed/test_b.py": "def broken(:"})
    outcome = cli("run", harness, "speed", "--list")
    assert (outcome.code, "_good" in outcome.out) == (0, True)
    assert "will fail" in outcome.err and "SyntaxError" in outcome.err
