"""A live child: its output, its end, and freezing it."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steadybench.model.notes.measuring import Ending
from steadybench.runner.capture import TAIL_BYTES, Capture, tail_text

MOST_PRINTED = 2**30  # a child that prints more is taken to print without end
KEPT_STDOUT, KEPT_STDERR = 60 * 2**20, 2 * 2**20
_CHUNK = 2**16
# A process inside vfork or a long driver call stops only when it comes out.
_STOP_PATIENCE = 0.05
# One that is stuck in a driver may outlive SIGKILL, and must not take the run with it.
_KILL_PATIENCE = 10.0
_LONGEST_POLL = 3600.0
_CPU_FIELD = 36  # of /proc/PID/stat, counted after the program's name


class Finished(NamedTuple):
    exit_code: int | None  # negative for a signal; None if it never ran or was ended by us
    problem: str | None  # None if it exited with 0
    stdout: str = ""
    stderr: str = ""
    tail: str = ""  # the end of both streams, as they came
    seconds: float = 0.0
    timed_out: bool = False
    cut: bool = False  # the middle of `stdout` was dropped


class Child:
    """Its leader stays a zombie until `finish`, so the group's number cannot be reused."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", started: float, on_end: Callable[[int], None]
    ) -> None:
        assert process.stdout and process.stderr
        self._process, self._on_end = process, on_end
        self._stdout, self._stderr = Capture(KEPT_STDOUT), Capture(KEPT_STDERR)
        self.on_stdout: Callable[[bytes], None] = self._stdout.add
        self._streams = {process.stdout.fileno(): True, process.stderr.fileno(): False}
        self._tail, self._printed = b"", 0
        self._thawed_at: float | None = started
        self._thawed_for = 0.0
        self._ended_at: float | None = None
        self._end_signal, writer = os.pipe()
        self._poll = select.poll()
        for descriptor in (*self._streams, self._end_signal):
            self._poll.register(descriptor, select.POLLIN)
        # Grandchildren may hold the pipes open, and older kernels have no pidfd to poll.
        threading.Thread(target=self._await_end, args=(writer,), daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def ended(self) -> bool:
        return self._ended_at is not None

    @property
    def overflowed(self) -> bool:
        return self._printed > MOST_PRINTED

    @property
    def seconds(self) -> float:
        """The time for which it has been allowed to run."""
        if self._thawed_at is None:
            return self._thawed_for
        return self._thawed_for + max((self._ended_at or time.perf_counter()) - self._thawed_at, 0)

    @property
    def tail(self) -> str:
        return tail_text(self._tail)

    def pump(self, timeout: float) -> bool:
        """Wait for output or the end. True if there was output."""
        printed = False
        for descriptor, _ in self._poll.poll(min(max(timeout, 0), _LONGEST_POLL) * 1000):
            if descriptor == self._end_signal:
                continue
            if chunk := os.read(descriptor, _CHUNK):
                (self.on_stdout if self._streams[descriptor] else self._stderr.add)(chunk)
                self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
                self._printed += len(chunk)
                printed = True
            else:
                self._poll.unregister(descriptor)
        return printed

    def wait(self, until: float) -> None:
        """Let it run until it ends, or has had `until` seconds in all."""
        while not self.ended and not self.overflowed and self.seconds < until:
            self.pump(until - self.seconds)

    def send(self, data: bytes) -> None:
        """A child that has closed its input, or does not read it, shows that by not answering."""
        assert self._process.stdin
        with suppress(BrokenPipeError, BlockingIOError):
            os.write(self._process.stdin.fileno(), data)

    def close_input(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()

    def freeze(self) -> None:
        if self._thawed_at is None:
            return
        self._signal(signal.SIGSTOP)
        self._thawed_for, self._thawed_at = self.seconds, None
        deadline = time.perf_counter() + _STOP_PATIENCE
        states = os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG
        while not os.waitid(os.P_PID, self.pid, states) and time.perf_counter() < deadline:
            time.sleep(1e-5)

    def thaw(self) -> None:
        if self._thawed_at is None:
            self._thawed_at = time.perf_counter()
            self._signal(signal.SIGCONT)

    def thaw_after(self, partner: "Child") -> None:
        """Wake its main thread on the CPU that the partner's has just left.

        Left alone, each keeps to a core of its own, and the cores' difference reads as a change.
        """
        allowed: set[int] = set()
        with suppress(OSError):
            own, stat = os.sched_getaffinity(self.pid), Path(f"/proc/{partner.pid}/stat")
            cpu = int(stat.read_bytes().rpartition(b")")[2].split()[_CPU_FIELD])
            if cpu in own:
                os.sched_setaffinity(self.pid, {cpu})
                allowed = own
        self.thaw()
        if allowed:
            with suppress(OSError):
                os.sched_setaffinity(self.pid, allowed)

    def finish(self, timeout: float | None = None) -> Finished:
        """End its whole group. `timeout` is the limit that it has passed if it is still alive."""
        ended, seconds = self.ended, self.seconds
        self._signal(signal.SIGKILL)
        deadline = time.perf_counter() + _KILL_PATIENCE
        while time.perf_counter() < deadline and not (self.ended and self.overflowed):
            was_over = self.ended
            if not self.pump(0 if was_over else 1) and was_over:
                break
        code = self._release()
        code = code if ended else None
        return Finished(
            exit_code=code,
            problem=self._problem(code, timeout),
            stdout=self._stdout.text(),
            stderr=self._stderr.text(),
            tail=self.tail,
            seconds=seconds,
            timed_out=not ended and not self.overflowed,
            cut=self._stdout.cut,
        )

    def _problem(self, code: int | None, timeout: float | None) -> str | None:
        if self.overflowed:
            return Ending.ENDLESS(gibibytes=MOST_PRINTED // 2**30)
        if code is None:
            return Ending.STOPPED() if timeout is None else Ending.TIMEOUT(seconds=timeout)
        if code < 0:
            names = {known.value: known.name for known in signal.Signals}
            return Ending.KILLED(signal=names.get(-code, f"signal {-code}"))
        return Ending.EXIT_STATUS(code=code) if code else None

    def _release(self) -> int | None:
        self._on_end(self.pid)
        for stream in (self._process.stdin, self._process.stdout, self._process.stderr):
            if stream:
                stream.close()
        os.close(self._end_signal)
        return self._process.poll()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def _await_end(self, writer: int) -> None:
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        self._ended_at = time.perf_counter()
        os.close(writer)
