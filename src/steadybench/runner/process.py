"""Starting children: pinned, in a process group of their own, and never outliving us."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from steadybench.runner.child import Child, Finished

__all__ = ["Child", "Finished", "LaunchError", "Launcher"]

_MARK = "STEADYBENCH_CHILD"


class LaunchError(Exception):
    """The program could not be started."""


class Launcher:
    """A context manager. Leaving it, or dying, ends every process that it started."""

    def __init__(self, cpus: Sequence[int] = ()) -> None:
        self.cpus = tuple(cpus)
        self._token = os.urandom(8).hex()
        self._children: dict[int, Child] = {}
        self._guardian: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for child in list(self._children.values()):
            child.finish()
        if guardian := self._guardian:
            self._guardian = None
            guardian.communicate(b"end\n")

    @property
    def alive(self) -> int:
        return sum(not child.ended for child in self._children.values())

    def run(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str | Path | None = None,
        timeout: float,
    ) -> Finished:
        try:
            child = self.start(command, env=env, cwd=cwd)
        except LaunchError as error:
            return Finished(None, str(error))
        child.wait(timeout)
        return child.finish(timeout)

    def start(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str | Path | None = None,
        stdin: int = subprocess.DEVNULL,
    ) -> Child:
        self._guardian = self._guardian or self._start_guardian()
        variables = {**env, _MARK: self._token}
        try:
            with _pinned(self.cpus):
                started = time.perf_counter()
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=variables,
                    cwd=cwd,
                    start_new_session=True,
                )
        except OSError as error:
            place = f" in {cwd}" if cwd and error.filename == os.fspath(cwd) else ""
            raise LaunchError(f"cannot start {command[0]}{place}: {error.strerror}") from None
        except ValueError as error:
            raise LaunchError(f"cannot start {command[0]}: {error}") from None
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
        child = self._children[process.pid] = Child(process, started, self._forget)
        self._tell(f"+{process.pid}")
        return child

    def _forget(self, pid: int) -> None:
        del self._children[pid]
        self._tell(f"-{pid}")

    def _tell(self, line: str) -> None:
        assert self._guardian and self._guardian.stdin
        with suppress(BrokenPipeError):
            self._guardian.stdin.write(f"{line}\n".encode())

    def _start_guardian(self) -> "subprocess.Popen[bytes]":
        script = Path(__file__).with_name("guardian.py")
        guardian = subprocess.Popen(
            [sys.executable, "-I", "-S", script, f"{_MARK}={self._token}"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert guardian.stdout
        guardian.stdout.read(1)  # so that its start-up does not compete with the first launch
        return guardian


@contextmanager
def _pinned(cpus: Sequence[int]) -> Iterator[None]:
    """A child inherits this thread's CPUs, so it is pinned from its first instruction."""
    if not cpus:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
