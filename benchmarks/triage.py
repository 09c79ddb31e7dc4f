"""Time of `status` on a long history: the first time, again, and after one more run.

    python benchmarks/triage.py [--runs 700 7000] [--tries N] [--history PATH]

The morning's case is one more run that `run` has judged with the same cache; the script exits 1 if
that takes over a second. A run that came from elsewhere is judged by the first command to meet it.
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
from steadybench.store.baseline import baseline_for
from steadybench.store.entries import new_id
from steadybench.store.nightly import nightly_names
from steadybench.tasks.history.compare import Rules, compare_with


def costs_at(runs: Sequence[Run], count: int, tries: int, folder: Path) -> dict[str, Cost]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    store = histories.write(histories.lengthened(runs, count), folder / ".steadybench")

    def status() -> Cost:
        return cost_of([*STEADYBENCH, "status"], folder)

    def next_morning(*, judged: bool) -> Cost:
        for name in nightly_names(store):
            last = store.find(name)
            new = structs.replace(last, id=new_id(), date=last.date + timedelta(days=1))
            if judged:
                compare_with([baseline_for(store, name, new)], new, Rules())
            store.save(new)
        return status()

    return {
        "with no cache": status(),
        "again": median([status() for _ in range(tries)]),
        "after one more run": median([next_morning(judged=True) for _ in range(tries)]),
        "after one from elsewhere": median([next_morning(judged=False) for _ in range(tries)]),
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
