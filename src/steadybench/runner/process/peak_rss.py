"""Starting a program so that the kernel's figure for its peak memory is its own.

A process inherits that figure from the one that it was started from, and ours is far larger than
many a program's. So a small shell starts it and exits, we adopt it, and only then may it begin.
"""

import ctypes
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_HELD_BACK = 'exec 3<&0; (read go <&3; exec "$@" 3<&-) & echo $! >&2'
_SET_CHILD_SUBREAPER = 36


def through_shell(command: Sequence[str]) -> list[str]:
    """The words are the shell's arguments, so it expands nothing in them."""
    return ["/bin/sh", "-c", _HELD_BACK, "sh", *command]


@contextmanager
def adopting() -> Iterator[None]:
    prctl = ctypes.CDLL(None).prctl
    prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def adopted_from(shell: "subprocess.Popen[bytes]") -> int:
    """The program's process, which begins when the shell's input is closed."""
    assert shell.stderr
    status, said = shell.wait(), os.read(shell.stderr.fileno(), 2**16)
    if status:
        raise ValueError(said.decode(errors="replace").strip())
    return int(said.split()[-1])
