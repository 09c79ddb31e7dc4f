"""Where a history stepped or drifted."""

from typing import Any, Literal

from msgspec import Struct, structs

from steadybench.model.result import Key
from steadybench.model.run import Instant

Kind = Literal["step", "drift"]


class Point(Struct, frozen=True, kw_only=True):
    """The last run at the old level, or the first at the new one."""

    commit: str | None
    date: Instant
    level: float
    run_id: str = ""
    value: float | None = None  # of this run alone; `level` is that of the runs around it

    def to_json(self) -> dict[str, Any]:
        return structs.asdict(self) | {"date": self.date.isoformat()}


class Change(Struct, frozen=True, kw_only=True):
    name: str
    machine: str
    suite: str
    label: str
    unit: str
    before: Point
    after: Point
    change: float | None  # after / before - 1; None from a level of zero
    verdict: Literal["regressed", "improved"]
    cause: str  # what else changed there, with old and new versions
    kind: Kind = "step"
    event: str = ""  # the id of the event that it belongs to
    open: bool = True  # not accepted, and the series has not returned to the old level
    accepted: str | None = None  # the note of whoever accepted it

    def to_json(self) -> dict[str, Any]:
        ends = {"before": self.before.to_json(), "after": self.after.to_json()}
        return structs.asdict(self) | ends


class Event(Struct, frozen=True, kw_only=True):
    """Changes of one run name that coincide."""

    id: str  # stays the same as history grows
    name: str
    before: Point
    after: Point
    cause: str
    changes: tuple[Change, ...]  # largest first

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "before": {"commit": self.before.commit, "date": self.before.date.isoformat()},
            "after": {"commit": self.after.commit, "date": self.after.date.isoformat()},
            "cause": self.cause,
            "labels": [change.label for change in self.changes],
        }


class Changes(Struct, frozen=True, kw_only=True):
    events: tuple[Event, ...] = ()  # by size and breadth, the greatest first

    @property
    def changes(self) -> list[Change]:
        return [change for event in self.events for change in event.changes]

    def to_json(self) -> dict[str, Any]:
        return {
            "changes": [change.to_json() for change in self.changes],
            "events": [event.to_json() for event in self.events],
        }


class Acceptance(Struct, frozen=True, kw_only=True):
    """A user's word that the changes of some benchmarks at one run are expected."""

    name: str
    at: Instant  # the date of the first run at the new level
    benchmarks: tuple[Key, ...]
    note: str
    date: Instant
