"""The device memory that frameworks' allocators hand out, which the driver cannot tell.

The tracing library also runs this file in Python commands, so it imports nothing of steadybench.
"""

# ruff: noqa: PTH118, PTH123
from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


class AllocatorWatch:
    """It imports no framework, and starts no device."""

    def __init__(self) -> None:
        self._cupy = _CuPyPools()

    def restart(self) -> None:
        """The peak becomes what is held now. JAX's stays."""
        for cuda, index in _torch_devices():
            cuda.reset_peak_memory_stats(index)
        self._cupy.restart()

    def peaks(self) -> dict[str, int]:
        """The most bytes that were `held`, and that the allocators had `reserved` for that."""
        held, reserved = self._cupy.peaks()
        for cuda, index in _torch_devices():
            held += cuda.max_memory_allocated(index)
            reserved += cuda.max_memory_reserved(index)
        for facts in _jax_memory():
            held += facts.get("peak_bytes_in_use", 0)
            reserved += facts.get("peak_pool_bytes", 0)
        return {"held": held, "reserved": reserved}

    def close(self) -> None:
        self._cupy.close()


class _CuPyPools:
    """CuPy keeps no peaks, a pool tells only of the current device, and a program may set its own.

    Its asynchronous pool and other libraries' allocators call no hook, and are left to the trace.
    """

    def __init__(self) -> None:
        self._pools: dict[int, Any] = {}  # by their ids
        self._devices: set[int] = set()
        self._held = self._reserved = 0
        self._hook: Any = None
        cupy, watch = _whole_cupy(), self
        if cupy:

            class Hook(cupy.cuda.MemoryHook):  # type: ignore[misc, name-defined]
                name = "steadybench"

                def malloc_postprocess(self, **facts: object) -> None:
                    watch._look([cupy.cuda.runtime.getDevice()])

            self._hook = Hook()
            self._hook.__enter__()

    def restart(self) -> None:
        self._held = self._reserved = 0
        self._look(started_devices())

    def peaks(self) -> tuple[int, int]:
        """Held and reserved. Where the hook saw nothing, all may have been held."""
        self._look(started_devices())
        return (self._hook and self._held) or self._reserved, self._reserved

    def close(self) -> None:
        if self._hook:
            self._hook.__exit__()

    def _look(self, devices: Iterable[int]) -> None:
        cupy = _whole_cupy()
        pool = cupy and _current_pool(cupy)
        if not pool:
            return
        self._pools.update((id(one), one) for one in (pool, cupy.get_default_memory_pool()))
        self._devices.update(devices)
        sizes = [
            _sizes(cupy, one, index) for one in self._pools.values() for index in self._devices
        ]
        self._held = max(self._held, sum(used for used, _ in sizes))
        self._reserved = max(self._reserved, sum(total for _, total in sizes))


def started_devices() -> list[int]:
    """NVIDIA's, where the driver is loaded. To ask CuPy about a device would start it."""
    if not _whole_cupy():
        return []
    import ctypes
    import os

    count, device, flags, is_active = (ctypes.c_int() for _ in range(4))
    started = []
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD | os.RTLD_NOW)
        driver.cuDeviceGetCount(ctypes.byref(count))
        for index in range(count.value):
            driver.cuDeviceGet(ctypes.byref(device), index)
            state = device, ctypes.byref(flags), ctypes.byref(is_active)
            if not driver.cuDevicePrimaryCtxGetState(*state) and is_active.value:
                started.append(index)
    except (OSError, AttributeError):
        pass
    return started


def devices_with_cupy_memory() -> list[int]:
    cupy = _whole_cupy()
    pool = cupy and _current_pool(cupy)
    return [index for index in started_devices() if pool and _sizes(cupy, pool, index)[1]]


def _whole_cupy() -> Any:
    """None while it is being imported."""
    cupy = sys.modules.get("cupy")
    return cupy if hasattr(cupy, "get_default_memory_pool") else None


def _current_pool(cupy: Any) -> Any:
    pool = getattr(cupy.cuda.get_allocator(), "__self__", None)
    return pool if isinstance(pool, cupy.cuda.MemoryPool) else None


def _sizes(cupy: Any, pool: Any, index: int) -> tuple[int, int]:
    """A change of the device would show in the trace, so it is made only if need be."""
    if index == cupy.cuda.runtime.getDevice():
        return pool.used_bytes(), pool.total_bytes()
    with cupy.cuda.Device(index):
        return pool.used_bytes(), pool.total_bytes()


def jax_has_started() -> bool:
    """Asking JAX anything would start a device, and nothing public says whether one is."""
    return bool(getattr(sys.modules.get("jax._src.xla_bridge"), "backends_are_initialized", bool)())


def _torch_devices() -> list[tuple[Any, int]]:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return []
    return [(cuda, index) for index in range(cuda.device_count()) if cuda.memory_reserved(index)]


def _jax_memory() -> list[dict[str, int]]:
    devices = sys.modules["jax"].local_devices() if jax_has_started() else []
    return [device.memory_stats() or {} for device in devices]


def _report_at_exit() -> None:
    import atexit
    import json
    import os

    watch, folder = AllocatorWatch(), os.environ["STEADYBENCH_TRACE"]

    def report() -> None:
        text = json.dumps(watch.peaks())
        with open(os.path.join(folder, f"{os.getpid()}.allocators"), "w") as file:
            file.write(text)

    atexit.register(report)


if __name__ == "__main__":
    _report_at_exit()
