"""A copy and a few kernels. With VERSION=staged, the copy goes by way of a temporary array."""

import os
from array import array
from collections.abc import Callable
from ctypes import c_float
from functools import partial

from steadybench import bench
from steadybench.probe.cases.kernels import over, ramp
from steadybench.probe.device import Buffer, OpenDevice
from steadybench.probe.native import Slot
from steadybench.probe.survey import usable_devices
from steadybench.probe.tape import Player, Tape

ARRAY_BYTES, KERNELS = 64 << 20, 3
SAMPLE_BYTES = 256  # of the result are returned, so that the two versions must agree


@bench.case
def pipeline() -> Callable[[], list[float]]:
    runtime, is_staged = os.environ["RUNTIME"], os.environ["VERSION"] == "staged"
    arrays = InNumPy() if runtime == "numpy" else OnDevice(runtime)

    def step() -> list[float]:
        if is_staged:
            arrays.copy_through_temporary()
        else:
            arrays.copy()
        return arrays.compute()

    return step


class OnDevice:
    def __init__(self, runtime: str) -> None:
        device = usable_devices(runtime, cpu_runtime="CPU_RUNTIME" in os.environ)[0].open()
        assert isinstance(device, OpenDevice)
        queue, temporary = device.queue(), Buffer(Slot(), ARRAY_BYTES)
        source, result = ramp(device, queue, ARRAY_BYTES, 1.0), device.buffer(ARRAY_BYTES)
        add_one, wait = over(device, "add_constant", result, result, c_float(1)), device.wait(queue)
        copies = device.copy(queue, temporary, source) + device.copy(queue, result, temporary)
        self._direct = Player(Tape(device.copy(queue, result, source) + wait))
        self._staged = Player(
            Tape(device.allocate(temporary) + copies + wait + device.free(temporary))
        )
        self._kernels = Player(Tape(device.launch(queue, add_one) * KERNELS))
        self._read = partial(device.read, queue, result._replace(size=SAMPLE_BYTES))

    def copy(self) -> None:
        self._direct.play(1)

    def copy_through_temporary(self) -> None:
        self._staged.play(1)

    def compute(self) -> list[float]:
        self._kernels.play(1)
        return array("f", self._read()).tolist()


class InNumPy:
    """For a machine with no runtime at all."""

    def __init__(self) -> None:
        import numpy as np

        self._source = np.arange(ARRAY_BYTES // 4, dtype=np.float32)
        self._result = np.empty_like(self._source)

    def copy(self) -> None:
        self._result[:] = self._source

    def copy_through_temporary(self) -> None:
        self._result[:] = memoryview(self._source.tobytes()).cast("f")

    def compute(self) -> list[float]:
        for _ in range(KERNELS):
            self._result += 1
        return [float(value) for value in self._result[: SAMPLE_BYTES // 4]]
