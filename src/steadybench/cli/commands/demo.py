"""`steadybench demo`."""

import shutil
import sys
from enum import StrEnum
from shlex import quote
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags.measuring import Launching
from steadybench.cli.flags.report import Report
from steadybench.model.outcome import FailPolicy
from steadybench.tasks.measure.demo import find_runtime, run_demo

_INTRODUCTION = """\
Two versions of one program, side by side on {runtime}.
Each copies an array of 64 MiB and runs three kernels on it.
`direct` copies it once, and `staged` by way of a temporary array.
"""
_WHAT_NEXT = """
The row is the verdict, and the lines under it are the cause. Now try your own code:

  Two commands     steadybench time './before' './after'
  A pytest suite   steadybench ab --base-ref main --pytest tests --python my-venv
  A Triton kernel  steadybench ab --base-ref main cases.py --metric device_time
  A SYCL program   steadybench ab --base-ref main   (with a steadybench.toml)
  A GPU runtime    steadybench ab --base-env SWITCH=0 --new-env SWITCH=1

README.md explains each, and docs/tutorial.md goes on to a gated pull request."""


class Backend(StrEnum):
    CUDA, L0, OPENCL, HOST = "cuda", "l0", "opencl", "host"


def command(
    backend: Annotated[
        Backend | None,
        typer.Option(case_sensitive=False, help="Default: the first of these that has a device."),
    ] = None,
) -> None:
    """Find a real slowdown and its cause on this machine, in half a minute. Nothing is stored."""
    runtime, launching = find_runtime(backend and backend.value), Launching()
    print(_INTRODUCTION.format(runtime=runtime.description), flush=True)
    with Console() as console:
        comparison = run_demo(runtime, launching.settings(), launching.machine_id, console)
    Report().write(comparison, with_results=True)
    print(_WHAT_NEXT)
    if sys.prefix != sys.base_prefix and not shutil.which("steadybench"):
        print(f"First put steadybench on your PATH: source {quote(sys.prefix)}/bin/activate")
    raise typer.Exit(FailPolicy("failure").code(comparison))  # the regression is the point
