"""Exit code 1 means a regression, so no fault of the tool's own may give it."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
from steadybench.cli import main
from steadybench.cli.commands import include
def command():
    raise {error}
include.command = command
main.main()
"""


def crash(error, **variables):
    command = [sys.executable, "-c", SCRIPT.format(error=error), "include"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("OverflowError('date value out of range\\nmore')", "OverflowError: date value out of"),
        ("MemoryError", "out of memory"),
        ('RuntimeError("can\'t start new thread")', "out of memory or threads"),
        ("EOFError", "a child process ended"),
        ("BrokenPipeError(32, 'Broken pipe')", "a child process ended"),
    ],
)
def test_an_unexpected_error_is_one_line_and_exit_2(error, message):
    done = crash(error)
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.startswith("error: "), message in line) == (2, True, True)


def test_the_traceback_is_there_on_request():
    done = crash("KeyError('x')", STEADYBENCH_TRACEBACK="1")
    assert (done.returncode, "in command" in done.stderr) == (2, True)
