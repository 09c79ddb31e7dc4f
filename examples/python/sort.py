import random

from steadybench import bench


@bench.case(n=[1_000, 100_000])
def sort(n):
    data = random.Random(1).sample(range(n), n)
    return lambda: sorted(data)
