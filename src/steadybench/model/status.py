"""How each nightly history stands: its last run, what is new in it, and what is still open."""

from typing import Any, Self

from msgspec import Struct, structs

from steadybench.model.comparison import Row
from steadybench.model.run import Instant, Run


class Night(Struct, frozen=True, kw_only=True):
    """Which run is meant."""

    id: str
    date: Instant
    machine: str
    commit: str | None = None
    repository: str = ""

    @classmethod
    def of(cls, run: Run) -> Self:
        commit, repository = (run.commit.hash, run.commit.repository) if run.commit else (None, "")
        return cls(
            id=run.id, date=run.date, machine=run.machine, commit=commit, repository=repository
        )

    def to_json(self) -> dict[str, Any]:
        return structs.asdict(self) | {"date": self.date.isoformat()}


class Standing(Struct, frozen=True, kw_only=True):
    """One name's last run, judged against the runs before it. Rows come worst first."""

    name: str
    last: Night
    before: Night | None  # the commits between it and `last` brought what is new
    due: Instant | None = None  # by its name's habits, a later run is overdue from then on
    measured: int
    judged: int  # how many of the measured had a history to be compared with
    inconclusive: int = 0
    noisy: tuple[Row, ...] = ()
    gone: int = 0  # benchmarks that went missing in the few runs before, and have not come back
    regressed: tuple[Row, ...] = ()  # new in the last run
    improved: tuple[Row, ...] = ()
    broken: tuple[Row, ...] = ()  # failed or missing
    open: tuple[Row, ...] = ()  # the others, from earlier runs; see `open_since` and `open_change`
    notes: tuple[str, ...] = ()  # such as what else changed since `before`

    def to_json(self) -> dict[str, Any]:
        lists = {
            name: [row.to_json() for row in getattr(self, name)]
            for name in ("regressed", "improved", "broken", "open")
        }
        due = self.due and self.due.isoformat()
        nights = {"last": self.last.to_json(), "before": self.before and self.before.to_json()}
        others = {"notes": list(self.notes), "due": due, "noisy": len(self.noisy)}
        return structs.asdict(self) | lists | nights | others


class Status(Struct, frozen=True, kw_only=True):
    standings: tuple[Standing, ...]  # the name with the worst news first
    other_names: int = 0  # those of experiments and pull requests, which are left out

    def to_json(self) -> dict[str, Any]:
        names = [standing.to_json() for standing in self.standings]
        return {"names": names, "other_names": self.other_names}
