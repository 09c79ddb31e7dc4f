"""The series of the benchmarks that a pattern selects, and the event behind an id."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from steadybench.model.change import Change, Event
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError, nearest
from steadybench.model.result import Key
from steadybench.model.selection import selects
from steadybench.model.status import Night
from steadybench.model.timeline import Timeline
from steadybench.store.folder import Store
from steadybench.store.nightly import nightly_names
from steadybench.tasks.history.cached_changes import stored_fit
from steadybench.tasks.history.changes import stored_changes


def stored_timelines(
    store: Store,
    pattern: str,
    names: Sequence[str] = (),
    *,
    since: datetime | None = None,
    threshold: float = DEFAULT_THRESHOLD,
) -> list[Timeline]:
    """Of `names`. Without any, of the nightly names, or if they have no match, of the others."""
    store.require_runs()
    for name in names:
        store.require(name)
    for chosen in [dict.fromkeys(names)] if names else _nightly_first(store):
        found = [one for name in chosen for one in _timelines(store, name, pattern, threshold)]
        if found:
            recent = (timeline.since(since) if since else timeline for timeline in found)
            return [timeline for timeline in recent if timeline.values]
    raise InputError(f"no benchmark in {', '.join(names) or store.root} matches {pattern!r}")


def stored_event(store: Store, event_id: str, threshold: float = DEFAULT_THRESHOLD) -> Event:
    store.require_runs()
    seen = []
    for name in (name for names in _nightly_first(store) for name in names):
        for event in stored_changes(store, name, threshold=threshold).events:
            if event.id == event_id.strip().lower():
                return event
            seen.append(event.id)
    advice = nearest(event_id, seen) or "; `steadybench changes --full` lists them"
    raise InputError(f"there is no event {event_id!r} in {store.root}{advice}")


def _nightly_first(store: Store) -> list[list[str]]:
    nightly = nightly_names(store)
    return [nightly, [name for name in store.names() if name not in nightly]]


def _timelines(store: Store, name: str, pattern: str, threshold: float) -> Iterator[Timeline]:
    matching = [s for s in stored_fit(store, name).series if selects(pattern, s)]
    if not matching:
        return
    changes: dict[Key, list[Change]] = {}
    found = stored_changes(store, name, threshold=threshold).changes
    for change in sorted(found, key=lambda change: change.after.date):
        changes.setdefault(change.key, []).append(change)
    for series in matching:
        nights = tuple(map(Night.of, series.runs))
        ids = {night.id for night in nights}
        own = changes.get((series.suite, series.label), ())
        yield Timeline(
            name=name,
            machine=series.machine,
            suite=series.suite,
            label=series.label,
            unit=series.unit,
            lower_is_better=series.lower_is_better,
            nights=nights,
            values=tuple(map(float, series.values)),
            changes=tuple(change for change in own if change.after.run_id in ids),
        )
