"""A range of commits, and what measuring it has shown."""

from typing import Any

from msgspec import Struct, to_builtins

from steadybench.model.change import Changes, Event
from steadybench.model.run import Instant


class RangeCommit(Struct, frozen=True, kw_only=True):
    hash: str
    place: int  # how many commits of the range come before it
    date: Instant
    subject: str
    run_id: str | None = None
    problem: str | None = None  # why it has no run


class Unjudged(Struct, frozen=True, kw_only=True):
    """A benchmark that cannot be compared at some of the measured commits."""

    suite: str
    label: str
    commits: tuple[str, ...]
    reason: str  # at the first of them


class Noisy(Struct, frozen=True, kw_only=True):
    suite: str
    label: str
    resolution: float  # a smaller step between two commits may have gone unseen


class RangeHistory(Struct, frozen=True, kw_only=True):
    name: str
    length: int  # of the whole range, with both ends
    commits: tuple[RangeCommit, ...]  # those that have a run or were tried, oldest first
    measured_now: int
    references: tuple[str, ...]
    benchmarks: int  # that could be compared between any two commits
    changes: Changes  # oldest first
    unjudged: tuple[Unjudged, ...] = ()
    noisy: tuple[Noisy, ...] = ()

    def ends_of(self, event: Event) -> tuple[RangeCommit, RangeCommit]:
        by_hash = {commit.hash: commit for commit in self.commits}
        return by_hash[event.before.commit or ""], by_hash[event.after.commit or ""]

    @property
    def outcomes(self) -> set[str]:
        """For `--fail-on`. A regression that a later commit has undone is only history."""
        changes = self.changes.changes
        found = {
            "regressed": any(one.is_open_regression and not one.unconfirmed for one in changes),
            "open": any(one.is_open_regression for one in changes),
            "inconclusive": any(one.unconfirmed for one in changes),
            "noisy": bool(self.noisy),
            "incomparable": bool(self.unjudged),
            "failed": not self.benchmarks,
        }
        return {outcome for outcome, is_found in found.items() if is_found}

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = to_builtins(self)
        return fields | self.changes.to_json()
