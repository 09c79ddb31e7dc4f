"""Runs and acceptances as the amendments say that they are to be read."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from msgspec import structs

from steadybench.model.amendment import (
    Act,
    Amendment,
    Exclusion,
    Rename,
    Reopening,
    Succession,
    Withdrawal,
)
from steadybench.model.change import Acceptance
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.store.entries import Entry, digest


class Conflict(NamedTuple):
    warning: str
    void: str | None  # the id of the later amendment, if no part of it applies


class Amendments:
    def __init__(self, stored: Iterable[Amendment]) -> None:
        self.all = sorted(stored, key=lambda amendment: (amendment.date, amendment.id))
        self.withdrawn = {a.act.amendment for a in self.all if isinstance(a.act, Withdrawal)}
        self.in_force = [a for a in self.all if a.id not in self.withdrawn]
        self.fingerprint = sha256(ascii(self.in_force).encode()).hexdigest()[:32]
        self._exclusions: dict[tuple[str, str], Amendment] = {}
        self._keys: dict[Key, Key] = {}
        self._successions: list[tuple[datetime, str, str]] = []
        self._reopenings: list[tuple[datetime, Reopening]] = []
        for amendment in self.in_force:
            match act := amendment.act:
                case Exclusion():
                    self._exclusions[act.name, act.file] = amendment
                case Rename():
                    later = dict(act.keys)
                    self._keys = later | {k: later.get(v, v) for k, v in self._keys.items()}
                case Succession():
                    self._successions.append((amendment.date, act.old, act.new))
                case Reopening():
                    self._reopenings.append((amendment.date, act))

    def conflicts(self, has_run: Callable[[str, datetime, datetime], bool]) -> Iterator[Conflict]:
        """One for each amendment that an earlier one, as from another clone, overrules.

        `has_run` says whether a machine may have made a run between two times.
        """
        moved: dict[Key | str, tuple[Amendment, Key | str]] = {}
        for later in self.in_force:
            moves, overruled, applies = _moves(later.act), {}, set(_moves(later.act))
            for old, new in moves.items():
                if old not in moved:
                    continue
                earlier, taken = moved[old]
                agrees = moves.get(taken, taken) == new
                is_back = isinstance(old, str) and has_run(old, earlier.date, later.date)
                if not agrees and not is_back:
                    overruled[earlier.id] = map(_in_words, (old, taken, new))
                    applies.remove(old)
            for first, (was, kept, lost) in overruled.items():
                yield Conflict(
                    f"amendments {first} and {later.id} conflict: {was} continues as {kept}, and "
                    f"not as {lost}; `steadybench amend undo ID` takes one of them back",
                    None if applies else later.id,
                )
            moved = {old: (later, new) for old, new in moves.items()} | {
                old: (by, moves.get(new, new)) for old, (by, new) in moved.items()
            }
            for new in moves.values():  # a name that is in use again can be moved again
                moved.pop(new, None)

    def exclusion_of(self, name: str, entry: Entry) -> Amendment | None:
        return self._exclusions.get((name, entry.file))

    def entries(self, name: str, entries: list[Entry]) -> list[Entry]:
        if self._exclusions:
            entries = [entry for entry in entries if not self.exclusion_of(name, entry)]
        for until, old, new in self._successions:
            old, new = digest(old), digest(new)
            entries = [
                e._replace(machine=new) if e.machine == old and e.date and e.date <= until else e
                for e in entries
            ]
        return entries

    def run(self, run: Run) -> Run:
        if self._keys:
            run = self._renamed(run)
        for until, old, new in self._successions:
            if run.date <= until:
                run = _handed_over(run, old, new)
        return run

    def acceptance(self, acceptance: Acceptance) -> Acceptance:
        """With today's labels, and without the benchmarks that were reopened since."""
        reopened = {
            self._keys.get(key, key)
            for date, act in self._reopenings
            if act.name == acceptance.name and date > acceptance.date
            for at, key in act.accepted
            if at == acceptance.at
        }
        keys = (self._keys.get(key, key) for key in acceptance.benchmarks)
        return structs.replace(acceptance, benchmarks=tuple(k for k in keys if k not in reopened))

    def _renamed(self, run: Run) -> Run:
        taken = {result.key for result in run.results}

        def renamed(result: Result) -> Result:
            key = self._keys.get(result.key, result.key)
            if key in taken:  # beside its new name, the old one is that of another benchmark
                return result
            taken.add(key)
            former = (*result.former_labels, result.label) if key[1] != result.label else None
            return structs.replace(
                result, suite=key[0], label=key[1], former_labels=former or result.former_labels
            )

        return structs.replace(run, results=tuple(map(renamed, run.results)))


def _moves(act: Act) -> dict[Key | str, Key | str]:
    """The new name of each benchmark or machine that it renames."""
    if isinstance(act, Rename):
        return dict(act.keys)
    return {act.old: act.new} if isinstance(act, Succession) else {}


def _in_words(name: Key | str) -> str:
    return repr(name if isinstance(name, str) else ": ".join(name))


def _handed_over(run: Run, old: str, new: str) -> Run:
    machines = run.machine.split("+") if run.merged else [run.machine]
    if old not in machines:
        return run
    results = (
        structs.replace(result, host=new) if run.merged and result.host == old else result
        for result in run.results
    )
    return structs.replace(
        run,
        machine="+".join(sorted({new if machine == old else machine for machine in machines})),
        former_machine=run.former_machine or run.machine,
        results=tuple(results),
    )
