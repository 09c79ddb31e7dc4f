"""One measuring job at a time on a machine, since two would disturb each other."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

# Not under TMPDIR, which CI systems set anew for each job.
_DEFAULT = "/tmp/steadybench.lock"
_VARIABLE = "STEADYBENCH_LOCK"
_held = ContextVar("held", default=False)


@contextmanager
def machine_lock(progress: Progress) -> Iterator[None]:
    """Re-entrant. The kernel releases it when its holder dies."""
    if _held.get():
        yield
        return
    path = Path(os.environ.get(_VARIABLE) or _DEFAULT)
    with ExitStack() as stack:
        try:
            descriptor = _open_shared(path)
            stack.callback(os.close, descriptor)
            _wait_for(descriptor, path, progress)
        except OSError as error:
            raise _unusable(path, error) from None
        stack.callback(_held.reset, _held.set(True))
        yield


def _wait_for(descriptor: int, path: Path, progress: Progress) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        progress.warn(f"waiting for another steadybench that is measuring here (it holds {path})")
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _unusable(path: Path, error: OSError) -> InputError:
    remedy = f"set {_VARIABLE} to a local file that all who measure here can read"
    if isinstance(error, PermissionError) and os.path.exists(path):  # noqa: PTH110 (never raises)
        remedy = f"have its owner run `chmod a+r {path}`, or {remedy}"
    return InputError(
        f"cannot lock {path}, which keeps two jobs from measuring at once: "
        f"{error.strerror}; {remedy}"
    )


def _open_shared(path: Path) -> int:
    """Every user must be able to open it, and /tmp refuses O_CREAT on another user's file."""
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
        os.fchmod(descriptor, 0o444)
        return descriptor
    return os.open(path, os.O_RDONLY)
