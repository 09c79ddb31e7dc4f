"""`compare` of two names in the real history, beside `asv compare` on their latest two runs.

    python -m venv /tmp/asv && /tmp/asv/bin/pip install asv==0.6.6
    python benchmarks/compare_speed.py --asv /tmp/asv/bin/asv [--before REF]

It also runs on ten times the history, with no cache, and as it was at a git REF.
Exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import histories
from asv_project import write_asv_project
from costs import STEADYBENCH, all_within, cost_of, median

ROOT = Path(__file__).parents[1]
FACTOR, TIMES_BEFORE = 10, 1.2
TIMES_ASV, MOST_MEBIBYTES, MOST_GROWTH = 2, 150, 1.3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--asv", type=Path, required=True, help="the asv program")
    parser.add_argument("--before", metavar="REF", default="HEAD", help="an earlier commit")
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
        source = subprocess.check_output(["git", "archive", arguments.before, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=source, check=True)
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        compare = [*STEADYBENCH, "compare", *names, "--results-dir"]
        # With a cache of its own, since each release would replace the entries of the other.
        earlier = f"PYTHONPATH={scratch}/src", f"XDG_CACHE_HOME={scratch}/earlier-cache"
        jobs = {
            "asv compare": [arguments.asv.absolute(), "compare", *commits],
            "compare": [*compare, real],
            "compare, own format": [*compare, scratch / "once"],
            f"compare, {FACTOR} times": [*compare, scratch / "large"],
            "compare, no cache": ["env", f"XDG_CACHE_HOME={os.devnull}", *compare, real],
            f"compare at {arguments.before}": ["env", *earlier, *compare, real],
        }
        jobs["asv compare"] += ["--machine", latest[0].machine]
        rounds = [
            [cost_of(job, scratch / "asv") for job in jobs.values()]
            for _ in range(arguments.repeats)
        ]
    costs = [median(each) for each in zip(*rounds, strict=True)]
    asv, ours, once, tenfold, _, before = costs
    print(f"{len(runs)} runs; medians of {arguments.repeats}")
    for name, cost in zip(jobs, costs, strict=True):
        print(f"{name:24}{cost.seconds:7.3f} s{cost.mebibytes:6.0f} MiB")
    targets = [
        ("times asv's time", ours.seconds / asv.seconds, TIMES_ASV),
        (f"times its time at {arguments.before}", ours.seconds / before.seconds, TIMES_BEFORE),
        ("MiB", ours.mebibytes, MOST_MEBIBYTES),
        (f"time at {FACTOR} times the runs", tenfold.seconds / once.seconds, MOST_GROWTH),
    ]
    return 0 if all_within(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
