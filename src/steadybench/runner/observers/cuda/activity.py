"""What the device did, as named amounts, from the records of a launch's processes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steadybench.model.amounts import (
    BYTES,
    DEVICE_MEMORY,
    DEVICE_METRICS,
    DEVICE_TIME,
    NANOSECONDS,
    NANOSECONDS_EACH,
    Amounts,
    Item,
)
from steadybench.runner.observers.cuda.trace_files import (
    ALLOCATION,
    CALL,
    COPY,
    EXIT,
    FILL,
    KERNEL,
    RECORD,
    RELEASE,
    ProcessTrace,
    Records,
)
from steadybench.runner.observers.names import kernel_name
from steadybench.runner.serving.answers import Allocators, Span

Times = NDArray[np.int64]

ALL_TIME = ((0, 2**62, 2**62),)
_OUTSIDE_ALLOCATORS = Item("memory", "device, outside the framework's allocator", BYTES)
_TO_DEVICE, _TO_HOST, _WITHIN = "host to device", "device to host", "device to device"
_DIRECTIONS = {1: _TO_DEVICE, 2: _TO_HOST, 3: _TO_DEVICE, 4: _TO_HOST}
_DIRECTIONS |= {9: "host to host", 10: "between devices"}
_CROSSING = (1, 2, 3, 4, 10)
_PAGEABLE = 1
# A copy of pageable memory lasts while the host stages it, which is several times as long as the
# device works on it, and far less steady. It keeps the device busy for at most what PCIe 4 needs.
_LINK_BYTES_A_NANOSECOND, _LINK_LATENCY = 32, 10_000
_VERSION = re.compile(r"(?:_v\d+|_pt[sd][sz])+$")
_SYNCHRONIZES = re.compile(r"Synchronize")
_BLOCKING_COPY = re.compile(r"Memcpy(?!.*Async)(?!.*Node)")
# Their kernels and copies stand for these.
_SUBMITS = re.compile(r"Launch(?:Cooperative)?Kernel|Memcpy|Memset|CallConfiguration|^$")


class Stretch(NamedTuple):
    """The part of a trace that counts: the work that was submitted within `spans`."""

    spans: Sequence[Span] = ALL_TIME
    iterations: int = 1
    allocators: Allocators = Allocators()


def amounts_in(traces: Sequence[ProcessTrace], stretch: Stretch) -> Amounts:
    """For one iteration. No trace at all gives zeros."""
    sums = defaultdict(float, dict.fromkeys(DEVICE_METRICS.values(), 0.0))
    all_work = [np.empty(0, RECORD)]
    for trace in traces:
        work, calls = _within(trace.records, np.array(stretch.spans, np.int64))
        all_work.append(work)
        for item, amount in (*_of_work(work, trace.names), *_of_calls(calls, work, trace.names)):
            sums[item] += amount
    sums[DEVICE_TIME] = _busy_time(np.concatenate(all_work))
    amounts = {item: total / stretch.iterations for item, total in sums.items()}
    peak = _peak_memory(traces, stretch.spans[0][0], stretch.spans[-1][-1])
    held, reserved = stretch.allocators.held, stretch.allocators.reserved
    if reserved:
        return amounts | {DEVICE_MEMORY: held, _OUTSIDE_ALLOCATORS: max(peak - reserved, 0)}
    return amounts | {DEVICE_MEMORY: max(peak + min(held, 0), 0)}  # less what our flushes hold


def of_single_runs(amounts: Amounts) -> Amounts:
    """What does not depend on how often the work was repeated: the time of a kernel's one run."""
    kernels = [item for item in amounts if item.kind == "kernel" and item.unit == NANOSECONDS]
    return {item: amount for item, amount in amounts.items() if item.kind == "memory"} | {
        Item("total", "kernels", "kernels"): len(kernels),
        **{
            item._replace(unit=NANOSECONDS_EACH): amounts[item]
            / amounts[item._replace(unit="launches")]
            for item in kernels
        },
    }


def _within(records: Records, spans: Times) -> tuple[Records, Records]:
    """The work and the calls. Work is placed by the call that submitted it, however late it ran."""
    calls, work = records[records["kind"] == CALL], records[records["kind"] <= FILL]
    calls = calls[np.lexsort((calls["start"], calls["correlation"]))]
    # A runtime's call makes the driver's under the same number, and only the outer one counts.
    calls = calls[np.unique(calls["correlation"], return_index=True)[1]]
    submitted = work["start"]
    if len(calls):
        near = calls[np.searchsorted(calls["correlation"], work["correlation"]) % len(calls)]
        submitted = np.where(near["correlation"] == work["correlation"], near["start"], submitted)
    is_own_work = _are_between(submitted, spans[:, 0], spans[:, 2])
    return work[is_own_work], calls[_are_between(calls["start"], spans[:, 0], spans[:, 1])]


def _are_between(times: Times, starts: Times, ends: Times) -> NDArray[np.bool_]:
    latest = np.searchsorted(starts, times, side="right") - 1
    inside: NDArray[np.bool_] = (latest >= 0) & (times < ends[latest])
    return inside


def _of_work(work: Records, names: Sequence[str]) -> Iterator[tuple[Item, float]]:
    for kind in (KERNEL, COPY, FILL):
        own = work[work["kind"] == kind]
        numbers, places, counts = np.unique(own["name"], return_inverse=True, return_counts=True)
        times = np.bincount(places, own["end"] - own["start"])
        sizes = np.bincount(places, own["bytes"])
        columns = (column.tolist() for column in (numbers, counts, times, sizes))
        for number, count, time, size in zip(*columns, strict=True):
            if kind == KERNEL:
                name = kernel_name(names[number])
                yield Item("kernel", name, NANOSECONDS), time
                yield Item("kernel", name, "launches"), count
                yield DEVICE_METRICS["launches"], count
                continue
            name = "memset" if kind == FILL else _copy_name(number)
            yield Item("copy", name, NANOSECONDS), time
            yield Item("copy", name, "copies"), count
            yield Item("copy", name, BYTES), size
            yield DEVICE_METRICS["copied"], size * (kind == COPY and number & 0xFF in _CROSSING)


def _copy_name(number: int) -> str:
    is_pageable = bool(_are_pageable(np.array(number)))
    return _DIRECTIONS.get(number & 0xFF, _WITHIN) + ", pageable" * is_pageable


def _are_pageable(numbers: NDArray[np.uint32]) -> NDArray[np.bool_]:
    either: NDArray[np.bool_] = (numbers >> 8 & 0xFF == _PAGEABLE) | (numbers >> 16 == _PAGEABLE)
    return either


def _of_calls(calls: Records, work: Records, names: Sequence[str]) -> Iterator[tuple[Item, float]]:
    """A copy within a device returns at once, even where its call is not named asynchronous."""
    crossing = work[(work["kind"] == COPY) & np.isin(work["name"] & 0xFF, _CROSSING)]
    has_crossed = np.isin(calls["correlation"], crossing["correlation"])
    for number, count in zip(*np.unique(calls["name"], return_counts=True), strict=True):
        name = _VERSION.sub("", names[number])
        waits = int(count) if _SYNCHRONIZES.search(name) else 0
        if _BLOCKING_COPY.search(name):
            waits = int(has_crossed[calls["name"] == number].sum())
        if waits:
            yield Item("call", name, "waits"), waits
            yield DEVICE_METRICS["waits"], waits
        elif not _SUBMITS.search(name):
            yield Item("call", name, "calls"), int(count)


def _busy_time(work: Records) -> float:
    """What runs on several streams of a device at once counts once. Devices add up."""
    is_staged, total = (work["kind"] == COPY) & _are_pageable(work["name"]), 0
    on_link = _LINK_LATENCY + work["bytes"] // _LINK_BYTES_A_NANOSECOND
    work["start"][is_staged] = np.maximum(work["start"], work["end"] - on_link)[is_staged]
    for device in np.unique(work["place"]):
        own = work[work["place"] == device]
        own = own[np.argsort(own["start"])]
        ends = np.maximum.accumulate(own["end"])
        starts = np.maximum(own["start"], np.concatenate([[0], ends[:-1]]))
        total += int((ends - starts).sum())
    return total


def _peak_memory(traces: Sequence[ProcessTrace], start: int, end: int) -> int:
    """Of all processes together. What one never frees is gone when it exits."""
    steps: list[tuple[int, int]] = []
    for records, _ in traces:
        own = records[np.isin(records["kind"], (ALLOCATION, RELEASE))]
        own, held = own[np.argsort(own["start"], kind="stable")], dict[int, int]()
        for kind, time, address, size in own[["kind", "start", "end", "bytes"]].tolist():
            before = held.pop(address, 0)
            if kind == ALLOCATION:
                held[address] = size
            steps.append((time, held.get(address, 0) - before))
        steps.append((int(records[records["kind"] == EXIT]["start"][0]), -sum(held.values())))
    level = peak = 0
    for time, step in sorted(steps, key=lambda step: step[0]):
        if time > end:
            break
        level += step
        peak = max(peak, level) if time > start else level
    return peak
