"""The regression check of upstream's CI, with its paths and our verdicts."""

import re
from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs

from steadybench.judge.rows import row_for
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.run import Run, runs_in_order
from steadybench.store.baseline import Baseline, baseline_for, is_before
from steadybench.store.entries import upstream_entries
from steadybench.store.folder import RUNS, UPSTREAM, Store
from steadybench.tasks.history.compare import Rules, compare_with

_UPSTREAM_FILE = re.compile(r"(?P<name>.+)_(?P<time>\d{8}_\d{6})\.json")


def judge_file(
    folder: Path, name: str, file: str, progress: Progress, *, cutoff: datetime, rules: Rules
) -> Comparison:
    """`folder` is upstream's `results/` itself, or a results folder of ours."""
    is_inner = folder.resolve().name == UPSTREAM and not (folder / RUNS).is_dir()
    store = Store(folder.resolve().parent if is_inner else folder, progress.warn)
    if not store.root.is_dir():
        raise InputError(f"--results-dir: there is no folder {folder}")
    new = _candidate(store, file)
    entries = store.entries(name) + ([] if is_inner else upstream_entries(folder).get(name, []))
    if not entries and name != new.name:
        store.require(name)
    recent = [entry for entry in entries if not entry.date or entry.date > cutoff]
    if recent == store.entries(name):
        baseline = baseline_for(store, name, new)
    else:  # the store's own account would reach past the cutoff, or lack the files beside it
        runs = runs_in_order(store.each(name, recent))
        baseline = Baseline(runs, store=store, is_whole=True)
    earlier = [run for run in baseline.runs if run.date > cutoff and is_before(run, new)]
    comparison = compare_with([baseline._replace(runs=earlier, notes=())], new, rules)
    if earlier:
        return comparison
    note = f"nothing was judged: {name} has no earlier run since {cutoff:%Y-%m-%d %H:%M} UTC"
    progress.warn(note)
    is_cut = any(entry.date and entry.date < new.date for entry in entries)
    rows = tuple(row_for(r, name, "incomparable", notes=(note,)) for r in new.results if is_cut)
    return structs.replace(comparison, rows=comparison.rows or rows, notes=(note,))


def _candidate(store: Store, file: str) -> Run:
    """CI names the file that upstream would have written. Our run of that time stands for it."""
    match = _UPSTREAM_FILE.fullmatch(Path(file).name)
    if match and not Path(file).exists():
        entries = (
            entry
            for entry in reversed(store.entries(match["name"]))
            if entry.date and f"{entry.date.astimezone(UTC):%Y%m%d_%H%M%S}" == match["time"]
        )
        if run := next(store.each(match["name"], entries), None):
            return run
    return store.find(file)
