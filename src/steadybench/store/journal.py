"""A run in progress: an append-only file with a line for each finished benchmark."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from msgspec import Struct, structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError, InputError
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.model.secrets import masked
from steadybench.store import files
from steadybench.store.entries import file_name, new_id, visible_in
from steadybench.store.folder import Store
from steadybench.store.names import check_name

JOURNAL = "journal"


class _BenchmarkLine(Struct):
    benchmark: str  # a digest of all that defines it, so that an edited one is measured again
    results: tuple[Result, ...]


class Journal:
    """Its first line is the run without results. It is locked for as long as its run is alive."""

    def __init__(self, path: Path, file: BinaryIO, header: Run) -> None:
        self.header = header
        self._path, self._file = path, file
        self._finished: dict[str, tuple[Result, ...]] = {}

    @classmethod
    def begin(cls, store: Store, header: Run) -> Self:
        header = structs.replace(header, id=new_id())
        path = _folder(store, header.name) / f"{file_name(header)}l"
        store.claim()
        path.parent.mkdir(parents=True, exist_ok=True)
        journal = cls(path, path.open("xb", buffering=0), header)
        with suppress(OSError):  # not every network file system has locks
            fcntl.flock(journal._file, fcntl.LOCK_EX)
        journal._append(files.encode(header))
        return journal

    @classmethod
    def resume(cls, store: Store, header: Run) -> Self | None:
        """The latest abandoned journal of this name, machine and shard, if there is one."""
        try:
            journal = next(cls._abandoned(store, header), None)
        except OSError as error:
            raise InputError(
                f"cannot lock the unfinished runs in {store.root}, and so cannot tell whether they "
                f"have ended: {error.strerror}; start afresh without --resume"
            ) from None
        if journal is None:
            return None
        if difference := _difference(journal.header, header):
            journal.close()
            raise InputError(
                f"cannot resume {journal._path}: that run had another {difference}; "
                "restore it, or start afresh without --resume"
            )
        journal._read_lines()
        return journal

    def results_of(self, benchmark: Benchmark) -> tuple[Result, ...] | None:
        return self._finished.get(_digest(benchmark)) if self._finished else None

    def record(self, benchmark: Benchmark, results: Sequence[Result]) -> None:
        self._append(files.encode(_BenchmarkLine(_digest(benchmark), tuple(results))))

    def finish(self, store: Store, run: Run) -> Run:
        """Store the run. Then drop this journal, and older ones that the run makes needless."""
        run = store.save(structs.replace(run, id=self.header.id, date=self.header.date))
        self.discard()
        with suppress(OSError):  # without locks, those may be alive
            for older in self._abandoned(store, run):
                if not _difference(older.header, run) and older.header.selection == run.selection:
                    older._path.unlink(missing_ok=True)
                older.close()
        return run

    def discard(self) -> None:
        self._path.unlink()

    def close(self) -> None:
        self._file.close()

    @classmethod
    def _abandoned(cls, store: Store, like: Run) -> Iterator[Self]:
        for path in reversed(unfinished(store, like.name)):
            with suppress(FileNotFoundError, PermissionError):
                file = path.open("r+b", buffering=0)
                header = _claim(file, path)
                if header and store.path_of(header).exists():
                    path.unlink(missing_ok=True)  # its run died between storing and this
                elif header and (header.machine, header.shard) == (like.machine, like.shard):
                    yield cls(path, file, header)
                    continue
                file.close()

    def _read_lines(self) -> None:
        *whole, torn = self._file.read().split(b"\n")
        self._file.truncate(self._file.seek(-len(torn), os.SEEK_END))
        for text in whole:
            with suppress(FormatError):  # its benchmark is simply measured again
                line = files.decode(text, _BenchmarkLine, self._path)
                self._finished[line.benchmark] = line.results

    def _append(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fdatasync(self._file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None


def unfinished(store: Store, name: str) -> list[Path]:
    """The journals of a name, oldest first, whether their runs are alive or not."""
    folder = _folder(store, name)
    return [folder / file for file in visible_in(folder) if file.endswith(".jsonl")]


def unfinished_names(store: Store) -> list[str]:
    return [name for name in visible_in(store.root / JOURNAL) if unfinished(store, name)]


def _folder(store: Store, name: str) -> Path:
    return store.root / JOURNAL / check_name(name)


def _claim(file: BinaryIO, path: Path) -> Run | None:
    """The header, unless the run is alive or died before it had written one."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return files.decode(file.readline(), Run, path)
    except (BlockingIOError, FormatError):
        return None
    except OSError:
        file.close()
        raise


def _difference(old: Run, new: Run) -> str | None:
    """What keeps the results of two tries from standing in one run."""
    facts: dict[str, Callable[[Run], object]] = {
        "commit": lambda run: run.commit and run.commit.hash,
        "set of variables": lambda run: masked(run.env, field="env"),
        "CPU set": lambda run: run.cpus,
        "driver": lambda run: run.driver,
        "reference": lambda run: run.reference and run.reference.id,
        "--filter": lambda run: run.selection.filter,
        "--suite": lambda run: set(run.selection.suites),
        "--backend": lambda run: set(run.selection.backends),
        "--preset": lambda run: run.selection.preset,
        "--count": lambda run: run.selection.count,
    }
    return next((name for name, fact in facts.items() if fact(old) != fact(new)), None)


def _digest(benchmark: Benchmark) -> str:
    return hashlib.sha256(ascii(masked(benchmark, inherited=False)).encode()).hexdigest()[:24]
