"""Level Zero's loader, and the constants and structures that the back end needs of its API."""

import ctypes
import struct
from contextlib import suppress
from functools import cached_property
from typing import Any

from steadybench.probe.backends.queries import string
from steadybench.probe.errors import CallError, UnsupportedError
from steadybench.probe.native import Library, NativeFunction, Slot, text
from steadybench.probe.tape import now

LOADER = "libze_loader.so.1"
FOREVER = 2**64 - 1

# The types of structures.
DRIVER_PROPERTIES, DEVICE_PROPERTIES, QUEUE_GROUP_PROPERTIES, CACHE_PROPERTIES = 1, 3, 6, 9
CONTEXT_DESC, QUEUE_DESC, LIST_DESC, EVENT_POOL_DESC, EVENT_DESC = range(0xD, 0x12)
DEVICE_MEMORY_DESC, HOST_MEMORY_DESC, MODULE_DESC, KERNEL_DESC = 0x15, 0x16, 0x1B, 0x1D
PCI_PROPERTIES, IP_VERSION = 0x10008, 0x1000F
GRAPH_PROPERTIES, EXPERIMENTAL_GRAPH_PROPERTIES = 0x20047, 0x30029
COUNTER_EVENT_DESC, EXPERIMENTAL_COUNTER_EVENT_DESC = 0x2003A, 0x3001C

_HEAD = "I4xQ"  # of every structure: its type, and the address of the next
_NAME_BYTES = 256
NOT_READY = "ZE_RESULT_NOT_READY"
# Each run of names has consecutive numbers, from the one before it.
_ERROR_RUNS = {
    0x70000001: """DEVICE_LOST OUT_OF_HOST_MEMORY OUT_OF_DEVICE_MEMORY MODULE_BUILD_FAILURE
        MODULE_LINK_FAILURE DEVICE_REQUIRES_RESET DEVICE_IN_LOW_POWER_STATE""",
    0x70010000: "INSUFFICIENT_PERMISSIONS NOT_AVAILABLE",
    0x70020000: "DEPENDENCY_UNAVAILABLE",
    0x78000001: """UNINITIALIZED UNSUPPORTED_VERSION UNSUPPORTED_FEATURE INVALID_ARGUMENT
        INVALID_NULL_HANDLE HANDLE_OBJECT_IN_USE INVALID_NULL_POINTER INVALID_SIZE UNSUPPORTED_SIZE
        UNSUPPORTED_ALIGNMENT INVALID_SYNCHRONIZATION_OBJECT INVALID_ENUMERATION
        UNSUPPORTED_ENUMERATION""",
    0x7800000F: """INVALID_NATIVE_BINARY INVALID_GLOBAL_NAME INVALID_KERNEL_NAME
        INVALID_FUNCTION_NAME INVALID_GROUP_SIZE_DIMENSION INVALID_GLOBAL_WIDTH_DIMENSION
        INVALID_KERNEL_ARGUMENT_INDEX INVALID_KERNEL_ARGUMENT_SIZE INVALID_KERNEL_ATTRIBUTE_VALUE
        INVALID_MODULE_UNLINKED INVALID_COMMAND_LIST_TYPE OVERLAPPING_REGIONS""",
    0x7800001C: "INVALID_KERNEL_HANDLE",
    0x78000020: "SURVIVABILITY_MODE_DETECTED ADDRESS_NOT_FOUND",
    0x78000024: """INVALID_GRAPH GRAPH_CAPTURE_UNSUPPORTED GRAPH_CAPTURE_INVALIDATED
        GRAPH_CAPTURE_MERGE_ATTEMPT COMMAND_LIST_NOT_CAPTURING GRAPH_UNJOINED_FORKS
        GRAPH_INTERNAL_EVENT""",
    0x7FFFFFFE: "UNKNOWN",
}
_ERRORS = {
    number: name
    for first, names in _ERROR_RUNS.items()
    for number, name in enumerate(names.split(), first)
}

Structure = ctypes.Array[ctypes.c_char]


def structure(
    kind: int, layout: str, *values: int | Structure, chained: Structure | None = None
) -> Structure:
    """`layout` is in `struct`'s letters, for the fields after the type and the next structure.

    A buffer among the `values` stands for its address, and lives as long as the result.
    """
    parts = chained or 0, *values
    numbers = (one if isinstance(one, int) else ctypes.addressof(one) for one in parts)
    content = struct.pack(f"{_HEAD}{layout}0Q", kind, *numbers)
    made = ctypes.create_string_buffer(content, len(content))
    vars(made)["parts"] = parts
    return made


def fields(filled: Structure | bytes, layout: str) -> tuple[Any, ...]:
    return struct.unpack_from(_HEAD + layout, filled)[2:]


def listed(function: NativeFunction, *arguments: int, blank: bytes) -> list[bytes]:
    """What a function lists when asked for a count, and then for an array of `blank` entries."""
    count = ctypes.c_uint32()
    now(function(*arguments, count, None))
    entries = ctypes.create_string_buffer(blank * count.value)
    if count.value:
        now(function(*arguments, count, entries))
    return [entries.raw[len(blank) * at : len(blank) * (at + 1)] for at in range(count.value)]


def listed_fields(function: NativeFunction, handle: int, kind: int, layout: str) -> list[Any]:
    blank = structure(kind, f"{struct.calcsize(layout)}x").raw
    return [fields(entry, layout) for entry in listed(function, handle, blank=blank)]


def handles(function: NativeFunction, *arguments: int) -> list[int]:
    return [int.from_bytes(one, "little") for one in listed(function, *arguments, blank=bytes(8))]


class Loader(Library):
    def __init__(self) -> None:
        super().__init__(LOADER, _result_name)


def _result_name(status: int) -> str:
    if status in _ERRORS:
        return f"ZE_RESULT_ERROR_{_ERRORS[status]}"
    return NOT_READY if status == 1 else f"Level Zero error {status:#x}"


class Driver:
    """One of the loader's drivers, and what it offers beyond the loader's own functions."""

    def __init__(self, ze: Loader, handle: int) -> None:
        self.ze, self.handle = ze, handle

    @cached_property
    def extensions(self) -> set[str]:
        ask = self.ze.zeDriverGetExtensionProperties
        entries = listed(ask, self.handle, blank=bytes(_NAME_BYTES + 4))
        return {string(entry[:_NAME_BYTES]) for entry in entries}

    def function(self, name: str) -> NativeFunction:
        address = Slot()
        with suppress(CallError):
            now(self.ze.zeDriverGetExtensionFunctionAddress(self.handle, text(name), address.cell))
        if not address.value:
            raise UnsupportedError(name)
        return self.ze.at(name, address.value)

    @cached_property
    def version(self) -> str:
        """As SYCL spells it, such as 1.6.34303, so that the two can be compared."""
        with suppress(UnsupportedError, CallError):
            ask, size = self.function("zeIntelGetDriverVersionString"), Slot()
            now(ask(self.handle, None, size.cell))
            now(ask(self.handle, answer := text(bytes(size.value)), size.cell))
            return string(answer.raw)
        now(self.ze.zeDriverGetProperties(self.handle, told := structure(DRIVER_PROPERTIES, "20x")))
        [number] = fields(told, "16xI")
        return f"{number >> 24}.{number >> 16 & 0xFF}.{number & 0xFFFF}"

    @cached_property
    def api_version(self) -> tuple[int, int]:
        now(self.ze.zeDriverGetApiVersion(self.handle, number := ctypes.c_uint32()))
        return divmod(number.value, 1 << 16)
