"""Score the verdicts of `run`, which measures suspects again, beside those of one measurement.

    python benchmarks/measuring_again.py RESULTS --cases verdict_cases.py [--seeds 3]

The history has no second measurements, so two stand-ins bracket them. At best they are as
independent as the later real runs of the same commit, which some nights have. At worst whatever
disturbed the first lasts, and they repeat it exactly.
"""

import sys
from collections import defaultdict
from statistics import fmean

from msgspec import structs
from verdicts import LEAST, MOST, nightly_cases, outcomes, said_by
from yardstick import as_run, load_cases, print_table

from steadybench import Changes, compare
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.store.baseline import Baseline
from steadybench.tasks.history.compare import Rules
from steadybench.tasks.measure.measure_again import measured_again

OPENS = "null runs that open a row"


def reruns(runs, candidate, size, changed):
    """The later runs of the candidate's commit, with its injected change."""
    first, *later = (run for run in runs if run.date >= candidate.date)
    factors = {label: (1 + size / 100) ** sign for label, sign in changed.items()}
    return [
        structs.replace(run, results=tuple(scaled(r, factors.get(r.label, 1)) for r in run.results))
        for run in later
        if (run.commit.hash, run.machine, run.driver)
        == (first.commit.hash, first.machine, first.driver)
    ]


def scaled(result, factor):
    stddev = result.stddev and result.stddev * factor
    return structs.replace(result, value=result.value * factor, stddev=stddev)


def measured(history, candidate, later):
    """The run as it would be stored, had `later` been its further measurements."""
    left, nothing = iter(later), structs.replace(candidate, results=())
    return measured_again(
        candidate,
        Plan(benchmarks=()),
        [Baseline(history)],
        Rules(),
        lambda plan: next(left, nothing),
        Progress(),
    )


def scores(history, run, size, changed):
    labels = set(changed or (result.label for result in run.results))
    night = structs.replace(run, name=history[-1].name)
    rows = compare(history, night, changes=Changes() if size else None).rows
    yield from outcomes(said_by(rows), labels, size, changed)
    if not size:
        own = (row for row in rows if row.label in labels and row.open_since)
        yield OPENS, any(row.open_since.date == run.date for row in own)


def main():
    tool, nightly, arguments = load_cases(__doc__, seeds=1)
    real = {name: list(map(as_run, runs)) for name, runs in nightly.items()}
    found = defaultdict(lambda: defaultdict(list))
    for (_, name), history, run, size, changed in nightly_cases(tool, nightly, arguments.seeds):
        ways = {"all nights: once": [], "all nights: again, exactly the same": [run, run]}
        if later := reruns(real[name], run, size, changed):
            ways |= {"nights with a rerun: once": [], "nights with a rerun: again": later}
        for way, others in ways.items():
            stored = measured(history, run, others) if others else run
            for measure, share in scores(history, stored, size, changed):
                found[way][measure].append(share)
    table = {
        f"{way} ({len(shares[OPENS])} null runs)": {
            measure: 100 * fmean(shares[measure]) for measure in (*MOST, *LEAST, OPENS)
        }
        for way, shares in found.items()
    }
    print_table("%", table, digits=2)
    return 0


if __name__ == "__main__":
    sys.exit(main())
