"""The dashboard's build beside `asv publish` on the same history: the first, and the next.

    python -m venv /tmp/asv && /tmp/asv/bin/pip install asv==0.6.6
    python benchmarks/dashboard.py --asv /tmp/asv/bin/asv

asv redoes everything each time. It exits with 1 if a target is missed.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import histories
from asv_project import write_asv_project
from costs import STEADYBENCH, Cost, all_within, cost_of, median

SHARE_OF_ASV = 0.25


def round_of(asv: Path, scratch: Path, real: Path) -> dict[str, Cost]:
    for made in "asv/html", "site", "cache":
        shutil.rmtree(scratch / made, ignore_errors=True)
    build = [*STEADYBENCH, "dashboard", "--results-dir", real, "--output-dir", scratch / "site"]
    newest = max((real / "results").glob("Baseline*.json"), key=lambda path: path.name[-20:])
    held_back = newest.rename(scratch / newest.name)
    first = cost_of(build)
    held_back.rename(newest)
    return {
        "asv publish": cost_of([asv.absolute(), "publish", "--no-pull"], scratch / "asv"),
        "dashboard, first build": first,
        "dashboard, one more run": cost_of(build),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--asv", type=Path, required=True, help="the asv program")
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        unpacked = histories.unpacked(arguments.history, scratch / "unpacked")
        real = shutil.copytree(unpacked, scratch / "real")  # a file of it is moved
        runs = histories.real_runs(real)
        write_asv_project(runs, scratch / "asv")
        rounds = [round_of(arguments.asv, scratch, real) for _ in range(arguments.repeats)]
    costs = {name: median([each[name] for each in rounds]) for name in rounds[0]}
    print(f"{len(runs)} runs; medians of {arguments.repeats}")
    for name, cost in costs.items():
        print(f"{name:24}{cost.seconds:7.2f} s{cost.cpu_seconds:7.2f} s of CPU")
    asv, first, grown = (cost.seconds for cost in costs.values())
    targets = [
        ("first build, share of asv's time", first / asv, SHARE_OF_ASV),
        ("one more run, share of asv's time", grown / asv, SHARE_OF_ASV),
    ]
    return int(not all_within(targets))


if __name__ == "__main__":
    sys.exit(main())
