"""A Python case's causes: which function makes more calls, or other ones."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("counting_calls")

LIBRARY = """
import os, time

NEW, SORTS = "NEW" in os.environ, "SORTS" in os.environ


def key(word):
    return word.lower()


def count(words):
    time.sleep(0.004 if NEW else 0.0002)
    if NEW and SORTS:
        words = sorted(words, key=key)
    return len(words)
"""
CASES = """
from library import count, key
from steadybench import bench

@bench.case
def counts():
    [key(word) for word in "set-up"]
    return lambda: count(["b", "A", "c"])
"""
TESTS = """
from library import count

def test_counts(benchmark):
    benchmark(count, ["b", "A", "c"])
"""


@pytest.fixture
def calls(cli):
    for name, text in {"library.py": LIBRARY, "cases.py": CASES, "test_it.py": TESTS}.items():
        Path(name).write_text(text)

    def found(*flags):
        outcome = cli("ab", *flags, "--new-env", "NEW=1", "--max-pairs", 3, "--format", "json")
        [row] = outcome.json["rows"]
        assert row["verdict"] in ("regressed", "inconclusive")
        causes = (one for one in row["causes"] if one["kind"] == "call")
        return [(one["name"], one["base"], one["new"]) for one in causes]

    return found


@pytest.mark.parametrize(
    "suite", [["cases.py"], ["--pytest", "test_it.py"]], ids=["file", "pytest"]
)
def test_the_added_call_is_named_with_its_caller_and_without_what_it_calls(calls, suite):
    assert calls(*suite, "--env", "SORTS=1") == [("sorted from count (library.py)", 0, 1)]


def test_a_slowdown_with_the_same_calls_blames_none(calls):
    assert calls("cases.py") == []


def test_no_explain_counts_nothing(calls):
    assert calls("cases.py", "--env", "SORTS=1", "--no-explain") == []
