import torch
from triton_softmax import softmax as mine

from steadybench import bench


@bench.case(n=[256, 1024, 2048, 4096, 8192])
def softmax(n):
    x = torch.randn(4096, n, device="cuda")
    calls = {"torch": lambda: torch.softmax(x, 1), "triton": lambda: mine(x)}
    return bench.versus(calls, bytes=2 * x.nbytes, clock="device", cold_l2=True)
