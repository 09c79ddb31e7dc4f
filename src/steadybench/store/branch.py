"""A store's finished files on a git branch. Files are only ever added, so machines cannot clash."""

import errno
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, TypeVar

from steadybench.git.command import GitError, without_credentials
from steadybench.git.remote import Blob, RemoteBranch, remote_branch
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.text import counted, printable
from steadybench.store.entries import stamp
from steadybench.store.files import (
    masked_copy,
    read_acceptance,
    read_amendment,
    read_comparison,
    read_run,
)
from steadybench.store.folder import ACCEPTED, AMENDMENTS, COMPARISONS, RUNS, SHARDS, Store

T = TypeVar("T")

_READERS: dict[str, Callable[[Path], object]] = {
    RUNS: read_run,
    SHARDS: read_run,
    COMPARISONS: read_comparison,
    ACCEPTED: read_acceptance,
    AMENDMENTS: read_amendment,
    "profiles": Path.stat,
}
_PULL_REQUEST = re.compile(r"PR[-_]?\d+([-_.].*)?", re.IGNORECASE)
_DATED = re.compile(r"\d{8}T\d{6}")
LARGEST_FILE = 100 * 2**20  # GitHub refuses a push with a larger one
_UNFIT_PATH = {errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ}
_BATCH_BYTES = 32 * 2**20
# A push that lost a race means that another one won, so this many machines can push at once.
_MOST_RACES = 50
# Seconds to wait after a failure that no other push explains, as from a server that is busy.
_PAUSES = (0.2, 1.0, 3.0)


class Published(NamedTuple):
    added: tuple[str, ...]  # paths on the branch
    pruned: tuple[str, ...]
    commit: str | None  # the branch's tip afterwards


def fetch(store: Store, remote: str, branch: str, progress: Progress | None = None) -> int:
    """Copy the files that `store` lacks from the branch, and return their number."""
    progress = progress or Progress()
    with remote_branch(remote, branch) as source:
        try:
            _patiently(source.fetch)
        except GitError as error:
            raise InputError(f"cannot read {_place(remote, branch)}: {error}") from None
        if source.tip is None:
            progress.warn(f"{_place(remote, branch)} does not exist yet")
        wanted = {
            path: blob
            for path, blob in source.files().items()
            if not os.path.lexists(store.root / path) and _is_shared(path, blob.size, progress)
        }
        return sum(
            _received(store, path, data, progress)
            for batch in _batches(wanted)
            for path, data in zip(batch, source.read(list(batch.values())), strict=True)
        )


def _received(store: Store, path: str, data: bytes, progress: Progress) -> bool:
    """A path that this file system cannot have costs only its file. A full disk is an error."""
    try:
        store.receive(path, data)
    except OSError as error:
        if error.errno not in _UNFIT_PATH:
            raise
        progress.warn(f"passing over {path:.200} on the branch: {error.strerror}")
        return False
    return True


def publish(
    store: Store,
    remote: str,
    branch: str,
    progress: Progress | None = None,
    *,
    prune_after: timedelta | None = None,
) -> Published:
    """Add the files that the branch lacks, and drop pull requests' files older than `prune_after`.

    A file that was once removed from the branch is not added again.
    """
    progress = progress or Progress()
    cutoff = None if prune_after is None else datetime.now(UTC) - prune_after
    with remote_branch(remote, branch) as target, tempfile.TemporaryDirectory() as scratch:
        try:
            _patiently(target.fetch)
            known = target.files().keys() | target.ever_removed()
            new = _new_files(store.root, known, Path(scratch), progress)
            new = {path: file for path, file in new.items() if not _has_expired(path, cutoff)}
            return _patiently(lambda: _push(target, new, cutoff, progress))
        except GitError as error:
            raise InputError(
                f"cannot publish to {_place(remote, branch)}: {error}\n"
                f"The runs are kept in {store.root}; publish again to add them."
            ) from None


def _push(
    target: RemoteBranch, new: Mapping[str, Path], cutoff: datetime | None, progress: Progress
) -> Published:
    """Try again on top of the new tip for as long as other pushes come first."""
    races = 0
    while True:
        tip, present = target.tip, target.files()
        added = {path: file for path, file in new.items() if path not in present}
        pruned = tuple(path for path in present if _has_expired(path, cutoff))
        if not added and not pruned:
            return Published((), (), tip)
        commit = target.commit(added, pruned, _message(added, pruned))
        try:
            target.push(commit)
        except GitError:
            races += 1
            time.sleep(random.uniform(0, min(0.1 * races, 2)))
            target.fetch()
            if target.tip == tip or races == _MOST_RACES:
                raise
            if target.tip != commit:  # or it did arrive, and only the answer was lost
                progress.say("Another push came first; trying again.")
                continue
        return Published(tuple(added), pruned, commit)


def _patiently(action: Callable[[], T]) -> T:
    for pause in _PAUSES:
        with suppress(GitError):
            return action()
        time.sleep(pause)
    return action()


def _new_files(root: Path, known: Set[str], scratch: Path, progress: Progress) -> dict[str, Path]:
    """By its path on the branch, each file, or a copy in `scratch` without its secrets."""
    found: dict[str, Path] = {}
    for file in sorted(file for kind in _READERS for file in (root / kind).rglob("*")):
        path = file.relative_to(root).as_posix()
        if path in known or file.is_symlink() or not file.is_file():
            continue
        try:
            if _is_shared(path, file.stat().st_size, progress):
                _READERS[path.partition("/")[0]](file)
                if copy := masked_copy(file):
                    file = scratch / str(len(found))
                    file.write_bytes(copy)
                found[path] = file
        except (InputError, OSError) as error:
            progress.warn(f"not published: {error}")
    return found


def _belongs(path: str) -> bool:
    """Whether a path is a store's. A branch may hold anything, even a folder named `..`."""
    kind, *rest = path.split("/")
    return (
        kind in _READERS
        and path.isprintable()
        and "\\" not in path
        and all(part and not part.startswith(".") for part in rest)
        and (len(rest) >= 2 if kind == "profiles" else len(rest) == 2 and path.endswith(".json"))
    )


def _is_shared(path: str, size: int, progress: Progress) -> bool:
    """What looks like a store's file, but cannot be one, gets a warning."""
    if not _belongs(path):
        if path.partition("/")[0] in _READERS and path.endswith(".json"):
            progress.warn(f"passing over {printable(path):.200}: no stored file has such a path")
        return False
    if size > LARGEST_FILE:
        progress.warn(f"{path} is left out: it is larger than {LARGEST_FILE // 2**20} MiB")
    return size <= LARGEST_FILE


def _has_expired(path: str, cutoff: datetime | None) -> bool:
    if cutoff is None or not _belongs(path):
        return False
    _, name, entry, *_ = path.split("/")
    return bool(_PULL_REQUEST.fullmatch(name) and _DATED.match(entry)) and entry < stamp(cutoff)


def _batches(blobs: Mapping[str, Blob]) -> Iterator[dict[str, Blob]]:
    batch, size = dict[str, Blob](), 0
    for path, blob in blobs.items():
        batch[path], size = blob, size + blob.size
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _message(added: Collection[str], pruned: Collection[str]) -> str:
    names = sorted({path.split("/")[1] for path in added})
    whose = ", ".join(names) if len(names) <= 3 else counted(len(names), "name")
    parts = [f"add {counted(len(added), 'file')} of {whose}"] if added else []
    parts += [f"prune {counted(len(pruned), 'file')} of pull requests"] if pruned else []
    text = "; ".join(parts)
    return f"{text[0].upper()}{text[1:]}\n"


def _place(remote: str, branch: str) -> str:
    return f"branch {branch} of {without_credentials(remote)}"
