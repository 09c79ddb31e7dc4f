"""One measuring job at a time on a machine, since two would disturb each other."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from steadybench.model.progress import Progress

# Not under TMPDIR, which CI systems set anew for each job.
_DEFAULT = "/tmp/steadybench.lock"
_held = ContextVar("held", default=False)


@contextmanager
def machine_lock(progress: Progress) -> Iterator[None]:
    """Re-entrant. The kernel releases it when its holder dies."""
    if _held.get():
        yield
        return
    path = Path(os.environ.get("STEADYBENCH_LOCK") or _DEFAULT)
    descriptor = _open_shared(path)
    token = _held.set(True)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.warn(
                f"waiting for another steadybench that is measuring here (it holds {path})"
            )
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        _held.reset(token)
        os.close(descriptor)


def _open_shared(path: Path) -> int:
    """Every user must be able to open it, and /tmp refuses O_CREAT on another user's file."""
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
        os.fchmod(descriptor, 0o444)
        return descriptor
    return os.open(path, os.O_RDONLY)
