"""The suite's kernels as cases use them, and what each must compute."""

import math
from array import array
from ctypes import c_float, c_uint32

from steadybench.probe.device import Buffer, Kernel, OpenDevice, Queue, Scalar
from steadybench.probe.errors import WrongResultError
from steadybench.probe.native import Slot
from steadybench.probe.tape import now

SPIN_MULTIPLIER = 1664525
ITEM_BYTES = 16  # a work-item handles four floats
LARGEST_GROUP = 256
_RAMP_PERIOD = 256  # work-items


def over(device: OpenDevice, name: str, out: Buffer, *arguments: Buffer | Scalar) -> Kernel:
    """A kernel that writes all of `out`."""
    items = out.size // ITEM_BYTES
    return device.kernel(name, out, *arguments, items=items, group=math.gcd(items, LARGEST_GROUP))


def ramp(device: OpenDevice, queue: Queue, size: int, step: float) -> Buffer:
    """A new array that rises by `step` with each work-item, and starts again after 256."""
    buffer = device.buffer(size)
    now(*device.launch(queue, over(device, "ramp", buffer, c_float(step))), *device.wait(queue))
    return buffer


def expect_ramp(
    device: OpenDevice, queue: Queue, buffer: Buffer, step: int, start: int = 0
) -> None:
    """Small whole numbers are exact in floats, so every byte is known."""
    period = array("f", [start + step * (i // 4) for i in range(4 * _RAMP_PERIOD)]).tobytes()
    expect_repeats(device.read(queue, buffer), period)


def expect_repeats(content: bytes | bytearray, period: bytes) -> None:
    for offset in range(0, len(content), len(period)):
        if not content.startswith(period[: len(content) - offset], offset):
            wrong = next(i for i, byte in enumerate(period) if content[offset + i] != byte)
            raise WrongResultError(
                f"byte {offset + wrong} of {len(content)} is not as it should be"
            )


class Spin:
    """One work-item that is busy for a number of steps."""

    def __init__(self, device: OpenDevice, queue: Queue, steps: int, program: Slot | None = None):
        self._device, self._queue, self._steps, self._out = device, queue, steps, device.buffer(4)
        device.write(queue, self._out, bytes(4))
        self.kernel = device.kernel("spin", self._out, c_uint32(steps), program=program)

    def check(self, multiplier: int = SPIN_MULTIPLIER) -> None:
        x = self._steps
        for _ in range(self._steps):
            x = (x * multiplier + (x >> 15)) & 0xFFFFFFFF
        expect_repeats(self._device.read(self._queue, self._out), bytes(c_uint32(x)))
