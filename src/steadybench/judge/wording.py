"""Small pieces that every kind of verdict shares."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from steadybench.model.comparison import Row, Verdict
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.stats.noise import ROUNDING

# A bound of e^20 times the baseline says "anything", and is still a finite number.
_WIDEST = 20.0
_COMMIT_DIGITS = 9


def row_for(result: Result, baseline: str, verdict: Verdict, **fields: Any) -> Row:
    """A row that carries what is known from `result`; `fields` gives the rest."""
    known: dict[str, Any] = {
        "unit": result.unit,
        "lower_is_better": result.lower_is_better,
        "group": result.info.group,
        "benchmark": result.benchmark,
        "parameters": result.parameters,
        "sweep": result.sweep,
        "new": result.value,
    }
    return Row(
        baseline=baseline, suite=result.suite, label=result.label, verdict=verdict, **known | fields
    )


def notes_of(result: Result) -> tuple[str, ...]:
    """What was recorded with a result that a reader of its verdict should know."""
    notes = [result.reason, *result.notes, result.gpu.disturbance if result.gpu else None]
    if result.status == "ok" and not result.settled:
        notes.append(Judging.UNSETTLED())
    return tuple(dict.fromkeys(note for note in notes if note))


def without_doubt(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes that still hold once an inconclusive row is settled."""
    return tuple(note for note in notes if not any(doubt.is_kind_of(note) for doubt in Doubt))


def run_words(date: datetime, commit: str | None) -> str:
    at = f" at {commit[:_COMMIT_DIGITS]}" if commit else ""
    return f"the run of {date.astimezone(UTC):%Y-%m-%d}{at}"


def named(run: Run) -> str:
    return run_words(run.date, run.commit.hash if run.commit else None)


def direction(rose: bool, lower_is_better: bool) -> Literal["regressed", "improved"]:
    return "regressed" if rose == lower_is_better else "improved"


def ruled_out(threshold: float) -> float:
    """The change that pairs must rule out before they count as unchanged."""
    return max(2 * threshold, 1e3 * ROUNDING)


def change_of(base: float, new: float) -> float | None:
    """new / base - 1, where that is a number."""
    change = new / base - 1 if base else math.inf
    return change if math.isfinite(change) else None


def as_change(shift: float, divisor: float, base: float) -> float:
    """A shift on the scale of `stats.table.relative`, as a fraction of a base that is not 0."""
    if divisor:
        return max(-math.exp(_WIDEST), min(shift * divisor / base, math.exp(_WIDEST)))
    return math.expm1(min(shift, _WIDEST))
