"""How runs are named and listed."""

import re
from collections.abc import Iterator, Sequence

from steadybench.dashboard.files import Data
from steadybench.judge.setup_differences import run_differences
from steadybench.model.run import Run

_ON_GITHUB = re.compile(r"[\w-]+/[\w.-]+", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://[^\s@?#]+")


def run_entry(run: Run) -> Data:
    """What it takes to name a run and to link to its commit."""
    return {
        "name": run.name,
        "id": run.id,
        "date": round(run.date.timestamp()),
        "machine": run.machine,
        "commit": run.commit.hash if run.commit else "",
        "repository": _web_address(run.commit.repository) if run.commit else "",
    }


def run_places(runs: Sequence[Run]) -> Iterator[Data]:
    """For the runs of one name: where charts put each, and what changed around it.

    History may be in the order of commits and not of dates. The n-th run then stands at the n-th
    date, so that a time axis shows that order too.
    """
    last_on = {run.machine: run for run in runs}
    previous_on: dict[str, Run] = {}
    retired, place = None, 0
    for run, date in zip(runs, sorted(run.date for run in runs), strict=True):
        # A rebase gives many commits one second.
        place = max(round(date.timestamp()), place + 1) if run.in_range else round(date.timestamp())
        previous = previous_on.get(run.machine, retired)
        yield {
            "id": run.id,
            "place": place,
            "driver": run.driver,
            "differences": run_differences(previous, run) if previous else [],
        }
        previous_on[run.machine] = run
        if last_on[run.machine] is run:
            retired = run


def _web_address(repository: str) -> str:
    """Nothing but a web page becomes a link."""
    repository = repository.rstrip("/").removesuffix(".git")
    if _ON_GITHUB.fullmatch(repository):
        return f"https://github.com/{repository}"
    return repository if _WEB_ADDRESS.fullmatch(repository) else ""
