"""Timing the calls of one slice. Times are in nanoseconds."""

from __future__ import annotations

import gc
from itertools import repeat
from time import perf_counter_ns
from types import CoroutineType, GeneratorType

from steadybench.bench.devices import LibraryWithEvents, in_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from steadybench.bench.cases import Timed

_MOST_VALUES = 10_000
# Reading the clock costs about 1% of a call of this length, so shorter calls are timed in batches.
_SHORT_CALL = 10_000
_TRIAL_CALLS = 3  # which tell whether calls are short
# Their size comes from the request alone, so both sides get the same. A slice of a millisecond has
# fewer calls than this unless they are short, so sides on either side of that limit agree too.
_BATCHES = 128
_UNROLLED_FROM = 64  # calls in a batch; they then take so little that the loop itself shows
_LONG_CALL = 100_000_000  # too long to be thrown away
_LEAD_IN = 3  # gaps queued ahead of a slice, since a process that was frozen starts slowly


class Batches:
    """The time of a call in each batch, and over all of them."""

    def __init__(self, spans: list[float], sizes: list[int]) -> None:
        self.values = [span / size for span, size in zip(spans, sizes)]  # noqa: B905
        self.mean = sum(spans) / sum(sizes)
        ordered = sorted(self.values)
        self.median = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


class Timer:
    """Makes a case's first call, which shows the devices that it uses, and then times slices.

    While the runner is `warming_up`, a long first call is the answer to a request for one.
    """

    def __init__(self, timed: Timed, warming_up: bool) -> None:
        self._timed = timed
        start = perf_counter_ns()
        result = timed.call()
        if isinstance(result, (CoroutineType, GeneratorType)):
            result.close()
            raise TypeError(
                f"the timed call only makes a {type(result).__name__}, which nothing runs; "
                "wrap it in list() or asyncio.run()"
            )
        self._devices = in_use(result)
        self._waits = self._chosen_waits()
        self._settle(result)
        span = perf_counter_ns() - start
        self._gap = self._chosen_gap()
        counts = warming_up and span > _LONG_CALL and not self._gap
        self._first = Batches([span], [1]) if counts else None

    def _chosen_waits(self) -> list[Callable[[Any], object]]:
        wait = self._timed.wait
        if callable(wait):
            return [lambda _: wait()]
        if not wait:
            return []
        return [device.wait for device in self._devices]

    def _chosen_gap(self) -> Callable[[], object] | None:
        """What is queued before each call, outside its time."""
        if self._timed.clock == "device":
            device = self._device_with_events()
            return device.flusher() if self._timed.cold_l2 else device.spinner()
        if self._timed.cold_l2 and not self._devices:
            raise ValueError("cold_l2 needs a GPU in use by PyTorch, CuPy or JAX")
        return self._devices[0].flusher() if self._timed.cold_l2 else None

    def _device_with_events(self) -> LibraryWithEvents:
        if self._devices and isinstance(self._devices[0], LibraryWithEvents):
            return self._devices[0]
        raise ValueError("clock='device' needs a GPU in use by PyTorch or CuPy")

    def _settle(self, result: object = None) -> None:
        for wait in (*self._waits, *(device.wait for device in self._devices)):
            wait(result)

    def measure(self, iterations: int, singly: bool = False) -> Batches:
        """`singly` is for percentiles, of which a batch would hide the slowest calls."""
        first, self._first = self._first, None
        if first and iterations == 1:
            return first
        collecting = gc.isenabled()
        gc.disable()  # as timeit does: a collection costs by what is alive, not by the call
        try:
            return self._take(min(iterations, _MOST_VALUES) if singly else iterations, singly)
        finally:
            if collecting:
                gc.enable()

    def _take(self, iterations: int, singly: bool) -> Batches:
        if self._timed.clock == "device":
            return Batches(self._by_events(iterations), [1] * iterations)
        if self._waits or self._gap:
            return Batches(self._awaited(iterations), [1] * iterations)
        call = self._timed.call
        may_batch = iterations > _BATCHES and not singly
        short = may_batch and min(_batched(call, [1] * _TRIAL_CALLS)) < _SHORT_CALL
        sizes = _batch_sizes(iterations, _BATCHES if short else _MOST_VALUES)
        spans = _batched(call, sizes)
        if self._devices:
            self._settle(call())  # JAX waits only for a result, and this one comes last
        return Batches(spans, sizes)

    def _awaited(self, iterations: int) -> list[float]:
        """Never in batches: calls would overlap, and the time would depend on a batch's size."""
        call, waits, clock = self._timed.call, self._waits, perf_counter_ns
        spans: list[float] = []
        for _ in range(iterations):
            if self._gap:
                self._devices[0].wait(self._gap())
            start = clock()
            result = call()
            for wait in waits:
                wait(result)
            del result
            spans.append(clock() - start)
        self._settle()
        return spans

    def _by_events(self, iterations: int) -> list[float]:
        """The device is kept behind the host, so that it never waits between a call's events."""
        assert self._gap
        device, call, gap = self._device_with_events(), self._timed.call, self._gap
        events = [(device.event(), device.event()) for _ in range(iterations)]
        for _ in range(_LEAD_IN):
            gap()
        for start, end in events:
            gap()
            start.record()
            call()
            end.record()
        self._settle()
        return [device.milliseconds(start, end) * 1e6 for start, end in events]


def _batch_sizes(iterations: int, most: int) -> list[int]:
    """As even as can be, and `iterations` in all."""
    count = iterations // -(-iterations // most)
    size, larger = divmod(iterations, count)
    return [size + 1] * larger + [size] * (count - larger)


def _batched(call: Callable[[], object], sizes: list[int]) -> list[float]:
    clock = perf_counter_ns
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
