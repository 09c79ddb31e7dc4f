"""A results folder: our runs, A/B comparisons and acceptances, and upstream's files beside them."""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from steadybench.model.change import Acceptance
from steadybench.model.comparison import Comparison
from steadybench.model.errors import FormatError, InputError, nearest
from steadybench.model.run import Run, in_history_order, runs_in_order
from steadybench.store import files
from steadybench.store.entries import (
    Entry,
    digest,
    file_name,
    json_files,
    new_id,
    our_entries,
    stamp,
    upstream_entries,
    visible_in,
)
from steadybench.store.names import check_name, is_name
from steadybench.store.sharing import sharing_texts

T = TypeVar("T")

RUNS, COMPARISONS, ACCEPTED, SHARDS = "runs", "ab", "accepted", "shards"
UPSTREAM = "results"
_SHORTEST_COMMIT = 4
_UNDATED = datetime.min.replace(tzinfo=UTC)


class Store:
    """A file that cannot be read is warned of once and passed over, and is never touched."""

    def __init__(self, root: Path, warn: Callable[[str], None] = lambda text: None) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root}: the results folder is a file")
        self.root = root
        self._warn = warn
        self._broken: set[Path] = set()

    def names(self) -> list[str]:
        return sorted({*self._names_in(RUNS), *self._upstream})

    def comparison_names(self) -> list[str]:
        return self._names_in(COMPARISONS)

    def has(self, name: str) -> bool:
        return bool(self._listed(name))

    def require(self, name: str) -> None:
        if self.has(name):
            return
        names = self.names()
        known = f"; it has {', '.join(names[:10])}" if names else "; it holds no runs"
        raise InputError(f"no run named {name!r} in {self.root}{nearest(name, names) or known}")

    def entries(self, name: str) -> list[Entry]:
        """The files of a name in history order. Only those with unusual names are opened."""
        dated = (e if e.date else self._described(name, e) for e in self._listed(name))
        return in_history_order(filter(None, dated), _date_of, lambda entry: entry.position)

    def each(self, name: str, entries: Iterable[Entry]) -> Iterator[Run]:
        for entry in entries:
            if run := self._or_warning(entry.path, partial(_open, name=name, date=entry.date)):
                yield run

    def runs(self, name: str, *, last: int | None = None) -> list[Run]:
        """In history order, oldest first."""
        newest_first = sharing_texts(self.each(name, reversed(self.entries(name))))
        return runs_in_order(reversed(list(islice(newest_first, last))))

    def find(self, spec: str) -> Run:
        """The latest run of NAME or NAME@COMMIT, or the run in a file. A broken one is an error."""
        if self.is_file(spec):
            return files.read_run(Path(spec))
        name, at, commit = spec.partition("@")
        self.require(name)
        entries = sorted(self.entries(name), key=_date_of, reverse=True)
        if at:
            return self._find_commit(name, commit, entries)
        if not entries:
            raise InputError(f"no run named {name!r} in {self.root} can be read")
        return _open(entries[0].path, name, entries[0].date)

    def is_file(self, spec: str) -> bool:
        if self.has(spec.partition("@")[0]):
            return False
        return spec.endswith(".json") or "/" in spec or (is_name(spec) and Path(spec).is_file())

    def check_writable(self) -> None:
        """Fails now, and not after an hour of measuring. It makes no folder."""
        nearest_folder = next(path for path in (self.root, *self.root.parents) if path.exists())
        if not nearest_folder.is_dir() or not os.access(nearest_folder, os.W_OK | os.X_OK):
            raise InputError(f"{self.root}: cannot write there; choose another --results-dir")

    def save(self, run: Run) -> Run:
        run = _stamped(run)
        files.write_new(self.path_of(run), files.encode(run))
        return run

    def path_of(self, run: Run) -> Path:
        return self.root / (SHARDS if run.shard else RUNS) / check_name(run.name) / file_name(run)

    def shards(self, name: str) -> list[Run]:
        return self.read_all(SHARDS, name, files.read_run)

    def save_comparison(self, comparison: Comparison) -> Comparison:
        comparison = structs.replace(comparison, run=_stamped(comparison.run))
        files.write_new(self.comparison_path(comparison), files.encode(comparison))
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
        files.write_new(path, files.encode(acceptance))

    def acceptances(self) -> list[Acceptance]:
        return self.read_all(ACCEPTED, None, files.read_acceptance)

    @cached_property
    def _upstream(self) -> dict[str, list[Entry]]:
        return upstream_entries(self.root / UPSTREAM)

    def _names_in(self, kind: str) -> list[str]:
        folder = self.root / kind
        return [name for name in visible_in(folder) if is_name(name) and json_files(folder / name)]

    def _listed(self, name: str) -> list[Entry]:
        ours = our_entries(self.root / RUNS / name) if is_name(name) else []
        return [*self._upstream.get(name, ()), *ours]

    def _described(self, name: str, entry: Entry) -> Entry | None:
        run = next(self.each(name, [entry]), None)
        return entry._replace(date=run.date, position=run.position) if run else None

    def _find_commit(self, name: str, commit: str, newest_first: list[Entry]) -> Run:
        commit = commit.lower()
        if len(commit) < _SHORTEST_COMMIT:
            raise InputError(f"{name}@{commit}: give at least {_SHORTEST_COMMIT} digits of a hash")
        named = [e for e in newest_first if e.commit and same_commit(e.commit, commit)]
        if len({entry.commit for entry in named}) > 1:
            raise InputError(f"{name}@{commit} matches several commits; give more digits")
        if named:
            return _open(named[0].path, name, named[0].date)
        for run in self.each(name, (entry for entry in newest_first if entry.commit is None)):
            if run.commit and same_commit(run.commit.hash, commit):
                return run
        raise InputError(f"no run named {name!r} in {self.root} is of commit {commit}")

    def read_all(self, kind: str, name: str | None, read: Callable[[Path], T]) -> list[T]:
        names = self._names_in(kind) if name is None else [name] if is_name(name) else []
        folders = (self.root / kind / each for each in names)
        paths = (folder / file for folder in folders for file in json_files(folder))
        return [value for path in paths if (value := self._or_warning(path, read)) is not None]

    def _or_warning(self, path: Path, read: Callable[[Path], T]) -> T | None:
        if path in self._broken:
            return None
        try:
            return read(path)
        except FormatError as error:
            self._warn(f"passing over {error}")
        except OSError as error:
            self._warn(f"passing over {path}: {error.strerror}")
        self._broken.add(path)
        return None


def same_commit(one: str, other: str) -> bool:
    """Either hash may be abbreviated."""
    return one.startswith(other) or other.startswith(one)


def _open(path: Path, name: str, date: datetime | None) -> Run:
    run = files.read_run(path, name, date)
    return run if run.name == name else structs.replace(run, name=name)


def _date_of(entry: Entry) -> datetime:
    return entry.date or _UNDATED


def _stamped(run: Run) -> Run:
    return structs.replace(run, id=run.id or new_id(), date=run.date.astimezone(UTC))
