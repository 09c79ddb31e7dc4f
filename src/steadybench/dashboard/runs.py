"""The data of runs: their index, a file for each, and one for each A/B comparison."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from steadybench.dashboard.benchmarks import outcome, setup
from steadybench.dashboard.history import History, file_of
from steadybench.judge.causes import run_differences
from steadybench.model.comparison import Comparison, Row
from steadybench.model.run import Run
from steadybench.report import wording
from steadybench.report.facts import facts

_ON_GITHUB = re.compile(r"[\w-]+/[\w.-]+", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://[^\s@?#]+")


class Judged(NamedTuple):
    """A comparison without its run."""

    rows: tuple[Row, ...] = ()
    notes: tuple[str, ...] = ()
    guessed: bool = False  # the run did not record its baseline


def run_entry(run: Run) -> dict[str, Any]:
    """What it takes to name a run and to link to its commit."""
    return {
        "name": run.name,
        "id": run.id,
        "date": round(run.date.timestamp()),
        "machine": run.machine,
        "commit": run.commit.hash if run.commit else "",
        "repository": _web_address(run.commit.repository) if run.commit else "",
    }


def run_summary(comparison: Comparison) -> dict[str, Any]:
    """The entry, with how many results had each status and verdict."""
    run, rows = comparison.run, comparison.rows
    verdicts = Counter[str](verdict for verdict, _ in {(row.verdict, row.key) for row in rows})
    statuses = Counter[str](result.status for result in run.results)
    return run_entry(run) | {
        "counts": dict(sorted((verdicts | statuses).items())),
        "baselines": list(dict.fromkeys(row.baseline for row in rows)),
    }


def run_index(runs: Sequence[Run], summaries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    extras = (extra for _, own in groupby(runs, lambda run: run.name) for extra in _extras([*own]))
    return [summary | extra for summary, extra in zip(summaries, extras, strict=True)]


def _extras(runs: list[Run]) -> Iterator[dict[str, Any]]:
    """For the runs of one name: where charts put each, and what changed around it.

    History may be in the order of commits and not of dates. The n-th run then stands at the n-th
    date, so that a time axis shows that order too.
    """
    last_on = {run.machine: run for run in runs}
    previous_on: dict[str, Run] = {}
    retired = None
    for run, date in zip(runs, sorted(run.date for run in runs), strict=True):
        previous = previous_on.get(run.machine, retired)
        yield {
            "file": file_of("run", run.name, run.id),
            "place": round(date.timestamp()),
            "driver": run.driver,
            "differences": run_differences(previous, run) if previous else [],
        }
        previous_on[run.machine] = run
        if last_on[run.machine] is run:
            retired = run


def values_by_run(history: History) -> list[list[tuple[Any, ...]]]:
    """For each run, its benchmarks' numbers with value, unit, direction and noise."""
    found: list[list[tuple[Any, ...]]] = [[] for _ in history.runs]
    for subject in history.subjects.values():
        for line in subject.lines:
            series = line.series
            for stretch in line.stretches:
                alike = series.unit, series.lower_is_better, stretch.noise
                for at in stretch.points:
                    found[line.numbers[at]].append((subject.number, series.values[at], *alike))
    return found


def run_data(
    comparison: Comparison, values: list[tuple[Any, ...]], guessed: bool
) -> dict[str, Any]:
    stopped = (result for result in comparison.run.results if result.status != "ok")
    return _told(comparison) | {
        "guessed": guessed,
        "values": values,
        "stops": [(r.suite, r.label, r.status, r.reason or "") for r in stopped],
    }


def ab_entry(comparison: Comparison) -> dict[str, Any]:
    run = comparison.run
    return run_summary(comparison) | {"file": file_of("ab", run.name, run.id)}


def ab_data(comparison: Comparison) -> dict[str, Any]:
    sides = [
        [{"suite": r.suite, "label": r.label, "setup": setup(r)} | outcome(r) for r in run.results]
        for run in (comparison.base_run, comparison.run)
        if run
    ]
    return _told(comparison) | {"sides": sides}


def _told(comparison: Comparison) -> dict[str, Any]:
    return {
        "answer": wording.answer(comparison),
        "rows": comparison.rows,
        "facts": facts(comparison),
        "platform": list(comparison.run.platform.items()),
    }


def _web_address(repository: str) -> str:
    """Nothing but a web page becomes a link."""
    repository = repository.rstrip("/").removesuffix(".git")
    if _ON_GITHUB.fullmatch(repository):
        return f"https://github.com/{repository}"
    return repository if _WEB_ADDRESS.fullmatch(repository) else ""
