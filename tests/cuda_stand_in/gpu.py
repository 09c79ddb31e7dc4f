"""What a test's program calls in place of CUDA. Records have the offsets of NVIDIA's headers."""

import ctypes
import os
import struct
import time

FOLDER = os.environ["STAND_IN"]
TO_DEVICE, TO_HOST, WITHIN = 1, 2, 8
_driver = ctypes.CDLL(f"{FOLDER}/libcuda.so.1")
if "STAND_IN_CUDA" not in os.environ:  # or the machine's own, real one might be found first
    ctypes.CDLL(f"{FOLDER}/lib/libcupti.so.13")
_functions = (ctypes.c_char_p * 256).in_dll(_driver, "stand_in_functions")
_numbers, _texts, _free_at, _files, _calls = {}, {}, {}, [], [0]


def start():
    """It also opens the stand-in for a device's file, for long enough to be seen."""
    assert _driver.cuInit(0) == 0
    if os.access("root/dev/nvidia0", os.R_OK) and not _files:
        _files.append(os.open("root/dev/nvidia0", os.O_RDONLY))
        time.sleep(0.1 * ("CUDA_INJECTION64_PATH" not in os.environ))


def _record(kind, *fields):
    record = ctypes.create_string_buffer(128)
    for offset, form, value in ((0, "I", kind), *fields):
        struct.pack_into(form, record, offset, value)
    _driver.stand_in_record(record)


def call(name, through=None):
    """A call of the runtime, which may make one of the driver."""
    _calls[0] += 1
    for kind, text in (5, name), (4, through):
        if text:
            number = _numbers.setdefault(text, len(_numbers) + 1)
            _functions[number] = _texts.setdefault(text, text.encode())
            now = time.monotonic_ns()
            _record(kind, (4, "I", number), (8, "Q", now), (16, "Q", now), (32, "I", _calls[0]))
    return _calls[0]


def _queued(nanoseconds, stream):
    """It runs long after its call, so only the call can place it. All streams begin at once."""
    start = _free_at.get(stream, _free_at.setdefault(None, time.monotonic_ns() + 10**11))
    _free_at[stream] = start + nanoseconds
    return (16, "Q", start), (24, "Q", start + nanoseconds)


def kernel(name, nanoseconds, stream=0, graph=None):
    number = graph or call("cudaLaunchKernel_v7000", "cuLaunchKernel")
    text = _texts.setdefault(name, ctypes.create_string_buffer(name.encode()))
    _record(
        10, *_queued(nanoseconds, stream), (92, "I", number), (104, "Q", ctypes.addressof(text))
    )


def copy(direction, size, function="cudaMemcpyAsync_v3020", nanoseconds=1000, pageable=False):
    fields = (4, "B", direction), (5, "B", 1 if pageable else 2), (6, "B", 3), (8, "Q", size)
    _record(1, *fields, (44, "I", call(function)), *_queued(nanoseconds, 0))


def wait():
    call("cudaGetLastError_v3020")
    call("cudaStreamSynchronize_v3020", "cuStreamSynchronize")


def allocate(address, size, operation=1, memory=3):
    fields = (4, "I", operation), (8, "I", memory), (16, "Q", address), (24, "Q", size)
    _record(49, *fields, (32, "Q", time.monotonic_ns()))


def free(address):
    allocate(address, 0, operation=2)


def profile_itself():
    ctypes.CDLL("libcupti.so.13").stand_in_other_client()
