"""Amendments, checked against the history before they are stored."""

import re
from collections.abc import Callable, Iterator

from steadybench.model.amendment import (
    Amendment,
    Exclusion,
    Rename,
    Reopening,
    Succession,
    Withdrawal,
)
from steadybench.model.change import Event
from steadybench.model.errors import InputError, nearest
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.selection import selects
from steadybench.store.folder import Store

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_METRIC = r"( \[[\w.]+\])?"  # which follows the label of a benchmark's further series


def exclude(store: Store, spec: str, note: str) -> Amendment:
    name, entry = store.find_entry(spec)
    date = next((run.date for run in store.each(name, [entry])), entry.date)
    return store.amend(Exclusion(name=name, file=entry.file, at=date), note)


def reopen(store: Store, event: Event, pattern: str | None, note: str) -> Amendment:
    """An acceptance names a run, and the step that it covers may since have moved a little."""
    acceptances = [one for one in store.acceptances() if one.name == event.name]
    accepted = []
    for change in event.changes:
        alike = [one for one in acceptances if one.note == change.accepted]
        own = [one for one in alike if change.key in one.benchmarks]
        if own and selects(pattern, change):
            _, at = min((abs(one.at - change.after.date), one.at) for one in own)
            accepted.append((at, change.key))
    if not accepted:
        which = "that --filter selects " if pattern else ""
        raise InputError(f"no change of event {event.id} {which}is accepted")
    return store.amend(Reopening(name=event.name, event=event.id, accepted=tuple(accepted)), note)


def rename(store: Store, old: str, new: str, suite: str | None, note: str) -> Amendment:
    """`old` is a label or a suite, as a benchmark's name may be either, or both."""
    if not new.strip() or new == old:
        raise InputError(f"the new name must be another than {old!r}")
    renamed = _renaming(old, new)
    keys: dict[Key, Key] = {}
    for run in _all_runs(store):
        present = {result.key for result in run.results if suite in (None, result.suite)}
        keys |= {key: (renamed(key[0]), renamed(key[1])) for key in present - keys.keys()}
        if both := next((k for k in sorted(present) if k != keys[k] and keys[k] in present), None):
            raise InputError(
                f"{': '.join(both)} and {': '.join(keys[both])} are two benchmarks: the run of "
                f"{run.name} on {run.date:%Y-%m-%d} has both"
            )
    pairs = tuple(sorted((key, to) for key, to in keys.items() if key != to))
    if not pairs:
        where = f"the suite {suite!r}" if suite else str(store.root)
        names = {name for key in keys for name in key}
        raise InputError(f"no benchmark in {where} is named {old!r}{nearest(old, names)}")
    if len({to for _, to in pairs}) < len(pairs):
        raise InputError(f"{new!r} would be the name of several benchmarks")
    return store.amend(Rename(keys=pairs), note)


def succeed(store: Store, old: str, new: str, note: str) -> Amendment:
    if not new.strip() or new == old:
        raise InputError(f"the new machine must be another than {old!r}")
    machines: set[str] = set()
    for run in _all_runs(store):
        machines |= {run.machine, *map(run.machine_of, run.results)}
        if old in machines:
            return store.amend(Succession(old=old, new=new), note)
    known = nearest(old, machines) or f"; it has {', '.join(sorted(machines)[:10])}"
    raise InputError(f"no run in {store.root} is from the machine {old!r}{known}")


def withdraw(store: Store, amendment_id: str, note: str) -> Amendment:
    stored = {amendment.id: amendment for amendment in store.amendments.all}
    if (found := stored.get(amendment_id.strip().lower())) is None:
        advice = nearest(amendment_id, stored) or "; `steadybench amend list` lists them"
        raise InputError(f"there is no amendment {amendment_id!r}{advice}")
    if found.id in store.amendments.withdrawn:
        raise InputError(f"amendment {found.id} is undone already")
    if isinstance(found.act, Withdrawal):
        raise InputError(f"{found.id} undid {found.act.amendment}; make that amendment again")
    return store.amend(Withdrawal(amendment=found.id), note)


def _all_runs(store: Store) -> Iterator[Run]:
    store.require_runs()
    for name in store.names():
        yield from store.each(name, reversed(store.entries(name)))


def _renaming(old: str, new: str) -> Callable[[str], str]:
    """A {word} that both names have stands for any text, as in a matrix's name."""
    words = [word for word in _PLACEHOLDER.findall(old) if f"{{{word}}}" in new]
    parts = re.split("|".join(re.escape(f"{{{word}}}") for word in words), old) if words else [old]
    pattern = re.compile("(.+?)".join(map(re.escape, parts)) + _METRIC)

    def renamed(name: str) -> str:
        if not (match := pattern.fullmatch(name)):
            return name
        *texts, metric = match.groups("")
        values = dict(zip(words, texts, strict=True))
        return _PLACEHOLDER.sub(lambda word: values.get(word[1], word[0]), new) + metric

    return renamed
