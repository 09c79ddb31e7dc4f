"""Implementations side by side on a real NVIDIA GPU: `pytest tests/external/gpu_versus.py`."""

import json
import subprocess
import sys

import pytest
import torch
import triton
import triton.language as tl

import steadybench
from steadybench.bench import sketch

COLD = {"clock": "device", "cold_l2": True}


@triton.jit
def _double(source, target, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + places, 2 * tl.load(source + places))


def doubled(x, blocks_left_out=0):
    y = torch.empty_like(x)
    _double[(x.numel() // 1024 - blocks_left_out,)](x, y, 1024)
    return y


@pytest.fixture
def x():
    return torch.randn(2**24, device="cuda")


def ab(calls, **options):
    print(found := steadybench.ab(calls, **options))
    return found


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("odd", [1.0, float("nan")])
def test_a_sketch_on_the_gpu_is_that_of_the_host(dtype, odd):
    values = torch.randn(5_000_001, dtype=dtype)
    values[3_000_000] = odd
    ours, hosts = sketch.of_array(values.cuda()), sketch.of_array(values)
    assert ours.pop("numbers") == pytest.approx(hosts.pop("numbers"))
    assert ours.pop("norm") == pytest.approx(hosts.pop("norm"))
    assert ours == hosts


def test_a_kernel_that_skips_one_block_fails_though_its_memory_holds_the_answer(x):
    doubled(x)
    found = ab(
        {"torch": lambda: 2 * x, "whole": lambda: doubled(x), "short": lambda: doubled(x, 1)}
    )
    assert [row.verdict == "failed" for row in found.rows] == [False, True]


def test_bytes_beyond_the_peak_fail_and_others_have_their_share_of_it(x):
    calls = {"whole": lambda: doubled(x), "half": lambda: doubled(x, 2**13)}
    whole, half = ab(calls, bytes=2 * x.nbytes, check=False, **COLD).results
    assert 0.6 < whole.rates[0].peak_share < 1
    assert "cannot move over" in half.reason


def test_a_long_run_at_the_power_limit_is_told_from_its_burst():
    a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    found = ab({"matmul": lambda: a @ a, "mm": lambda: torch.mm(a, a)}, flops=2 * 8192**3)
    assert "slower than a burst" in str(found)


def test_cupy_and_another_stream_are_timed_too(x):
    import cupy

    same, side = cupy.asarray(x), torch.cuda.Stream()

    def beside():
        with torch.cuda.stream(side):
            return 2 * x

    calls = {"torch": lambda: 2 * x, "cupy": lambda: 2 * same, "beside": beside}
    for options, field in ({}, "device_time"), (COLD, "value"):
        first, by_cupy, aside = (getattr(one, field) for one in ab(calls, **options).results)
        assert aside == pytest.approx(first, rel=0.2)
        assert 0.8 * first < by_cupy < 4 * first  # its own kernel is the slower one


def test_jax_has_rates_and_a_peak():
    import jax

    y, twice = jax.numpy.ones(2**24), jax.jit(lambda y: 2 * y)
    found = ab({"eager": lambda: y + y, "jit": lambda: twice(y)}, bytes=2 * y.nbytes)
    assert 0.05 < found.results[1].rates[0].peak_share < 1.2


def test_a_run_gives_the_kernels_time_beside_the_hosts(tmp_path):
    (tmp_path / "cases.py").write_text(
        "import torch\nfrom steadybench import bench\n"
        "@bench.case(n=[2**16, 2**24])\ndef add(n):\n    x = torch.randn(n, device='cuda')\n"
        "    calls = {'add': lambda: x + x, 'twice': lambda: (x + 0) + x, 'lazy': x.clone}\n"
        "    return bench.versus(calls, bytes=2 * x.nbytes)\n"
    )
    command = [sys.executable, "-m", "steadybench"]
    done = subprocess.run([*command, "run", "cases.py", "--format=json"], cwd=tmp_path, stdout=-1)
    subprocess.run([*command, "show", "local"], cwd=tmp_path)
    report = json.loads(done.stdout)
    assert [row["verdict"] for row in report["rows"]] == ["regressed", "failed"] * 2
    assert all(0 < r["device_time"] < r["value"] for r in report["results"][3:] if r["value"])


def test_the_kernels_own_time_is_that_of_a_trace(x):
    calls = {"small": lambda: doubled(x[: 2**18]), "large": lambda: doubled(x)}
    for call, result in zip(calls.values(), ab(calls, check=False).results, strict=True):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as seen:
            for _ in range(20):
                call()
                torch.cuda.synchronize()
        traced = 1000 * sum(one.device_time_total for one in seen.key_averages()) / 20
        print(f"traced: {traced:.0f} ns")
        assert result.device_time == pytest.approx(traced, rel=0.05, abs=1500)
