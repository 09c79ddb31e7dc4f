"""What CUDA's driver offers beyond the libraries."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CUDA = "cuda:"  # before a device's index, in a name to preload
_MEMORY_KILOHERTZ, _BUS_BITS = 36, 37  # of CUdevice_attribute


class AllStreams:
    """Events that cover every stream of a device. They need CUDA 12.5."""

    def __init__(self, driver: Any, context: Any) -> None:
        self._driver, self._context = driver, context

    def wait_for(self, event: int) -> None:
        """What is queued from now on, on any stream, begins after that recorded event."""
        _checked(self._driver.cuCtxWaitEvent(self._context, event))

    def record(self, event: int) -> None:
        """The event happens when all that has been queued on any stream is done."""
        _checked(self._driver.cuCtxRecordEvent(self._context, event))


def all_streams(index: int) -> AllStreams | None:
    """None if the driver cannot."""
    import ctypes

    driver, device = _driver_and_device(index)
    if not hasattr(driver, "cuCtxWaitEvent"):
        return None
    for function in (driver.cuCtxWaitEvent, driver.cuCtxRecordEvent):
        function.argtypes = [ctypes.c_void_p, ctypes.c_void_p]
    context = ctypes.c_void_p()
    failed = driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    return None if failed else AllStreams(driver, context)


def start(index: int) -> None:
    """Makes the context that a library would make, in 0.4 s. No library takes it for its own."""
    import ctypes

    try:
        ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        return
    driver, device = _driver_and_device(index)
    if driver:
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), device)


def peak_bandwidth(index: int) -> int:
    """Bytes a second, at two transfers a cycle; 0 if the driver does not tell."""
    import ctypes

    driver, device = _driver_and_device(index)
    kilohertz, bits = ctypes.c_int(), ctypes.c_int()
    if hasattr(driver, "cuDeviceGetAttribute"):
        driver.cuDeviceGetAttribute(ctypes.byref(kilohertz), _MEMORY_KILOHERTZ, device)
        driver.cuDeviceGetAttribute(ctypes.byref(bits), _BUS_BITS, device)
    return 2 * 1000 * kilohertz.value * bits.value // 8


def _driver_and_device(index: int) -> tuple[Any, Any]:
    """The driver is None if there is none, or no such device."""
    import ctypes

    device = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
        return None if driver.cuDeviceGet(ctypes.byref(device), index) else driver, device
    except (OSError, AttributeError):
        return None, device


def _checked(status: int) -> None:
    if status:
        raise RuntimeError(f"CUDA error {status} in recording an event for all streams")
