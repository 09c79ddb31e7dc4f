"""Score `find_changes` on real nightly noise with known steps injected, beside tuned PELT.

    python benchmarks/steps.py RESULTS --cases verdict_cases.py [--seeds 3] [--pelt]

RESULTS is a folder of Intel's result files; docs/performance.md describes the cases. Exits 1 if
a target is missed.
"""

import sys
import time
from collections import defaultdict
from functools import partial
from statistics import fmean

import numpy as np
from yardstick import as_run, load_cases, print_table

from steadybench import find_changes

SECONDS = "CPU s per 1,000"
# Both sides drop smaller steps. At the default threshold half of the 2% steps are not listed.
LEAST_STEP = 0.01


def ours(runs, threshold=LEAST_STEP, unconfirmed=False):
    steps = defaultdict(list)
    for change in find_changes(runs, threshold=threshold).changes:
        if unconfirmed or not change.unconfirmed:
            steps[change.label].append(int(change.after.commit))  # a run's hash is its index
    return steps


def pelt(runs):
    """ruptures' PELT on log values in units of their noise, with the settings that did best here.

    They are an L1 cost, a penalty of 2.5 ln n, stretches of 5 or more, and no step under 1%.
    """
    import ruptures

    steps = {}
    for index, result in enumerate(runs[0].results):
        logs = np.log([run.results[index].value for run in runs])
        noise = max(1.4826 * np.median(np.abs(np.diff(logs))) / np.sqrt(2), 0.003)
        search = ruptures.Pelt(model="l1", min_size=5, jump=1).fit(logs / noise)
        places = search.predict(pen=2.5 * np.log(len(logs)))[:-1]
        sizes = np.abs(np.diff([np.median(part) for part in np.split(logs, places)]))
        steps[result.label] = [
            at for at, size in zip(places, sizes, strict=True) if size > LEAST_STEP
        ]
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
    flag = {"action": "store_true", "help": "needs ruptures, and takes 15 s a seed"}
    tool, nightly, arguments = load_cases(__doc__, seeds=3, pelt=flag)
    rules = {
        "steadybench": ours,
        "steadybench, at 2%": partial(ours, threshold=0.02),
        "steadybench, at 2% with unconfirmed": partial(ours, threshold=0.02, unconfirmed=True),
    } | ({"tuned PELT": pelt} if arguments.pelt else {})
    scores = defaultdict(list)
    for seed in arguments.seeds:
        documents, truth = tool.step_cases(nightly, seed)
        runs = [as_run(document) for document in documents]
        for name, rule in rules.items():
            scores[name].append(figures(tool, rule, runs, truth))
    table = {
        name: {column: fmean(seed[column] for seed in by_seed) for column in by_seed[0]}
        for name, by_seed in sorted(scores.items())
    }
    print_table("", table, digits=3)
    found = table["steadybench"]
    return 0 if found["F1"] >= 0.9 and found["precision"] >= 0.95 and found[SECONDS] < 2 else 1


if __name__ == "__main__":
    sys.exit(main())
