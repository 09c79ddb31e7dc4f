"""Changes that coincide, gathered into events."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.causes import run_differences
from steadybench.model.change import Change, Event, Point
from steadybench.model.run import Run

# An event names this many of the causes that only its benchmarks have, the commonest first.
_MOST_CAUSES = 3


class Found(NamedTuple):
    """A change, with the runs on both sides of it."""

    change: Change
    before: Run
    after: Run
    causes: list[str]


def point_at(run: Run, level: float) -> Point:
    commit = run.commit.hash if run.commit else None
    return Point(commit=commit, date=run.date, level=level, run_id=run.id)


def events_of(runs: Sequence[Run], lines: Iterable[list[Found]]) -> tuple[Event, ...]:
    """The events of each line of runs, ranked by the sum of their changes' sizes."""
    order = {id(run): index for index, run in enumerate(runs)}
    events = [_event(group, order) for found in lines for group in _coinciding(found, order)]
    return tuple(sorted(events, key=lambda event: -sum(map(_size, event.changes))))


def _coinciding(found: list[Found], order: dict[int, int]) -> Iterator[list[Found]]:
    """Groups whose ranges of runs share a place. A series with a gap has a wider range.

    Places are taken busiest first, so that a wide range joins the likeliest event within it.
    """
    ends = Counter(order[id(one.after)] for one in found)
    narrow = Counter(
        order[id(one.after)] for one in found if order[id(one.after)] - order[id(one.before)] == 1
    )
    groups: dict[int, list[Found]] = {}
    for one in found:
        places = range(order[id(one.before)] + 1, order[id(one.after)] + 1)
        place = max((p for p in places if p in ends), key=lambda p: (narrow[p], ends[p], -p))
        groups.setdefault(place, []).append(one)
    yield from groups.values()


def _event(group: list[Found], order: dict[int, int]) -> Event:
    group = sorted(group, key=lambda one: -_size(one.change))
    before = max((one.before for one in group), key=lambda run: order[id(run)])
    after = min((one.after for one in group), key=lambda run: order[id(run)])
    largest = group[0].change
    identity = f"{largest.kind}\0{after.name}\0{after.machine}\0{after.date.timestamp()}"
    event = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return Event(
        id=event,
        name=largest.name,
        before=point_at(before, largest.before.level),
        after=point_at(after, largest.after.level),
        cause=_cause(group, run_differences(before, after)),
        changes=tuple(structs.replace(one.change, event=event) for one in group),
    )


def _cause(group: list[Found], shared: list[str]) -> str:
    counts = Counter(cause for one in group for cause in one.causes if cause not in shared)
    return "; ".join(
        shared
        + [
            cause if count == len(group) else f"{cause} (in {count} of {len(group)})"
            for cause, count in counts.most_common(_MOST_CAUSES)
        ]
    )


def _size(change: Change) -> float:
    """Halving counts as much as doubling, and so does a change from or to zero."""
    if change.change is None or change.change <= -1:
        return math.log(2)
    return abs(math.log1p(change.change))
