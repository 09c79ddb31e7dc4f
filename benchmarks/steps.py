"""Score `find_changes` on real nightly noise with known steps injected, beside upstream's rule.

    python benchmarks/steps.py RESULTS --cases verdict_cases.py [--seeds 3]

RESULTS is a folder of upstream's result files; docs/performance.md describes the cases. Exits 1 if
a target is missed.
"""

import sys
import time
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

from yardstick import as_run, load_cases, print_table

from steadybench import find_changes

SECONDS = "CPU s per 1,000"


def ours(runs):
    steps = defaultdict(list)
    for change in find_changes(runs).changes:
        steps[change.label].append(int(change.after.commit))  # a run's hash is its index
    return steps


def upstream(runs):
    """Over 2% from the run before."""
    steps = defaultdict(list)
    for index, (old, new) in enumerate(pairwise(runs), start=1):
        for before, after in zip(old.results, new.results, strict=True):
            if abs(after.value / before.value - 1) > 0.02:
                steps[after.label].append(index)
    return steps


def figures(tool, rule, runs, truth):
    started = time.process_time()
    answers = rule(runs)
    seconds = time.process_time() - started
    score = tool.score_steps(truth, answers)["all"]
    return (
        {"precision": score["precision"], "recall": score["recall"], "F1": score["f1"]}
        | {f"recall {size}%": score[f"recall_{size:02d}"] for size in tool.SIZES}
        | {SECONDS: 1000 * seconds / len(truth)}
    )


def main():
    tool, nightly, seeds = load_cases(__doc__)
    parts = {"all": nightly} | {name: {name: runs} for name, runs in nightly.items()}
    scores = defaultdict(list)
    for part, history in parts.items():
        for seed in range(seeds):
            documents, truth = tool.step_cases(history, seed)
            runs = [as_run(document) for document in documents]
            scores[f"steadybench, {part}"].append(figures(tool, ours, runs, truth))
            if part == "all":
                scores["upstream, all"].append(figures(tool, upstream, runs, truth))
    table = {
        name: {column: fmean(seed[column] for seed in by_seed) for column in by_seed[0]}
        for name, by_seed in sorted(scores.items())
    }
    print_table("", table, digits=3)
    found = table["steadybench, all"]
    return 0 if found["F1"] >= 0.9 and found["precision"] >= 0.95 and found[SECONDS] < 2 else 1


if __name__ == "__main__":
    sys.exit(main())
