"""Checks on a real NVIDIA GPU that traces count what programs of every kind do.

    PYTHONPATH=src python tests/external/gpu_tracing.py [CHECK ...]

It needs PyTorch, Triton, CuPy, JAX and nvcc. The checks run side by side, since none is of a time.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from steadybench.bench.launch import INCLUDE

METRICS = [f"--metric={name}" for name in ("launches", "waits", "copied", "device_memory")]
PROGRAM = r"""
#include <sys/wait.h>
#include <unistd.h>
namespace mine { template <int N> __global__ void add(float* x) { x[threadIdx.x] += N; } }
void work() {
  float *x, host[256]; cudaMalloc(&x, 64 << 20);
  cudaStream_t streams[2]; cudaGraph_t graph; cudaGraphExec_t ready;
  for (auto& stream : streams) cudaStreamCreate(&stream);
  cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 3; ++i) mine::add<1><<<1, 32, 0, streams[0]>>>(x);
  cudaStreamEndCapture(streams[0], &graph); cudaGraphInstantiate(&ready, graph);
  for (int i = 0; i < 5; ++i) {
    cudaGraphLaunch(ready, streams[0]); mine::add<2><<<1, 32, 0, streams[1]>>>(x + 32);
  }
  cudaDeviceSynchronize();
  cudaMemcpy(x + 256, x, 1024, cudaMemcpyDeviceToDevice);
  cudaMemcpy(host, x, 1024, cudaMemcpyDeviceToHost);
}
int main() {
  if (!fork()) { work(); _exit(0); }
  wait(0); work(); cudaDeviceReset();
}
"""
HEADER = r"""
#include <steadybench.hpp>
__global__ void add(float* x) { x[threadIdx.x] += 1; }
int finish(void*) { return cudaDeviceSynchronize(); }
STEADYBENCH_CASE(adding, (times, 2, 5)) {
  float* x; cudaMalloc(&x, 8 << 20); cudaMemset(x, 0, 1024); add<<<1, 32>>>(x);
  steadybench_wait(finish, nullptr);
  STEADYBENCH_LOOP { for (int i = 0; i < times; ++i) add<<<1, 32>>>(x); }
  cudaFree(x);
}
int main() { return steadybench_main(); }
"""
CASES = """
import cupy, torch, triton, triton.language as tl
from steadybench import bench
@triton.jit
def twice(x, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(x + at, 2 * tl.load(x + at))
@bench.case(cold=[False, True])
def in_torch(cold):
    torch.empty(2**28, device="cuda")
    x = torch.zeros(2**20, device="cuda")
    return bench.timed(lambda: (x + 1)[0].item(), cold_l2=cold, clock="device" if cold else "host")
@bench.case
def in_triton():
    x = torch.zeros(2**20, device="cuda")
    return lambda: (twice[(1,)](x, 128), x)[1]
@bench.case
def in_graph():
    x, graph = torch.zeros(2**20, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.mul_(2).mul_(2).mul_(2)
    return lambda: graph.replay() or x
@bench.case
def in_cupy():
    cupy.empty(2**28, "float32")
    x = cupy.zeros(2**20, "float32")
    return bench.timed(lambda: x + 1, cold_l2=True)
"""
CUPY_POOLS = """
import cupy
from steadybench import bench
POOLS = {
    "own": lambda: cupy.cuda.MemoryPool().malloc,
    "asynchronous": lambda: cupy.cuda.MemoryAsyncPool().malloc,
    "none": lambda: None,
}
@bench.case(pool=POOLS, cold=[False, True])
def adding(pool, cold):
    cupy.cuda.set_allocator(pool())
    x = cupy.zeros(2**22, "float32")
    return bench.timed(lambda: x + 1, cold_l2=cold)
"""
JAX = """
import jax, jax.numpy as xp
from steadybench import bench
@bench.case
def in_jax():
    x, add = xp.ones(2**20), jax.jit(lambda x: x + 1)
    return bench.timed(lambda: add(x), cold_l2=True)
"""
COMMANDS = {
    "torch": "import torch; torch.empty(2**20, device='cuda').fill_(1).add(1)[0].item()",
    "cupy": "import cupy; (cupy.empty(2**20, 'float32') + 1)[0].get()",
    "jax": "import jax.numpy as xp; (xp.ones(2**20) + 1).block_until_ready()",
}
PROFILES_ITSELF = """
import torch
x = torch.ones(9, device="cuda")
with torch.profiler.profile():
    (x + 1).sum().item()
"""


def measured(folder, *words):
    """Values or reasons by label, and the names of all kernels."""
    command = [sys.executable, "-m", "steadybench", *words, "--format=json", "--iterations=2"]
    env = os.environ | {"STEADYBENCH_LOCK": f"{folder}/lock"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    results = json.loads(done.stdout)["results"]
    kernels = {a["name"] for r in results for a in r.get("amounts", ()) if a["kind"] == "kernel"}
    return [result["reason"] or result["value"] for result in results], kernels


def compiled(folder, source):
    Path(folder, "program.cu").write_text(source)
    nvcc = ["nvcc", "-arch=native", f"-I{INCLUDE}", "program.cu", "-o", "program"]
    subprocess.run(nvcc, cwd=folder, check=True)


def python_command(folder, source, *flags):
    Path(folder, "program.py").write_text(source)
    return measured(folder, "time", f"{sys.executable} program.py", "--max-pairs=2", *flags)


def graphs_streams_and_a_forked_child(folder):
    compiled(folder, PROGRAM)
    found = measured(folder, "time", "./program", *METRICS)
    assert found == ([40, 4, 2048, 64], {"add<1>", "add<2>"}), found


def the_header_counts_a_pass_of_its_loop(folder):
    compiled(folder, HEADER)
    config = '[[benchmark]]\nname = "h"\ncommand = "./program"\nformat = "serve"'
    Path(folder, "steadybench.toml").write_text(config)
    found = measured(folder, "run", *METRICS)
    assert found == ([2, 1, 0, 8, 5, 1, 0, 8], {"add"}), found


def cases_leave_out_their_set_up_and_our_flushes(folder):
    Path(folder, "cases.py").write_text(CASES)
    values, kernels = measured(folder, "run", "cases.py", *METRICS)
    expected = [*[1, 1, 4, 8] * 2, *[1, 0, 0, 4], *[3, 0, 0, 4], *[1, 0, 0, 8]]
    assert [round(value) for value in values] == expected and "twice" in kernels, (values, kernels)


def cupy_has_its_memory_with_any_allocator(folder):
    Path(folder, "cases.py").write_text(CUPY_POOLS)
    values, _ = measured(folder, "run", "cases.py", "--metric=device_memory")
    assert [round(value) for value in values] == [32] * 6, values


def jax_cases(folder):
    Path(folder, "cases.py").write_text(JAX)
    found = measured(folder, "run", "cases.py", *METRICS[:3])
    assert found[0] == [1, 0, 0], found


def commands_have_their_allocators_memory(folder):
    for library, source in COMMANDS.items():
        found = python_command(folder, source, "--metric=device_memory", METRICS[0])
        assert 8 <= found[0][0] <= 40 and found[0][1] >= 1, (library, found)


def a_program_that_profiles_itself_fails_only_its_metric(folder):
    found = python_command(folder, PROFILES_ITSELF, "--metric=median", METRICS[0])
    assert found[0][0] > 0 and "profiles itself" in found[0][1], found


CHECKS = [
    graphs_streams_and_a_forked_child,
    the_header_counts_a_pass_of_its_loop,
    cases_leave_out_their_set_up_and_our_flushes,
    cupy_has_its_memory_with_any_allocator,
    jax_cases,
    commands_have_their_allocators_memory,
    a_program_that_profiles_itself_fails_only_its_metric,
]


def passes(check):
    with tempfile.TemporaryDirectory() as folder:
        try:
            check(folder)
        except (AssertionError, TypeError, subprocess.CalledProcessError) as error:
            print(f"FAILED {check.__name__}: {error}", flush=True)
            return False
    print(f"ok {check.__name__}", flush=True)
    return True


if __name__ == "__main__":
    chosen = [one for one in CHECKS if one.__name__ in sys.argv[1:] or not sys.argv[1:]]
    with ThreadPoolExecutor(len(chosen)) as pool:
        sys.exit(not all(list(pool.map(passes, chosen))))
