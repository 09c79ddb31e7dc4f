"""Kernels that are bound by the device's memory."""

from collections.abc import Iterator
from ctypes import c_float
from functools import partial

from steadybench.probe.cases.case import TapeCase, Work
from steadybench.probe.cases.kernels import expect_ramp, over, ramp
from steadybench.probe.device import OpenDevice
from steadybench.probe.tape import Tape

MIB = 1 << 20
# CPU runtimes report one core's cache, and on a GPU a shorter kernel is dwarfed by its launch.
LEAST_BEYOND_CACHE = 256 * MIB


def stream(name: str, size: int, device: OpenDevice) -> Work:
    queue = device.queue()
    out, a, b = (ramp(device, queue, size, step) for step in (0, 1, 2))
    scale = 3 if name == "triad" else 1
    kernel = over(device, name, out, a, b, *[c_float(scale)] * (name == "triad"))
    tape = Tape(device.launch(queue, kernel) + device.wait(queue))
    return Work([tape], partial(expect_ramp, device, queue, out, 1 + scale * 2), amount=3 * size)


def triad_beyond_cache(device: OpenDevice) -> Work:
    four_caches = -(-4 * device.cache_size() // MIB) * MIB
    return stream("triad", max(four_caches, LEAST_BEYOND_CACHE), device)


def cases() -> Iterator[TapeCase]:
    triad = partial(TapeCase, group="StreamMemory", tags=("memory", "throughput"), unit="GB/s")
    yield triad(
        "StreamMemory, placement Device, type Triad, size 10240",
        partial(stream, "triad", 10240),
        timed="Launching a + s × b on arrays of 10240 bytes, and the wait.",
        quick=True,
    )
    yield triad(
        "StreamMemory, placement Device, type Triad, size beyond cache",
        triad_beyond_cache,
        timed="Launching a + s × b on arrays of four times the last cache (256 MiB at least),"
        " and the wait.",
    )
    yield TapeCase(
        "VectorSum",
        partial(stream, "add_arrays", 512 * 256 * 256 * 4),
        group="VectorSum",
        timed="Launching a + b on 512 × 256 × 256 floats, and the wait.",
        tags=("math", "throughput"),
        unit="GB/s",
    )
