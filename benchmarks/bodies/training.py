"""A training step of a small transformer. CHANGE adds an item, an operation or memory to it.

`python training.py` prints what torch.profiler sees of each kernel: its ns and launches a step.
"""

import json
import os
from collections import defaultdict

import torch
from torch import nn

from steadybench import bench

CHANGE = os.environ.get("CHANGE", "")
PROFILED_STEPS = 20


@bench.case
def step():
    layer = nn.TransformerEncoderLayer(512, 8, 2048, dropout=0.0, batch_first=True)
    network = nn.TransformerEncoder(layer, 2).cuda()
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-4, momentum=0.9)
    inputs, targets = torch.randn(2, 8, 128, 512, device="cuda")
    held = [torch.empty(2**32, dtype=torch.uint8, device="cuda")] if CHANGE == "memory" else []

    def call():
        optimizer.zero_grad()
        if CHANGE == "operation":
            inputs.sin()
        loss = nn.functional.mse_loss(network(inputs), targets)
        loss.backward()
        optimizer.step()
        if CHANGE == "item":
            loss.item()
        return loss.detach()

    yield call
    held.clear()


def profiled(call):
    def steps():
        for _ in range(PROFILED_STEPS):
            call()
            torch.cuda.synchronize()

    steps()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        steps()
    totals = defaultdict(lambda: [0, 0])
    for event in profiler.profiler.kineto_results.events():
        if event.device_type() == torch.autograd.DeviceType.CUDA:
            totals[event.name()][0] += event.duration_ns()
            totals[event.name()][1] += 1
    return {name: [total / PROFILED_STEPS for total in own] for name, own in totals.items()}


if __name__ == "__main__":
    set_up = step()
    print(json.dumps(profiled(next(set_up))))
