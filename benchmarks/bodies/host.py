"""What overhead.py and peers.py have each Python tool time."""

import os
import random

from steadybench import bench


@bench.case
def empty():
    return lambda: None


@bench.case
def short():
    data = list(range(200))
    return lambda: sum(data)


@bench.case
def long():
    data = random.Random(1).sample(range(5000), 5000)
    return lambda: sorted(data)


@bench.case
def sized():
    steps = range(1000, 1000 + round(2000 * float(os.environ["SIZE"])))

    def mix():
        state = 1
        for step in steps:
            state = (state * 31 + step) & 0xFFFFF
        return state

    return mix
