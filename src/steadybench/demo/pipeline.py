"""A copy and a few kernels. With VERSION=staged, the copy goes by way of a temporary array."""

import os
from array import array
from collections.abc import Callable
from ctypes import c_float

from steadybench import bench
from steadybench.probe.cases.kernels import over, ramp
from steadybench.probe.device import Buffer, OpenDevice
from steadybench.probe.native import Slot
from steadybench.probe.survey import usable_devices
from steadybench.probe.tape import Player, Tape

ARRAY_BYTES, KERNELS = 64 << 20, 3
SAMPLE_BYTES = 256  # of the result are returned, so that the two versions must agree

Step = Callable[[], list[float]]


@bench.case
def pipeline() -> Step:
    runtime, is_staged = os.environ["RUNTIME"], os.environ["VERSION"] == "staged"
    if runtime == "numpy":
        return _with_numpy(is_staged)
    device = usable_devices(runtime, cpu_runtime="CPU_RUNTIME" in os.environ)[0].open()
    assert isinstance(device, OpenDevice)
    return _on_device(device, is_staged)


def _on_device(device: OpenDevice, is_staged: bool) -> Step:
    queue = device.queue()
    source, result = ramp(device, queue, ARRAY_BYTES, 1.0), device.buffer(ARRAY_BYTES)
    add_one = over(device, "add_constant", result, result, c_float(1.0))
    kernels = device.launch(queue, add_one) * KERNELS + device.wait(queue)
    calls = device.copy(queue, result, source) + kernels
    if is_staged:
        temporary = Buffer(Slot(), ARRAY_BYTES)
        copies = device.copy(queue, temporary, source) + device.copy(queue, result, temporary)
        calls = device.allocate(temporary) + copies + kernels + device.free(temporary)
    player = Player(Tape(calls))

    def step() -> list[float]:
        player.play(1)
        return array("f", device.read(queue, result._replace(size=SAMPLE_BYTES))).tolist()

    return step


def _with_numpy(is_staged: bool) -> Step:
    """For a machine with no runtime at all."""
    import numpy as np

    source = np.arange(ARRAY_BYTES // 4, dtype=np.float32)
    result = np.empty_like(source)

    def step() -> list[float]:
        np.copyto(result, source.copy() if is_staged else source)
        for _ in range(KERNELS):
            np.add(result, 1, out=result)
        return [float(value) for value in result[: SAMPLE_BYTES // 4]]

    return step
