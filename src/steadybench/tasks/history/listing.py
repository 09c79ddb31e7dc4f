"""What a results folder holds, for `list` and `show`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.run import Run
from steadybench.store import files
from steadybench.store.entries import Entry, is_ahead, may_be_after
from steadybench.store.folder import Store


def names_listed(store: Store, start: datetime | None) -> Iterator[dict[str, object]]:
    def line(name: str, kind: str, entries: Sequence[Entry]) -> dict[str, object]:
        kept = [e for e in entries if not start or (e.date and e.date >= start)]
        latest = max((entry.date for entry in kept if entry.date), default=None)
        return {"name": name, "kind": kind, "runs": len(kept), "latest": latest}

    yield from (line(name, "run", store.entries(name)) for name in store.names())
    yield from (line(n, "ab", store.comparison_entries(n)) for n in store.comparison_names())


def runs_listed(store: Store, name: str, start: datetime | None) -> Iterator[dict[str, object]]:
    for entry in store.all_entries(name):
        for run in store.each(name, [entry] if not start or may_be_after(entry, start) else []):
            note = "its date is in the future" if is_ahead(run.date) else ""
            if exclusion := store.amendments.exclusion_of(name, entry):
                note = f"excluded: {exclusion.note}"
            if not start or run.date >= start:
                yield _run(run, note)
    runs = (comparison.run for comparison in store.comparisons(name))
    yield from (_run(run, "A/B comparison") for run in runs if not start or run.date >= start)


def _run(run: Run, note: str) -> dict[str, object]:
    statuses = Counter(result.status for result in run.results)
    return {
        "date": run.date,
        "id": run.id,
        "commit": run.commit and run.commit.hash,
        "machine": run.former_machine or run.machine,
        "measured": statuses["ok"],
        "failed": statuses["failed"],
        "note": note,
    }


def stored_under(store: Store, spec: str) -> Comparison:
    name, at, which = spec.partition("@")
    dated = [entry for entry in store.comparison_entries(name) if entry.date]
    if chosen := [entry for entry in dated if not at or entry.id == which]:
        latest = files.read_comparison(chosen[-1].path)
        if at or all(entry.date and entry.date < latest.run.date for entry in store.entries(name)):
            return latest
    if store.is_file(spec) and files.holds_comparison(Path(spec)):
        return files.read_comparison(Path(spec))
    run = store.find(spec)
    if not any(result.implementation for result in run.results):
        return Comparison(run=run)
    from steadybench.judge.pairs.versus import versus_rows  # which loads NumPy

    return Comparison(run=run, versus=versus_rows(run.results, DEFAULT_THRESHOLD))
