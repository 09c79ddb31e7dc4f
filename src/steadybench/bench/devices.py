"""The GPU libraries that a case uses. None is imported, or made to start a device, from here."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Several times any GPU's L2, and what triton.testing.do_bench overwrites, so that levels agree.
_FLUSH_WORDS = 2**26
_SPIN_CYCLES = 200_000  # about 100 us, in which the host can queue a call and its events
_SPIN_KERNEL = f"""extern "C" __global__ void spin() {{
    for (long long start = clock64(); clock64() - start < {_SPIN_CYCLES};) {{}}
}}"""


class GpuLibrary:
    def wait(self, result: object) -> None:
        """Returns when the work of the call that gave `result` is done."""
        raise NotImplementedError

    def flusher(self) -> Callable[[], object]:
        """Its result queues the overwriting of the L2 cache."""
        raise NotImplementedError


class LibraryWithEvents(GpuLibrary):
    def spinner(self) -> Callable[[], object]:
        """Its result queues work that keeps the device busy and leaves the cache alone."""
        raise NotImplementedError

    def event(self) -> Any:
        """Something with a method `record`."""
        raise NotImplementedError

    def milliseconds(self, start: Any, end: Any) -> float:
        raise NotImplementedError


class Torch(LibraryWithEvents):
    def __init__(self, torch: Any, kind: str) -> None:
        self._torch, self._kind, self._api = torch, kind, getattr(torch, kind)
        used = [i for i in range(self._api.device_count()) if self._api.memory_allocated(i)]
        self._current = self._api.current_device()
        self._indices = used or [self._current]

    def wait(self, result: object) -> None:
        for index in self._indices:
            self._api.synchronize(index)

    def flusher(self) -> Callable[[], object]:
        place = f"{self._kind}:{self._indices[0]}"
        words = self._torch.empty(_FLUSH_WORDS, dtype=self._torch.int32, device=place)
        return lambda: words.zero_()

    def spinner(self) -> Callable[[], object]:
        sleep = getattr(self._api, "_sleep", None)  # CUDA and ROCm have it
        return lambda: sleep and sleep(_SPIN_CYCLES)

    def event(self) -> Any:
        if self._current not in self._indices:
            raise ValueError(
                f"events time the current device, but the tensors are on {self._kind}:"
                f"{self._indices[0]}; call torch.{self._kind}.set_device in the set-up"
            )
        return self._api.Event(enable_timing=True)

    def milliseconds(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))


class CuPy(LibraryWithEvents):
    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def wait(self, result: object) -> None:
        self._cupy.cuda.runtime.deviceSynchronize()

    def flusher(self) -> Callable[[], object]:
        words = self._cupy.empty(_FLUSH_WORDS, dtype="int32")
        return lambda: words.fill(0)

    def spinner(self) -> Callable[[], object]:
        kernel = self._cupy.RawKernel(_SPIN_KERNEL, "spin")
        return lambda: kernel((1,), (1,), ())

    def event(self) -> Any:
        return self._cupy.cuda.Event()

    def milliseconds(self, start: Any, end: Any) -> float:
        return float(self._cupy.cuda.get_elapsed_time(start, end))


class Jax(GpuLibrary):
    """JAX can wait only for given arrays, and does not show the stream that events would need."""

    def __init__(self, jax: Any, returns_arrays: bool) -> None:
        self._jax, self._returns_arrays = jax, returns_arrays

    def wait(self, result: object) -> None:
        self._jax.block_until_ready(result if self._returns_arrays else self._jax.live_arrays())

    def flusher(self) -> Callable[[], object]:
        return lambda: self._jax.numpy.zeros(_FLUSH_WORDS, "int32").block_until_ready()


def in_use(result: object) -> list[GpuLibrary]:
    """Asked after a case's first call, which gave `result`: libraries start their devices late.

    The library that made the result comes first. Its events and its cache are the ones that count.
    """
    torch, cupy, jax = map(sys.modules.get, ("torch", "cupy", "jax"))
    devices: list[GpuLibrary] = []
    for kind in ("cuda", "xpu"):
        if hasattr(torch, kind) and getattr(torch, kind).is_initialized():
            devices.append(Torch(torch, kind))
    if cupy and _has_context(cupy):
        devices.insert(0 if isinstance(result, cupy.ndarray) else len(devices), CuPy(cupy))
    if jax and any(isinstance(leaf, jax.Array) for leaf in jax.tree_util.tree_leaves(result)):
        devices.insert(0, Jax(jax, returns_arrays=True))
    elif jax and _holds_arrays(jax):  # the call may keep its result, as a training step does
        devices.append(Jax(jax, returns_arrays=False))
    return devices


def _holds_arrays(jax: Any) -> bool:
    """Asking for the live arrays would start a device, and nothing public says whether one is."""
    started = getattr(sys.modules.get("jax._src.xla_bridge"), "backends_are_initialized", bool)
    return bool(started() and jax.live_arrays())


def _has_context(cupy: Any) -> bool:
    try:
        return bool(cupy.cuda.runtime.is_hip or cupy.cuda.driver.ctxGetCurrent())
    except RuntimeError:  # no driver, or nothing has started it
        return False
