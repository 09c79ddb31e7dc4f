import torch

from steadybench import bench


@bench.case(n=[256, 1024, 4096])
def softmax(n):
    x = torch.randn(4096, n, device="cuda")
    calls = {"softmax": lambda: x.softmax(1), "by hand": lambda: x.exp() / x.exp().sum(1, True)}
    return bench.versus(calls, bytes=2 * x.nbytes, clock="device", cold_l2=True)
