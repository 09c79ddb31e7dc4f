"""The series and changes of a stored history, cached so that no run is opened twice."""

import hashlib
from collections.abc import Sequence

import msgspec

from steadybench.judge.changes.find import Fit, find_changes, fit_in, fit_of
from steadybench.judge.changes.ledger import Ledger, Page, page_of
from steadybench.judge.history.baseline import MatchPolicy
from steadybench.model.change import Acceptance, Changes
from steadybench.model.comparison import WINDOW
from steadybench.model.run import Run, in_history_order
from steadybench.stats.segments import Windows
from steadybench.store.baseline import is_before, may_precede
from steadybench.store.cache import Cache, state_of
from steadybench.store.entries import Entry
from steadybench.store.folder import Store
from steadybench.tasks.gc_pause import gc_paused


@gc_paused()
def stored_fit(store: Store, name: str, last: Run | None = None) -> Fit:
    """The series of a name with their stretches; up to `last`, which need not be stored.

    The runs of a long one hold results without their numbers, each shared with other runs.
    """
    pages = stored = _pages(store, name)
    if last is not None:
        pages = [*(page for page in stored if is_before(page.run, last)), page_of(last)]
    if len(stored) <= WINDOW:
        return fit_in(pages)
    cache, slot = Cache(store.root), f"windows {name}"
    earlier = cache.load(slot, "", dict[bytes, list[int]]) or {}
    windows = Windows(earlier)
    fit = fit_in(pages, windows)
    if windows.used.keys() - earlier.keys():
        cache.save(slot, "", windows.used if len(pages) >= len(stored) else earlier | windows.used)
    return fit


@gc_paused()
def open_at(
    store: Store, window: Sequence[Run], new: Run, threshold: float, policy: MatchPolicy
) -> Changes:
    """A name's open regressions: after `new` if that is one of its runs, else after `window`."""
    is_own = window[-1].name == new.name
    known = [*(run for run in window if is_before(run, new)), new] if is_own else window
    name, last = known[-1].name, known[-1]
    acceptances, others = _acceptances(store, name), _others(store, last)
    cache, place = Cache(store.root), _place_of_open(store, last, others, threshold, policy)
    if (found := cache.load(*place, Changes)) is None:
        is_whole = len(known) == len(others) + 1
        fit = fit_of(known) if is_whole else stored_fit(store, name, last)
        changes = find_changes(
            fit.runs, threshold=threshold, acceptances=acceptances, fit=fit, policy=policy
        )
        found = changes.only(lambda change: change.is_open_regression)
        if _is_complete(fit, others, last):
            cache.save(*place, found)
    return found


@gc_paused()
def all_changes(store: Store, name: str, fit: Fit, threshold: float) -> Changes:
    """The changes in a whole `stored_fit`. That spares `open_at` the work for its last run."""
    acceptances = _acceptances(store, name)
    changes = find_changes(fit.runs, threshold=threshold, acceptances=acceptances, fit=fit)
    last = next(store.each(name, store.entries(name)[-1:]), None) if fit.runs[WINDOW:] else None
    is_latest = last and all(is_before(run, last) for run in fit.runs[:-1])
    if (
        last
        and is_latest
        and last.id == fit.runs[-1].id
        and _is_complete(fit, _others(store, last), last)
    ):
        place = _place_of_open(store, last, _others(store, last), threshold, MatchPolicy())
        Cache(store.root).save(*place, changes.only(lambda change: change.is_open_regression))
    return changes


def _is_complete(fit: Fit, others: list[Entry], last: Run) -> bool:
    """What was found while a file could not be read is not kept, since it may be mended."""
    return len(fit.runs) > sum(may_precede(entry, last) for entry in others)


def _acceptances(store: Store, name: str) -> list[Acceptance]:
    return [one for one in store.acceptances() if one.name == name]


def _others(store: Store, last: Run) -> list[Entry]:
    """Without the run's own file, so that what `run` found before it stored that still holds."""
    return [entry for entry in store.entries(last.name) if entry.id != last.id]


def _place_of_open(
    store: Store, last: Run, others: list[Entry], threshold: float, policy: MatchPolicy
) -> tuple[str, str]:
    """The cache's slot and key. A look at the past does not push out the present."""
    is_past = any(entry.date and entry.date > last.date for entry in others[-1:])
    known = _digest(last, _acceptances(store, last.name))
    key = f"{store.amendments.fingerprint} {state_of(others)} {known}"
    return f"open {threshold} {policy} {is_past} {last.name}", key


def _digest(run: Run, acceptances: list[Acceptance]) -> str:
    try:
        return hashlib.sha256(msgspec.msgpack.encode((run, acceptances), enc_hook=str)).hexdigest()
    except ValueError:  # text that is not UTF-8
        return hashlib.sha256(ascii((run, acceptances)).encode()).hexdigest()


def _pages(store: Store, name: str) -> list[Page]:
    """In history order. A file that cannot be read is tried, and warned of, every time."""
    if len(store.entries(name)) <= WINDOW:
        return list(map(page_of, store.runs(name)))
    entries = {state_of([entry]): entry for entry in store.entries(name)}
    cache, slot, key = Cache(store.root), f"ledger {name}", store.amendments.fingerprint
    ledger = cache.load(slot, key, Ledger) or Ledger()
    known = set(ledger.sheets)
    for mark, entry in entries.items():
        for run in store.each(name, [] if mark in known else [entry]):
            ledger.add(mark, run)
    ledger.sheets = {mark: ledger.sheets[mark] for mark in entries if mark in ledger.sheets}
    if known != ledger.sheets.keys():
        cache.save(slot, key, ledger)
    return in_history_order(ledger.pages(), lambda p: p.run.date, lambda p: p.run.position)
