"""A run judged against stored history."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.history import Level, compare
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.run import Run
from steadybench.store.baseline import WINDOW, baseline_for
from steadybench.store.folder import Store


def compare_stored(
    store: Store,
    base_name: str,
    new: Run,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    level: Level = "auto",
    window: int = WINDOW,
    any_machine: bool = False,
    any_arguments: bool = False,
) -> Comparison:
    """With no run to compare with, the comparison has no rows."""
    baseline = baseline_for(store, base_name, new, window)
    comparison = compare(
        baseline.runs,
        new,
        threshold=threshold,
        level="latest" if baseline.pinned and level == "auto" else level,
        any_machine=any_machine,
        any_arguments=any_arguments,
    )
    return structs.replace(comparison, notes=(*baseline.notes, *comparison.notes))


def joined(run: Run, comparisons: Sequence[Comparison], threshold: float) -> Comparison:
    """The rows of several baselines in one comparison."""
    return Comparison(
        run=run,
        rows=tuple(row for comparison in comparisons for row in comparison.rows),
        threshold=threshold,
        notes=tuple(dict.fromkeys(note for one in comparisons for note in one.notes)),
    )
