"""The series and changes of a stored history, cached so that no run is opened twice."""

import hashlib
from collections.abc import Sequence

import msgspec

from steadybench.judge.changes.compact_history import Page, page_of
from steadybench.judge.changes.find import Fit, find_changes, fit_in
from steadybench.judge.history.baseline import STRICT, MatchPolicy
from steadybench.model.change import Acceptance, Change, Changes
from steadybench.model.comparison import WINDOW
from steadybench.model.run import Run
from steadybench.stats.segments import Windows
from steadybench.store.baseline import is_before
from steadybench.store.cache import Cache
from steadybench.store.folder import Store
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.stored_ledger import stored_pages


@gc_paused()
def stored_fit(store: Store, name: str) -> Fit:
    """The series of a name with their stretches.

    The runs of a long one hold results without their numbers, each shared with other runs.
    """
    return _fit(store, name, stored_pages(store, name))


def _fit(store: Store, name: str, pages: list[Page]) -> Fit:
    if len(pages) <= WINDOW:
        return fit_in(pages)
    cache, slot = Cache(store.root), f"windows {name}"
    earlier = cache.load(slot, "", dict[bytes, list[int]]) or {}
    windows = Windows(earlier)
    fit = fit_in(pages, windows)
    if windows.used.keys() - earlier.keys():
        is_past = len(pages) < len(store.entries(name))
        cache.save(slot, "", earlier | windows.used if is_past else windows.used)
    return fit


@gc_paused()
def open_at(
    store: Store, window: Sequence[Run], new: Run, threshold: float, policy: MatchPolicy
) -> Changes:
    """A name's open regressions: after `new` if that is one of its runs, else after `window`."""
    is_own = window[-1].name == new.name
    known = [*(run for run in window if is_before(run, new)), new] if is_own else window
    name, last = known[-1].name, known[-1]
    cache, place = Cache(store.root), _place_of_open(store, last, threshold, policy)
    if (found := cache.load(*place, Changes)) is None:
        stored = stored_pages(store, name)
        fit = _fit(store, name, [*(p for p in stored if is_before(p.run, last)), page_of(last)])
        found = _changes(store, fit, threshold, policy).only(_is_open)
        if len(stored) == len(store.entries(name)):  # a file that cannot be read may be mended
            cache.save(*place, found)
    return found


@gc_paused()
def all_changes(store: Store, name: str, fit: Fit, threshold: float) -> Changes:
    """The changes in a `stored_fit`. That spares `open_at` the work for its last run."""
    changes, entries = _changes(store, fit, threshold, STRICT), store.entries(name)
    for last in store.each(name, entries[-1:] if WINDOW < len(entries) == len(fit.runs) else []):
        if last.id == fit.runs[-1].id and all(is_before(run, last) for run in fit.runs[:-1]):
            Cache(store.root).save(
                *_place_of_open(store, last, threshold, STRICT), changes.only(_is_open)
            )
    return changes


def _changes(store: Store, fit: Fit, threshold: float, policy: MatchPolicy) -> Changes:
    return find_changes(
        fit.runs, threshold=threshold, acceptances=store.acceptances(), fit=fit, policy=policy
    )


def _is_open(change: Change) -> bool:
    return change.is_open_regression


def _place_of_open(
    store: Store, last: Run, threshold: float, policy: MatchPolicy
) -> tuple[str, str]:
    """The cache's slot and key. A look at the past does not push out the present."""
    # Without the run's own file, so that what `run` found before it stored that still holds.
    others = [entry for entry in store.entries(last.name) if entry.id != last.id]
    is_past = any(entry.date and entry.date > last.date for entry in others[-1:])
    known = _digest(last, [one for one in store.acceptances() if one.name == last.name])
    state = Cache(store.root).state_of(last.name, others)
    key = f"{store.amendments.fingerprint} {state} {known}"
    return f"open {threshold} {policy} {is_past} {last.name}", key


def _digest(run: Run, acceptances: list[Acceptance]) -> str:
    try:
        return hashlib.sha256(msgspec.msgpack.encode((run, acceptances), enc_hook=str)).hexdigest()
    except ValueError:  # text that is not UTF-8
        return hashlib.sha256(ascii((run, acceptances)).encode()).hexdigest()
