"""Starting children: pinned, in a process group of their own, and never outliving us."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from steadybench.machine.cpus import cpus_for
from steadybench.model.benchmark import Cores
from steadybench.runner.errors import LaunchError
from steadybench.runner.process import procfs
from steadybench.runner.process.child import Child, Finished
from steadybench.runner.process.environment import in_folder, undo_locale_coercion
from steadybench.runner.process.family import Family, can_set_limit, marking, new_marks
from steadybench.runner.process.guardian import MARK_VARIABLE


class Launcher:
    """A context manager. Leaving it, or dying, ends every process that it started."""

    def __init__(self, cpus: Sequence[int] = ()) -> None:
        """`cpus` are for every child. Without them, each gets the `cores` that it asks for."""
        self.cpus = tuple(cpus)
        self.records_peak_rss = False  # of every benchmark's launch, whatever that asks for
        self.suspensions = 0  # how often we were stopped, as by Ctrl-Z, while the clock ran on
        self._on_continue: Any = signal.SIG_DFL
        # For each command, the sets of programs that it has been seen to leave idle.
        self.known_idle = defaultdict[object, set[frozenset[str]]](set)
        self._marks, self._launches = new_marks(), 0
        self._mark_is_variable = not can_set_limit()
        self._children: dict[int, Child] = {}
        self._guardian: subprocess.Popen[bytes] | None = None
        undo_locale_coercion()

    def __enter__(self) -> Self:
        with suppress(ValueError):  # only the main thread may
            self._on_continue = signal.signal(signal.SIGCONT, self._continued)
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(ValueError):
            signal.signal(signal.SIGCONT, self._on_continue)
        for child in list(self._children.values()):
            child.finish()
        if guardian := self._guardian:
            self._guardian = None
            guardian.communicate()

    def _continued(self, *signal_and_frame: object) -> None:
        self.suspensions += 1

    @property
    def alive(self) -> int:
        return sum(not child.ended for child in self._children.values())

    @contextmanager
    def on_one_cpu(self, turn: int) -> Iterator[None]:
        """What is started meanwhile keeps to one of the quiet CPUs, which take turns."""
        own = self.cpus
        quiet = own or cpus_for("few")
        self.cpus = (quiet[turn % len(quiet)],)
        try:
            yield
        finally:
            self.cpus = own

    @contextmanager
    def without_peak_rss(self) -> Iterator[None]:
        """For launches so brief that recording it would take a sixth of their time."""
        own, self.records_peak_rss = self.records_peak_rss, False
        try:
            yield
        finally:
            self.records_peak_rss = own

    @contextmanager
    def counting_threads(self) -> Iterator[list[int]]:
        """Gives how many threads each child that is started meanwhile had, every millisecond."""
        counts, earlier, is_over = list[int](), set(self._children.values()), threading.Event()

        def count() -> None:
            while not is_over.wait(1e-3):
                started = (one for one in list(self._children.values()) if one not in earlier)
                counts.extend(procfs.thread_count(one.pid) for one in started)

        (counter := threading.Thread(target=count)).start()
        try:
            yield counts
        finally:
            is_over.set()
            counter.join()

    def run(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str | Path | None = None,
        timeout: float,
        stdin: int = subprocess.DEVNULL,
        output: int = subprocess.PIPE,
    ) -> Finished:
        """A daemon that it starts, such as a compiler's server, lives as long as the launcher.

        A pipe as `stdin` is empty. `output` is for both streams.
        """
        try:
            child = self.start(command, env=env, cwd=cwd, stdin=stdin, stdout=output, stderr=output)
        except LaunchError as error:
            return Finished(None, str(error))
        child.close_input()
        child.wait(timeout)
        return child.finish(timeout, spares_daemons=child.ended)

    def start(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str | Path | None = None,
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = subprocess.PIPE,
        stderr: int | None = subprocess.PIPE,
        discards: bool = False,
        record_peak_rss: bool = False,
        cores: Cores = "all",
    ) -> Child:
        """The streams are as `subprocess` takes them, and `discards` as `Child` does.

        Only with `record_peak_rss` does a child tell its peak memory.
        """
        self._guardian = self._guardian or self._start_guardian()
        spawn: Callable[..., subprocess.Popen[Any]] = partial(
            subprocess.Popen,
            bufsize=0,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=cwd,
            start_new_session=True,
        )
        self._launches += 1
        env, mark = in_folder(env, cwd), self._marks[self._launches % len(self._marks)]
        if is_variable := self._mark_is_variable:
            env = {**env, MARK_VARIABLE: str(mark)}
        try:
            with (
                _pinned(self.cpus or cpus_for(cores)),
                nullcontext() if is_variable else marking(mark),
            ):
                if record_peak_rss:
                    from steadybench.runner.process.peak_rss import start_adopted

                    process, pid, started = start_adopted(spawn, command, env)
                else:
                    started, process = time.perf_counter(), spawn(command, env=env)
                    pid = process.pid
        except OSError as error:
            place = f" in {cwd}" if cwd and error.filename == os.fspath(cwd) else ""
            raise LaunchError(f"cannot start {command[0]}{place}: {error.strerror}") from None
        except ValueError as error:
            raise LaunchError(f"cannot start {command[0]}: {error}") from None
        given = [dict(env), command]
        family = Family(pid, mark, is_variable=is_variable)
        child = Child(process, started, family, self._forget, given, discards)
        self._children[pid] = child
        self._tell(f"+{pid}")
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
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
        marks = self._marks.start, self._marks.stop, self._mark_is_variable
        guardian = subprocess.Popen(
            [sys.executable, "-I", "-S", script, *map(str, marks)],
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
    before = os.sched_getaffinity(0)
    if before == set(cpus):
        yield
        return
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
