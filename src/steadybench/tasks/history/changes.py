"""The changes in a stored history, and a user's word that one is expected."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec import structs

from steadybench.judge.changes.events import by_rank
from steadybench.judge.changes.find import find_changes
from steadybench.judge.verdict import check_threshold
from steadybench.model.change import Acceptance, Change, Changes, Event
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError, nearest
from steadybench.model.run import Run
from steadybench.model.selection import selects
from steadybench.store.folder import Store
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.cached_changes import stored_fit

_HASH = re.compile(r"[0-9a-fA-F]+")


@gc_paused()
def stored_changes(
    store: Store,
    name: str | None = None,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    since: str | datetime | None = None,
    pattern: str | None = None,
) -> Changes:
    """Without a name: of the pinned run's name, or else of every name, read one at a time.

    A time pins, for each name, its last run before then.
    """
    check_threshold(threshold)
    if name is None:
        store.require_runs()
    else:
        store.require(name)
    pinned = _pinned(store, name, since) if isinstance(since, str) else None
    names = [name] if name else [pinned.name] if pinned else store.names()
    acceptances, selected = store.acceptances(), not pattern
    events: list[Event] = []
    for each in names:
        if pinned is None and len(store.entries(each)) == 1:  # as most pull requests have
            selected |= _selects_any(pattern, store.runs(each))
            continue
        fit, pin = stored_fit(store, each), pinned
        selected = selected or _selects_any(pattern, fit.runs)
        if isinstance(since, datetime):
            pin = next((run for run in reversed(fit.runs) if run.date < since), None)
            if pin is not None and pin is fit.runs[-1]:
                continue
        events += find_changes(
            fit.runs,
            threshold=threshold,
            acceptances=acceptances,
            since=pin,
            pattern=pattern,
            fit=fit,
        ).events
    if not selected:
        raise InputError(f"no benchmark matches --filter {pattern!r}")
    return Changes(events=by_rank(events))


def current_changes(store: Store, name: str, threshold: float = DEFAULT_THRESHOLD) -> Changes:
    """Of a name's changes, the open regressions and those that are still unconfirmed."""
    changes = stored_changes(store, name, threshold=threshold)
    return changes.only(lambda change: change.is_open_regression or change.unconfirmed)


def _selects_any(pattern: str | None, runs: Sequence[Run]) -> bool:
    return any(selects(pattern, result) for run in reversed(runs) for result in run.results)


def _pinned(store: Store, name: str | None, spec: str) -> Run:
    bare_commit = name and _HASH.fullmatch(spec) and not store.has(spec)
    return store.find(f"{name}@{spec}" if bare_commit else spec)


def accept(store: Store, changes: Changes, event_id: str, note: str) -> Event:
    """Store the note for each change of one event, and return that event."""
    events = {event.id: event for event in changes.events}
    if (event := events.get(event_id.strip().lower())) is None:
        advice = nearest(event_id, events) or "; the same command without --accept lists them"
        raise InputError(f"there is no event {event_id!r}{advice}")
    if event.changes[0].kind == "drift":
        raise InputError(f"event {event.id} is a drift; to accept it, give --since a later run")
    # A benchmark that missed the event's first run has a first run of its own.
    by_dates: dict[tuple[datetime, datetime | None], list[Change]] = defaultdict(list)
    for change in event.changes:
        by_dates[change.after.date, change.until].append(change)
    now = datetime.now(UTC)
    for (at, until), members in by_dates.items():
        keys = tuple(change.key for change in members)
        sizes = {change.label: change.change for change in members if change.change is not None}
        store.accept(
            Acceptance(
                name=event.name,
                at=at,
                benchmarks=keys,
                note=note,
                date=now,
                sizes=sizes,
                until=until,
            )
        )
    accepted = (
        structs.replace(change, open=False, remaining=None, accepted=note)
        for change in event.changes
    )
    return structs.replace(event, changes=tuple(accepted))
