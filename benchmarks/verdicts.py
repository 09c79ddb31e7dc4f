"""Score `compare` on real nightly noise with known changes injected, beside other tools' rules.

    python benchmarks/verdicts.py RESULTS --cases verdict_cases.py [--seeds 3] [--noise 2]
                                  [--runs 6] [--launches h100-same-code.csv]

RESULTS is a folder of Intel's result files; docs/performance.md describes the cases. `--runs`
cuts every history short. `--launches` adds a history on which this rule was not tuned. Exits 1 if a
target is missed.
"""

import csv
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

import numpy as np
from history_rules import RULES
from msgspec import structs
from yardstick import as_run, load_cases, print_table

from steadybench import Changes, Result, Run, compare
from steadybench.model.comparison import WINDOW

OURS, OTHER_GPU = "steadybench", "launches"
MOST = {"false alarms": 0.35, "null runs with one": 12, "inconclusive": 6}
MOST |= {"5% unchanged": 2, "10% unchanged": 0.3, "20% unchanged": 0.3}
LEAST = {"unchanged": 55, "finds 5%": 45, "finds 10%": 82, "finds 20%": 95}
SIZES = (5, 10, 20)


def said_by(rows):
    """By label: 1 if it rose, -1 if it fell, 0 if unchanged, None if inconclusive; or "noisy"."""
    others = {"unchanged": 0, "noisy": "noisy"}
    return {
        row.label: (1 if row.new > row.base else -1)
        if row.verdict in ("regressed", "improved")
        else others.get(row.verdict)
        for row in rows
    }


def answers(history, candidate, labels):
    points = defaultdict(list)
    for run in history:
        age = (candidate.date - run.date) / timedelta(days=1)
        for result in run.results:
            if result.label in labels:
                points[result.label].append((result.value, age))
    new = {result.label: result.value for result in candidate.results}
    yield OURS, said_by(compare(history, candidate, changes=Changes()).rows)
    for name, rule in RULES.items():
        yield name, {label: rule(*np.transpose(own), new[label]) for label, own in points.items()}


def outcomes(said, labels, size, changed):
    """A share for each measure. Those of changes are means over cases, as the scorer's are."""
    if changed:
        yield f"finds {size}%", fmean(said.get(label) == sign for label, sign in changed.items())
        yield f"{size}% unchanged", fmean(said.get(label) == 0 for label in changed)
        return
    yield "null runs with one", any(said.get(label) in (1, -1) for label in labels)
    for label in labels:
        yield "false alarms", said.get(label) in (1, -1)
        yield "unchanged", said.get(label) == 0
        yield "inconclusive", said.get(label) is None


def nightly_cases(tool, nightly, seeds):
    runs = {}
    for seed in seeds:
        for case in tool.pr_cases(nightly, seed).values():
            size = case.truth["size"]
            if size in SIZES or (not size and seed == seeds[0]):  # null cases need no seed
                runs |= {r["date"]: as_run(r) for r in case.history if r["date"] not in runs}
                history = [runs[run["date"]] for run in case.history]
                parts = "all", case.truth["source"].split()[0]
                yield parts, history, as_run(case.candidate), size, case.truth["changed"]


def launch_cases(path):
    """Each launch of one unchanged program stands for a night."""
    launches = defaultdict(list)
    for row in csv.DictReader(path.read_text().splitlines()):
        value = float(row["median_us"])
        launches[int(row["launch"])].append(Result(suite="cuda", label=row["case"], value=value))
    start = datetime(2025, 1, 1, tzinfo=UTC)
    runs = [
        Run(name="main", date=start + timedelta(days=day), machine="gpu", results=tuple(results))
        for day, results in launches.items()
    ]
    for at, run in enumerate(runs[WINDOW:], WINDOW):
        history, sign, (first, *rest) = runs[at - WINDOW : at], (-1) ** at, _turned(run.results, at)
        yield (OTHER_GPU,), history, run, 0, {}
        for size in SIZES:
            scaled = structs.replace(first, value=first.value * (1 + size / 100) ** sign)
            candidate = structs.replace(run, results=(scaled, *rest))
            yield (OTHER_GPU,), history, candidate, size, {first.label: sign}


def _turned(results, turns):
    return results[turns % len(results) :] + results[: turns % len(results)]


def main():
    option = {"type": Path, "help": "a CSV file with the columns launch, case and median_us"}
    runs = {"type": int, "default": WINDOW}
    tool, nightly, arguments = load_cases(__doc__, seeds=3, launches=option, runs=runs)
    cases = [*nightly_cases(tool, nightly, arguments.seeds)]
    cases += launch_cases(arguments.launches) if arguments.launches else []
    found = defaultdict(lambda: defaultdict(list))
    for parts, history, candidate, size, changed in cases:
        labels = set(changed or (result.label for result in candidate.results))
        for rule, said in answers(history[-arguments.runs :], candidate, labels):
            for measure, share in outcomes(said, labels, size, changed):
                for part in parts if rule == OURS else parts[:1]:
                    found[f"{part}: {rule}"][measure].append(share)
    table = {
        name: {measure: 100 * fmean(shares[measure]) for measure in MOST | LEAST}
        for name, shares in sorted(found.items())
    }
    print_table(f"% of {len(cases)} cases", table, digits=2)
    figures = table[f"all: {OURS}"]
    met = all(figures[measure] <= most for measure, most in MOST.items())
    return 0 if met and all(figures[measure] >= least for measure, least in LEAST.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
