"""What the scripts that score verdicts share."""

import argparse
import runpy
from pathlib import Path
from types import SimpleNamespace

from steadybench import from_upstream


def load_cases(description):
    """From the command line: the maker and scorer of cases, the nightly runs, and the seeds."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, help="a folder of upstream's result files")
    parser.add_argument("--cases", required=True, help="the script that makes and scores cases")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    tool = SimpleNamespace(**runpy.run_path(arguments.cases))
    return tool, tool.load(arguments.results), arguments.seeds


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
