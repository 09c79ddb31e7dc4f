"""The parts of a row that come from its result and its run, whatever the verdict."""

from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from steadybench.model.comparison import Row, Verdict
from steadybench.model.method_settings import CLOCK
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.run import Run

_COMMIT_DIGITS = 9


def row_for(result: Result, baseline: str, verdict: Verdict, **fields: Any) -> Row:
    """A row that carries what is known from `result`; `fields` gives the rest."""
    row = Row(
        baseline=baseline,
        suite=result.suite,
        label=result.label,
        verdict=verdict,
        unit=result.unit,
        lower_is_better=result.lower_is_better,
        group=result.info.group,
        benchmark=result.benchmark,
        parameters=result.parameters,
        sweep=result.sweep,
        clock=result.settings.get(CLOCK),
        new=result.value,
        work=result.work,
    )
    return structs.replace(row, **fields)


def notes_of(result: Result) -> tuple[str, ...]:
    """What was recorded with a result that a reader of its verdict should know."""
    if result.settled and not (result.reason or result.notes or result.gpu):
        return ()
    notes = [result.reason, *result.notes, result.gpu.disturbance if result.gpu else None]
    if result.status == "ok" and not result.settled:
        notes.append(Judging.UNSETTLED())
    return tuple(dict.fromkeys(note for note in notes if note))


def run_words(date: datetime, commit: str | None) -> str:
    at = f" at {commit[:_COMMIT_DIGITS]}" if commit else ""
    return f"the run of {date.astimezone(UTC):%Y-%m-%d}{at}"


def named(run: Run) -> str:
    return run_words(run.date, run.commit.hash if run.commit else None)
