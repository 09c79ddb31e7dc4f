"""The injected library itself, in real processes, against stand-ins for the driver and CUPTI."""

import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from steadybench.model.amounts import DEVICE_METRICS
from steadybench.model.benchmark import Benchmark, Launch
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers import cuda as package
from steadybench.runner.observers.cuda.activity import Stretch, amounts_in
from steadybench.runner.observers.cuda.trace_files import TraceFolder
from steadybench.runner.observers.names import kernel_name

pytestmark = pytest.mark.usefixtures("cuda")
MIB = 2**20
INCOMPLETE = "gpu._record(10, (127, 'B', 1)); [gpu.kernel('later', 1) for _ in range(30)]"


def traced(source, **env):
    command = sys.executable, "-S", "-c", f"import os, sys, gpu\n{source}"
    with closing(TraceFolder()) as folder:
        benchmark = Benchmark(suite="s", name="b", launch=Launch(command=command, env=env))
        subprocess.run(command, env=folder.tracing(benchmark).launch.environment(), check=False)
        return amounts_in(folder.traces(), Stretch(allocators=folder.allocators()))


def metrics(amounts):
    return {name: amounts[item] for name, item in DEVICE_METRICS.items()}


def test_kernels_copies_waits_and_memory_are_seen_across_many_buffers():
    amounts = traced("""
gpu.start()
gpu.allocate(1, 2**20); gpu.allocate(2, 2**21); gpu.free(1); gpu.allocate(3, 2**19)
gpu.allocate(4, 2**30, memory=2)  # pinned, on the host
for _ in range(1500):
    gpu.kernel("_Z7iteratePfi", 100); gpu.wait()
graph = gpu.call("cudaGraphLaunch_v10000")
gpu.kernel("node", 7, graph=graph); gpu.kernel("node", 7, graph=graph)
gpu.copy(gpu.TO_HOST, 4, "cudaMemcpy_v3020"); gpu.copy(gpu.TO_DEVICE, 16)
gpu.copy(gpu.WITHIN, 999, "cudaMemcpy_v3020")
""")
    expected = {"launches": 1502, "waits": 1501, "copied": 20, "device_memory": 3 * MIB}
    assert metrics(amounts) == expected | {"device_time": 150_000 + 14 + 3000}
    assert amounts["kernel", "iterate", "ns"] == 150_000
    calls = {item.name: count for item, count in amounts.items() if item.kind == "call"}
    assert calls == {"cudaStreamSynchronize": 1500, "cudaMemcpy": 1, "cudaGraphLaunch": 1}


def test_streams_that_overlap_count_once_towards_the_devices_time():
    amounts = traced(
        "gpu.start(); gpu.kernel('a', 500, 1); gpu.kernel('b', 300, 2); gpu.kernel('b', 300, 2)"
    )
    assert (metrics(amounts)["device_time"], amounts["kernel", "b", "ns"]) == (600, 600)


def test_the_hosts_staging_of_a_pageable_copy_is_not_the_devices_time():
    amounts = traced(
        "gpu.start(); gpu.copy(gpu.TO_DEVICE, 32 * 10**6, nanoseconds=10**7, pageable=True)"
    )
    assert metrics(amounts)["device_time"] == pytest.approx(10**6, rel=0.02)
    assert amounts["copy", "host to device, pageable", "ns"] == 10**7


def test_children_count_however_they_exit_and_their_memory_only_while_they_live():
    amounts = traced("""
for leave in os._exit, sys.exit:
    if not os.fork():
        gpu.start(); gpu.allocate(1, 2**20); gpu.kernel("child", 5); leave(0)
    os.wait()
gpu.start(); gpu.kernel("parent", 5)
if not os.fork():
    os._exit(0)
os.wait()
""")
    assert (metrics(amounts)["launches"], metrics(amounts)["device_memory"]) == (3, MIB)


def test_a_python_commands_memory_is_what_its_allocator_handed_out():
    amounts = traced("""
class cuda:
    is_initialized = device_count = lambda: 1
    memory_reserved = max_memory_reserved = lambda index: 20 * 2**20
    max_memory_allocated = lambda index: 3 * 2**20
sys.modules["torch"] = type("torch", (), {"cuda": cuda})
gpu.start(); gpu.allocate(1, 25 * 2**20)
""")
    sizes = {
        item.name.partition(" the")[0]: size
        for item, size in amounts.items()
        if item.kind == "memory"
    }
    assert sizes == {"device": 3 * MIB, "device, outside": 5 * MIB}


def test_cupti_is_found_in_the_toolkit(cuda_libraries):
    """The driver is one of CUDA 12, so that no CUPTI of 13 is taken, such as this machine's own."""
    if "libcupti.so.12" in subprocess.getoutput("/sbin/ldconfig -p"):
        pytest.skip("this machine's loader knows a real CUPTI, which comes first")
    Path("toolkit/extras/CUPTI/lib64").mkdir(parents=True)
    shutil.copy(cuda_libraries / "lib/libcupti.so.13", "toolkit/extras/CUPTI/lib64/libcupti.so.12")
    env = {"STAND_IN_CUDA": "12", "CUDA_HOME": str(Path("toolkit").absolute())}
    assert metrics(traced("gpu.start(); gpu.kernel('k', 1)", **env))["launches"] == 1


@pytest.mark.parametrize(
    ("source", "env", "words"),
    [
        ("", {"STAND_IN_CUDA": "11"}, "a driver of CUDA 12 or later"),
        ("", {"STAND_IN_NO_BUFFERS": "1"}, "records were lost: CUPTI had no room"),
        (INCOMPLETE, {}, "without waiting for its work"),
        ("", {"STAND_IN_REFUSES": "1"}, "MULTIPLE_SUBSCRIBERS"),
        ("", {"STAND_IN_DROPS": "1"}, "records were lost: CUPTI had no room"),
        ("", {"CUDA_INJECTION64_PATH": "/other/tool.so"}, "another tool"),
        ("gpu.profile_itself()", {}, "profiles itself"),
        ("os.kill(os.getpid(), 9)", {}, "records were lost: a process that used CUDA was killed"),
        ("gpu._record(10)", {}, "without waiting for its work"),
    ],
)
def test_a_trace_that_is_not_whole_says_why(source, env, words):
    with pytest.raises(LaunchError, match=words):
        traced(f"gpu.start(); gpu.kernel('k', 1); {source}", **env)


def test_the_records_layout_is_that_of_nvidias_headers():
    nvcc = shutil.which("nvcc")
    folders = [Path(nvcc).resolve().parents[1] / "include"] if nvcc else []
    folders += Path("/usr/local").glob("cuda*/**/include")
    if not (include := next((one for one in folders if (one / "cupti.h").exists()), None)):
        pytest.skip("needs a CUDA toolkit with CUPTI's headers")
    fields = {
        ("kernel", "Kernel"): "start end device=deviceId correlation=correlationId name",
        ("transfer", "Memcpy"): "direction=copyKind source=srcKind destination=dstKind bytes start "
        "end device=deviceId correlation=correlationId",
        ("transfer", "Memset"): "bytes start end device=deviceId correlation=correlationId",
        ("transfer", "MemcpyPtoP"): "bytes end device=deviceId peer_correlation=correlationId",
        ("call", "API"): "function=cbid start end thread=threadId correlation=correlationId",
        ("memory", "Memory"): "operation=memoryOperationType memory=memoryKind address bytes "
        "time=timestamp",
    }
    # CUPTI writes only the latest version of each record, which is the one in this file.
    header = (include / "cupti_activity.h").read_text()
    latest = {
        kind: kind + number
        for kind, number in re.findall(r"} CUpti_Activity([A-Za-z]+)(\d*);", header)
    }
    same = [
        f"offsetof({ours}_activity, {field.split('=')[0]}) == "
        f"offsetof(CUpti_Activity{latest[theirs]}, {field.split('=')[-1]})"
        for (ours, theirs), names in fields.items()
        for field in names.split()
    ]
    kinds = "COPY=MEMCPY FILL=MEMSET DRIVER_CALL=DRIVER RUNTIME_CALL=RUNTIME PEER_COPY=MEMCPY2 "
    kinds += "KERNEL=CONCURRENT_KERNEL MEMORY=MEMORY2"
    same += ["+ACTIVITY_" + one.replace("=", " == +CUPTI_ACTIVITY_KIND_") for one in kinds.split()]
    same += [f"+MEMORY_{k} == +CUPTI_ACTIVITY_MEMORY_KIND_{k}" for k in ("DEVICE", "MANAGED")]
    same += ["+NO_MORE_RECORDS == +CUPTI_ERROR_MAX_LIMIT_REACHED"]
    source = f'#include <cupti.h>\n#include "{Path(package.__file__).with_name("cupti.h")}"\n'
    Path("layout.cpp").write_text(source + "".join(f"static_assert({one});\n" for one in same))
    subprocess.run(["c++", "-std=c++17", "-fsyntax-only", f"-I{include}", "layout.cpp"], check=True)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z7iteratePfi", "iterate"),
        ("_ZN4mine3addILi2EEEvPf", "add<2>"),
        ("_ZN12_GLOBAL__N_14scanEPf", "scan"),
        ("_Z6launchIZ4mainEUlfE_EvT_", "launch<main>"),
        ("triton_poi_fused_add_0", "triton_poi_fused_add_0"),
        ("_Zbroken", "_Zbroken"),
        ("", "[unnamed]"),
    ],
)
def test_a_kernel_has_a_readable_name(symbol, name):
    assert kernel_name(symbol) == name


def test_long_names_are_cut_but_stay_apart():
    first, second = (kernel_name("k" * 500 + end) for end in "ab")
    assert first != second and len(first) <= 160


def test_without_cupti_the_extra_is_named():
    if "libcupti.so.12" in subprocess.getoutput("/sbin/ldconfig -p"):
        pytest.skip("this machine's loader knows a real CUPTI")
    with pytest.raises(LaunchError, match="extra `cuda`"):
        traced("gpu.start()", STAND_IN_CUDA="12")
