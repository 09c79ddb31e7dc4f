"""OpenCL and Unified Runtime list objects and tell facts in the same way."""

import ctypes
from contextlib import suppress

from steadybench.probe.errors import CallError
from steadybench.probe.native import NativeFunction, Slot
from steadybench.probe.tape import now


def handles(function: NativeFunction, *arguments: int) -> list[int]:
    count = ctypes.c_uint32()
    with suppress(CallError):  # "none" can be an error code
        now(function(*arguments, 0, None, count))
    found = (ctypes.c_uint64 * count.value)()
    if found:
        now(function(*arguments, len(found), found, None))
    return list(found)


def information(function: NativeFunction, handle: int, name: int) -> bytes:
    """Empty if the runtime does not know the query."""
    size = Slot()
    try:
        now(function(handle, name, 0, None, size.cell))
        answer = ctypes.create_string_buffer(size.value)
        now(function(handle, name, size, answer, None))
    except CallError:
        return b""
    return answer.raw


def string(answer: bytes) -> str:
    return answer.partition(b"\0")[0].decode(errors="replace").strip()


def number(answer: bytes) -> int:
    return int.from_bytes(answer, "little")
