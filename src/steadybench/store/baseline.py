"""Which stored runs a new one is judged against."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from steadybench.model.comparison import WINDOW
from steadybench.model.run import Run, runs_in_order, window_of
from steadybench.store.entries import Entry, digest
from steadybench.store.folder import Store

# Upstream's file names do not tell the machine, so this many windows are searched for a run's own.
_SEARCHED_WINDOWS = 3
# The time in an upstream file's name may be that of its toolchain, hours from the run's own.
NAME_SLACK = timedelta(days=1)


class Baseline(NamedTuple):
    runs: list[Run]  # oldest first
    notes: tuple[str, ...] = ()
    pinned: bool = False  # the user chose its last run, which alone should give the level
    name: str = ""  # as the user wrote it, where its runs' name does not tell it apart
    store: Store | None = None  # where the rest of its history is
    is_whole: bool = False  # `runs` is all of the history that counts


def baseline_for(store: Store, name: str, new: Run, window: int = WINDOW) -> Baseline:
    """`name` may also be NAME@COMMIT or a file. A name with no other run gives no runs."""
    if store.is_file(name):
        return Baseline([store.find(name)])
    if "@" in name:
        last = store.find(name)
        earlier = [run for run in _older(store, last.name, last, window) if not _same(run, new)]
        return Baseline([*earlier, last], pinned=True, name=name, store=store)
    if older := _older(store, name, new, window):
        return Baseline(older, store=store)
    others = (run for run in store.each(name, store.entries(name)) if not _same(run, new))
    oldest = runs_in_order(islice(others, window))
    note = f"no run of {name} is older than this one, so its oldest runs are the baseline"
    return Baseline(oldest, (note,) if oldest else ())


def is_before(run: Run, new: Run) -> bool:
    """Of two runs of one name that tie, the one that was stored later has the greater id."""
    if (run.name, run.date, run.position) == (new.name, new.date, new.position) and new.id:
        return run.id < new.id or (run.id == new.id and run.machine != new.machine)
    return _precedes(run.date, run.position, new) and not _same(run, new)


def _older(store: Store, name: str, new: Run, window: int) -> list[Run]:
    """The new run's own machine has the first call on the window. Others can tell the noise."""
    entries, machine = store.entries(name), digest(new.machine)

    def runs(is_own: bool) -> Iterator[Run]:
        chosen: Iterable[Entry] = (
            entry
            for entry in reversed(entries)
            if (len(entries) <= window or _may_precede(entry, new))
            and (entry.machine in (machine, None)) == is_own
        )
        return (run for run in store.each(name, chosen) if is_before(run, new))

    chosen, own = [], 0
    for run in islice(runs(is_own=True), _SEARCHED_WINDOWS * window):
        chosen.append(run)
        if (own := own + (run.machine == new.machine)) == window:
            break
    chosen += islice(runs(is_own=False), max(window - len(chosen), 0))
    return window_of(runs_in_order(reversed(chosen)), new, window)


def _may_precede(entry: Entry, new: Run) -> bool:
    slack = timedelta() if entry.machine else NAME_SLACK
    return entry.date is None or _precedes(entry.date, entry.position, new, slack)


def _precedes(
    date: datetime, position: int | None, new: Run, slack: timedelta = timedelta()
) -> bool:
    if position is None or new.position is None or position == new.position:
        return date - new.date <= slack
    return position < new.position


def _same(one: Run, other: Run) -> bool:
    """The name is left out, since a run that is read from a file may carry another."""
    return (one.id, one.date, one.machine) == (other.id, other.date, other.machine) and (
        one.name == other.name or one.results == other.results
    )
