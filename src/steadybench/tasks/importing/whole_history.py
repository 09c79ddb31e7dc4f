"""Another tool's whole history as runs, a commit each."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from steadybench.formats import readers
from steadybench.formats.reading import Snapshot
from steadybench.machine.host import machine_id
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import InputError
from steadybench.model.run import Commit, Run
from steadybench.store.entries import is_ahead
from steadybench.store.folder import Store
from steadybench.tasks.importing.one_run import Origin

_Values = tuple[float | None, ...]
_Mark = tuple[str, str, _Values]  # a machine, a commit, and a suite's values there


class ForeignHistory(NamedTuple):
    runs: list[Run]  # oldest first
    names_machines: bool  # if not, its runs are given the name of whichever machine imports them
    todays_values: dict[_Values, _Values]  # of a suite, by those that an earlier release stored


def history_of(
    files: Sequence[Path], how: Interpretation, suite: str, origin: Origin
) -> ForeignHistory | None:
    """None if the files hold no history. The suites of one commit make one run."""
    snapshots = readers.snapshots_in(files, how)
    if not snapshots:
        return None
    if origin.date or origin.commit:
        raise InputError("a history has its own commits and dates; leave out --commit and --date")
    if suite and len(suites := sorted({snapshot.suite for _, snapshot in snapshots})) > 1:
        raise InputError(f"--suite would join the suites {suites[0]!r} and {suites[1]!r}")
    if origin.machine and len(machines := sorted({one.machine for _, one in snapshots})) > 1:
        raise InputError(f"--machine would join the machines {machines[0]!r} and {machines[1]!r}")
    runs: dict[tuple[str, str, int], Run] = {}
    todays_values: dict[_Values, _Values] = {}
    repeats: Counter[tuple[str, str, str]] = Counter()
    for file, snapshot in snapshots:
        if is_ahead(snapshot.date):
            raise InputError(f"{file}: the date {snapshot.date:%Y-%m-%d} is in the future")
        place = snapshot.commit, snapshot.machine
        repeats[*place, snapshot.suite] += 1
        key = *place, repeats[*place, snapshot.suite]
        run = runs.get(key) or _empty_run(snapshot, origin)
        results = readers.saved_results(how, snapshot.readings, suite or snapshot.suite, str(file))
        runs[key] = structs.replace(run, results=(*run.results, *results))
        if snapshot.former_readings not in ([], snapshot.readings):
            former = readers.saved_results(how, snapshot.former_readings, "", str(file))
            todays_values[tuple(r.value for r in former)] = tuple(r.value for r in results)
    names_machines = bool(origin.machine or snapshots[0][1].machine)
    return ForeignHistory(list(runs.values()), names_machines, todays_values)


def _empty_run(snapshot: Snapshot, origin: Origin) -> Run:
    repository = origin.repository or snapshot.repository
    return Run(
        name=origin.name,
        date=snapshot.date,
        machine=machine_id(origin.machine or snapshot.machine or None),
        commit=Commit(hash=snapshot.commit, repository=repository) if snapshot.commit else None,
        results=(),
    )


def store_history(history: ForeignHistory, store: Store) -> int:
    """Stores the suites that no earlier import brought, and returns the number of new runs."""
    name, added = history.runs[0].name, 0
    stored = Counter(
        mark
        for run in store.each(name, store.all_entries(name))  # excluded ones must not come back
        for mark in _marks(run, history).values()
    )
    for run in history.runs:
        marks = _marks(run, history)
        stored.subtract(marks.values())
        if results := tuple(result for result in run.results if stored[marks[result.suite]] < 0):
            store.save(structs.replace(run, results=results))
            added += 1
    return added


def _marks(run: Run, history: ForeignHistory) -> dict[str, _Mark]:
    """Values and not labels, which an amendment may have changed since."""
    values: dict[str, list[float | None]] = {}
    for result in run.results:
        values.setdefault(result.suite, []).append(result.value)
    machine = (run.former_machine or run.machine) if history.names_machines else ""
    commit = run.commit.hash if run.commit else run.date.isoformat()
    return {
        suite: (machine, commit, history.todays_values.get(tuple(found), tuple(found)))
        for suite, found in values.items()
    }
