"""Replay recorded launches of one unchanged program to the rule of `ab`, beside upstream's rule.

    python benchmarks/paired_rule.py LAUNCHES.csv [--resamples 1000]

The file has the columns launch, case and median_us. Launches are handed out in order from a random
start, to the sides in turn (A B B A ...), and one side is scaled by a known factor. Exits 1 if a
target is missed.
"""

import argparse
import csv
import random
import sys
from collections import defaultdict
from itertools import count, islice
from pathlib import Path
from statistics import fmean, median, median_high, stdev

from yardstick import print_table

from steadybench import Result
from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.model.paired import Paired

SIZES = (0, 5, 10)


def in_order(launches, rng):
    start = rng.randrange(len(launches))
    return (launches[number % len(launches)] for number in count(start))


def drawn(launches, rng):
    """Neighbouring launches drawn at random, which gives far more different sequences."""
    while True:
        start = rng.randrange(len(launches) - 1)
        yield from rng.sample(launches[start : start + 2], 2)


def disturbed(launches, rng):
    """One launch in ten takes up to twice as long, whichever side has it."""
    return (one * (1 + (rng.random() < 0.1) * rng.random()) for one in in_order(launches, rng))


def lopsided(launches, rng):
    """The new side takes twice as long in three launches of ten. No row should be unchanged."""
    for number, one in enumerate(in_order(launches, rng)):
        yield one * (1 + (number % 4 in (1, 2) and rng.random() < 0.3))


def side(samples):
    return Result(suite="", label="", value=median(samples), samples=tuple(samples))


def ours(launches, factor, rule):
    """The verdict, the pairs that it took, and whether the interval holds the truth."""
    base, new = [], []
    while True:
        old, now = (next(launches), next(launches))[:: -1 if len(base) % 2 else 1]
        base.append(old)
        new.append(now * factor)
        if can_stop(paired := Paired(base=side(base), new=side(new)), rule):
            row = judge_pairs(paired, rule)
            return row.verdict, row.pairs, row.interval[0] <= factor - 1 <= row.interval[1]


def upstream_value(launches):
    """Rounds of three launches, up to five, until those that are no outliers agree within 2%."""
    taken = []
    for _ in range(5):
        taken += islice(launches, 3)
        middle = median(taken)
        spread = median(abs(one - middle) for one in taken) if len(taken) > 3 else 0
        kept = [one for one in taken if not spread or 0.6745 * abs(one - middle) <= 3.5 * spread]
        if stdev(kept) <= 0.02 * fmean(kept):
            break
    return median_high(kept), len(taken)


def upstream(launches, factor, rule):
    """A run of each side, one after the other, and over 2% between them."""
    (old, some), (now, more) = upstream_value(launches), upstream_value(launches)
    change = now * factor / old - 1
    verdict = "regressed" if change > 0.02 else "improved" if change < -0.02 else "unchanged"
    return verdict, (some + more) / 2, None


def figures(judge, draw, cases, resamples, rule):
    found, covered = {}, []
    for size in SIZES:
        outcomes = []
        for launches in cases:
            rng = random.Random(size)
            for _ in range(resamples):
                sign, right = rng.choice([(1, "regressed"), (-1, "improved")])
                verdict, *rest = judge(draw(launches, rng), (1 + size / 100) ** sign, rule)
                flagged = verdict == right if size else verdict in ("regressed", "improved")
                outcomes.append((flagged, verdict == "unchanged", *rest))
        flagged, cleared, pairs, holds = zip(*outcomes, strict=True)
        found[f"found {size}%" if size else "false alarms"] = 100 * fmean(flagged)
        found[f"{size}% unchanged"] = 100 * fmean(cleared)
        found[f"pairs at {size}%"] = fmean(pairs)
        covered.append(100 * fmean(map(bool, holds)))
    return found | {"intervals right": min(covered)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("launches", type=Path)
    parser.add_argument("--resamples", type=int, default=1000)
    parser.add_argument("--max-pairs", type=int, default=20)
    arguments = parser.parse_args()
    cases = defaultdict(list)
    for line in csv.DictReader(arguments.launches.read_text(encoding="utf-8").splitlines()):
        cases[line["case"]].append(float(line["median_us"]))
    how = arguments.resamples, PairRule(max_pairs=arguments.max_pairs, benchmarks=len(cases))
    table = {name: figures(ours, in_order, [values], *how) for name, values in cases.items()}
    columns = next(iter(table.values()))
    table["all, in order"] = {c: fmean(table[name][c] for name in cases) for c in columns}
    table["all, pairs drawn at random"] = figures(ours, drawn, cases.values(), *how)
    table["all, with wild launches"] = figures(ours, disturbed, cases.values(), *how)
    table["all, the new side often slow"] = figures(ours, lopsided, cases.values(), *how)
    table["all, upstream"] = figures(upstream, in_order, cases.values(), *how)
    print_table("% of rows; mean pairs", table, digits=1)
    found = table["all, in order"]
    met = found["false alarms"] <= 1 and found["found 5%"] >= 80 and found["found 10%"] >= 97
    return 0 if met and found["5% unchanged"] <= 2 else 1


if __name__ == "__main__":
    sys.exit(main())
