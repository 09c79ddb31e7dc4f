"""The device memory that frameworks' allocators hand out, which the driver cannot tell.

The tracing library also runs this file in Python commands, so it imports nothing of steadybench.
"""

# ruff: noqa: PTH118, PTH123
from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AllocatorWatch:
    """It imports no framework, and starts no device."""

    def __init__(self) -> None:
        self._hook: Any = None
        self._cupy_peak = 0
        pool = _cupy_pool()
        if pool:
            watch = self

            class Hook(sys.modules["cupy"].cuda.MemoryHook):  # type: ignore[misc]
                name = "steadybench"

                def malloc_postprocess(self, **facts: object) -> None:
                    watch._cupy_peak = max(watch._cupy_peak, pool.used_bytes())

            self._hook = Hook()
            self._hook.__enter__()

    def restart(self) -> None:
        """The peak becomes what is held now. JAX's stays."""
        for cuda, index in _torch_devices():
            cuda.reset_peak_memory_stats(index)
        pool = _cupy_pool()
        self._cupy_peak = pool.used_bytes() if pool else 0

    def peaks(self) -> dict[str, int]:
        """The most bytes that were `held`, and that the allocators had `reserved` for that."""
        held = reserved = 0
        for cuda, index in _torch_devices():
            held += cuda.max_memory_allocated(index)
            reserved += cuda.max_memory_reserved(index)
        pool = _cupy_pool()
        if pool and pool.total_bytes() + self._cupy_peak:
            held += self._cupy_peak or pool.total_bytes()
            reserved += pool.total_bytes()
        for facts in _jax_memory():
            held += facts.get("peak_bytes_in_use", 0)
            reserved += facts.get("peak_pool_bytes", 0)
        return {"held": held, "reserved": reserved}

    def close(self) -> None:
        if self._hook:
            self._hook.__exit__()


def jax_has_started() -> bool:
    """Asking JAX anything would start a device, and nothing public says whether one is."""
    return bool(getattr(sys.modules.get("jax._src.xla_bridge"), "backends_are_initialized", bool)())


def _torch_devices() -> list[tuple[Any, int]]:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return []
    return [(cuda, index) for index in range(cuda.device_count()) if cuda.memory_reserved(index)]


def _cupy_pool() -> Any:
    return getattr(sys.modules.get("cupy"), "get_default_memory_pool", lambda: None)()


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
