"""A run judged against stored history."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.baseline import Latitude
from steadybench.judge.changes import find_changes
from steadybench.judge.history import Level, verdicts
from steadybench.judge.limits import with_limits
from steadybench.judge.standing import as_of, with_open
from steadybench.model.change import Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD, WINDOW, Comparison, Row
from steadybench.model.run import Run
from steadybench.store.baseline import Baseline, is_before
from steadybench.tasks.account import open_at
from steadybench.tasks.collector import without_collection


class Rules(NamedTuple):
    threshold: float = DEFAULT_THRESHOLD
    level: Level = "auto"
    window: int = WINDOW
    any_machine: bool = False
    any_arguments: bool = False
    missing: bool = True  # whether the run should have had all that its baseline has

    @property
    def latitude(self) -> Latitude:
        return Latitude(self.any_machine, self.any_arguments)


@without_collection()
def compare_with(
    baselines: Sequence[Baseline], new: Run, rules: Rules, changes: Changes | None = None
) -> Comparison:
    """`changes`, if those of the baselines' whole histories are at hand, saves finding them."""
    judged = [against(baseline, new, rules) for baseline in baselines]
    return concluded(baselines, judged, new, rules, changes)


def against(baseline: Baseline, new: Run, rules: Rules) -> Comparison:
    """The verdicts that the baseline's window gives."""
    level = "latest" if baseline.pinned and rules.level == "auto" else rules.level
    return verdicts(baseline.runs, new, rules.threshold, level, rules.latitude)


def concluded(
    baselines: Sequence[Baseline],
    judged: Sequence[Comparison],
    new: Run,
    rules: Rules,
    changes: Changes | None = None,
) -> Comparison:
    """One comparison of those `against` each baseline, with what is open and beyond its limit."""
    rows: list[Row] = []
    notes: list[str] = []
    for baseline, comparison in zip(baselines, judged, strict=True):
        notes += (*baseline.notes, *comparison.notes)
        if baseline.runs:
            account = _account(baseline, new, rules, changes)
            marked = with_open(
                comparison.rows, new, baseline.runs[-1].name, account, rules.latitude
            )
            rows += (structs.replace(row, baseline=baseline.name or row.baseline) for row in marked)
    kept = tuple(row for row in rows if rules.missing or row.verdict != "missing")
    return Comparison(
        run=new,
        rows=with_limits(kept, new),
        threshold=rules.threshold,
        notes=tuple(dict.fromkeys(notes)),
    )


def _account(baseline: Baseline, new: Run, rules: Rules, changes: Changes | None) -> Changes:
    """Up to the new run if the history is its own, and else to the baseline's end."""
    own = new if baseline.runs[-1].name == new.name else None
    earlier = [run for run in baseline.runs if not own or is_before(run, own)]
    if changes is not None:
        return as_of(changes, own or earlier[-1])
    if baseline.store is None:
        runs = [*earlier, own] if own else earlier
        return find_changes(runs, threshold=rules.threshold, latitude=rules.latitude)
    return open_at(baseline.store, earlier, own, rules.threshold, rules.latitude)
