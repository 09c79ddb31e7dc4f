"""What /proc says of a child and its descendants. A process that is gone says nothing."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Fields of `stat`, counted after the program's name.
_STATE, _PARENT, _SESSION, _THREADS, _CPU = 0, 1, 3, 17, 36
_CPU_CLOCK = 2  # with a process id, it makes the clock that `clock_getcpuclockid` gives
_PEAK = re.compile(r"^VmHWM:\s*(\d+) kB", re.MULTILINE)
_RESET_PEAK = "5"


class Activity(NamedTuple):
    name: str
    parent: int
    session: int
    cpu_seconds: float
    is_active: bool  # a thread runs, or waits for a CPU or a disk
    is_napping: bool  # it waits for a time to pass, and not for a request
    peak_memory: int


def last_cpu(pid: int) -> int | None:
    fields = _stat(Path(f"/proc/{pid}"))
    return int(fields[_CPU]) if fields else None


def runnable_threads(pid: int) -> int:
    """Those that run or wait for a CPU, and for nothing else."""
    return sum(_stat(thread)[_STATE : _STATE + 1] == ["R"] for thread in _threads(pid))


def awaits_input(pid: int) -> bool:
    """Whether it is blocked in reading what we send it, and none of its threads is at work."""
    return not runnable_threads(pid) and any(
        "pipe" in _text(thread / "wchan")
        and _text(thread / "syscall").split()[1:2] == ["0x0"]
        and (thread / "fd/0").resolve().name == Path(f"/proc/{pid}/fd/0").resolve().name
        for thread in _threads(pid)
    )


def last_pid() -> int:
    """The id that the latest process or thread was given. 0 if the system does not tell."""
    # A container's `loadavg` may be made up, but not every kernel has the first file.
    words = (_text("/proc/sys/kernel/ns_last_pid") or _text("/proc/loadavg")).split()
    return int(words[-1]) if words else 0


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208


def is_thread(pid: int) -> bool:
    return f"\nTgid:\t{pid}\n" not in _text(f"/proc/{pid}/status")


def is_alive(pid: int) -> bool:
    """A process whose first thread has ended looks dead while the others go on."""
    fields = _stat(Path(f"/proc/{pid}"))
    return bool(fields) and (fields[_STATE] not in "ZX" or int(fields[_THREADS]) > 1)


def activity(pid: int) -> Activity | None:
    folder = Path(f"/proc/{pid}")
    try:
        cpu_seconds = time.clock_gettime(~pid << 3 | _CPU_CLOCK)
        states = {state for one in (folder / "task").iterdir() for state in _stat(one)[:1]}
    except OSError:
        return None
    name, fields = _text(folder / "comm").strip(), _stat(folder)
    if not fields:
        return None
    return Activity(
        name=name,
        parent=int(fields[_PARENT]),
        session=int(fields[_SESSION]),
        cpu_seconds=cpu_seconds,
        is_active=bool(states & {"R", "D"}),
        is_napping="nanosleep" in _text(folder / "wchan"),
        peak_memory=_peak_of(folder),
    )


def peak_memory(pid: int) -> int:
    """In bytes, of the largest process, since it began or since `forget_peak_memory`."""
    return max(map(_peak_of, _processes(pid)), default=0)


def forget_peak_memory(pid: int) -> None:
    for process in _processes(pid):
        with suppress(OSError):
            (process / "clear_refs").write_text(_RESET_PEAK)


def family(pid: int) -> set[int]:
    """Its own id, and those of its descendants."""
    return {int(process.name) for process in _processes(pid)}


def thread_count(pid: int) -> int:
    """Its own, and those of its descendants."""
    return sum(1 for _ in _threads(pid))


def _peak_of(process: Path) -> int:
    match = _PEAK.search(_text(process / "status"))
    return 1024 * int(match[1]) if match else 0


def _processes(pid: int) -> set[Path]:
    return {thread.parent.parent for thread in _threads(pid)}


def _threads(pid: int) -> Iterator[Path]:
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            yield thread
            for child in _text(thread / "children").split():
                yield from _threads(int(child))


def _stat(folder: Path) -> list[str]:
    return _text(folder / "stat").rpartition(")")[2].split()


def _text(file: Path | str) -> str:
    try:
        with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
            return opened.readall().decode(errors="replace")
    except OSError:
        return ""
