import numpy as np

from steadybench import bench


@bench.case(dtype=[np.int32, np.float64])
def sort(dtype):
    data = np.random.default_rng(1).uniform(0, 1e9, 10_000).astype(dtype)
    return lambda: np.sort(data)
