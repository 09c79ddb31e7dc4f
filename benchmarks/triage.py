"""Time of `status` on a long history: the first time, again, and after one more run.

    python benchmarks/triage.py [--runs 700 7000] [--tries N] [--history PATH]

Exits 1 if it takes over a second after one more run, which is the morning's case.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import histories
from costs import STEADYBENCH, Cost, all_within, cost_of, median
from msgspec import structs

from steadybench.model.run import Run
from steadybench.store.nightly import nightly_names


def costs_at(runs: Sequence[Run], count: int, tries: int, folder: Path) -> dict[str, Cost]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    store = histories.write(histories.lengthened(runs, count), folder / ".steadybench")

    def status() -> Cost:
        return cost_of([*STEADYBENCH, "status"], folder)

    def next_morning() -> Cost:
        for name in nightly_names(store):
            last = store.find(name)
            store.save(structs.replace(last, id="", date=last.date + timedelta(days=1)))
        return status()

    return {
        "with no cache": status(),
        "again": median([status() for _ in range(tries)]),
        "after one more run": median([next_morning() for _ in range(tries)]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, nargs="+", default=[700, 7000])
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    arguments = parser.parse_args()
    runs, targets = histories.real_runs(arguments.history), []
    print("| Runs | `status` | s | CPU s | MiB |\n|--:|---|--:|--:|--:|")
    for count in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            costs = costs_at(runs, count, arguments.tries, Path(folder))
        for when, (seconds, cpu, memory) in costs.items():
            print(f"| {count} | {when} | {seconds:.2f} | {cpu:.2f} | {memory:.0f} |")
        targets.append((f"Seconds at {count} runs", costs["after one more run"].seconds, 1))
    return int(not all_within(targets))


if __name__ == "__main__":
    sys.exit(main())
