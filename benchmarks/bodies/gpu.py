"""What overhead.py has both steadybench and do_bench time."""

import torch

from steadybench import bench


@bench.case(n=[2**20, 2**24])
def add(n):
    x = torch.rand(n, device="cuda")
    return bench.timed(lambda: x + x, clock="device", cold_l2=True)


@bench.case(n=[1024, 4096])
def matmul(n):
    x = torch.rand(n, n, device="cuda", dtype=torch.half)
    return bench.timed(lambda: x @ x, clock="device", cold_l2=True)
