"""A run's rows, marked with the regressions that are still open in their series."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import structs

from steadybench.judge.history.baseline import MatchPolicy
from steadybench.judge.rows import run_words
from steadybench.model.change import Change, Changes
from steadybench.model.comparison import OpenSince, Row
from steadybench.model.notes.judging import Judging
from steadybench.model.ranking import size_of
from steadybench.model.result import Key, Result
from steadybench.model.run import Run


class BySeries:
    """Changes by the series that a result of `run` belongs to, oldest first."""

    def __init__(self, changes: Iterable[Change], run: Run, policy: MatchPolicy) -> None:
        self._run, self._any_machine = run, policy.any_machine
        self._changes: dict[Key, list[Change]] = defaultdict(list)
        for change in sorted(changes, key=lambda change: change.after.date):
            self._changes[change.key].append(change)

    def __bool__(self) -> bool:
        return bool(self._changes)

    def of(self, key: Key, result: Result | None) -> list[Change]:
        machine = self._run.machine_of(result) if result else self._run.machine
        return [
            change
            for own in (result.all_keys if result else [key])
            for change in self._changes.get(own, ())
            if self._any_machine or change.latest_machine == machine
        ]


def with_open(
    rows: Iterable[Row], new: Run, name: str, changes: Changes, policy: MatchPolicy
) -> tuple[Row, ...]:
    """`changes` are those of the baseline `name`, and include `new` if that is its name too."""
    regressions = (c for c in changes.changes if c.is_open_regression and c.name == name)
    if not (found := BySeries(regressions, new, policy)):
        return tuple(rows)
    results = {result.key: result for result in new.results}

    def marked(row: Row) -> Row:
        if not (own := found.of(row.key, results.get(row.key))):
            return row
        # The oldest change tells since when; the event to look at is this run's, or the greatest.
        event = max(own, key=lambda change: (begins_at(change, new), size_of(change.change))).event
        first, size = own[0].after, own[0].remaining
        opened = structs.replace(
            row,
            open_since=OpenSince(first.commit, first.date),
            open_change=size,
            open_steps=len(own),
            open_event=event,
        )
        if name == new.name:
            return opened
        if row.verdict == "improved" and size_of(row.change) >= size_of(size) / 2:
            return row  # it takes back half of the regression or more, so it is the fix
        note = Judging.OPEN_ON_BASELINE(
            name=name,
            size="" if size is None else f" of {size:+.1%}",
            steps=f" in {len(own)} steps" if len(own) > 1 else "",
            run=run_words(first.date, first.commit),
        )
        return structs.replace(opened, open_on_baseline=True, notes=(*row.notes, note))

    return tuple(map(marked, rows))


def begins_at(change: Change, run: Run) -> bool:
    return (change.after.date, change.after.run_id) == (run.date, run.id)
