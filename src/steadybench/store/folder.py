"""A results folder: runs, comparisons, acceptances, amendments, and upstream's files."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, structs

from steadybench.model.amendment import Act, Amendment, kind_of
from steadybench.model.change import Acceptance
from steadybench.model.comparison import Comparison
from steadybench.model.errors import FormatError, InputError, nearest
from steadybench.model.run import Run, in_history_order, runs_in_order
from steadybench.model.secrets import masked
from steadybench.model.text import printable
from steadybench.store import files
from steadybench.store.amendments import Amendments
from steadybench.store.entries import (
    Entry,
    digest,
    file_name,
    has_json_files,
    is_ahead,
    json_files,
    new_id,
    our_entries,
    stamp,
    upstream_entries,
    visible_in,
)
from steadybench.store.names import check_name, is_name
from steadybench.store.picking import pick

T = TypeVar("T")

RUNS, COMPARISONS, ACCEPTED, SHARDS = "runs", "ab", "accepted", "shards"
AMENDMENTS = "amendments"
REFUSED = "refused"  # no command reads it
UPSTREAM = "results"
DEFAULT_FOLDER = ".steadybench"
_UNDATED = datetime.min.replace(tzinfo=UTC)


class Store:
    """Runs come as the amendments say that they are to be read.

    A file that cannot be read is warned of once and passed over, and is never touched.
    """

    def __init__(self, root: Path, warn: Callable[[str], None] = lambda text: None) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root}: the results folder is a file")
        self.root = root
        self._warn = warn
        self._broken: set[Path] = set()
        self._ahead: set[Path] = set()
        self._ordered: dict[str, tuple[list[str], list[Entry]]] = {}  # while the files are these
        self._is_own = root.name == DEFAULT_FOLDER or not root.exists()

    def names(self) -> list[str]:
        return sorted({*self._names_in(RUNS), *self._upstream})

    def comparison_names(self) -> list[str]:
        return self._names_in(COMPARISONS)

    def has(self, name: str) -> bool:
        return name in self._upstream or self._holds(RUNS, name)

    def require(self, name: str) -> None:
        if self.has(name):
            return
        names = self.names()
        known = f"; it has {', '.join(names[:10])}" if names else f"; it {self.emptiness()}"
        raise InputError(f"no run named {name!r} in {self.root}{nearest(name, names) or known}")

    def require_runs(self) -> None:
        if not self.names():
            raise InputError(f"{self.root} {self.emptiness()}")

    def all_entries(self, name: str) -> list[Entry]:
        """The files of a name in history order. Only those with unusual names are opened."""
        present = json_files(self.root / RUNS / name) if is_name(name) else []
        if name not in self._ordered or self._ordered[name][0] != present:
            dated = (e if e.date else self._described(name, e) for e in self._listed(name))
            ordered = in_history_order(filter(None, dated), _date_of, lambda e: e.position)
            self._ordered[name] = present, ordered
        return list(self._ordered[name][1])

    def entries(self, name: str) -> list[Entry]:
        """The files that make up a name's history: none that is excluded or from the future."""
        entries = self.amendments.entries(name, self.all_entries(name))
        if not entries or not is_ahead(max(map(_date_of, entries))):
            return entries
        past = [entry for entry in entries if not is_ahead(_date_of(entry))]
        for path in sorted({e.path for e in entries if is_ahead(_date_of(e))} - self._ahead):
            self._warn(f"{'passing over ' if past else ''}{path}: its date is in the future")
            self._ahead.add(path)
        return past or entries  # with no other run, it may be this clock that is wrong

    def entries_by_date(self, name: str) -> list[Entry]:
        """Oldest first. Of runs that tie, the one that was stored later is the later."""
        return sorted(self.entries(name), key=lambda entry: (_date_of(entry), entry.id or ""))

    def each(self, name: str, entries: Iterable[Entry]) -> Iterator[Run]:
        for entry in entries:
            if run := self._or_warning(entry.path, partial(self._open, name=name, date=entry.date)):
                yield run

    def runs(self, name: str, *, last: int | None = None) -> list[Run]:
        """In history order, oldest first."""
        newest_first = self.each(name, reversed(self.entries(name)))
        return runs_in_order(reversed(list(islice(newest_first, last))))

    def find(self, spec: str) -> Run:
        """The latest run of NAME or NAME@COMMIT, or the run in a file. A broken one is an error."""
        if self.is_file(spec):
            return self.amendments.run(files.read_run(Path(spec)))
        name, entry = self.find_entry(spec)
        return self._open(entry.path, name, entry.date)

    def find_entry(self, spec: str) -> tuple[str, Entry]:
        """After NAME@ may come a commit, a run's id, or the start of its time in UTC."""
        name, at, which = spec.partition("@")
        self.require(name)

        def picked(among: list[Entry]) -> Entry | None:
            if at:
                return pick(spec, among, lambda entry: next(self.each(name, [entry]), None))
            return among[0] if among else None

        if found := picked(self.entries_by_date(name)[::-1]):
            return name, found
        excluded = [e for e in self._listed(name) if self.amendments.exclusion_of(name, e)]
        if (found := picked(excluded)) and (why := self.amendments.exclusion_of(name, found)):
            raise InputError(
                f"{spec} is excluded ({why.note}); `steadybench amend undo {why.id}` restores it"
            )
        lack = f"is of {'time' if '-' in which else 'commit'} {which}" if at else "can be read"
        raise InputError(f"no run named {name!r} in {self.root} {lack}")

    def is_file(self, spec: str) -> bool:
        if self.has(spec.partition("@")[0]):
            return False
        return spec.endswith(".json") or "/" in spec or (is_name(spec) and Path(spec).is_file())

    def check_writable(self) -> None:
        """Fails now, and not after an hour of measuring. It makes no folder."""
        nearest_folder = next(path for path in (self.root, *self.root.parents) if path.exists())
        if not nearest_folder.is_dir() or not os.access(nearest_folder, os.W_OK | os.X_OK):
            raise InputError(f"{self.root}: cannot write there; choose another --results-dir")

    def claim(self) -> None:
        """Make the folder, and hide it from git unless it is one that the user made."""
        if self._is_own and not (ignore := self.root / ".gitignore").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            ignore.write_text("*\n")

    def receive(self, path: str, data: bytes) -> None:
        """Keep a file that another store has at `path`."""
        self.claim()
        files.write_replacing(self.root / path, data)
        vars(self).pop("amendments", None)

    def save(self, run: Run) -> Run:
        run = _stamped(run)
        self._add_measured(self.path_of(run), run, run)
        return run

    def path_of(self, run: Run) -> Path:
        return self.root / (SHARDS if run.shard else RUNS) / check_name(run.name) / file_name(run)

    def shards(self, name: str) -> list[Run]:
        return self.read_all(SHARDS, name, files.read_run)

    def save_comparison(self, comparison: Comparison) -> Comparison:
        comparison = structs.replace(comparison, run=_stamped(comparison.run))
        self._add_measured(self.comparison_path(comparison), comparison, comparison.run)
        return comparison

    def comparison_path(self, comparison: Comparison) -> Path:
        run = comparison.run
        return self.root / COMPARISONS / check_name(run.name) / file_name(run)

    def comparison_entries(self, name: str) -> list[Entry]:
        return our_entries(self.root / COMPARISONS / name) if is_name(name) else []

    def comparisons(self, name: str | None = None) -> list[Comparison]:
        """Oldest first."""
        found = self.read_all(COMPARISONS, name, files.read_comparison)
        return sorted(found, key=lambda comparison: comparison.run.date)

    def accept(self, acceptance: Acceptance) -> None:
        # Upstream's oldest run names may hold anything; the file itself has the true name.
        folder = acceptance.name if is_name(acceptance.name) else digest(acceptance.name)
        path = self.root / ACCEPTED / folder / f"{stamp(acceptance.date)}_{new_id()}.json"
        self._add(path, acceptance)

    def acceptances(self) -> list[Acceptance]:
        stored = self.read_all(ACCEPTED, None, files.read_acceptance)
        return [one for one in map(self.amendments.acceptance, stored) if one.benchmarks]

    def amend(self, act: Act, note: str) -> Amendment:
        note = masked(note)
        amendment = Amendment(id=os.urandom(4).hex(), date=datetime.now(UTC), note=note, act=act)
        file = f"{stamp(amendment.date)}_{amendment.id}.json"
        self._add(self.root / AMENDMENTS / kind_of(act) / file, amendment)
        vars(self).pop("amendments", None)
        return amendment

    @cached_property
    def amendments(self) -> Amendments:
        amendments = Amendments(self.read_all(AMENDMENTS, None, files.read_amendment))
        for conflict in amendments.conflicts(self._may_have_run):
            self._warn(conflict.warning)
        return amendments

    def void_amendments(self) -> set[str]:
        """The ids of those that were taken back, or that an earlier one wholly overrules."""
        conflicts = self.amendments.conflicts(self._may_have_run)
        return self.amendments.withdrawn | {one.void for one in conflicts if one.void}

    def _may_have_run(self, machine: str, after: datetime, until: datetime) -> bool:
        entries = (entry for name in self.names() for entry in self._listed(name))
        own = (entry for entry in entries if entry.machine in (digest(machine), None))
        return any(after < _date_of(entry) <= until for entry in own)

    def _add(self, path: Path, value: Struct) -> None:
        data = files.storable(value, path)
        self.claim()
        files.write_new(path, data)

    def _add_measured(self, path: Path, value: Struct, run: Run) -> None:
        """An import can be made again, but hours of measuring must not go with a refusal."""
        try:
            self._add(path, value)
        except FormatError as error:
            if not any(result.seconds for result in run.results):
                raise
            aside = self.root / REFUSED / path.relative_to(self.root)
            self.claim()
            files.write_replacing(aside, files.encode(value))
            raise FormatError(f"{error}\nWhat was measured is kept as JSON in {aside}") from None

    def _open(self, path: Path, name: str, date: datetime | None) -> Run:
        run = files.read_run(path, name, date)
        return self.amendments.run(run if run.name == name else structs.replace(run, name=name))

    def emptiness(self) -> str:
        """What to say of a folder without runs, after its name."""
        root = self.root.resolve() if self.root.name in ("", "..") else self.root
        if root.name in (UPSTREAM, RUNS) and Store(root.parent).names():
            return f"holds no runs itself, but {root.parent} does: give --results-dir {root.parent}"
        if upstream_entries(root):
            return f"holds no runs; Intel's result files are read from {root / UPSTREAM}"
        return "holds no runs; `steadybench run` or `import` stores one"

    @cached_property
    def _upstream(self) -> dict[str, list[Entry]]:
        by_name = upstream_entries(self.root / UPSTREAM)
        for name in [name for name in by_name if not name.isprintable()]:
            path = by_name.pop(name)[0].path
            self._warn(f"passing over {printable(str(path))}: its name is not printable text")
        return by_name

    def _names_in(self, kind: str) -> list[str]:
        names = visible_in(self.root / kind)
        for folder in {self.root / kind / name for name in names if not is_name(name)}:
            if folder not in self._broken and has_json_files(str(folder)):
                self._warn(f"passing over {printable(str(folder))}: that cannot name a run")
                self._broken.add(folder)
        return [name for name in names if self._holds(kind, name)]

    def _holds(self, kind: str, name: str) -> bool:
        return is_name(name) and has_json_files(f"{self.root}/{kind}/{name}")

    def _listed(self, name: str) -> list[Entry]:
        ours = our_entries(self.root / RUNS / name) if is_name(name) else []
        return [*self._upstream.get(name, ()), *ours]

    def _described(self, name: str, entry: Entry) -> Entry | None:
        run = next(self.each(name, [entry]), None)
        return entry._replace(date=run.date, position=run.position) if run else None

    def read_all(self, kind: str, name: str | None, read: Callable[[Path], T]) -> list[T]:
        names = self._names_in(kind) if name is None else [name] if is_name(name) else []
        folders = (self.root / kind / each for each in names)
        paths = (folder / file for folder in folders for file in json_files(folder))
        return [value for path in paths if (value := self._or_warning(path, read)) is not None]

    def _or_warning(self, path: Path, read: Callable[[Path], T]) -> T | None:
        if path in self._broken:
            return None
        try:
            if not path.name.isprintable():
                raise FormatError(f"{printable(str(path))}: its name is not printable text")
            if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
                raise FormatError(f"{path}: not a plain file")
            return read(path)
        except FormatError as error:
            self._warn(f"passing over {error}")
        except OSError as error:
            self._warn(f"passing over {path}: {error.strerror}")
        self._broken.add(path)
        return None


def _date_of(entry: Entry) -> datetime:
    return entry.date or _UNDATED


def _stamped(run: Run) -> Run:
    return structs.replace(run, id=run.id or new_id(), date=run.date.astimezone(UTC))
