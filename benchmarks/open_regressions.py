"""How soon a lasting worsening is open, when real noise with known steps is judged night by night.

    python benchmarks/open_regressions.py RESULTS --cases verdict_cases.py [--seeds 5] [--noise 2]

RESULTS is a folder of Intel's result files; docs/performance.md describes the cases. Exits 1 if
a target is missed.
"""

import sys
from collections import defaultdict
from statistics import fmean

import numpy as np
from yardstick import as_run, load_cases, print_table

from steadybench import compare

FALSE = "open without a step"
NIGHTS_FALSE = "nights with such a row"
LEAST = {"5%, third night": 80, "10%, third night": 95, "20%, third night": 99}
NIGHTS = {0: "first", 2: "third", 7: "eighth"}
_FIRST_JUDGED = 6


def worsenings(runs, truth):
    """The place, label and size of each injected step that made its benchmark worse.

    The truth has no directions, so they are read from the runs on both sides.
    """
    for index, result in enumerate(runs[0].results):
        values = np.array([run.results[index].value for run in runs])
        steps = truth[result.label]["steps"]
        edges = [0, *(place for place, _ in steps), len(runs)]
        for (place, size), start, stop in zip(steps, edges, edges[2:], strict=False):
            rose = np.median(values[place:stop]) > np.median(values[start:place])
            if size >= 5 and rose == result.lower_is_better:
                yield place, result.label, size


def outcomes(runs, truth):
    """Whether a row was open, for each measure."""
    is_open = {
        night: {row.label for row in compare(runs[:night], runs[night]).rows if row.open_since}
        for night in range(_FIRST_JUDGED, len(runs))
    }
    for place, label, size in worsenings(runs, truth):
        for later, word in NIGHTS.items():
            if place + later in is_open:
                yield f"{size}%, {word} night", label in is_open[place + later]
    steady = {label for label, series in truth.items() if not series["steps"]}
    for labels in is_open.values():
        yield from ((FALSE, label in labels) for label in steady)
        yield NIGHTS_FALSE, bool(steady & labels)


def main():
    tool, nightly, arguments = load_cases(__doc__, seeds=5)
    found = defaultdict(lambda: defaultdict(list))
    for name, history in nightly.items():
        for seed in arguments.seeds:
            documents, truth = tool.step_cases({name: history}, seed)
            for measure, outcome in outcomes(list(map(as_run, documents)), truth):
                found[name][measure].append(outcome)
                found["all"][measure].append(outcome)
    columns = [
        *(f"{size}%, {word} night" for word in NIGHTS.values() for size in (5, 10, 20)),
        FALSE,
        NIGHTS_FALSE,
    ]
    table = {
        name: {column: 100 * fmean(measures[column]) for column in columns}
        for name, measures in sorted(found.items())
    }
    print_table("% open", table, digits=2)
    met = all(table["all"][measure] >= least for measure, least in LEAST.items())
    return 0 if met and table["all"][FALSE] <= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
