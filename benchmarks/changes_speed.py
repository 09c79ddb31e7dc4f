"""Time and memory of `changes` at 700 runs and at 7,000, with its cache and without.

    python benchmarks/changes_speed.py [--runs 700] [--history PATH]

Exits 1 if a target is missed, or if the cache changes the answer.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import histories
from costs import STEADYBENCH, Cost, all_within, cost_of
from msgspec import structs

from steadybench.model.run import Run

FACTOR, MOST_MEBIBYTES = 10, 500
NAME = "Baseline_PVC_L0v2"


def costs_at(runs: Sequence[Run], count: int, folder: Path) -> dict[str, Cost]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    store = histories.write(histories.lengthened(runs, count), folder / ".steadybench")
    command = [*STEADYBENCH, "changes"]

    def answer() -> bytes:
        return subprocess.check_output([*command, NAME, "--format", "json"], cwd=folder)

    costs = {"with no cache": cost_of(command, folder)}
    last = store.find(NAME)
    store.save(structs.replace(last, id="", date=last.date + timedelta(days=1)))
    costs["after one more run"] = cost_of(command, folder)
    cached = answer()
    shutil.rmtree(folder / "cache", ignore_errors=True)
    if answer() != cached:
        sys.exit(f"at {count} runs the cache changed the answer")
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=700)
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    arguments = parser.parse_args()
    runs, found = histories.real_runs(arguments.history), []
    print("| Runs | `changes` | s | CPU s | MiB |\n|--:|---|--:|--:|--:|")
    for count in (arguments.runs, FACTOR * arguments.runs):
        with tempfile.TemporaryDirectory() as folder:
            found.append(costs_at(runs, count, Path(folder)))
        for when, (seconds, cpu, memory) in found[-1].items():
            print(f"| {count} | {when} | {seconds:.2f} | {cpu:.2f} | {memory:.0f} |", flush=True)
    usual, large = found
    targets = [
        (f"Growth {when}", large[when].seconds / usual[when].seconds, FACTOR) for when in usual
    ]
    targets += [(f"MiB {when}", cost.mebibytes, MOST_MEBIBYTES) for when, cost in large.items()]
    return int(not all_within(targets))


if __name__ == "__main__":
    sys.exit(main())
