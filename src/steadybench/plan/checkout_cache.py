"""Where checkouts are kept, and when they make room."""

import fcntl
import math
import os
import shutil
import socket
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steadybench.model.cache_folder import cache_folder
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

LIMIT_VARIABLE, _USUAL_LIMIT = "STEADYBENCH_CACHE_GB", 20.0
# Of one repository. A commit may be asked for again; a state of the working tree hardly ever is.
_KEPT_COMMITS, _KEPT_EDITED = 24, 2
_MAYBE_IN_USE = 24 * 3600.0  # seconds, where we cannot see whether its user is alive


class Entry:
    """A folder with one checkout."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.tree, self.log = folder, folder / "tree", folder / "build.log"
        self.built, self.edited = folder / "built", folder / "edited"
        self._user, self._size = folder / "user", folder / "size"

    @property
    def is_built(self) -> bool:
        return self.built.exists() and self.tree.is_dir()

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        """The kernel drops this lock with its holder, so none is ever stale."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.use()
        with (self.folder / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress.say(f"Waiting for another steadybench that is building in {self.folder}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError as error:  # not every network file system has locks
                raise OSError(error.errno, f"no lock: {error.strerror}", lock.name) from None
            yield

    def use(self) -> None:
        """A cluster's job plans for others, which outlive it."""
        host = "cluster" if "SLURM_JOB_ID" in os.environ else socket.gethostname()
        self._user.write_text(f"{host} {os.getpid()}")

    @property
    def used(self) -> float:
        return (self._user if self._user.exists() else self.folder).stat().st_mtime

    @property
    def is_anothers(self) -> bool:
        host, _, pid = (self._user.read_text() if self._user.exists() else "").partition(" ")
        if time.time() - self.used > _MAYBE_IN_USE:
            return False
        return host != socket.gethostname() or (int(pid) != os.getpid() and _is_alive(pid))

    @property
    def size(self) -> int:
        """On disk, with whatever its benchmarks have built there."""
        with suppress(OSError, ValueError):
            if self._size.stat().st_mtime > self.used:
                return int(self._size.read_text())
        size = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                size += 512 * Path(folder, name).lstat().st_blocks
        self._size.write_text(str(size))
        return size

    def remove(self) -> None:
        self.built.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def making_room(needed: Iterable[Path] = ()) -> Iterator[None]:
    """Around a job. Afterwards the oldest checkouts go, but none that the job has used.

    Those that are `needed` count as used.
    """
    limit, started = _limit(), time.time() - 0.05  # files' clocks are coarse
    for tree in needed:
        Entry(tree.parent).use()
    try:
        yield
    finally:
        entries, used = [], {}
        for folder in cache_folder("checkouts").glob("*/*-*"):
            with suppress(OSError):
                used[folder] = Entry(folder).used
                entries.append(Entry(folder))
        if any(when >= started for when in used.values()):
            _trim(sorted(entries, key=lambda one: -used[one.folder]), limit, started)


def _trim(latest_first: list[Entry], limit: float, started: float) -> None:
    kept, total = Counter[tuple[Path, bool]](), 0
    for entry in latest_first:
        with suppress(OSError, ValueError):  # another job may be changing it
            is_edited = entry.edited.exists()
            kind = entry.folder.parent, is_edited
            is_one_too_many = kept[kind] >= (_KEPT_EDITED if is_edited else _KEPT_COMMITS)
            is_needed = entry.used >= started or entry.is_anothers
            if not is_needed and (is_one_too_many or total + entry.size > limit):
                entry.remove()
            else:
                kept[kind] += 1
                total += entry.size


def _limit() -> float:
    text = os.environ.get(LIMIT_VARIABLE) or str(_USUAL_LIMIT)
    with suppress(ValueError):
        if 0 <= float(text) <= math.inf:
            return float(text) * 1e9
    raise InputError(f"{LIMIT_VARIABLE} takes a number of gigabytes, not {text!r}")


def _is_alive(pid: str) -> bool:
    return Path("/proc", pid).exists()
