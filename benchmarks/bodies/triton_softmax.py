"""A softmax over rows in Triton, for versus.py to set against PyTorch's."""

import torch
import triton
import triton.language as tl


@triton.jit
def _rows(source, target, width, block: tl.constexpr):
    places = tl.program_id(0) * width + tl.arange(0, block)
    inside = tl.arange(0, block) < width
    row = tl.load(source + places, mask=inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(target + places, weights / tl.sum(weights, 0), mask=inside)


def softmax(x):
    y, (rows, width) = torch.empty_like(x), x.shape
    _rows[(rows,)](x, y, width, triton.next_power_of_2(width), num_warps=8 if width > 2048 else 4)
    return y
