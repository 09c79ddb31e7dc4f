"""Rows without a verdict on the value: failed, skipped, new, incomparable and missing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from msgspec import structs

from steadybench.judge.history.baseline import MatchPolicy, Past
from steadybench.judge.history.spells import Point
from steadybench.judge.identity import arguments, is_upgrade, other_settings, same_device
from steadybench.judge.rows import notes_of, row_for
from steadybench.judge.setup_differences import device_difference, launch_differences
from steadybench.judge.verdict import held_to_limit
from steadybench.model.comparison import Row
from steadybench.model.method_settings import OWN_SETTINGS
from steadybench.model.metrics import MEASURED_APART, without_metric
from steadybench.model.notes.judging import Judging
from steadybench.model.notes.upgrading import Upgrading
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion


def unjudged(
    newest: Point, earlier: list[Point], past: Past, policy: MatchPolicy, name: str
) -> Row:
    new, result = newest
    notes, machine = notes_of(result), new.machine_of(result)
    if result.status != "ok":
        base = past.values[-1] if past.values else None
        return row_for(result, name, result.status, base=base, notes=notes)
    measured = [point for point in earlier if point[1].value is not None]
    if not measured:
        if earlier:
            old = earlier[-1][1]
            notes = (
                Judging.NO_EARLIER_VALUE(name=name, status=old.status, reason=old.reason),
                *notes,
            )
        return row_for(result, name, "new", notes=notes)
    here = [(r, old) for r, old in measured if policy.any_machine or r.machine_of(old) == machine]
    run, old = (here or measured)[-1]
    if old.without_gpu != result.without_gpu:
        then, now = (one.without_gpu or "real" for one in (old, result))
        why = Judging.HOST_COST(difference=f"GPU {then} → {now}")
    elif conversion(old.unit, result.unit) is None:
        why = Judging.OTHER_UNIT(old=old.unit or "no unit", new=result.unit or "no unit")
    elif not (policy.any_machine or same_device(old, result)):
        why = Judging.OTHER_DEVICE(difference=device_difference(old, result))
    elif here:
        kind = Upgrading.OTHER_METHOD if is_upgrade(old, result) else Judging.OTHER_ARGUMENTS
        why = kind(difference="; ".join(launch_differences(old, result)))
    else:
        why = Judging.OTHER_MACHINE(name=name, old=run.machine_of(old), new=machine)
    return _incomparable(old, result, name, why)


def _incomparable(old: Result, new: Result, name: str, why: str) -> Row:
    factor = conversion(old.unit, new.unit)
    return row_for(
        new,
        name,
        "incomparable",
        base=(old.value or 0.0) * (factor or 1.0),
        base_unit=None if factor else old.unit,
        notes=(why, *notes_of(new)),
    )


def with_absent(
    rows: dict[Key, Row], latest: Run, new: Run, keys: dict[Key, Key], name: str
) -> Iterator[Row]:
    """The rows of `new`, held to their limits; then those of `latest` that it lacks."""
    rows, absent = dict(rows), {old.key: old for old in _absent(latest, new, keys)}
    fresh = [result for result in new.results if rows[result.key].verdict == "new"]
    for old, result in _partners(list(absent.values()), fresh, _sweep):
        if old.value is not None and other_settings(old, result).keys() - OWN_SETTINGS:
            difference = "; ".join(launch_differences(old, result))
            why = Judging.OTHER_SETTINGS(name=name, difference=difference)
            rows[result.key] = _incomparable(absent.pop(old.key), result, name, why)
    missing = {
        key: row_for(old, name, "missing", base=old.value, new=None) for key, old in absent.items()
    }
    for old, result in _partners(list(absent.values()), fresh, _launch):
        note = Judging.RENAMED(**_names(old, result))
        for table, key in (missing, old.key), (rows, result.key):
            table[key] = structs.replace(table[key], notes=(*table[key].notes, note))
    yield from (held_to_limit(rows[result.key], result) for result in new.results)
    yield from missing.values()


def _absent(latest: Run, new: Run, keys: dict[Key, Key]) -> Iterator[Result]:
    present = {keys[result.suite, result.label] for result in new.results}
    lacking = [old for old in latest.results if keys[old.suite, old.label] not in present]
    if not lacking:
        return
    covers = new.selection.test()
    stopped = {result.key for result in new.results if result.status != "ok"}
    measured = {result.benchmark_key for result in new.results if result.status == "ok"}
    is_of_other_metric = _left_out_by_metrics(latest, new, measured)
    for old in lacking:
        if old.status == "skipped" or not covers(old) or is_of_other_metric(old):
            continue
        if old.status == "failed" and old.benchmark_key in measured:
            continue  # it failed as a whole then, and gives its own labels now
        case = old.suite, old.implementation.case if old.implementation else old.label
        if stopped.isdisjoint([old.benchmark_key, case]):  # or that one's own row says why
            yield old


def _left_out_by_metrics(latest: Run, new: Run, measured: set[Key]) -> Callable[[Result], bool]:
    """A test of whether `new` lacks a result only because the two runs' `--metric` differ."""
    if latest.selection.metrics == new.selection.metrics:
        return lambda old: False
    subjects = {(one.suite, without_metric(one.label)) for one in new.results}
    # With only such metrics, a program's own name stands in place of the labels that it prints.
    chosen = ({*run.selection.metrics} for run in (latest, new))
    renamed = measured if any(own and own <= MEASURED_APART for own in chosen) else set()
    return lambda old: (
        (old.suite, without_metric(old.label)) in subjects or old.benchmark_key in renamed
    )


def _partners(
    absent: list[Result], fresh: list[Result], trait: Callable[[Result], Hashable]
) -> Iterator[tuple[Result, Result]]:
    """An absent and a fresh result that alone share a trait, or that share it and their label."""
    sides: dict[Hashable, tuple[list[Result], list[Result]]] = defaultdict(lambda: ([], []))
    for side, results in enumerate((absent, fresh)):
        for result in filter(trait, results):
            sides[trait(result)][side].append(result)
    for olds, news in sides.values():
        if len(olds) == len(news) == 1:
            yield olds[0], news[0]
        else:
            by_label = {old.label: old for old in olds}
            yield from ((by_label[new.label], new) for new in news if new.label in by_label)


def _sweep(result: Result) -> Hashable:
    has_settings = result.settings.keys() - OWN_SETTINGS
    return (result.suite, result.sweep or result.label) if has_settings else None


def _launch(result: Result) -> Hashable:
    command = result.command
    return command and (command[0].rpartition("/")[2], arguments(command), *result.env.items())


def _names(old: Result, new: Result) -> dict[str, str]:
    part = 0 if old.label == new.label else 1
    return {"old": repr(old.key[part]), "new": repr(new.key[part])}
