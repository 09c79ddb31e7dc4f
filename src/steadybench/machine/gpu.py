"""The state of the GPU that serves a benchmark, read between measurements."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

from msgspec import structs

from steadybench.machine.gpu_files import NVIDIA_FILE, has_gpu_files, has_nvidia_files, opened_by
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
    files: set[str]  # the names of its device files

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

    @cached_property
    def has_files(self) -> bool:
        """Whether the machine has a GPU that a process could open."""
        return has_gpu_files(self._root)

    @property
    def has_nvidia_files(self) -> bool:
        return has_nvidia_files(self._root)

    def opened_by(self, pid: int) -> Counter[str]:
        return opened_by(pid, self._root)

    def used_by(self, opened: Mapping[int, Counter[str]]) -> Gpu | None:
        """The GPU of these processes; of several of one model, the first."""
        used = [gpu for pid, files in opened.items() if files for gpu in self._used(pid, files)]
        is_one_model = len({gpu.name for gpu in used}) == 1
        return min(used, key=lambda gpu: gpu.address) if is_one_model else None

    def at(self, address: str) -> Gpu | None:
        address = normal_address(address)
        return next((gpu for gpu in self.gpus if gpu.address == address), None) if address else None

    def read(
        self, benchmark: Benchmark, own_processes: int, gpu: Gpu | None = None
    ) -> GpuState | None:
        """Of `gpu`, or else of the one that serves it. `own_processes` are our live children."""
        gpu = gpu or self.serving(benchmark)
        if gpu is None:
            return None
        state = gpu.state()  # first, before the clocks fall back
        others = others_on(gpu, own_processes, lambda pid: self._holds(pid, gpu))
        return structs.replace(state, other_processes=others or 0)

    def free_memory(self) -> list[int]:
        """In bytes, of each GPU or MIG instance that tells, in a fixed order."""
        return [free for gpu in self.gpus for free in gpu.free_memory()]

    def serving(self, benchmark: Benchmark) -> Gpu | None:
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

    def _used(self, pid: int, files: Counter[str]) -> list[Gpu]:
        """CUDA opens every GPU's file at its start, and that of one which it uses many more times.

        Where the driver lists the process, that decides.
        """
        counts = {gpu: count for gpu in self.gpus if (count := self._count(files, gpu))}
        if len(counts) < 2:
            return list(counts)
        if listed := [gpu for gpu in counts if any(pid in part for part in gpu.processes())]:
            return listed
        least, most = min(counts.values()), max(counts.values())
        return [gpu for gpu, count in counts.items() if count == most > least]

    def _count(self, files: Counter[str], gpu: Gpu) -> int:
        """A container may give its only GPU's file another number."""
        is_only = [one for one in self.gpus if one.maker == "nvidia"] == [gpu]
        return sum(
            count
            for name, count in files.items()
            if name in gpu.files or name == gpu.address or (is_only and NVIDIA_FILE.fullmatch(name))
        )

    def _holds(self, pid: int, gpu: Gpu) -> bool:
        return bool(self._count(self.opened_by(pid), gpu))


def _uses_gpu(benchmark: Benchmark) -> bool:
    adapter = benchmark.proof.evidence.get("adapter", "")
    return (
        adapter.startswith(("level_zero", "cuda"))
        or benchmark.launch.env.get("ONEAPI_DEVICE_SELECTOR", "").lower().endswith(":gpu")
        or not _GPU_TAGS.isdisjoint(map(str.lower, benchmark.info.tags))
    )


def others_on(
    gpu: Gpu, own_processes: int = 0, holds: Callable[[int], bool] = lambda pid: False
) -> int | None:
    """How many other processes compute on our part of the GPU; None if that cannot be told.

    `holds` says whether a descendant has the GPU open, as the workers of one child may.
    """
    parts = gpu.processes()
    if not any(parts):
        return 0 if parts else None
    import psutil

    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    if shared := [set(part) for part in parts if ours.intersection(part)]:
        return len(set.union(*shared) - ours)
    # In a container drivers list the host's process ids, so ours can only be counted.
    own = max(own_processes, sum(map(holds, ours)))
    return max(len(parts[0]) - own, 0) if len(parts) == 1 else None
