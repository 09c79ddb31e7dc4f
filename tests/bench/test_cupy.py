"""CuPy's devices, pools and generators, on a stand-in that has their rules."""

import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from steadybench.bench import allocators, devices, seeds
from steadybench.runner.observers.cuda.activity import DEVICE_MEMORY, Stretch, amounts_in
from steadybench.runner.observers.cuda.trace_files import ALLOCATION, EXIT, RECORD, ProcessTrace
from steadybench.runner.serving.answers import Allocators

DRIVER = """
int cuDeviceGetCount(int *count) { return *count = 3, 0; }
int cuDeviceGet(int *device, int index) { return *device = 10 + index, 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *on) { return *on = device != 11, 0; }
"""


class Pool:
    """It answers for the current device alone."""

    def __init__(self, cupy):
        self._cupy, self._used, self._total = cupy, [0] * 3, [0] * 3

    def malloc(self, size):
        at = self._cupy.current
        self._used[at] += size
        self._total[at] = max(self._total[at], self._used[at])
        for hook in self._cupy.hooks:
            hook.malloc_postprocess()

    def used_bytes(self):
        return self._used[self._cupy.current]

    def total_bytes(self):
        return self._total[self._cupy.current]


class CuPy:
    class ndarray(SimpleNamespace):  # noqa: N801
        pass

    def __init__(self):
        self.current, self.started, self.hooks, self.pool = 0, {0}, [], Pool(self)
        self.allocator, hooks = self.pool.malloc, self.hooks
        hook = {"__enter__": lambda one: hooks.append(one), "__exit__": lambda _: hooks.clear()}
        self.cuda = SimpleNamespace(
            Device=self.on,
            MemoryPool=Pool,
            MemoryHook=type("MemoryHook", (), hook),
            get_allocator=lambda: self.allocator,
            runtime=SimpleNamespace(getDevice=lambda: self.current, is_hip=False),
            driver=SimpleNamespace(ctxGetCurrent=lambda: 0),
        )

    def get_default_memory_pool(self):
        return self.pool

    @contextmanager
    def on(self, index):
        before, self.current = self.current, index
        self.started.add(index)
        yield
        self.current = before

    def allocate(self, size, index=0):
        with self.on(index):
            self.allocator(size)


@pytest.fixture
def cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", made := CuPy())
    monkeypatch.setattr(allocators, "started_devices", lambda: sorted(made.started))
    return made


def peaks_of(call):
    watch = allocators.AllocatorWatch()
    watch.restart()
    call()
    watch.close()
    return watch.peaks()


def test_memory_is_summed_over_devices_and_starts_none(cupy):
    cupy.allocate(100, 2)
    found = peaks_of(lambda: [cupy.allocate(size) for size in (30, -30)])
    assert (found, cupy.started) == ({"held": 130, "reserved": 130}, {0, 2})


def test_a_programs_own_pool_counts(cupy):
    cupy.allocate(500), cupy.allocate(-500)
    cupy.allocator = Pool(cupy).malloc
    assert peaks_of(lambda: cupy.allocate(30)) == {"held": 30, "reserved": 530}


def test_an_allocator_without_hooks_is_left_to_the_trace_less_our_flush(cupy):
    cupy.allocate(500), cupy.allocate(-500)
    cupy.allocator = lambda size: None
    assert peaks_of(lambda: cupy.allocate(30)) == {"held": 0, "reserved": 0}
    records = np.array([(ALLOCATION, 0, 0, 0, 1, 1, 130), (EXIT, 0, 0, 0, 2, 0, 0)], RECORD)
    stretch = Stretch(allocators=Allocators(held=-100))
    assert amounts_in([ProcessTrace(records, [])], stretch)[DEVICE_MEMORY] == 30


def test_each_device_that_holds_memory_is_waited_for_and_the_results_comes_first(cupy):
    assert devices.in_use(None, ()) == []
    cupy.allocate(1, 1), cupy.allocate(1, 2)
    assert [one.cuda_index for one in devices.in_use(None, ())] == [0, 1, 2]
    result = 7, cupy.ndarray(device=SimpleNamespace(id=2))
    assert [one.cuda_index for one in devices.in_use(result, ())] == [2, 0, 1]


def test_the_driver_tells_which_devices_have_been_started(tmp_path):
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so.1"]
    subprocess.run(["cc", *flags, "-xc", "-"], input=DRIVER, text=True, check=True)
    source = """if True:
        import ctypes, sys
        from steadybench.bench.allocators import started_devices
        sys.modules["cupy"] = type("cupy", (), {"get_default_memory_pool": None})
        print(started_devices(), ctypes.CDLL("./libcuda.so.1") and started_devices())
    """
    assert subprocess.check_output([sys.executable, "-c", source]) == b"[] [0, 2]\n"


@pytest.mark.parametrize("draws", [True, False])
def test_a_draw_from_cupys_generator_is_seen(monkeypatch, draws):
    module = SimpleNamespace(_random_states={0: "of the set-up"})
    monkeypatch.setitem(sys.modules, "cupy.random._generator", module)
    watch = seeds.DrawWatch()
    if draws:
        assert module._random_states.get(0, None) == "of the set-up"
    assert (watch.has_drawn(), type(module._random_states)) == (draws, dict)
