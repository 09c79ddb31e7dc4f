"""A program that kills steadybench's children when steadybench dies, however it dies.

A stopped child sees neither the end of its input nor SIGTERM, so it cannot look after itself.
Each input line names a process group that began ("+123") or ended ("-123"), and the input ends
when steadybench does. The one argument is an entry of every child's environment. It finds those
that left their group, and one that was started a moment too late to be announced.
"""

import os
import sys
import time

_KILL = 9  # importing `signal` or `contextlib` would double this program's start-up
_BIRTH_FIELD = 19  # of /proc/PID/stat, counted after the program's name


def _kill(target: int) -> None:
    try:  # noqa: SIM105
        os.kill(target, _KILL)
    except OSError:
        pass


def _birth(pid: str) -> int:
    with open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
        return int(file.read().rpartition(b")")[2].split()[_BIRTH_FIELD])


def _is_marked(pid: str, mark: bytes, since: int) -> bool:
    """An older process cannot be ours, and reading one that is stuck in a driver may block."""
    try:
        if _birth(pid) < since:
            return False
        with open(f"/proc/{pid}/environ", "rb") as file:  # noqa: PTH123
            return mark in file.read()
    except OSError:
        return False


def _guard(mark: bytes) -> None:
    groups: set[int] = set()
    orderly, since = False, _birth("self")
    os.write(1, b"\n")
    for line in sys.stdin:
        orderly = line == "end\n"
        if line[0] in "+-":
            (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        _kill(-group)
    # A child shows its own environment only once its program has been loaded.
    for pause in (0,) if orderly else (0, 0.05, 0.5):
        time.sleep(pause)
        for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            if _is_marked(pid, mark, since):
                _kill(int(pid))


if __name__ == "__main__":
    _guard(os.fsencode(sys.argv[1]))
