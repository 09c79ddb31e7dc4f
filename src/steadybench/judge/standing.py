"""Rows, marked with the regressions that the account of history holds open."""

from collections import defaultdict

from msgspec import structs

from steadybench.judge.baseline import Latitude
from steadybench.judge.wording import change_of, run_words, without_doubt
from steadybench.model.change import Change, Changes
from steadybench.model.comparison import OpenSince, Row
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.ranking import size_of
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion


def as_of(changes: Changes, run: Run) -> Changes:
    """With hindsight, what was open when `run` was measured."""

    def then(change: Change) -> Change:
        was_open = change.open or (change.ended is not None and run.date < change.ended)
        return structs.replace(change, open=was_open, remaining=change.change)

    events = (
        structs.replace(e, changes=tuple(then(c) for c in e.changes if c.after.date <= run.date))
        for e in changes.events
        if e.after.date <= run.date
    )
    return Changes(events=tuple(events))


def with_open(
    rows: tuple[Row, ...], new: Run, name: str, changes: Changes, latitude: Latitude
) -> tuple[Row, ...]:
    """`changes` are those of the baseline `name`, and include `new` if that is its name too."""
    found: dict[tuple[str, Key], list[Change]] = defaultdict(list)
    for change in sorted(changes.changes, key=lambda change: change.after.date):
        if change.is_open_regression and change.name == name:
            found["" if latitude.any_machine else change.latest_machine, change.key].append(change)
    results = {result.key: result for result in new.results}

    def marked(row: Row) -> Row:
        result = results.get(row.key)
        machine = "" if latitude.any_machine else new.machine_of(result) if result else new.machine
        labels = (row.label, *(result.former_labels if result else ()))
        own = next(filter(None, (found.get((machine, (row.suite, x))) for x in labels)), None)
        if own is None:
            return row
        # The oldest change tells since when; the event to look at is this run's, or the greatest.
        event = max(own, key=lambda change: (_begins_at(change, new), size_of(change.change))).event
        oldest = structs.replace(own[0], event=event)
        if name != new.name:
            return _inherited(row, oldest)
        if result and (guilty := next((one for one in own if _repeats(row, one, new)), None)):
            row = _against_old_level(row, guilty, result)
        return _opened(row, oldest)

    return tuple(map(marked, rows)) if found else rows


def _begins_at(change: Change, run: Run) -> bool:
    return (change.after.date, change.after.run_id) == (run.date, run.id)


def _opened(row: Row, change: Change) -> Row:
    since = OpenSince(change.after.commit, change.after.date)
    return structs.replace(
        row, open_since=since, open_change=change.remaining, open_event=change.event
    )


def _inherited(row: Row, change: Change) -> Row:
    """An improvement that takes back half of it or more is the fix, and is not marked."""
    size = change.remaining
    if (
        row.verdict == "improved"
        and abs(row.change or 1) >= abs((size or 0) / (1 + (size or 0) or 1)) / 2
    ):
        return row
    note = Judging.OPEN_ON_BASELINE(
        name=change.name,
        size="" if size is None else f" of {size:+.1%}",
        run=run_words(change.after.date, change.after.commit),
    )
    return structs.replace(_opened(row, change), open_on_baseline=True, notes=(*row.notes, note))


def _repeats(row: Row, change: Change, new: Run) -> bool:
    """Whether the run is to be blamed for a regression that began in an earlier run.

    That is so if it measures the guilty commit again, or settles a doubt about the run before.
    """
    if row.verdict not in ("unchanged", "inconclusive") or change.kind != "step":
        return False
    if _begins_at(change, new):
        return False
    if change.unconfirmed and any(map(Doubt.REVISITED.is_kind_of, row.notes)):
        return True
    commit = new.commit
    return bool(
        commit
        and commit.hash == change.after.commit
        and (commit.dirty or commit.hash != change.before.commit)
    )


def _against_old_level(row: Row, change: Change, result: Result) -> Row:
    said = (note for note in without_doubt(row.notes) if not Judging.UNSTEADY.is_kind_of(note))
    note = Judging.STILL_REGRESSED(run=run_words(change.after.date, change.after.commit))
    row = structs.replace(row, verdict="regressed", notes=(note, *said))
    if change.of_mean:
        return structs.replace(row, notes=(*row.notes, Judging.OF_MEAN()))
    new = result.value or 0.0
    base = change.before.level * (conversion(change.unit, row.unit) or 1.0)
    if row.machine_change is not None:
        base = new / (1 + (change.remaining or 0.0) or 1)
    size, interval = change_of(base, new), None
    if row.interval and size is not None and row.change is not None:
        low, high = (size + (end - row.change) * (row.base or 0) / base for end in row.interval)
        interval = low, high
    return structs.replace(row, base=base, change=size, interval=interval)
