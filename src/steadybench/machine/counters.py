"""Whether the kernel lets this user count and sample, found by asking it to."""

import ctypes
import errno
import os
import platform
import struct
from pathlib import Path
from typing import NamedTuple

from steadybench.machine.system import ROOT, number_in

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319, "s390x": 331}
_DISABLED, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR = 1 << 0, 1 << 5, 1 << 6
_ATTRIBUTES = struct.Struct("=IIQ24xQ16x")  # perf_event_attr, first version: type, size, id, flags
_USER_SPACE_LEVEL = 2  # the highest perf_event_paranoid that lets users measure their own programs


class Event(NamedTuple):
    kind: int
    number: int


CYCLES, INSTRUCTIONS, CPU_CLOCK = Event(0, 0), Event(0, 1), Event(1, 0)


class Obstacle(NamedTuple):
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.problem}; to mend it: {self.remedy}"


def hardware_counters_problem() -> str | None:
    """None if instructions can be counted here."""
    obstacle = obstacle_to(INSTRUCTIONS)
    return str(obstacle) if obstacle else None


def obstacle_to(event: Event) -> Obstacle | None:
    """What keeps this user from measuring the event in user space, if anything does."""
    error = _try_to_open(event)
    return explain(error) if error else None


def explain(error: int, root: Path = ROOT) -> Obstacle:
    if error == errno.ENOSYS:
        return Obstacle("this kernel or sandbox has no perf events", "measure on an ordinary Linux")
    if error not in (errno.EACCES, errno.EPERM):
        return Obstacle(
            "this machine has no hardware counters, as is usual in a virtual one",
            "give it a virtual PMU, or count with `--count valgrind`",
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


def _try_to_open(event: Event) -> int:
    """The error number of perf_event_open for this process, or 0."""
    call = _PERF_EVENT_OPEN.get(platform.machine())
    if call is None or platform.system() != "Linux":
        return errno.ENOSYS
    flags = _DISABLED | _EXCLUDE_KERNEL | _EXCLUDE_HYPERVISOR
    attributes = _ATTRIBUTES.pack(event.kind, _ATTRIBUTES.size, event.number, flags)
    this_process, any_cpu, no_group, no_flags = map(ctypes.c_long, (0, -1, -1, 0))
    descriptor = ctypes.CDLL(None, use_errno=True).syscall(
        ctypes.c_long(call),
        ctypes.create_string_buffer(attributes),
        this_process,
        any_cpu,
        no_group,
        no_flags,
    )
    if descriptor < 0:
        return ctypes.get_errno()
    os.close(descriptor)
    return 0
