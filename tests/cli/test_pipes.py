"""A reader who leaves changes neither what a command does nor its exit code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from builders import result, run, steady

from steadybench.store.folder import Store


def command(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "steadybench", *arguments], **streams)


@pytest.fixture
def closed():
    reader, writer = os.pipe()
    os.close(reader)
    yield {"stdout": writer, "stderr": writer}
    os.close(writer)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["list"], 0), (["--help"], 0), (["show", "mian"], 2), (["compare", "main", "main"], 1)],
)
def test_the_exit_code_is_the_true_one(closed, arguments, code):
    for one in (*steady("a", 10), run(result("a", 20), day=10)):
        Store(Path(".steadybench")).save(one)
    assert command(*arguments, **closed).returncode == code


def test_a_run_goes_on_and_is_stored(closed):
    Path("steadybench.toml").write_text(
        '[[benchmark]]\nname = "case {n}"\ncommand = "echo 5"\nformat = "regex"\n'
        'pattern = "(5)"\nunit = "us"\nmatrix.n = [1, 2]\n'
    )
    assert command("run", **closed).returncode == 0
    assert [one.value for one in Store(Path(".steadybench")).find("local").results] == [5, 5]


def test_streams_that_were_never_open_are_no_error():
    assert command("list", preexec_fn=lambda: os.closerange(1, 3)).returncode == 0


def test_a_report_that_a_full_disk_loses_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = command("list", stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "error: standard output: No space left on device\n",
    )
