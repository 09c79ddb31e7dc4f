"""Timing the calls of one slice. Times are in nanoseconds."""

from __future__ import annotations

import gc
from itertools import repeat
from time import monotonic_ns, perf_counter_ns

from steadybench.bench.allocators import AllocatorWatch
from steadybench.bench.cases import NoDeviceError
from steadybench.bench.cuda_driver import CUDA
from steadybench.bench.devices import FLUSH_BYTES, DeviceWithEvents, in_use
from steadybench.bench.events import Events, median

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from steadybench.bench.cases import Timed

_MOST_VALUES = 10_000
# Reading the clock costs about 1% of a call of this length, so shorter calls are timed in batches.
_SHORT_CALL = 10_000
# Their size comes from the request alone, so both sides get the same. A slice of a millisecond has
# fewer calls than this unless they are short, so sides on either side of that limit agree too.
_BATCHES = 128
_UNROLLED_FROM = 64  # calls in a batch; they then take so little that the loop itself shows
LONG_CALL = 100_000_000  # too long to be thrown away
_OTHER_CLOCK_CALLS, _OTHER_CLOCK_TIME = 9, 5_000_000  # as far as that time allows, and at least one


class Batches:
    """The time of a call in each batch, and over all of them."""

    def __init__(self, spans: list[float], sizes: list[int]) -> None:
        self.values = [span / size for span, size in zip(spans, sizes)]  # noqa: B905
        self.mean = sum(spans) / sum(sizes)
        self.median = median(self.values)


class Timer:
    """Makes a case's first call, which shows the devices that it uses, and then times slices.

    While the runner is `warming_up`, a long first call is the answer to a request for one.
    """

    def __init__(
        self,
        timed: Timed,
        inputs: Iterable[object] = (),
        look_at: Callable[[object], object] = id,
        warming_up: bool = False,
    ) -> None:
        """`look_at` is handed the first call's result, outside its time."""
        self.timed = timed
        untimed(timed.before)
        now = clock_of(timed)
        start = now()
        result = timed.call()
        self.first_call = now() - start
        self._devices = in_use(result, inputs)
        self._waits = self._chosen_waits()
        start = perf_counter_ns()
        self._settle(result)
        self.first_call += perf_counter_ns() - start if self._waits else 0
        look_at(result)
        del result
        untimed(timed.after)
        self._latest = float(self.first_call)  # which tells whether calls are short
        # Each device of the first library, since any of them may be the one that does the work.
        self._main = [one for one in self._devices if type(one) is type(self._devices[0])]
        self._gaps = self._chosen_gaps()
        if timed.clock == "device":
            self._events = Events(self._with_events(), self._gaps, self._settle, perf_counter_ns)
            self._events.keeps_ahead = timed.has_rivals
            self._events.allow_for_other_streams(timed.call)
        counts = warming_up and self.first_call > LONG_CALL and not self._gaps
        self._first = Batches([self.first_call], [1]) if counts else None

    def once(self) -> object:
        """The result of one more call."""
        untimed(self.timed.before)
        result = self.timed.call()
        self._settle(result)
        untimed(self.timed.after)
        return result

    def device_facts(self) -> dict[str, str]:
        return self._devices[0].facts() if self._devices else {}

    @property
    def uses_gpu(self) -> bool:
        return bool(self.device_facts())

    def contexts(self) -> list[str]:
        """Its NVIDIA devices, as `preload` names them."""
        return [f"{CUDA}{one.cuda_index}" for one in self._main if one.cuda_index is not None]

    def work(self) -> dict[str, float]:
        """That of one call, and the most bytes that its devices' memory can move in a second."""
        peaks = [one.peak_bandwidth() for one in self._main] if "bytes" in self.timed.work else []
        return {**self.timed.work, **({"peak_bandwidth": sum(peaks)} if any(peaks) else {})}

    def host_time(self) -> float:
        """Of a call that the device's clock times: until the host sees that it is done."""
        return median(self._awaited(self._few_calls()))

    def device_time(self) -> float:
        """Of a call that the host's clock times: its kernels' own. 0 where events cannot tell."""
        devices = [one for one in self._main if isinstance(one, DeviceWithEvents) and one.can_spin]
        if not devices:
            return 0.0
        events = Events(devices, self._gaps, self._settle, perf_counter_ns)
        return events.beyond_empty_kernel(self.timed.call, self._few_calls())

    def _few_calls(self) -> int:
        return max(min(_OTHER_CLOCK_CALLS, int(_OTHER_CLOCK_TIME / max(self._latest, 1))), 1)

    def _chosen_waits(self) -> list[Callable[[Any], object]]:
        wait = self.timed.wait
        if callable(wait):
            return [lambda _: wait()]
        if not wait:
            return []
        return [device.wait for device in self._devices]

    def _chosen_gaps(self) -> list[Callable[[], object]]:
        """What is queued on each device before each call, outside its time."""
        cold = self.timed.cold_l2
        if self.timed.clock == "device":
            return [one.shared_flusher() if cold else one.spinner() for one in self._with_events()]
        if cold and not self._devices:
            raise NoDeviceError("cold_l2 needs a GPU in use by PyTorch, CuPy or JAX")
        return [device.shared_flusher() for device in self._main] if cold else []

    def _with_events(self) -> list[DeviceWithEvents]:
        devices = [one for one in self._main if isinstance(one, DeviceWithEvents)]
        if not devices:
            raise NoDeviceError("clock='device' needs a GPU in use by PyTorch or CuPy")
        return devices

    def _settle(self, result: object = None) -> None:
        for wait in (*self._waits, *(device.wait for device in self._devices)):
            wait(result)

    def measure(self, iterations: int, singly: bool = False) -> Batches:
        """`singly` is for percentiles, of which a batch would hide the slowest calls."""
        first, self._first = self._first, None
        if first and iterations == 1:
            return first
        pauses = gc.isenabled() and not self.timed.gc
        if pauses:
            gc.disable()
        try:
            taken = self._take(min(iterations, _MOST_VALUES) if singly else iterations, singly)
        finally:
            if pauses:
                gc.enable()
        self._latest = taken.median
        return taken

    def traced(self, iterations: int) -> dict[str, object]:
        """Exactly so many calls, and what tells their work from our own flushes and waits."""
        flushes = list(zip(self._main, self._gaps)) if self.timed.cold_l2 else []  # noqa: B905
        spans, watch = [], AllocatorWatch()
        watch.restart()
        try:
            for _ in range(iterations):
                for device, flush in flushes:
                    device.wait(flush())
                self._prepare()
                start = monotonic_ns()
                result = self.timed.call()
                returned = monotonic_ns()
                self._settle(result)
                spans.append((start, returned, monotonic_ns()))
                del result
                untimed(self.timed.after)
        finally:
            watch.close()
        peaks = watch.peaks()
        own = FLUSH_BYTES * sum(isinstance(device, DeviceWithEvents) for device, _ in flushes)
        peaks["held"] -= own
        mean = sum(end - start for start, _, end in spans) / iterations
        return {"value": mean, "spans": spans, "allocators": peaks}

    def _take(self, iterations: int, singly: bool) -> Batches:
        if self.timed.clock == "device":
            return Batches(self._events.spans(self.timed.call, iterations), [1] * iterations)
        timed, call = self.timed, self.timed.call
        if self._waits or self._gaps or timed.before or timed.after:
            return Batches(self._awaited(iterations), [1] * iterations)
        short = iterations > _BATCHES and not singly and self._latest < _SHORT_CALL
        sizes = _batch_sizes(iterations, _BATCHES if short else _MOST_VALUES)
        spans = _with_arguments(timed, sizes) if timed.arguments else _batched(timed, sizes)
        if self._devices:
            self._settle(call())  # JAX waits only for a result, and this one comes last
        return Batches(spans, sizes)

    def _awaited(self, iterations: int) -> list[float]:
        """Never in batches: calls would overlap, and the time would depend on a batch's size."""
        call, waits, clock = self.timed.call, self._waits, clock_of(self.timed)
        spans: list[float] = []
        for _ in range(iterations):
            for device, gap in zip(self._main, self._gaps):  # noqa: B905
                device.wait(gap())
            self._prepare()
            start = clock()
            result = call()
            for wait in waits:
                wait(result)
            del result
            spans.append(clock() - start)
            untimed(self.timed.after)
        self._settle()
        return spans

    def _prepare(self) -> None:
        if self.timed.before:
            untimed(self.timed.before)
            self._settle()


def _batch_sizes(iterations: int, most: int) -> list[int]:
    """As even as can be, and `iterations` in all."""
    count = iterations // -(-iterations // most)
    size, larger = divmod(iterations, count)
    return [size + 1] * larger + [size] * (count - larger)


def clock_of(timed: Timed) -> Callable[[], float]:
    return timed.now or perf_counter_ns


def untimed(step: Callable[[], object] | None) -> None:
    """A profile leaves out what runs under this name."""
    if step:
        step()


def _with_arguments(timed: Timed, sizes: list[int]) -> list[float]:
    """The loop of pytest's plugins. A function around the call would add to a short one's level."""
    target, clock, (args, kwargs) = timed.target, clock_of(timed), timed.arguments or ((), {})
    spans: list[float] = []
    for size in sizes:
        calls = range(size)
        start = clock()
        for _ in calls:
            target(*args, **kwargs)
        spans.append(clock() - start)
    return spans


def _batched(timed: Timed, sizes: list[int]) -> list[float]:
    call, clock = timed.call, clock_of(timed)
    spans: list[float] = []
    for size in sizes:
        pairs = size // 2 if size >= _UNROLLED_FROM else 0
        twice, once = repeat(None, pairs), repeat(None, size - 2 * pairs)
        start = clock()
        for _ in twice:
            call()
            call()
        for _ in once:
            call()
        spans.append(clock() - start)
    return spans
