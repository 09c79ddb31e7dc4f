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
from pathlib import Path
from statistics import fmean, median

from yardstick import print_table

from steadybench import Result
from steadybench.judge.paired import PairRule, is_settled, judge_pairs
from steadybench.model.paired import Paired

SIZES = (0, 5, 10)


def in_order(launches, rule, rng):
    start, first = rng.randrange(len(launches)), rng.randrange(2)
    for pair in range(rule.max_pairs):
        both = [launches[(start + 2 * pair + turn) % len(launches)] for turn in (0, 1)]
        yield both[::-1] if (pair + first) % 2 else both


def drawn(launches, rule, rng):
    """Neighbouring launches drawn at random, which gives far more different sequences."""
    for _ in range(rule.max_pairs):
        start = rng.randrange(len(launches) - 1)
        yield rng.sample(launches[start : start + 2], 2)


def side(samples):
    return Result(suite="", label="", value=median(samples), samples=tuple(samples))


def ours(pairs, factor, rule):
    """Whether it is flagged, the pairs that took, and whether the interval holds the truth."""
    base, new = [], []
    for old, now in pairs:
        base.append(old)
        new.append(now * factor)
        if is_settled(paired := Paired(base=side(base), new=side(new)), rule):
            break
    row = judge_pairs(paired, rule)
    sign = {"regressed": 1, "improved": -1}.get(row.verdict, 0)
    return sign, row.pairs, row.interval[0] <= factor - 1 <= row.interval[1]


def upstream(pairs, factor, rule):
    """Over 2% between one launch of each side."""
    old, now = next(pairs)
    change = now * factor / old - 1
    return (change > 0.02) - (change < -0.02), 1, None


def figures(judge, draw, cases, resamples, rule):
    found = {}
    for size in SIZES:
        outcomes = []
        for launches in cases:
            rng = random.Random(size)
            for _ in range(resamples):
                sign = rng.choice((1, -1))
                flag, *rest = judge(draw(launches, rule, rng), (1 + size / 100) ** sign, rule)
                outcomes.append((flag == sign if size else flag != 0, *rest))
        flagged, pairs, covered = zip(*outcomes, strict=True)
        found[f"found {size}%" if size else "false alarms"] = 100 * fmean(flagged)
        found[f"pairs at {size}%"] = fmean(pairs)
        found[f"covered at {size}%"] = 100 * fmean(map(bool, covered))
    covered = min(found.pop(f"covered at {size}%") for size in SIZES)
    return found | {"intervals right": covered}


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
    table["all, upstream"] = figures(upstream, in_order, cases.values(), *how)
    print_table("% of rows; mean pairs", table, digits=1)
    found = table["all, in order"]
    met = found["false alarms"] <= 1 and found["found 5%"] >= 80 and found["found 10%"] >= 97
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
