"""What the scripts that score verdicts share."""

import argparse
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from steadybench import from_upstream

_LEVEL_RUNS = 9


def load_cases(description, seeds, **options):
    """From the command line: the maker and scorer of cases, the nightly runs, and the arguments."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, help="a folder of upstream's result files")
    parser.add_argument("--cases", required=True, help="the script that makes and scores cases")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--noise", type=float, default=1, help="multiply the noise by this")
    for name, settings in options.items():
        parser.add_argument(f"--{name}", **settings)
    arguments = parser.parse_args()
    tool = SimpleNamespace(**runpy.run_path(arguments.cases))
    nightly = tool.load(arguments.results)
    if arguments.noise != 1:
        for runs in nightly.values():
            louden(runs, arguments.noise)
    arguments.seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    return tool, nightly, arguments


def louden(runs, factor):
    """Moves each value `factor` times as far from its running median, outliers included."""
    for label in {label for run in runs for label in run["results"]}:
        results = [run["results"][label] for run in runs if label in run["results"]]
        logs = np.log([result["value"] for result in results])
        for at, result in enumerate(results):
            # Without the value itself, or one value in nine would be left with no noise at all.
            around = np.delete(logs, at)[max(at - _LEVEL_RUNS // 2, 0) : at + _LEVEL_RUNS // 2]
            level = np.median(around) if around.size else logs[at]
            result["value"] = float(np.exp(level + (logs[at] - level) * factor))


def as_run(document):
    """The cases keep a run's results by label."""
    return from_upstream(document | {"results": list(document["results"].values())})


def print_table(title, rows, digits):
    """In Markdown, from a dict of figures for each row's name."""
    columns = list(next(iter(rows.values())))
    print("|", " | ".join([title, *columns]), "|")
    print("| --- |" + " ---: |" * len(columns))
    for name, figures in rows.items():
        print("|", " | ".join([name, *(f"{figures[c]:.{digits}f}" for c in columns)]), "|")
