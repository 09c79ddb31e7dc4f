"""The state of the GPU that serves a benchmark, read between measurements."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

from msgspec import structs

from steadybench.machine.intel import intel_gpus
from steadybench.machine.pci import normal_address
from steadybench.machine.system import ROOT
from steadybench.model.benchmark import Benchmark
from steadybench.model.hardware import Device, GpuState

_GPU_TAGS = {"gpu", "l0"}  # how a config file says that a benchmark uses a GPU; Level Zero
_MAKERS = ("nvidia", "intel")


class Gpu(Protocol):
    maker: str
    name: str
    address: str

    def state(self) -> GpuState: ...

    def processes(self) -> list[list[int]]:
        """Process ids, for each isolated part of the GPU that this user may look at."""

    def free_memory(self) -> list[int]:
        """In bytes, for each such part that tells."""


class GpuWatch:
    """Touches no driver until a benchmark that uses a GPU is asked about."""

    def __init__(self, devices: Iterable[Device] = (), root: Path = ROOT) -> None:
        self._addresses = {device.name: device.address for device in devices}
        self._root = root
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    @cached_property
    def gpus(self) -> Sequence[Gpu]:
        from steadybench.machine.nvidia import nvidia_gpus

        return [*self._opened.enter_context(nvidia_gpus()), *intel_gpus(self._root)]

    def read(self, benchmark: Benchmark, own_processes: int) -> GpuState | None:
        """`own_processes` is how many of our children are alive on that GPU."""
        gpu = self._serving(benchmark)
        if gpu is None:
            return None
        state = gpu.state()  # first, before the clocks fall back
        return structs.replace(state, other_processes=others_on(gpu, own_processes) or 0)

    def free_memory(self) -> list[int]:
        """In bytes, of each GPU or MIG instance that tells, in a fixed order."""
        return [free for gpu in self.gpus for free in gpu.free_memory()]

    def _serving(self, benchmark: Benchmark) -> Gpu | None:
        """By PCI address; else the only GPU that fits. Another GPU's state would mislead."""
        device = benchmark.proof.evidence.get("device", "")
        address = normal_address(
            benchmark.proof.evidence.get("address", self._addresses.get(device, ""))
        )
        if not address and not _uses_gpu(benchmark):
            return None
        fitting = [gpu for gpu in self.gpus if address and gpu.address == address]
        if not fitting:
            makers = [maker for maker in _MAKERS if maker in device.lower()] or _MAKERS
            fitting = [
                gpu for gpu in self.gpus if gpu.maker in makers and not (address and gpu.address)
            ]
        return fitting[0] if len(fitting) == 1 else None


def _uses_gpu(benchmark: Benchmark) -> bool:
    adapter = benchmark.proof.evidence.get("adapter", "")
    return (
        adapter.startswith(("level_zero", "cuda"))
        or benchmark.launch.env.get("ONEAPI_DEVICE_SELECTOR", "").lower().endswith(":gpu")
        or not _GPU_TAGS.isdisjoint(map(str.lower, benchmark.info.tags))
    )


def others_on(gpu: Gpu, own_processes: int = 0) -> int | None:
    """How many other processes compute on our part of the GPU; None if that cannot be told."""
    parts = gpu.processes()
    if not any(parts):
        return 0 if parts else None
    import psutil

    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    if shared := [set(part) for part in parts if ours.intersection(part)]:
        return len(set.union(*shared) - ours)
    # In a container drivers list the host's process ids, so ours can only be counted.
    return max(len(parts[0]) - own_processes, 0) if len(parts) == 1 else None
