"""The timer, on a scripted clock and scripted GPU libraries."""

import contextlib
import gc
import itertools
import sys
from types import SimpleNamespace

import pytest

from steadybench import bench
from steadybench.bench import devices, timing
from steadybench.bench.cases import UnfairError


class Machine:
    """A host, and a device that works through its queue on its own."""

    def __init__(self):
        self.now = self.device_free = self.calls = 0
        self.cache_is_warm = False

    def work(self, nanoseconds):
        self.calls += 1
        self.now += nanoseconds

    def queue(self, nanoseconds):
        self.work(5_000)
        self.device_free = max(self.now, self.device_free) + nanoseconds

    def kernel(self):
        self.queue(20_000 if self.cache_is_warm else 30_000)
        self.cache_is_warm = True

    def flush(self, *_):
        self.queue(80_000)
        self.cache_is_warm = False

    def spin(self, *_):
        self.queue(100_000)

    def wait(self, *_):
        self.now = max(self.now, self.device_free)

    def event(self, **_):
        def elapsed_time(end):
            assert self.now >= end.at, "the event has not happened yet"
            return (end.at - event.at) / 1e6

        event = SimpleNamespace(elapsed_time=elapsed_time)
        event.record = lambda *_: setattr(event, "at", max(self.now, self.device_free))
        return event

    def torch(self):
        cuda = SimpleNamespace(
            is_initialized=lambda: self.calls > 0,
            device_count=lambda: 1,
            current_device=lambda: 0,
            memory_reserved=lambda index: 1,
            device=lambda index: contextlib.nullcontext(),
            current_stream=lambda index: None,
            synchronize=self.wait,
            Event=self.event,
            _sleep=self.spin,
        )
        words = SimpleNamespace(zero_=self.flush)
        return SimpleNamespace(
            cuda=cuda, version=SimpleNamespace(cuda=None), int32=None, empty=lambda *_, **__: words
        )

    def cupy(self):
        device = contextlib.nullcontext()
        device.id, device.synchronize = 0, self.wait
        cuda = SimpleNamespace(
            Device=lambda index: device,
            runtime=SimpleNamespace(is_hip=False, getDevice=lambda: 0),
            driver=SimpleNamespace(ctxGetCurrent=lambda: self.calls),
            Event=self.event,
            get_elapsed_time=lambda start, end: start.elapsed_time(end),
        )
        words = SimpleNamespace(fill=self.flush)
        return SimpleNamespace(
            cuda=cuda, ndarray=bytes, empty=lambda *_, **__: words, RawKernel=lambda *_: self.spin
        )


@pytest.fixture
def machine(monkeypatch):
    made = Machine()
    monkeypatch.setattr(timing, "perf_counter_ns", lambda: made.now)
    monkeypatch.setattr(devices, "all_streams", lambda index: None)
    return made


def measure(call, iterations, **options):
    return timing.Timer(bench.timed(call, **options), warming_up=True).measure(iterations)


@pytest.mark.parametrize(
    ("call_time", "iterations", "values"),
    [
        (100, 1, 1),
        (100, 8192, 128),
        (150, 8192, 128),
        (100, 8321, 126),
        (9_000, 128, 128),
        (11_000, 128, 128),
        (11_000, 5000, 5000),
        (11_000, 20_000, 10_000),
    ],
)
def test_only_short_calls_are_batched(machine, call_time, iterations, values):
    taken = measure(lambda: machine.work(call_time), iterations)
    assert taken.values == [call_time] * values
    assert taken.median == taken.mean == call_time
    assert machine.calls == iterations + 1


@pytest.mark.parametrize("call_time", [100, 20_000])
def test_a_stall_in_one_call_of_fifty_shows_in_the_mean(machine, call_time):
    times = itertools.cycle([call_time] * 49 + [call_time * 101])
    taken = measure(lambda: machine.work(next(times)), 1000)
    assert (taken.median, taken.mean) == (call_time, 3 * call_time)


@pytest.mark.parametrize(("iterations", "values"), [(1000, 1000), (2**20, 10_000)])
def test_a_short_calls_stall_shows_whole_in_single_values(machine, iterations, values):
    times = itertools.cycle([100] * 49 + [10_100])
    timer = timing.Timer(bench.timed(lambda: machine.work(next(times))), warming_up=True)
    taken = timer.measure(iterations, singly=True)
    assert (len(taken.values), taken.values.count(10_100)) == (values, values // 50)


@pytest.mark.parametrize(("warming_up", "calls"), [(True, 1), (False, 2)])
def test_a_long_first_call_is_used_only_for_the_warm_up(machine, warming_up, calls):
    timer = timing.Timer(bench.timed(lambda: machine.work(10**9)), warming_up=warming_up)
    assert (timer.measure(1).median, machine.calls) == (10**9, calls)


def test_a_paused_collector_is_on_again_between_slices():
    seen = []
    measure(lambda: seen.append(gc.isenabled()), 2, gc=False)
    assert (seen[1:], gc.isenabled()) == ([False, False], True)


@pytest.mark.parametrize("library", ["torch", "cupy"])
@pytest.mark.parametrize(
    ("options", "time"),
    [
        ({}, 25_000),
        ({"cold_l2": True}, 35_000),
        ({"clock": "device"}, 20_000),
        ({"clock": "device", "cold_l2": True}, 30_000),
        ({"wait": False}, 5_000),
    ],
)
def test_a_kernel_is_timed_as_asked_and_the_device_left_idle(
    machine, monkeypatch, library, options, time
):
    monkeypatch.setitem(sys.modules, library, getattr(machine, library)())
    assert measure(machine.kernel, 4, **options).values == pytest.approx([time] * 4)
    assert machine.now >= machine.device_free


def test_an_implementations_slow_launch_stays_out_of_the_devices_time(machine, monkeypatch):
    def call():
        machine.work(130_000)
        machine.kernel()

    monkeypatch.setitem(sys.modules, "torch", torch := machine.torch())
    torch.cuda._sleep = lambda cycles: machine.queue(cycles / 2)
    options = {"clock": "device", "cold_l2": True}
    timer = timing.Timer(bench.versus({"a": call, "b": call}, **options).timed["a"])
    timer.measure(20)
    assert timer.measure(20).median == pytest.approx(30_000)
    assert measure(call, 20, **options).median > 50_000


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_library_that_has_started_no_device_is_left_alone(machine, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, getattr(machine, library)())
    machine.device_free = 10**9
    measure(int, 4)
    assert machine.now == 0


def test_jax_waits_for_the_arrays_that_the_call_returns(machine, monkeypatch):
    leaves = SimpleNamespace(tree_leaves=list)
    jax = SimpleNamespace(Array=bytes, tree_util=leaves, block_until_ready=machine.wait)
    monkeypatch.setitem(sys.modules, "jax", jax)
    assert measure(lambda: [machine.kernel(), b"array"], 3).values == [25_000] * 3
    with pytest.raises(ValueError, match="PyTorch or CuPy"):
        measure(lambda: [b"array"], 1, clock="device")


def test_jax_waits_for_all_its_arrays_where_the_call_returns_none(machine, monkeypatch):
    jax = SimpleNamespace(
        Array=bytes,
        tree_util=SimpleNamespace(tree_leaves=lambda _: []),
        live_arrays=lambda: [b"array"],
        block_until_ready=lambda arrays: arrays and machine.wait(),
    )
    bridge = SimpleNamespace(backends_are_initialized=lambda: True)
    monkeypatch.setitem(sys.modules, "jax", jax)
    monkeypatch.setitem(sys.modules, "jax._src.xla_bridge", bridge)
    assert measure(machine.kernel, 3).values == [25_000] * 3


def test_any_other_device_is_waited_for_by_the_given_function(machine):
    assert measure(machine.kernel, 300, wait=machine.wait).values == [25_000] * 300


@pytest.mark.parametrize(("here", "beside"), [(0, 4_000), (0, 180_000), (5_000, 180_000)])
def test_work_that_events_cannot_see_fails_the_case(machine, monkeypatch, here, beside):
    torch, other_stream_free = machine.torch(), 0

    def call():
        nonlocal other_stream_free
        machine.queue(here)
        other_stream_free = max(machine.now, other_stream_free) + beside

    def synchronize(index):
        machine.now = max(machine.now, machine.device_free, other_stream_free)

    torch.cuda.synchronize = synchronize
    monkeypatch.setitem(sys.modules, "torch", torch)
    with pytest.raises(UnfairError, match="not on the current stream"):
        measure(call, 4, clock="device")


def test_a_slow_host_does_not_pass_for_work_on_other_streams(machine, monkeypatch):
    """Events of all streams would then stay, and slow one of two copies by their cost."""
    torch, events, is_slow = machine.torch(), [], []
    torch.version.cuda, torch.cuda._sleep = "13", lambda cycles: machine.queue(cycles / 2)

    def event(**_):
        events.append(made := machine.event())
        made.cuda_event = len(events) - 1
        return made

    def all_streams(index):
        is_slow.append(True)
        return SimpleNamespace(
            wait_for=int, record=lambda handle: (machine.queue(700), events[handle].record())
        )

    def call():
        machine.work(200_000 * len(is_slow))
        machine.kernel()

    torch.cuda.Event = event
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(devices, "all_streams", all_streams)
    timer = timing.Timer(bench.timed(call, clock="device", cold_l2=True))
    assert is_slow.pop() and timer.measure(4).median == pytest.approx(30_000)


@pytest.mark.parametrize(("cold", "time"), [(False, 20_000), (True, 30_000)])
def test_a_case_on_the_second_gpu_is_timed_and_flushed_there(machine, monkeypatch, cold, time):
    gpus, current = [Machine(), machine], [0]

    @contextlib.contextmanager
    def device(index):
        current[0] = index
        yield
        current[0] = 0

    def event(**_):
        made = SimpleNamespace(elapsed_time=lambda end: (end.at - made.at) / 1e6)
        made.record = lambda gpu: setattr(made, "at", max(machine.now, gpu.device_free))
        return made

    torch = machine.torch()
    vars(torch.cuda).update(
        device_count=lambda: 2,
        device=device,
        current_stream=gpus.__getitem__,
        Event=event,
        _sleep=lambda _: gpus[current[0]].spin(),
    )
    torch.empty = lambda *_, device, **__: SimpleNamespace(zero_=gpus[int(device[-1])].flush)
    monkeypatch.setitem(sys.modules, "torch", torch)
    taken = measure(machine.kernel, 4, clock="device", cold_l2=cold)
    assert taken.values == pytest.approx([time] * 4)
