"""A run judged against stored history."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.history import Level, compare
from steadybench.model.change import Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison, Row
from steadybench.model.run import Run
from steadybench.store.baseline import WINDOW, Baseline


class Rules(NamedTuple):
    threshold: float = DEFAULT_THRESHOLD
    level: Level = "auto"
    window: int = WINDOW
    any_machine: bool = False
    any_arguments: bool = False
    missing: bool = True  # whether the run should have had all that its baseline has


def compare_with(
    baselines: Sequence[Baseline], new: Run, rules: Rules, changes: Changes | None = None
) -> Comparison:
    """`changes`, if those of the baselines' whole histories are at hand, saves finding them."""
    rows: list[Row] = []
    notes: list[str] = []
    for baseline in baselines:
        comparison = compare(
            baseline.runs,
            new,
            threshold=rules.threshold,
            level="latest" if baseline.pinned and rules.level == "auto" else rules.level,
            any_machine=rules.any_machine,
            any_arguments=rules.any_arguments,
        )
        named = (structs.replace(row, baseline=baseline.name) for row in comparison.rows)
        rows += named if baseline.name else comparison.rows
        notes += (*baseline.notes, *comparison.notes)
    rows = [row for row in rows if rules.missing or row.verdict != "missing"]
    return Comparison(
        run=new, rows=tuple(rows), threshold=rules.threshold, notes=tuple(dict.fromkeys(notes))
    )
