"""Lockstep against alternating launches: how wide the intervals are after the same time.

    python benchmarks/lockstep.py --backend cuda --seconds 60

Each method compares the built-in suite with itself until the time is up, with no early stop.
Exits 1 unless lockstep's intervals are at most half as wide, at the median over the cases.
"""

import argparse
import statistics
import sys
import time

from steadybench.machine.cpus import choose_cpus
from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.ab import AbOptions, measure_ab

MOST_SHARE = 0.5
ENDLESS = 10_000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--seconds", type=float, default=60, help="for each method")
    parser.add_argument("--cpus", metavar="LIST")
    options = parser.parse_args()
    [plan] = plans_for(Config(), Request(backends=(options.backend,)), [Variant()], Progress())
    if not plan.devices:
        sys.exit(plan.benchmarks[0].error)
    settings = Settings(cpus=choose_cpus(options.cpus), iterations=ENDLESS)
    widths = []
    for method in ("lockstep", "alternate"):
        ab = AbOptions(method=method, max_pairs=ENDLESS, budget=options.seconds)
        started = time.perf_counter()
        rows = [
            row for row in measure_ab([plan, plan], settings, ab, Progress()).rows if row.interval
        ]
        print(f"{method}: {rows[0].pairs} pairs in {time.perf_counter() - started:.0f} s")
        widths.append({row.label: row.interval[1] - row.interval[0] for row in rows})
    together, apart = widths
    for label in together:
        print(f"{together[label]:8.2%}{apart[label]:8.2%}  {label}")
    share = statistics.median(together[label] / apart[label] for label in together if apart[label])
    print(f"{plan.devices[0].name}: lockstep's intervals are {share:.2f} as wide at the median")
    return 0 if share <= MOST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
