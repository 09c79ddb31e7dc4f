"""Where a history stepped or drifted."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct, structs

from steadybench.model.result import Key
from steadybench.model.run import Instant

# A creep is a worsening with no one step; a drift is the whole change since a pinned run.
Kind = Literal["step", "creep", "drift"]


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
    of_mean: bool = False  # the levels are means, which rare slow calls move and the value may not
    benchmark: str = ""  # the name of the benchmark that gave it, where that is not the label
    event: str = ""  # the id of the event that it belongs to
    open: bool = True  # not accepted, and the series has not returned to the old level
    accepted: str | None = None  # the note of whoever accepted it
    unconfirmed: bool = False  # too few runs have shown it yet; the next may take it back
    remaining: float | None = None  # while it is open: the level now / that before it - 1
    ended: Instant | None = None  # the date of the first run that was back at the old level
    until: Instant | None = None  # of a creep: the date of the last run that it is measured on
    latest_machine: str = ""  # where the series is measured now: `machine`, or its successor

    @property
    def key(self) -> Key:
        return self.suite, self.label

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.benchmark or self.label

    @property
    def is_open_regression(self) -> bool:
        return self.open and self.verdict == "regressed" and self.kind != "drift"

    def to_json(self) -> dict[str, Any]:
        ends = {"before": self.before.to_json(), "after": self.after.to_json()}
        dates = {"ended": self.ended, "until": self.until}
        return structs.asdict(self) | ends | {k: v and v.isoformat() for k, v in dates.items()}


class Event(Struct, frozen=True, kw_only=True):
    """Changes of one run name that coincide."""

    id: str  # stays the same as history grows
    name: str
    before: Point
    after: Point
    cause: str
    changes: tuple[Change, ...]  # largest first

    @property
    def unconfirmed(self) -> bool:
        return all(change.unconfirmed for change in self.changes)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "before": {"commit": self.before.commit, "date": self.before.date.isoformat()},
            "after": {"commit": self.after.commit, "date": self.after.date.isoformat()},
            "cause": self.cause,
            "unconfirmed": self.unconfirmed,
            "labels": [change.label for change in self.changes],
        }


class Changes(Struct, frozen=True, kw_only=True):
    events: tuple[Event, ...] = ()  # by size and breadth, the greatest first

    @property
    def changes(self) -> list[Change]:
        return [change for event in self.events for change in event.changes]

    @property
    def open_regressions(self) -> list[Change]:
        """For each series that has any, the oldest. Its `remaining` includes the later ones."""
        oldest: dict[tuple[str, str, Key], Change] = {}
        for change in sorted(self.changes, key=lambda change: change.after.date):
            if change.is_open_regression:
                oldest.setdefault((change.name, change.latest_machine, change.key), change)
        return list(oldest.values())

    def only(self, wanted: Callable[[Change], bool]) -> "Changes":
        events = (structs.replace(e, changes=tuple(filter(wanted, e.changes))) for e in self.events)
        return Changes(events=tuple(event for event in events if event.changes))

    def to_json(self) -> dict[str, Any]:
        return {
            "changes": [change.to_json() for change in self.changes],
            "events": [event.to_json() for event in self.events],
        }


class Acceptance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A user's word that the changes of some benchmarks at one run are expected."""

    name: str
    at: Instant  # the date of the first run at the new level
    benchmarks: tuple[Key, ...]
    note: str
    date: Instant
    sizes: dict[str, float] = {}  # by label, the change as it was known then
    until: Instant | None = None  # of a creep: the date of the last run that showed it then
