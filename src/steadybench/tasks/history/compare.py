"""A run judged against each of its stored baselines."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.history.baseline import MatchPolicy
from steadybench.judge.history.compare import compared
from steadybench.judge.history.estimates import Level
from steadybench.judge.history.window import Window
from steadybench.judge.verdict import check_threshold
from steadybench.model import arguments
from steadybench.model.change import Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD, WINDOW, Comparison
from steadybench.model.run import Run
from steadybench.store.baseline import Baseline
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.cached_changes import open_at


class Rules(NamedTuple):
    threshold: float = DEFAULT_THRESHOLD
    level: Level = "auto"
    window: int = WINDOW
    any_machine: bool = False
    any_arguments: bool = False
    missing: bool = True  # whether the run should have had all that its baseline has


@gc_paused()
def compare_with(
    baselines: Sequence[Baseline],
    new: Run,
    rules: Rules,
    *,
    with_open: bool = True,
    window_for: Callable[[Baseline], Window] = lambda baseline: Window(),
) -> Comparison:
    """Finding what is open takes a whole history, and moves no verdict.

    Who judges one run after another saves most of the work by giving the same windows again.
    """
    used = [baseline for baseline in baselines if baseline.runs] or [Baseline([])]
    parts = [(one, _against(one, new, rules, with_open, window_for(one))) for one in used]
    rows = (
        structs.replace(row, baseline=baseline.name) if baseline.name else row
        for baseline, part in parts
        for row in part.rows
        if rules.missing or row.verdict != "missing"
    )
    notes = chain(*(one.notes for one in baselines), *(part.notes for _, part in parts))
    return structs.replace(parts[0][1], rows=tuple(rows), notes=tuple(dict.fromkeys(notes)))


def _against(
    baseline: Baseline, new: Run, rules: Rules, with_open: bool, window: Window
) -> Comparison:
    store, changes = baseline.store, None if with_open else Changes()
    threshold = check_threshold(rules.threshold)
    policy = MatchPolicy(rules.any_machine, rules.any_arguments)
    if store and with_open and not baseline.is_whole:
        changes = open_at(store, baseline.runs, new, threshold, policy)
    return compared(
        baseline.runs,
        new,
        threshold,
        "latest" if baseline.pinned and rules.level == "auto" else rules.level,
        arguments.count("window", rules.window + baseline.pinned),
        policy,
        store.acceptances() if store else (),
        changes,
        window,
    )
