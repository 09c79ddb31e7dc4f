"""The changes in a stored history, and a user's word that one is expected."""

import re
from collections import defaultdict
from datetime import UTC, datetime

from msgspec import structs

from steadybench.judge.changes import Fit, find_changes, fit_of
from steadybench.judge.events import by_rank
from steadybench.model.change import Acceptance, Changes, Event
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError, nearest
from steadybench.model.run import Run
from steadybench.store.folder import Store
from steadybench.tasks.collector import without_collection

_HASH = re.compile(r"[0-9a-fA-F]+")


@without_collection()
def stored_changes(
    store: Store,
    name: str | None = None,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    since: str | None = None,
    pattern: str | None = None,
) -> Changes:
    """Without a name: of the pinned run's name, or else of every name, read one at a time."""
    if name is not None:
        store.require(name)
    pin = None if since is None else _pinned(store, name, since)
    names = [name] if name else [pin.name] if pin else store.names()
    if not names:
        raise InputError(f"{store.root} holds no runs; `steadybench run` or `import` stores one")
    acceptances, selected = store.acceptances(), not pattern
    events: list[Event] = []
    for each in names:
        runs = store.runs(each)
        labels = {result.label for run in runs for result in run.results}
        selected = selected or any(re.search(pattern or "", label) for label in labels)
        events += find_changes(
            runs, threshold=threshold, acceptances=acceptances, since=pin, pattern=pattern
        ).events
    if not selected:
        raise InputError(f"no benchmark matches --filter {pattern!r}")
    return Changes(events=by_rank(events))


def current_changes(store: Store, name: str, threshold: float = DEFAULT_THRESHOLD) -> Changes:
    """Of a name's changes, the open regressions and those that are still unconfirmed."""
    events = (
        structs.replace(
            e, changes=tuple(c for c in e.changes if c.is_open_regression or c.unconfirmed)
        )
        for e in stored_changes(store, name, threshold=threshold).events
    )
    return Changes(events=tuple(event for event in events if event.changes))


def stored_fit(store: Store, name: str, threshold: float = DEFAULT_THRESHOLD) -> Fit:
    """The series of a name, with their stretches."""
    return fit_of(store.runs(name), threshold)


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
    by_date = defaultdict(list)
    for change in event.changes:
        by_date[change.after.date].append((change.suite, change.label))
    now = datetime.now(UTC)
    for at, keys in by_date.items():
        store.accept(
            Acceptance(name=event.name, at=at, benchmarks=tuple(keys), note=note, date=now)
        )
    accepted = (structs.replace(change, open=False, accepted=note) for change in event.changes)
    return structs.replace(event, changes=tuple(accepted))
