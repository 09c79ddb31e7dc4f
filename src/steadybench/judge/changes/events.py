"""Changes that coincide, gathered into events."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.changes.moves import Move
from steadybench.judge.changes.series import Series
from steadybench.judge.setup_differences import result_differences, run_differences
from steadybench.judge.verdict import direction
from steadybench.model.change import Change, Event, Kind, Point
from steadybench.model.ranking import change_of, size_of
from steadybench.model.result import Result
from steadybench.model.run import Run

# An event names this many of the causes that only its benchmarks have, the commonest first.
_MOST_CAUSES = 3


class End(NamedTuple):
    """One side of a change."""

    run: Run
    result: Result
    value: float  # in the unit of the series
    level: float


class Found(NamedTuple):
    """A change, with the runs on both sides of it."""

    change: Change
    before: Run
    after: Run
    causes: list[str]


class Moved(NamedTuple):
    series: Series
    move: Move
    found: Found


class Group(NamedTuple):
    """The changes of one event, and the narrowest range of runs that they agree on."""

    id: str
    before: Run
    after: Run
    members: list[Found]


def end_of(series: Series, at: int, level: float) -> End:
    return End(series.runs[at], series.results[at], series.values[at], level)


def found_between(series: Series, old: End, new: End, kind: Kind) -> Found:
    causes = run_differences(old.run, new.run) + result_differences(old.result, new.result)
    causes = list(dict.fromkeys(causes))
    change = Change(
        name=series.name,
        machine=new.run.machine_of(new.result),
        suite=series.suite,
        label=series.label,
        unit=series.unit,
        before=_point(old.run, old.level, old.value),
        after=_point(new.run, new.level, new.value),
        change=change_of(old.level, new.level),
        verdict=direction(new.level > old.level, series.lower_is_better),
        cause="; ".join(causes),
        kind=kind,
        latest_machine=series.machine,
        benchmark=new.result.benchmark,
    )
    return Found(change, old.run, new.run, causes)


def _point(run: Run, level: float, value: float | None = None) -> Point:
    commit = run.commit.hash if run.commit else None
    return Point(commit=commit, date=run.date, level=level, run_id=run.id, value=value)


def coinciding(steps: Sequence[Found], order: Mapping[int, int]) -> list[Group]:
    """The steps of one line of runs, grouped where their ranges of runs share a place.

    A series with a gap has a wider range, and joins the busiest event within it. `order` gives
    the place of each run by its `id()`.
    """
    ranges = [range(order[id(one.before)] + 1, order[id(one.after)] + 1) for one in steps]
    votes: dict[int, float] = defaultdict(float)
    for places in ranges:
        for place in places:
            votes[place] += 1 / len(places)
    by_place = defaultdict(list)
    for one, places in zip(steps, ranges, strict=True):
        by_place[max(places, key=votes.__getitem__)].append(one)
    groups = []
    for members in by_place.values():
        before = max((one.before for one in members), key=lambda run: order[id(run)])
        after = min((one.after for one in members), key=lambda run: order[id(run)])
        groups.append(Group(event_id(members[0].change, after), before, after, members))
    return groups


def event_id(change: Change, run: Run) -> str:
    """It depends only on what does not move as history grows."""
    machine = run.former_machine or change.machine
    identity = f"{change.kind}\0{change.name}\0{machine}\0{run.date.timestamp()}"
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]


def by_rank(events: Iterable[Event]) -> tuple[Event, ...]:
    """Drifts come first, being about today; then the sum of the changes' sizes decides."""
    return tuple(
        sorted(
            events, key=lambda e: (e.changes[0].kind != "drift", -sum(map(weight_of, e.changes)))
        )
    )


def event_of(group: Group) -> Event:
    members = sorted(group.members, key=lambda one: -size_of(one.change.change))
    largest = members[0].change
    return Event(
        id=group.id,
        name=largest.name,
        before=_point(group.before, largest.before.level),
        after=_point(group.after, largest.after.level),
        cause=_cause(members, run_differences(group.before, group.after)),
        changes=tuple(structs.replace(one.change, event=group.id) for one in members),
    )


def _cause(members: list[Found], shared: list[str]) -> str:
    counts = Counter(cause for one in members for cause in one.causes if cause not in shared)
    own = [
        cause if count == len(members) else f"{cause} (in {count} of {len(members)})"
        for cause, count in counts.most_common(_MOST_CAUSES)
    ]
    return "; ".join(shared + own)


def weight_of(change: Change) -> float:
    """No change counts for more than a doubling, so that one freak cannot outrank a wide event."""
    return min(size_of(change.change), math.log(2))
