"""A live child: its output, its end, and freezing it."""

import os
import resource
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from steadybench.model.notes.measuring import Ending
from steadybench.model.secrets import masked, secrets_in
from steadybench.runner.process import procfs
from steadybench.runner.process.background import Background, watch
from steadybench.runner.process.family import Family
from steadybench.runner.process.output_capture import TAIL_BYTES, Capture, Drain, tail_text

MOST_PRINTED = 2**30  # a child that prints more is taken to print without end
KEPT_STDOUT, KEPT_STDERR = 60 * 2**20, 2 * 2**20
_CHUNK = 2**16
# A process inside vfork or a long driver call stops only when it comes out.
_STOP_PATIENCE = 0.05
# One that is stuck in a driver may outlive SIGKILL, and must not take the run with it.
_KILL_PATIENCE = 10.0
_LONGEST_POLL = 3600.0


class Finished(NamedTuple):
    exit_code: int | None  # negative for a signal; None if it never ran or was ended by us
    problem: str | None  # None if it exited with 0
    stdout: str = ""
    stderr: str = ""
    tail: str = ""  # the end of both streams, as they came
    seconds: float = 0.0
    timed_out: bool = False
    cut: bool = False  # the middle of `stdout` was dropped
    cpu_seconds: float = 0.0
    system_seconds: float = 0.0  # the kernel's part of those
    max_rss: int | None = None  # in bytes; with `record_peak_rss`, or else if it is above ours
    background: Background = Background()


class Child:
    """Its leader stays a zombie until `finish`, so the group's number cannot be reused."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        started: float,
        family: Family,
        on_end: Callable[[int], None],
        given: object = (),
        discards: bool = False,
    ) -> None:
        """The leader of `family` is the program; `process` may be one that only started it.

        `given` is its command and variables, whose secrets are masked in `tail`. With `discards`
        its standard output is not read, and it may print without limit.
        """
        self._process, self._family, self._on_end = process, family, on_end
        self.pid, self._discards = family.leader, discards
        self.worker = self.pid  # the process of its group that does the timed work
        self._stdout, self._stderr = Capture(KEPT_STDOUT), Capture(KEPT_STDERR)
        self.on_stdout: Callable[[bytes], None] = self._stdout.add
        self._streams = {
            s.fileno(): s is process.stdout for s in (process.stdout, process.stderr) if s
        }
        self._drain = Drain(process.stdout.fileno()) if discards and process.stdout else None
        self._tail, self._printed, self._given = b"", 0, given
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
    def ended(self) -> bool:
        return self._ended_at is not None

    @property
    def overflowed(self) -> bool:
        return self._printed > MOST_PRINTED and not self._discards

    @property
    def seconds(self) -> float:
        """The time for which it has been allowed to run."""
        if self._thawed_at is None:
            return self._thawed_for
        return self._thawed_for + max((self._ended_at or time.perf_counter()) - self._thawed_at, 0)

    @property
    def tail(self) -> str:
        text = tail_text(self._tail)
        return text and masked(text, secrets_in(self._given), field="output")

    def pump(self, timeout: float) -> bool:
        """Wait for output or the end. True if there was output."""
        printed = False
        for descriptor, _ in self._poll.poll(min(max(timeout, 0), _LONGEST_POLL) * 1000):
            if descriptor == self._end_signal:
                continue
            if self._drain and self._streams[descriptor]:
                if not self._drain.discard():
                    self._poll.unregister(descriptor)
            elif chunk := os.read(descriptor, _CHUNK):
                (self.on_stdout if self._streams[descriptor] else self._stderr.add)(chunk)
                self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
                self._printed += len(chunk)
                printed = True
            else:
                self._poll.unregister(descriptor)
        return printed

    @property
    def descriptors(self) -> list[int]:
        """One of them becomes readable when it prints or ends."""
        return [*self._streams, self._end_signal]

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
        self._family.signal_group(signal.SIGSTOP)
        self._thawed_for, self._thawed_at = self.seconds, None
        deadline = time.perf_counter() + _STOP_PATIENCE
        states = os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG
        while not os.waitid(os.P_PID, self.pid, states) and time.perf_counter() < deadline:
            time.sleep(1e-5)
        self._family.stop_others()

    def thaw(self) -> None:
        if self._thawed_at is None:
            self._thawed_at = time.perf_counter()
            self._family.resume()

    def thaw_after(self, partner: "Child") -> None:
        """Wake its main thread on the CPU that the partner's has just left.

        Left alone, each keeps to a core of its own, and the cores' difference reads as a change.
        """
        allowed: set[int] = set()
        with suppress(OSError):
            own, cpu = os.sched_getaffinity(self.worker), procfs.last_cpu(partner.worker)
            if cpu is not None and cpu in own:
                os.sched_setaffinity(self.worker, {cpu})
                allowed = own
        self.thaw()
        if allowed:
            with suppress(OSError):
                os.sched_setaffinity(self.worker, allowed)

    @property
    def has_left_processes(self) -> bool:
        return bool(self._family.members())

    def await_background(self, patience: float, known_idle: set[frozenset[str]]) -> Background:
        """After its own end, wait for the work that it has left running. See `watch`."""
        assert self._ended_at is not None
        self._poll.unregister(self._end_signal)
        return watch(self._family, self.pump, self._ended_at, patience, known_idle)

    def leave_running(self) -> None:
        """What it started lives until `finish`, and may print as much as it likes."""

        def discard(descriptor: int) -> None:
            while os.read(descriptor, _CHUNK):
                pass
            os.close(descriptor)

        for descriptor in self._streams:
            with suppress(KeyError):
                self._poll.unregister(descriptor)
                threading.Thread(target=discard, args=(os.dup(descriptor),), daemon=True).start()

    @property
    def exit_status(self) -> int | None:
        """None while it lives. On a busy machine this is known some time before `ended` is."""
        ending = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG)
        return None if ending is None else ending.si_status

    def finish(self, timeout: float | None = None, *, spares_daemons: bool = False) -> Finished:
        """End it and all that it started, or with `spares_daemons` only its process group.

        `timeout` is the limit that it has passed if it is still alive.
        """
        ended, seconds = self.ended, self.seconds
        self._family.signal_group(signal.SIGKILL)
        deadline = time.perf_counter() + _KILL_PATIENCE
        if not spares_daemons:
            self._family.kill(deadline)
        while time.perf_counter() < deadline and not (self.ended and self.overflowed):
            was_over = self.ended
            if not self.pump(0 if was_over else 1) and was_over:
                break
        self._release()
        reaped, status, usage = os.wait4(self.pid, os.WNOHANG)
        code = self._process.returncode = os.waitstatus_to_exitcode(status) if reaped else None
        code = code if ended else None
        # A process that we started ourselves begins with our peak as its own.
        is_ours = self.pid == self._process.pid
        inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss if is_ours else 0
        return Finished(
            exit_code=code,
            problem=self._problem(code, timeout),
            stdout=self._stdout.text(),
            stderr=self._stderr.text(),
            tail=self.tail,
            seconds=seconds,
            timed_out=not ended and not self.overflowed,
            cut=self._stdout.cut,
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            system_seconds=usage.ru_stime,
            max_rss=1024 * usage.ru_maxrss if usage.ru_maxrss > inherited else None,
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

    def _release(self) -> None:
        self._on_end(self.pid)
        if self._drain:
            self._drain.close()
        for stream in (self._process.stdin, self._process.stdout, self._process.stderr):
            if stream:
                stream.close()
        os.close(self._end_signal)

    def _await_end(self, writer: int) -> None:
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        self._ended_at = time.perf_counter()
        os.close(writer)
