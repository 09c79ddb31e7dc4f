"""The search for the commit behind a change, and how it ended."""

from typing import Any, Literal

from msgspec import Struct, structs

from steadybench.model.comparison import Row

Purpose = Literal["ends", "probe", "confirm"]
Outcome = Literal[
    "found",
    "ambiguous",  # among commits that could not be measured
    "unconfirmed",  # the ends differ, but no one commit was shown to make the difference
    "same",  # the ends do not differ
    "undecided",  # whether the ends differ
]


class Step(Struct, frozen=True, kw_only=True):
    """One A/B measurement of `commit` against `base`."""

    purpose: Purpose
    base: str
    commit: str
    rows: tuple[Row, ...] = ()
    problem: str | None = None  # why there are no rows, such as a failed build

    def to_json(self) -> dict[str, Any]:
        return structs.asdict(self) | {"rows": [row.to_json() for row in self.rows]}


class Bisection(Struct, frozen=True, kw_only=True):
    outcome: Outcome
    good: str
    bad: str
    steps: tuple[Step, ...] = ()
    ends: tuple[Row, ...] = ()  # `bad` against `good`
    followed: Row | None = None  # the benchmark that guided the search, as the ends showed it
    suspects: tuple[str, ...] = ()  # oldest first
    rows: tuple[Row, ...] = ()  # the last suspect against the commit before the first
    subjects: dict[str, str] = {}  # of the suspects
    causes: tuple[str, ...] = ()  # what else differs between the stored runs of the two ends
    notes: tuple[str, ...] = ()

    @property
    def culprit(self) -> str | None:
        return self.suspects[0] if self.outcome == "found" else None

    @property
    def builds(self) -> int:
        """How many commits had to be built, or found in the cache."""
        return len({commit for step in self.steps for commit in (step.base, step.commit)})

    def to_json(self) -> dict[str, Any]:
        return {
            "culprit": self.culprit,
            "outcome": self.outcome,
            "good": self.good,
            "bad": self.bad,
            "suspects": [{"commit": c, "subject": self.subjects.get(c)} for c in self.suspects],
            "ends": [row.to_json() for row in self.ends],
            "followed": self.followed.to_json() if self.followed else None,
            "rows": [row.to_json() for row in self.rows],
            "causes": list(self.causes),
            "notes": list(self.notes),
            "builds": self.builds,
            "steps": [step.to_json() for step in self.steps],
        }
