"""A process of its own for each case, forked where that spares importing the file again.

One case's settings, caches and compiled code then cannot reach another.
"""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH208
from __future__ import annotations

import atexit
import os
import sys

from steadybench.bench import cuda_driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def imported_since(before: set[str]) -> list[str]:
    """Parts of installed packages that were loaded already, such as `torch._dynamo`."""
    names = (name for name in list(sys.modules) if name not in before and name.count(".") == 1)
    return [
        name
        for name in names
        if name.partition(".")[0] in before
        and "-packages/" in str(getattr(sys.modules[name], "__file__", ""))
    ]


def preload(names: Iterable[str]) -> None:
    for name in names:
        try:
            if name.startswith(cuda_driver.CUDA):
                cuda_driver.start(int(name[len(cuda_driver.CUDA) :]))
            else:
                __import__(name)
        except Exception:  # the case will meet it
            pass


def hash_triton() -> None:
    """Its first launch hashes all of its files, for 0.6 s. Forks inherit the hash."""
    cache = sys.modules.get("triton.runtime.cache")
    if cache and hasattr(cache, "triton_key"):
        cache.triton_key()


def open_files() -> set[str]:
    return set(os.listdir("/proc/self/fd"))


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def can_fork(files_before_import: set[str]) -> bool:
    """Only if importing left nothing but memory: no device or other file, no child and no thread.

    OpenBLAS, which NumPy loads, ends its threads at a fork, and starts them again when needed.
    """
    if open_files() != files_before_import or has_children():
        return False
    if _threads() > 1:
        import warnings

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that a fork with threads is unsafe
            if not os.fork():
                os._exit(0)
        os.wait()
    return _threads() == 1


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))


def in_worker(serve: Callable[[], None]) -> None:
    """Returns when it is done. If the worker dies, this process dies in the same way."""
    import mmap

    _flush()
    has_answered = mmap.mmap(-1, 1)  # a status of 0 may also be that of a case's own `os._exit`
    worker = os.fork()
    if not worker:
        atexit._clear()  # what the import left to do is the parent's
        code = 1
        try:
            serve()
            atexit._run_exitfuncs()
            code, has_answered[0] = 0, 1
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            _flush()
            os._exit(code)
    status = os.waitpid(worker, 0)[1]
    if os.WIFSIGNALED(status):
        import signal

        if os.WTERMSIG(status) != signal.SIGKILL:
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    if status or not has_answered[0]:
        os._exit(os.WEXITSTATUS(status))


def exit_at_once() -> None:
    """For a process that has only imported and forked. Taking PyTorch apart would take 0.6 s."""
    atexit._run_exitfuncs()
    _flush()
    os._exit(0)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not getattr(stream, "closed", True):
            stream.flush()
