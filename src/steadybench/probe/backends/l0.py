"""Level Zero through its loader. A queue is an immediate command list."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

from steadybench.probe.backends import l0_api as api
from steadybench.probe.backends.l0_api import Driver, Loader, structure
from steadybench.probe.backends.queries import string
from steadybench.probe.device import KERNELS, Buffer, Candidate, Graph, Kernel, OpenDevice, Queue
from steadybench.probe.errors import CallError, NoDeviceError, UnsupportedError
from steadybench.probe.native import Call, Calls, NativeFunction, Slot, text, words
from steadybench.probe.tape import now

GPU_ONLY, GPU, COMPUTE, SPIR_V = 1, 1, 1, 0
QUEUE_IN_ORDER, ASYNCHRONOUS, LIST_IN_ORDER = 2, 2, 8
POOL_HOST_VISIBLE, COUNTER_IMMEDIATE_AND_HOST_VISIBLE, SCOPE_DEVICE, SCOPE_HOST = 1, 5, 2, 4
RECORD_REPLAY, EXPERIMENTAL_RECORD_REPLAY = (
    f"ZE_{stage}_record_replay_graph" for stage in ("extension", "experimental")
)
_POOLED_EVENTS = 16  # the most that a case has at once
_REMEDY = "install Level Zero's loader and Intel's GPU driver, or name a build with --driver"


def devices() -> list[Candidate]:
    try:
        ze = Loader()
        now(ze.zeInit(GPU_ONLY))
    except OSError as error:
        raise NoDeviceError(str(error), _REMEDY) from None
    except CallError as error:
        raise NoDeviceError(_why_no_driver() or str(error), _REMEDY) from None
    drivers = [Driver(ze, handle) for handle in api.handles(ze.zeDriverGet)]
    found = [_found(d, one) for d in drivers for one in api.handles(ze.zeDeviceGet, d.handle)]
    if not found:
        raise NoDeviceError("no Level Zero driver has a device", _REMEDY)
    return found


def _why_no_driver() -> str:
    """The loader passes over a driver that it cannot load without a word."""
    try:
        ctypes.CDLL(os.environ.get("ZE_ENABLE_ALT_DRIVERS", "libze_intel_gpu.so.1").split(",")[0])
    except OSError as error:
        return str(error)
    return ""


def _properties(chained: api.Structure) -> api.Structure:
    return structure(api.DEVICE_PROPERTIES, "352x", chained=chained)


def _found(driver: Driver, device: int) -> Candidate:
    ze, ip_version = driver.ze, structure(api.IP_VERSION, "4x")
    now(ze.zeDeviceGetProperties(device, told := _properties(ip_version)))
    kind, name = api.fields(told, "I92x256s")
    address = ""
    with suppress(CallError, UnsupportedError):
        now(ze.zeDevicePciGetPropertiesExt(device, bus := structure(api.PCI_PROPERTIES, "32x")))
        address = "{:04x}:{:02x}:{:02x}.{:x}".format(*api.fields(bus, "4I"))
    return Candidate(
        partial(LevelZero, driver, device),
        name=string(name),
        is_gpu=kind == GPU,
        driver=driver.version,
        platform="Level Zero",
        address=address,
        library=ze.file_with("zeInit"),
        ip_version=api.fields(ip_version, "I")[0],
    )


class LevelZero(OpenDevice):
    def __init__(self, driver: Driver, device: int) -> None:
        super().__init__()
        self.ze, self.driver, self.device, self.context = driver.ze, driver, device, Slot()
        self._lasting: dict[Slot, Calls] = {}  # events that are reset, and not made anew
        self._pool, self._pooled = Slot(), 0  # and how many of its places are taken
        description = structure(api.CONTEXT_DESC, "I", 0)
        now(self.ze.zeContextCreate(driver.handle, description, self.context.cell))

    def end_case(self) -> None:
        super().end_case()
        self._lasting, self._pooled = {}, 0

    def abilities(self) -> dict[str, bool]:
        return {"executes": self.executes, "makes_resident": self._makes_resident()}

    def _makes_resident(self) -> bool:
        memory = self.buffer(1).handle
        with suppress(CallError):
            now(self.ze.zeContextMakeMemoryResident(self.context, self.device, memory, 1))
            return True
        return False

    @cached_property
    def executes(self) -> bool:
        """False where the driver runs its host side alone, and so never signals an event."""
        queue, event = self.queue(in_order=False), Slot()
        signal = self.ze.zeCommandListAppendSignalEvent(queue.handle, event)
        now(self._create_event(queue, event), signal, *self.wait(queue))
        self.at_end(*self.release_event(event))
        try:
            now(self.ze.zeEventQueryStatus(event))
        except CallError as error:
            if str(error).endswith(api.NOT_READY):
                return False
            raise
        return True

    def cache_size(self) -> int:
        ask = self.ze.zeDeviceGetCacheProperties
        caches = api.listed_fields(ask, self.device, api.CACHE_PROPERTIES, "IQ")
        return max((size for _, size in caches), default=0)

    @cached_property
    def compute_group(self) -> int:
        ask = self.ze.zeDeviceGetCommandQueueGroupProperties
        groups = api.listed_fields(ask, self.device, api.QUEUE_GROUP_PROPERTIES, "IQI")
        return next((number for number, (flags, *_) in enumerate(groups) if flags & COMPUTE), 0)

    def queue(self, in_order: bool = True) -> Queue:
        ze, queue, flags = self.ze, Queue(in_order), QUEUE_IN_ORDER * in_order
        wanted = structure(api.QUEUE_DESC, "5I", self.compute_group, 0, flags, ASYNCHRONOUS, 0)
        now(ze.zeCommandListCreateImmediate(self.context, self.device, wanted, queue.handle.cell))
        self.at_end(ze.zeCommandListDestroy(queue.handle))
        return queue

    def wait(self, queue: Queue) -> Calls:
        return [self.ze.zeCommandListHostSynchronize(queue.handle, api.FOREVER)]

    def _create_event(self, queue: Queue, event: Slot) -> Call:
        """As in Compute Benchmarks and Unified Runtime: counter-based in order, else pooled."""
        if queue.in_order:
            create, kind = self._counter_events
            flags = COUNTER_IMMEDIATE_AND_HOST_VISIBLE, SCOPE_DEVICE, SCOPE_HOST
            return create(self.context, self.device, structure(kind, "3I", *flags), event.cell)
        pool = self._pool
        if not self._pooled:
            wanted = structure(api.EVENT_POOL_DESC, "2I", POOL_HOST_VISIBLE, _POOLED_EVENTS)
            now(self.ze.zeEventPoolCreate(self.context, wanted, 1, words(self.device), pool.cell))
            self.at_end(self.ze.zeEventPoolDestroy(pool))
        wanted = structure(api.EVENT_DESC, "3I", self._pooled, SCOPE_DEVICE, SCOPE_HOST)
        self._pooled += 1
        return self.ze.zeEventCreate(pool, wanted, event.cell)

    @cached_property
    def _counter_events(self) -> tuple[NativeFunction, int]:
        """The function that makes one, and its description's type. It was Intel's own till 1.15."""
        if self.ze.has("zeEventCounterBasedCreate") and self.driver.api_version >= (1, 15):
            return self.ze.zeEventCounterBasedCreate, api.COUNTER_EVENT_DESC
        create = self.driver.function("zexCounterBasedEventCreate2")
        return create, api.EXPERIMENTAL_COUNTER_EVENT_DESC

    def make_lasting(self, queue: Queue, event: Slot | None) -> None:
        """A graph's event is made once, outside the time, as in Compute Benchmarks."""
        if event:
            now(self._create_event(queue, event))
            self.at_end(*self.release_event(event))
            self._lasting[event] = [] if queue.in_order else [self.ze.zeEventHostReset(event)]

    def release_event(self, event: Slot) -> Calls:
        return self._lasting.get(event, [self.ze.zeEventDestroy(event)])

    def allocate(self, buffer: Buffer) -> Calls:
        wanted = structure(api.DEVICE_MEMORY_DESC, "2I", 0, 0), buffer.size, 0
        return [self.ze.zeMemAllocDevice(self.context, *wanted, self.device, buffer.handle.cell)]

    def free(self, buffer: Buffer) -> Calls:
        return [self.ze.zeMemFree(self.context, buffer.handle)]

    def host_buffer(self, size: int) -> Buffer:
        buffer, wanted = Buffer(Slot(), size, on_host=True), structure(api.HOST_MEMORY_DESC, "I", 0)
        now(self.ze.zeMemAllocHost(self.context, wanted, size, 0, buffer.handle.cell))
        self.at_end(*self.free(buffer))
        return buffer

    def copy(self, queue: Queue, target: Buffer, source: Buffer) -> Calls:
        span = target.handle, source.handle, source.size
        return [self.ze.zeCommandListAppendMemoryCopy(queue.handle, *span, None, 0, None)]

    def source(self) -> bytes:
        return (KERNELS / "kernels.spv").read_bytes()

    def build(self, program: Slot, source: "ctypes.Array[ctypes.c_char]") -> Calls:
        wanted = structure(api.MODULE_DESC, "I4Q", SPIR_V, len(source) - 1, source, 0, 0)
        return [self.ze.zeModuleCreate(self.context, self.device, wanted, program.cell, None)]

    def release_program(self, program: Slot) -> Calls:
        return [self.ze.zeModuleDestroy(program)]

    def find_kernel(self, kernel: Kernel, program: Slot, name: str) -> None:
        ze, wanted = self.ze, structure(api.KERNEL_DESC, "IQ", 0, text(name))
        now(ze.zeKernelCreate(program, wanted, kernel.handle.cell))
        self.at_end(ze.zeKernelDestroy(kernel.handle))
        now(ze.zeKernelSetGroupSize(kernel.handle, kernel.group, 1, 1))
        for index, argument in enumerate(kernel.arguments):
            value = argument.handle.cell if isinstance(argument, Buffer) else argument
            now(ze.zeKernelSetArgumentValue(kernel.handle, index, ctypes.sizeof(value), value))

    def append(self, commands: Slot, kernel: Kernel, event: Slot | None = None) -> Call:
        groups = (ctypes.c_uint32 * 3)(kernel.items // kernel.group, 1, 1)
        append = self.ze.zeCommandListAppendLaunchKernel
        return append(commands, kernel.handle, groups, event, 0, None)

    def launch(self, queue: Queue, kernel: Kernel, event: Slot | None = None) -> Calls:
        create = [self._create_event(queue, event)] if event else []
        return [*create, self.append(queue.handle, kernel, event)]

    def empty_graph(self, queue: Queue, native: bool | None = None) -> Graph:
        return RecordedGraph(self, queue) if native else ListGraph(self, queue)

    def can_replay(self, kind: int) -> bool:
        """A driver lists the extension even for a GPU that it would crash, such as PVC."""
        graphs = structure(kind, "4x")
        now(self.ze.zeDeviceGetProperties(self.device, _properties(graphs)))
        return bool(api.fields(graphs, "I")[0]) or not self.executes


class ListGraph(Graph):
    """A regular command list, which is appended to the immediate one."""

    def __init__(self, device: LevelZero, queue: Queue) -> None:
        super().__init__(queue)
        self._device, self._ze = device, device.ze

    def record(self, kernels: Sequence[Kernel]) -> Calls:
        device, flags = self._device, LIST_IN_ORDER * self.queue.in_order
        wanted = structure(api.LIST_DESC, "2I", device.compute_group, flags)
        return [
            self._ze.zeCommandListCreate(
                device.context, device.device, wanted, self.recording.cell
            ),
            *(device.append(self.recording, kernel) for kernel in kernels),
        ]

    def finalize(self) -> Calls:
        return [self._ze.zeCommandListClose(self.recording)]

    def submit(self, event: Slot | None = None) -> Calls:
        append = self._ze.zeCommandListImmediateAppendCommandListsExp
        self._device.make_lasting(self.queue, event)
        return [append(self.queue.handle, 1, self.recording.cell, event, 0, None)]

    def release(self) -> Calls:
        return [self._ze.zeCommandListDestroy(self.recording)]


class RecordedGraph(Graph):
    """The record-and-replay extension. Its experimental form puts results before `pNext`."""

    def __init__(self, device: LevelZero, queue: Queue) -> None:
        super().__init__(queue)
        self._device, offered = device, device.driver.extensions
        self._is_standard = RECORD_REPLAY in offered and device.ze.has("zeGraphCreateExt")
        if not (self._is_standard or EXPERIMENTAL_RECORD_REPLAY in offered):
            raise UnsupportedError(RECORD_REPLAY)
        kind = (
            api.GRAPH_PROPERTIES if RECORD_REPLAY in offered else api.EXPERIMENTAL_GRAPH_PROPERTIES
        )
        if not device.can_replay(kind):
            raise UnsupportedError(f"{RECORD_REPLAY} on this GPU")

    def _function(self, name: str, experimental: str = "") -> NativeFunction:
        if self._is_standard:
            function: NativeFunction = getattr(self._device.ze, f"ze{name}Ext")
            return function
        return self._device.driver.function(f"ze{experimental or name}Exp")

    def _into(self, slot: Slot) -> tuple[object, ...]:
        return (None, slot.cell) if self._is_standard else (slot.cell, None)

    def record(self, kernels: Sequence[Kernel]) -> Calls:
        device, graph = self._device, self.recording
        captured = device.queue(self.queue.in_order).handle
        return [
            self._function("GraphCreate")(device.context, *self._into(graph)),
            self._function("CommandListBeginCaptureIntoGraph")(captured, graph, None),
            *(device.append(captured, kernel) for kernel in kernels),
            self._function("CommandListEndGraphCapture")(captured, *self._into(graph)),
        ]

    def finalize(self) -> Calls:
        instantiate = self._function("GraphInstantiate", "CommandListInstantiateGraph")
        return [instantiate(self.recording, *self._into(self.executable))]

    def submit(self, event: Slot | None = None) -> Calls:
        append = self._function("CommandListAppendGraph")
        self._device.make_lasting(self.queue, event)
        return [append(self.queue.handle, self.executable, None, event, 0, None)]

    def release(self) -> Calls:
        return [
            self._function("ExecutableGraphDestroy")(self.executable),
            self._function("GraphDestroy")(self.recording),
        ]
