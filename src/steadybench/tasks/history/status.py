"""What is new and what is open in each nightly history."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise

from msgspec import structs

from steadybench.judge.rows import notes_of, row_for
from steadybench.model.comparison import DEFAULT_THRESHOLD, JUDGED, WINDOW, Comparison
from steadybench.model.errors import InputError
from steadybench.model.metrics import median
from steadybench.model.narrowing import selected
from steadybench.model.ranking import largest_first, open_ones, size_of
from steadybench.model.run import Run
from steadybench.model.selection import selects
from steadybench.model.status import Night, Standing, Status
from steadybench.store.baseline import baseline_for
from steadybench.store.entries import Entry
from steadybench.store.folder import Store
from steadybench.store.nightly import nightly_names
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.compare import Rules, compare_with

# A run is overdue after this many of the usual gaps between its name's latest runs.
_GAPS, _LATEST_RUNS, _SHORTEST_GAP = 3, 10, timedelta(days=1)
# A benchmark is `missing` only once. For this many more runs, it is counted as gone.
_RUNS_GONE = 7


@gc_paused()
def stored_status(
    store: Store,
    names: Sequence[str] = (),
    *,
    threshold: float = DEFAULT_THRESHOLD,
    pattern: str | None = None,
) -> Status:
    """Of the given names, or else of every nightly one."""
    for name in names:
        store.require(name)
    chosen = list(dict.fromkeys(names)) or nightly_names(store)
    standings = [one for name in chosen for one in standings_of(store, name, threshold, pattern)]
    if pattern and not standings:
        raise InputError(f"no result of a last run matches --filter {pattern!r}")
    return status_of(standings, 0 if names else len(store.names()) - len(chosen))


def standings_of(
    store: Store, name: str, threshold: float, pattern: str | None = None
) -> list[Standing]:
    lasts = _last_runs(store, name)
    return [one for last in lasts if (one := _standing(store, last, threshold, pattern))]


def status_of(standings: Iterable[Standing], other_names: int = 0) -> Status:
    return Status(standings=tuple(sorted(standings, key=_rank)), other_names=other_names)


def standing_of(comparison: Comparison, before: Run | None) -> Standing:
    run, rows = comparison.run, comparison.rows
    failed = [
        row_for(result, run.name, "failed", notes=notes_of(result))
        for result in run.results
        if result.status == "failed"
    ]
    return Standing(
        name=run.name,
        last=Night.of(run),
        before=Night.of(before) if before else None,
        measured=sum(result.status == "ok" for result in run.results),
        judged=sum(row.verdict in JUDGED for row in rows),
        inconclusive=sum(row.verdict == "inconclusive" for row in rows),
        noisy=tuple(row for row in rows if row.verdict == "noisy"),
        regressed=tuple(largest_first(rows, "regressed")),
        improved=tuple(largest_first(rows, "improved")),
        broken=(*failed, *(row for row in rows if row.verdict == "missing")),
        open=tuple(row for row in open_ones(rows) if row.outcome != "regressed"),
        notes=comparison.notes,
    )


def _last_runs(store: Store, name: str) -> Iterator[Run]:
    """A machine with no GPU succeeds none that has one, nor the other way round."""
    entries = store.entries_by_date(name)
    latest = {entry.machine: entry for entry in entries[-WINDOW:]}
    if len(latest) <= 1:
        yield from _last_of_each_machine(store, name, entries)
        return
    families = {
        machine: run.without_gpu
        for machine, entry in latest.items()
        for run in store.each(name, [entry])
    }
    for family in dict.fromkeys(families.values()) or [None]:
        alike = [entry for entry in entries if families.get(entry.machine) == family]
        yield from _last_of_each_machine(store, name, alike)


def _last_of_each_machine(store: Store, name: str, entries: Sequence[Entry]) -> Iterator[Run]:
    """The last run, and that of each other machine which has lately run beside its machine."""
    machines = [entry.machine for entry in entries]
    beside = machines[machines.index(machines[-1]) :][-WINDOW:] if machines else []
    for machine in dict.fromkeys(reversed(beside)):
        own = (
            entry for entry in reversed(entries) if len({*beside}) == 1 or entry.machine == machine
        )
        yield from islice(store.each(name, own), 1)


def _standing(store: Store, last: Run, threshold: float, pattern: str | None) -> Standing | None:
    name, entries = last.name, store.entries_by_date(last.name)
    baseline = baseline_for(store, name, last)
    comparison = selected(compare_with([baseline], last, Rules(threshold)), pattern)
    if pattern and not comparison.rows and not comparison.run.results:
        return None
    own = [run for run in baseline.runs if run.machine == last.machine]
    standing = standing_of(comparison, next(reversed(own or baseline.runs), None))
    unread = [] if any(store.each(name, entries[-1:])) else ["its newest file cannot be read"]
    dates = [entry.date for entry in entries[-_LATEST_RUNS:] if entry.date]
    gone, notes = _gone(last, own, pattern), (*unread, *standing.notes)
    due = None if last.in_range else _due(dates)  # commits' dates are no schedule
    return structs.replace(standing, due=due, gone=gone, notes=notes)


def _gone(last: Run, earlier: Sequence[Run], pattern: str | None) -> int:
    own = earlier[-_RUNS_GONE - 1 :]
    present = {key for run in (*own[-1:], last) for r in run.results for key in r.all_keys}
    had = {r.key: r for run in own for r in run.results if r.status != "skipped"}
    is_due = last.selection.test()
    return sum(is_due(had[key]) and selects(pattern, had[key]) for key in had.keys() - present)


def _due(dates: Sequence[datetime]) -> datetime | None:
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(dates)]
    return dates[-1] + _GAPS * max(timedelta(seconds=median(gaps)), _SHORTEST_GAP) if gaps else None


def _rank(standing: Standing) -> tuple[float, bool, bool, float]:
    new = max((size_of(row.change) for row in standing.regressed), default=0)
    old = max((size_of(row.open_change) for row in standing.open), default=0)
    return -new, bool(standing.measured), not standing.broken, -old
