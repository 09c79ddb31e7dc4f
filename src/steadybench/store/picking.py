"""Which run NAME@WHICH means."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

from steadybench.model.errors import InputError
from steadybench.model.run import Run
from steadybench.store.entries import Entry

_SHORTEST_COMMIT = 4
_NAME_SLACK_DAYS = 1  # the time in an upstream file's name may be hours from the run's own

Opener = Callable[[Entry], Run | None]


def pick(spec: str, newest_first: Sequence[Entry], opened: Opener) -> Entry | None:
    """The latest that matches. A file is opened only where its name does not tell."""
    which = spec.partition("@")[2]
    if "-" in which:
        return _at_time(spec, which, newest_first, opened)
    if by_id := next((entry for entry in newest_first if entry.id == which), None):
        return by_id
    commit = which.lower()
    if len(commit) < _SHORTEST_COMMIT:
        raise InputError(f"{spec}: give at least {_SHORTEST_COMMIT} digits of a hash")
    named = [e for e in newest_first if e.commit and same_commit(e.commit, commit)]
    if len({entry.commit for entry in named}) > 1:
        raise InputError(f"{spec} matches several commits; give more digits")
    if named:
        return named[0]
    for entry in newest_first:
        run = opened(entry) if entry.commit is None else None
        if run and (run.id == which or (run.commit and same_commit(run.commit.hash, commit))):
            return entry
    return None


def same_commit(one: str, other: str) -> bool:
    """Either hash may be abbreviated."""
    return one.startswith(other) or other.startswith(one)


def _at_time(spec: str, start: str, entries: Sequence[Entry], opened: Opener) -> Entry | None:
    try:
        day = date.fromisoformat(start[:10])
    except ValueError:
        raise InputError(f"{spec}: write a time as 2025-03-01 or 2025-03-01T22:30") from None

    def time_of(entry: Entry) -> datetime | None:
        if entry.id or not entry.date:
            return entry.date
        run = opened(entry) if abs((entry.date.date() - day).days) <= _NAME_SLACK_DAYS else None
        return run.date if run else None

    start = start.upper().replace(" ", "T").removesuffix("Z")
    times = ((time_of(entry), entry) for entry in entries)
    return next(
        (e for t, e in times if t and t.astimezone(UTC).isoformat().startswith(start)), None
    )
