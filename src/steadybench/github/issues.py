"""An issue for each new regression in a baseline's history, filed once."""

import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from steadybench.model.change import Change, Changes, Event
from steadybench.model.text import counted, printable
from steadybench.report.history.changes_markdown import events_markdown
from steadybench.report.output import formatting
from steadybench.report.output.markup import COMMENT_LIMIT, block

# As history grows, the best place for a step may move by this many runs, and its event's id too.
_SAME_WITHIN = 2
_SAME_CREEP_WITHIN = 30  # a creep has no one run at which it plainly began
_STEP_OVER_CREEP = 2  # a step this many times a creep's size is a regression of its own
_MOST_REMEMBERED = 200
_MARKER = re.compile(r"<!-- steadybench event (\S+) (\d+) (\S+) -->")


class Filed(NamedTuple):
    """Enough of an event to know it again."""

    name: str
    second: int  # when its first run at the new level was made
    benchmarks: frozenset[str]

    @property
    def marker(self) -> str:
        listed = ",".join(sorted(self.benchmarks))
        return f"<!-- steadybench event {self.name} {self.second} {listed} -->"


def filed_in(bodies: Iterable[str]) -> list[Filed]:
    markers = filter(None, map(_MARKER.match, bodies))
    return [Filed(m[1], int(m[2]), frozenset(m[3].split(","))) for m in markers]


def worth_filing(changes: Changes) -> list[Event]:
    """Small steps on a series that creeps are part of that, and change their places each night."""
    creeps = {c.key: _size(c) for c in changes.changes if c.kind == "creep" and c.open}

    def stands_alone(change: Change) -> bool:
        least = _STEP_OVER_CREEP * creeps.get(change.key, 0)
        return change.kind == "creep" or _size(change) >= least

    return list(filter(None, map(open_regressions, changes.only(stands_alone).events)))


def _size(change: Change) -> float:
    return math.inf if change.change is None else abs(change.change)


def open_regressions(event: Event) -> Event | None:
    """The event with only the regressions that are confirmed and still open, if it has any."""
    changes = tuple(c for c in event.changes if c.is_open_regression and not c.unconfirmed)
    return replace(event, changes=changes) if changes else None


def has_crept(event: Event) -> bool:
    return all(change.kind == "creep" for change in event.changes)


def record_of(event: Event) -> Filed:
    keys = (repr((change.suite, change.label)) for change in event.changes[:_MOST_REMEMBERED])
    digests = frozenset(hashlib.sha256(key.encode()).hexdigest()[:8] for key in keys)
    return Filed(quote(event.name), int(event.after.date.timestamp()), digests)


def is_filed(event: Event, filed: Iterable[Filed], dates: Sequence[datetime]) -> bool:
    """`dates` are those of the runs of the event's name, in history order."""
    record = record_of(event)
    place = {int(date.timestamp()): index for index, date in enumerate(dates)}
    within = _SAME_CREEP_WITHIN if has_crept(event) else _SAME_WITHIN

    def is_same(old: Filed) -> bool:
        if old.name != record.name or old.second not in place:
            return False
        distance = abs(place[old.second] - place[record.second])
        return not distance or (distance <= within and bool(old.benchmarks & record.benchmarks))

    return any(map(is_same, filed))


def issue_title(event: Event) -> str:
    largest = event.changes[0]
    size = formatting.step_change(largest)
    rest = len(event.changes) - 1
    others = f" and {counted(rest, 'other')}" if rest else ""
    label = printable(largest.label).replace("@", "@\u2060")
    return f"Regression in {event.name:.60}: {label:.120} ({size}){others}"


def issue_text(event: Event, repository: str, dashboard: str | None) -> str:
    text = events_markdown([event], COMMENT_LIMIT - 5000)
    links = [f"[dashboard]({dashboard})"] if dashboard else []
    before, after = event.before.commit or "", event.after.commit or ""
    if before == after or not all(re.fullmatch(r"[0-9a-f]{7,40}", c) for c in (before, after)):
        return f"{text}\n{' · '.join(links)}"
    links.append(f"[commits]({repository}/compare/{before}...{after})")
    advice = block(f"steadybench bisect {before[:12]} {after[:12]} --filter REGEX", "sh")
    return f"{text}\n{' · '.join(links)}\n\nTo find the commit:\n\n{advice}"
