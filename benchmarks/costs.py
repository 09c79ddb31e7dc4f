"""What a command costs: its time and its peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

STEADYBENCH = [Path(sys.executable).with_name("steadybench")]
# A child's peak includes that of the process that it was forked from, so a small one starts it.
_STARTER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
print(*figures, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def cost_of(command: Sequence[str | Path], cwd: Path | None = None) -> Cost:
    """Verdicts may set exit codes 1 and 3; an error ends the script."""
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STARTER, figures.name, *map(os.fspath, command)],
            cwd=cwd,
            # An installed package has its bytecode, as the peers do; an editable one must write it.
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:
            sys.exit(f"{command} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return Cost(*map(float, figures.read().split()))


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def all_within(targets: Sequence[tuple[str, float, float]]) -> bool:
    """Prints each name with its figure and the most that it may be."""
    for name, figure, most in targets:
        print(
            f"{name:44}{round(figure, 3):>9} (at most {most}){'' if figure <= most else '  MISSED'}"
        )
    return all(figure <= most for _, figure, most in targets)
