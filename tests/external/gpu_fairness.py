"""Checks on a real NVIDIA GPU that unfair comparisons are caught, and that fair ones pass.

    PYTHONPATH=src python tests/external/gpu_fairness.py [CHECK ...]

It needs PyTorch, Triton, CuPy, JAX and nvcc. The checks of results run side by side, and those of
times alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

HEAD = """
import json, os, time
from steadybench import bench
NEW = os.environ["SIDE"] == "new"
"""
TORCH_RESULTS = """
import torch
from torch import nn
def network(layers):
    return nn.Sequential(*[nn.Linear(256, 256) for _ in range(4)][:layers], nn.GELU()).cuda()
@bench.case(how=["same", "autocast", "wrong_depth"])
def step(how):
    net, x = network(4 - (NEW and how == "wrong_depth")), torch.randn(64, 256, device="cuda")
    def call():
        with torch.autocast("cuda", torch.bfloat16, enabled=NEW and how == "autocast"):
            out = net(x)
        out.square().mean().backward()
        with torch.no_grad():
            for weights in net.parameters():
                weights.sub_(weights.grad, alpha=0.1).grad = None
        return out
    return call
"""
ARRAYS = """
import numpy, {library} as xp
@bench.case(how=["other_order", "wrong_half"])
def product(how):
    x = {random}
    if NEW:
        return lambda: x[:, :256] @ x[:256] + (how == "other_order") * (x[:, 256:] @ x[256:])
    return lambda: x @ x
"""
JAX_MEMORY = """
import jax, jax.numpy as xp
@bench.case
def memory():
    x = xp.ones(int(0.3 * jax.devices()[0].memory_stats()["bytes_limit"] / 0.75 / 4), "float32")
    limit = jax.devices()[0].memory_stats()["bytes_limit"]
    print(limit, file=open("limits", "a"))
    head = x[:8]
    yield lambda: head + 1
"""
STREAMS = """
import {library}
@bench.case(cold=[False, True])
def product(cold):
    x, side = {ones}, {library}.cuda.Stream({blocking})
    def elsewhere():
        with {enter}:
            return x @ x
    return bench.timed(elsewhere if NEW else lambda: x @ x, clock="device", cold_l2=cold)
"""
TUNED = """
import torch, triton, triton.language as tl
@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 4096)], key=["n"])
@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)
@bench.case
def tuned():
    x = torch.rand(2**22, device="cuda")
    y, firsts = torch.empty_like(x), [True]
    def call():
        start = time.monotonic()
        double[lambda meta: (x.numel() // meta["BLOCK"],)](x, y, x.numel())
        if firsts and firsts.pop():
            print(json.dumps([start, time.monotonic()]), file=open("spans", "a"))
        return y
    return bench.timed(call, check=False)
"""
COMPILED = """
import torch, torch._dynamo
def body(x):
    return (x * 2).sin()
def backend(graph, inputs):
    print(any(isinstance(one, torch.SymInt) for one in inputs), file=open("dynamic", "a"))
    return graph.forward
@bench.case(n=[10, 20, 30])
def sweep(n):
    x, compiled = torch.rand(n, device="cuda"), torch.compile(body, backend=backend)
    return lambda: compiled(x)
"""


def steadybench(folder, command, *flags):
    words = [sys.executable, "-m", "steadybench", command, *flags, "--no-save", "--format=json"]
    variables = os.environ | {"STEADYBENCH_LOCK": str(folder / "lock")}
    done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def compare(folder, cases, pairs=2):
    (folder / "cases.py").write_text(HEAD + cases)
    sides = "--base-env=SIDE=base", "--new-env=SIDE=new", f"--max-pairs={pairs}"
    rows = steadybench(folder, "ab", "cases.py", *sides)["rows"]
    for row in rows:
        print(" ", *(row[key] for key in ("label", "verdict", "base", "new", "method", "notes")))
    return rows


def only_wrong_ones_fail(folder, cases):
    return all(
        (row["verdict"] == "failed" and "by norm" in row["notes"][0])
        if "wrong" in row["label"]
        else row["change"] is not None and "not checked" not in str(row["notes"])
        for row in compare(folder, cases)
    )


def torch_results(folder):
    return only_wrong_ones_fail(folder, TORCH_RESULTS)


def cupy_results(folder):
    random = "xp.random.rand(512, 512, dtype='float32')"
    return only_wrong_ones_fail(folder, ARRAYS.format(library="cupy", random=random))


def cupy_may_draw_in_another_way(folder):
    cases = """
import cupy
@bench.case
def draws():
    x = cupy.random.rand(4096)
    step = 2 if NEW else 1
    return lambda: x + cupy.random.rand(4096 * step)[step - 1 :: step]
"""
    [row] = compare(folder, cases)
    return row["verdict"] != "failed" and "random" in str(row["notes"])


def jax_results(folder):
    random = "xp.array(numpy.random.rand(512, 512), 'bfloat16')"
    return only_wrong_ones_fail(folder, ARRAYS.format(library="jax.numpy", random=random))


def jax_sides_get_equal_memory(folder):
    [row] = compare(folder, JAX_MEMORY, pairs=1)
    return row["method"] == "lockstep" and len(set((folder / "limits").read_text().split())) == 1


def first_calls_are_made_alone(folder):
    compare(folder, TUNED, pairs=3)
    spans = sorted(map(json.loads, (folder / "spans").read_text().splitlines()))
    return len(spans) >= 6 and all(one[1] <= later[0] for one, later in pairwise(spans))


def each_size_is_compiled_for_itself_and_the_gpu_is_stored(folder):
    (folder / "cases.py").write_text(HEAD + COMPILED)
    once = "--iterations=1", "--iterations-stddev=1", "--no-explain"
    [first, *_] = steadybench(folder, "run", "cases.py", "--env=SIDE=base", *once)["results"]
    print(" ", {key: first.get(key) for key in ("device", "gpu", "evidence", "settings")})
    is_stored = first["device"] and first["gpu"]["clock_mhz"] and first["evidence"]["torch"]
    return is_stored and (folder / "dynamic").read_text().split() == ["False"] * 3


def covers_other_streams(folder, **words):
    rows = compare(folder, STREAMS.format(**words))
    return all(row["change"] is not None and abs(row["change"]) < 0.1 for row in rows)


def torch_side_stream(folder):
    ones, enter = "torch.ones(4096, 4096, device='cuda').half()", "torch.cuda.stream(side)"
    return covers_other_streams(folder, library="torch", ones=ones, enter=enter, blocking="")


def cupy_side_stream(folder):
    words = {"ones": "cupy.ones((2048, 2048), 'f')", "blocking": "non_blocking=True"}
    return covers_other_streams(folder, library="cupy", enter="side", **words)


SIDE_BY_SIDE = (
    *(torch_results, cupy_results, cupy_may_draw_in_another_way, jax_results),
    *(jax_sides_get_equal_memory, first_calls_are_made_alone),
)
# `run` takes a launch again if the GPU was shared.
ALONE = each_size_is_compiled_for_itself_and_the_gpu_is_stored, torch_side_stream, cupy_side_stream


def holds(check):
    if sys.argv[1:] and check.__name__ not in sys.argv:
        return True
    with tempfile.TemporaryDirectory() as folder:
        try:
            found = check(Path(folder))
        except (AssertionError, LookupError, OSError, TypeError) as error:
            found = print(" ", repr(error)[-1500:])
    print("ok:" if found else "FAILED:", check.__name__.replace("_", " "), flush=True)
    return bool(found)


if __name__ == "__main__":
    with ThreadPoolExecutor(len(SIDE_BY_SIDE)) as pool:
        found = list(pool.map(holds, SIDE_BY_SIDE))
    sys.exit(0 if all([*found, *map(holds, ALONE)]) else 1)
