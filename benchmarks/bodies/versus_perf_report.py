"""The comparison of versus.py, as Triton's users write it. Its last line is its times, in us."""

import json

import torch
from triton.testing import Benchmark, do_bench, perf_report
from triton_softmax import softmax as mine

NAMES, TIMES = ["torch", "triton"], {}


@perf_report(Benchmark(["n"], [256, 1024, 2048, 4096, 8192], "impl", NAMES, NAMES, "softmax", {}))
def softmax(n, impl):
    x = torch.randn(4096, n, device="cuda")
    call = (lambda: torch.softmax(x, 1)) if impl == "torch" else (lambda: mine(x))
    TIMES[f"softmax n={n} impl={impl}"] = time = 1000 * do_bench(call, return_mode="median")
    return time


softmax.run(print_data=True)
print(json.dumps(TIMES))
