"""The kernel's event counters, and whether this user may have them."""

import ctypes
import errno
import os
import platform
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from steadybench.machine.system import ROOT, number_in

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319, "s390x": 331}
_DISABLED, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR = 1 << 0, 1 << 5, 1 << 6
_INHERIT, _ENABLE_ON_EXEC = 1 << 1, 1 << 12
_ATTRIBUTES = struct.Struct("=IIQ16xQQ16x")  # perf_event_attr: type, size, id, read format, flags
_WITH_TIMES, _READING = 0b11, struct.Struct("=QQQ")  # the count, time enabled and time running
_LEAST_RUNNING = 0.999
_USER_SPACE_LEVEL = 2  # the highest perf_event_paranoid that lets users measure their own programs


class PerfEvent(NamedTuple):
    kind: int
    number: int


CYCLES, INSTRUCTIONS, CPU_CLOCK = PerfEvent(0, 0), PerfEvent(0, 1), PerfEvent(1, 0)


class Obstacle(NamedTuple):
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.problem}; to mend it: {self.remedy}"


def hardware_counters_problem() -> str | None:
    """None if instructions can be counted here."""
    obstacle = obstacle_to(INSTRUCTIONS)
    return str(obstacle) if obstacle else None


def obstacle_to(event: PerfEvent, *, in_kernel: bool = False) -> Obstacle | None:
    """What keeps this user from measuring the event, if anything does."""
    try:
        os.close(_open(event, 0 if in_kernel else _EXCLUDE_KERNEL))
    except OSError as error:
        return explain(error.errno or 0)
    return None


def explain(error: int, root: Path = ROOT) -> Obstacle:
    if error == errno.ENOSYS:
        return Obstacle("this kernel or sandbox has no perf events", "measure on an ordinary Linux")
    if error not in (errno.EACCES, errno.EPERM):
        return Obstacle(
            "this machine has no hardware counters, as is usual in a virtual one",
            "count with `--count valgrind`, or give the machine a virtual PMU",
        )
    level = number_in(root / "proc/sys/kernel/perf_event_paranoid")
    if level is not None and level > _USER_SPACE_LEVEL:
        return Obstacle(
            f"perf events are not permitted: kernel.perf_event_paranoid is {level}",
            f"sudo sysctl kernel.perf_event_paranoid={_USER_SPACE_LEVEL}",
        )
    return Obstacle(
        "perf events are blocked by a security policy, as is usual in a container",
        "start the container with `--cap-add PERFMON`",
    )


@contextmanager
def counting_children(event: PerfEvent) -> Iterator[Callable[[], int | None]]:
    """Counts in the programs that this thread starts from now on, and in all that they start.

    The function gives the total so far, or None if the counter was off for part of the time.
    """
    descriptor = _open(event, _INHERIT | _ENABLE_ON_EXEC | _EXCLUDE_KERNEL)

    def total() -> int | None:
        count, enabled, running = _READING.unpack(os.read(descriptor, _READING.size))
        return int(count) if running >= enabled * _LEAST_RUNNING else None

    try:
        yield total
    finally:
        os.close(descriptor)


def _open(event: PerfEvent, flags: int) -> int:
    """perf_event_open for this thread, switched off."""
    call = _PERF_EVENT_OPEN.get(platform.machine())
    if call is None or platform.system() != "Linux":
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    flags |= _DISABLED | _EXCLUDE_HYPERVISOR
    attributes = _ATTRIBUTES.pack(event.kind, _ATTRIBUTES.size, event.number, _WITH_TIMES, flags)
    this_thread, any_cpu, no_group, close_on_exec = map(ctypes.c_long, (0, -1, -1, 8))
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(
        ctypes.c_long(call),
        ctypes.create_string_buffer(attributes),
        this_thread,
        any_cpu,
        no_group,
        close_on_exec,
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
