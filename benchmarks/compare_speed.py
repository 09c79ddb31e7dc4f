"""`compare` of two names in the real history, beside `asv compare` on their latest two runs.

    python -m venv /tmp/asv && /tmp/asv/bin/pip install asv==0.6.6
    python benchmarks/compare_speed.py --asv /tmp/asv/bin/asv

It also runs on ten times the history. Exits 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import histories
from asv_project import write_asv_project
from costs import STEADYBENCH, all_within, cost_of, median

FACTOR = 10
TIMES_ASV, MOST_MEBIBYTES, MOST_GROWTH = 2, 150, 1.3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--asv", type=Path, required=True, help="the asv program")
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    parser.add_argument("--base", default="Baseline_PVC_L0")
    parser.add_argument("--new", default="Baseline_PVC_L0v2")
    parser.add_argument("--repeats", type=int, default=11)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch, names = Path(temporary), (arguments.base, arguments.new)
        real = histories.unpacked(arguments.history, scratch / "real")
        runs = histories.real_runs(real)
        latest = [next(run for run in reversed(runs) if run.name == name) for name in names]
        commits = write_asv_project(latest, scratch / "asv")
        for name, factor in ("once", 1), ("large", FACTOR):
            histories.write(histories.lengthened(runs, factor * len(runs)), scratch / name)
        compare = [*STEADYBENCH, "compare", *names, "--results-dir"]
        jobs = {
            "asv compare": [arguments.asv.absolute(), "compare", *commits],
            "compare": [*compare, real],
            "compare, own format": [*compare, scratch / "once"],
            f"compare, {FACTOR} times": [*compare, scratch / "large"],
        }
        jobs["asv compare"] += ["--machine", latest[0].machine]
        rounds = [
            [cost_of(job, scratch / "asv") for job in jobs.values()]
            for _ in range(arguments.repeats)
        ]
    asv, ours, once, tenfold = costs = [median(each) for each in zip(*rounds, strict=True)]
    print(f"{len(runs)} runs; medians of {arguments.repeats}")
    for name, cost in zip(jobs, costs, strict=True):
        print(f"{name:24}{cost.seconds:7.3f} s{cost.mebibytes:6.0f} MiB")
    targets = [
        ("times asv's time", ours.seconds / asv.seconds, TIMES_ASV),
        ("MiB", ours.mebibytes, MOST_MEBIBYTES),
        (f"time at {FACTOR} times the runs", tenfold.seconds / once.seconds, MOST_GROWTH),
    ]
    return 0 if all_within(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
