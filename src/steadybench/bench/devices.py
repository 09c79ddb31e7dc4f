"""The GPUs that a case uses, each through its library. None is imported or started from here."""

from __future__ import annotations

import sys

from steadybench.bench.allocators import devices_with_cupy_memory, jax_has_started
from steadybench.bench.cuda_driver import AllStreams, all_streams, peak_bandwidth
from steadybench.bench.results import items_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any
    from weakref import ref

# Several times any GPU's L2, and what triton.testing.do_bench overwrites, so that levels agree.
_FLUSH_WORDS = 2**26
FLUSH_BYTES = 4 * _FLUSH_WORDS
_FLUSHERS: dict[object, ref[Callable[[], object]]] = {}  # weak, so that their memory is freed
SPIN = 100_000  # nanoseconds, in which the host can queue a call and its events
_CYCLES_IN_NANOSECOND = 2
_SPIN_KERNEL = """extern "C" __global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


class Device:
    place: object = None  # tells it from the others, of any library
    cuda_index: int | None = None  # if it is NVIDIA's, and known

    def shared_flusher(self) -> Callable[[], object]:
        """Implementations overwrite the same words, since each buffer has a speed of its own."""
        import weakref

        known = _FLUSHERS.get(self.place)
        flush = (known and known()) or self.flusher()
        _FLUSHERS[self.place] = weakref.ref(flush)
        return flush

    def wait(self, result: object) -> None:
        """Returns when the work of the call that gave `result` is done."""
        raise NotImplementedError

    def flusher(self) -> Callable[[], object]:
        """Its result queues the overwriting of the L2 cache."""
        raise NotImplementedError

    def facts(self) -> dict[str, str]:
        """Its name as `device`, and its PCI `address`, as far as they are known."""
        raise NotImplementedError

    def peak_bandwidth(self) -> int:
        """Of its memory, in bytes a second; 0 if that is not known."""
        return 0 if self.cuda_index is None else peak_bandwidth(self.cuda_index)


class DeviceWithEvents(Device):
    # Without it, events see only the current stream.
    streams: AllStreams | None = None
    can_spin = True

    def spinner(self, nanoseconds: float = SPIN) -> Callable[[], object]:
        """Its result queues work that keeps the device busy and leaves the cache alone."""
        raise NotImplementedError

    def event(self) -> Any:
        """One that has its handle: PyTorch makes that only when it is first recorded."""
        raise NotImplementedError

    def record(self, event: Any) -> None:
        """On the current stream."""
        raise NotImplementedError

    def handle(self, event: Any) -> int:
        """The driver's."""
        raise NotImplementedError

    def milliseconds(self, start: Any, end: Any) -> float:
        raise NotImplementedError

    def cover_all_streams(self) -> None:
        """Where the driver can."""
        self.streams = None if self.cuda_index is None else all_streams(self.cuda_index)

    def begin(self, event: Any) -> None:
        self.record(event)
        if self.streams:
            self.streams.wait_for(self.handle(event))

    def end(self, event: Any) -> None:
        if self.streams:
            self.streams.record(self.handle(event))
            self.streams.wait_for(self.handle(event))  # or the next gap would run beside the call
        else:
            self.record(event)


class Torch(DeviceWithEvents):
    def __init__(self, torch: Any, kind: str, index: int) -> None:
        self._torch, self._kind, self._api, self._index = torch, kind, getattr(torch, kind), index
        self.place = id(torch), kind, index
        self.cuda_index = index if kind == "cuda" and torch.version.cuda else None
        self.can_spin = hasattr(self._api, "_sleep")  # CUDA and ROCm have it

    def wait(self, result: object) -> None:
        self._api.synchronize(self._index)

    def flusher(self) -> Callable[[], object]:
        place = f"{self._kind}:{self._index}"
        words = self._torch.empty(_FLUSH_WORDS, dtype=self._torch.int32, device=place)
        return lambda: words.zero_()

    def facts(self) -> dict[str, str]:
        known = self._api.get_device_properties(self._index)
        if not hasattr(known, "pci_bus_id"):
            return {"device": known.name}
        address = f"{known.pci_domain_id:04x}:{known.pci_bus_id:02x}:{known.pci_device_id:02x}.0"
        return {"device": known.name, "address": address}

    def spinner(self, nanoseconds: float = SPIN) -> Callable[[], object]:
        sleep, cycles = getattr(self._api, "_sleep", int), int(_CYCLES_IN_NANOSECOND * nanoseconds)

        def spin() -> None:
            with self._api.device(self._index):
                sleep(cycles)

        return spin

    def event(self) -> Any:
        event = self._api.Event(enable_timing=True)
        self.record(event)
        return event

    def record(self, event: Any) -> None:
        event.record(self._api.current_stream(self._index))

    def handle(self, event: Any) -> int:
        return int(event.cuda_event)

    def milliseconds(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))


class CuPy(DeviceWithEvents):
    def __init__(self, cupy: Any, index: int) -> None:
        self._cupy, self._device = cupy, cupy.cuda.Device(index)
        self.place = id(cupy), index
        self.cuda_index = None if cupy.cuda.runtime.is_hip else index

    def wait(self, result: object) -> None:
        self._device.synchronize()

    def flusher(self) -> Callable[[], object]:
        with self._device:
            words = self._cupy.empty(_FLUSH_WORDS, dtype="int32")
        return lambda: self._on_device(words.fill, 0)

    def facts(self) -> dict[str, str]:
        name = self._cupy.cuda.runtime.getDeviceProperties(self._device.id)["name"]
        return {"device": name.decode(), "address": self._device.pci_bus_id.lower()}

    def spinner(self, nanoseconds: float = SPIN) -> Callable[[], object]:
        kernel = self._cupy.RawKernel(_SPIN_KERNEL, "spin")
        cycles = int(_CYCLES_IN_NANOSECOND * nanoseconds)  # CuPy passes it as a long long
        return lambda: self._on_device(kernel, (1,), (1,), (cycles,))

    def event(self) -> Any:
        return self._on_device(self._cupy.cuda.Event)

    def record(self, event: Any) -> None:
        self._on_device(event.record)

    def handle(self, event: Any) -> int:
        return int(event.ptr)

    def milliseconds(self, start: Any, end: Any) -> float:
        return float(self._cupy.cuda.get_elapsed_time(start, end))

    def _on_device(self, function: Any, *arguments: object) -> Any:
        with self._device:
            return function(*arguments)


class Jax(Device):
    """JAX can wait only for given arrays, and does not show the stream that events would need."""

    def __init__(self, jax: Any, returns_arrays: bool) -> None:
        self._jax, self._returns_arrays = jax, returns_arrays
        self.place = id(jax)

    def wait(self, result: object) -> None:
        self._jax.block_until_ready(result if self._returns_arrays else self._jax.live_arrays())

    def flusher(self) -> Callable[[], object]:
        return lambda: self._jax.numpy.zeros(_FLUSH_WORDS, "int32").block_until_ready()

    def facts(self) -> dict[str, str]:
        first = self._jax.devices()[0]
        return {} if first.platform == "cpu" else {"device": first.device_kind}

    def peak_bandwidth(self) -> int:
        """Only where there is no doubt which device does the work."""
        first, *others = self._jax.devices()
        return peak_bandwidth(0) if first.platform == "gpu" and not others else 0


def in_use(result: object, inputs: Iterable[object]) -> list[Device]:
    """Asked after a case's first call, which gave `result`: libraries start their devices late.

    The library that made the result comes first, and the result's device first in that. Its events
    and its cache are the ones that count.
    """
    torch, cupy, jax = map(sys.modules.get, ("torch", "cupy", "jax"))
    devices: list[Device] = []
    for kind in ("cuda", "xpu"):
        if hasattr(torch, kind) and getattr(torch, kind).is_initialized():
            api = getattr(torch, kind)
            used = [index for index in range(api.device_count()) if api.memory_reserved(index)]
            own = getattr(getattr(result, "device", None), "index", None)
            used.sort(key=lambda index: index != own)
            devices += (Torch(torch, kind, index) for index in used or [api.current_device()])
    holding = devices_with_cupy_memory()  # also where only other threads have a context
    if cupy and (holding or _has_context(cupy)):
        arrays = [one for one in items_of(result) if isinstance(one, cupy.ndarray)]
        used = [one.device.id for one in (*arrays, *inputs) if isinstance(one, cupy.ndarray)]
        indices = dict.fromkeys([*used, cupy.cuda.runtime.getDevice(), *holding])
        place = 0 if arrays else len(devices)
        devices[place:place] = (CuPy(cupy, index) for index in indices)
    if jax and any(isinstance(leaf, jax.Array) for leaf in jax.tree_util.tree_leaves(result)):
        devices.insert(0, Jax(jax, returns_arrays=True))
    elif jax and jax_has_started() and jax.live_arrays():  # it may keep its result to itself
        devices.append(Jax(jax, returns_arrays=False))
    return devices


def _has_context(cupy: Any) -> bool:
    try:
        return bool(cupy.cuda.runtime.is_hip or cupy.cuda.driver.ctxGetCurrent())
    except RuntimeError:  # no driver, or nothing has started it
        return False
