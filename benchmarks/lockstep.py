"""Lockstep against alternating launches: how wide the intervals are after the same time.

    python benchmarks/lockstep.py --backend cuda --seconds 15 --runs 5

Each method compares the built-in suite with itself until the time is up, with no early stop.
Exits 1 unless lockstep's intervals are at most half as wide, at the median over cases and runs.
"""

import argparse
import statistics
import sys
import time

from steadybench.machine.cpus import choose_cpus
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_stop_rule import AbOptions

MOST_SHARE = 0.5
ENDLESS = 10_000


def share_of_width(plan: Plan, settings: Settings, seconds: float) -> float:
    widths, said = [], []
    for method in ("lockstep", "alternate"):
        ab = AbOptions(method=method, max_pairs=ENDLESS, budget=seconds)
        started = time.perf_counter()
        rows = [r for r in measure_ab([plan, plan], settings, ab, Progress()).rows if r.interval]
        took = time.perf_counter() - started
        widths.append({row.label: row.interval[1] - row.interval[0] for row in rows})
        covered = sum(row.interval[0] <= 0 <= row.interval[1] for row in rows)
        reach = statistics.median(widths[-1].values()) / 2
        said.append(
            f"{method} {rows[0].pairs} pairs in {took:.0f} s,"
            f" ±{reach:.1%}, {covered} of {len(rows)} hold zero"
        )
    together, apart = widths
    share = statistics.median(together[label] / apart[label] for label in together if apart[label])
    print(f"{share:.2f}: {'; '.join(said)}", flush=True)
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--seconds", type=float, default=15, help="for each method")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cpus", metavar="LIST")
    options = parser.parse_args()
    [plan] = plans_for(Config(), Request(backends=(options.backend,)), [Variant()], Progress())
    if not plan.devices:
        sys.exit(plan.benchmarks[0].proof.error)
    settings = Settings(cpus=choose_cpus(options.cpus), iterations=ENDLESS)
    share = statistics.median(
        share_of_width(plan, settings, options.seconds) for _ in range(options.runs)
    )
    print(f"{plan.devices[0].name}: lockstep's intervals are {share:.2f} as wide at the median")
    return 0 if share <= MOST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
