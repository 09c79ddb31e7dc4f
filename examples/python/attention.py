import os

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from steadybench import bench


@bench.case(tokens=[512, 4096])
def attention(tokens):
    q = torch.randn(4, 16, tokens, 64, device="cuda", dtype=torch.half)
    attend = torch.nn.functional.scaled_dot_product_attention
    with sdpa_kernel(getattr(SDPBackend, os.environ["KERNEL"])):
        yield bench.timed(lambda: attend(q, q, q), clock="device", cold_l2=True)
