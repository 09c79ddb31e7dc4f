"""Two CuPy operations under nvbench. PASSES=2 makes `scale` do its work twice."""

import os
import sys

import cupy
from cuda import bench

PASSES = int(os.environ.get("PASSES", "1"))


def on_stream(launch):
    return cupy.cuda.Stream.from_external(launch.get_stream())


def scale(state):
    count = state.get_int64("Elements")
    data = cupy.ones(count, dtype=state.get_string("Type"))
    state.add_element_count(count)
    state.add_global_memory_reads(data.nbytes)
    state.add_global_memory_writes(data.nbytes)

    def work(launch):
        with on_stream(launch):
            for _ in range(PASSES):
                cupy.negative(data, out=data)

    state.exec(work)


def fill(state):
    if state.get_int64("Bytes") == 0:
        state.skip("nothing to fill")
        return
    data = cupy.empty(state.get_int64("Bytes"), dtype="uint8")

    def work(launch):
        with on_stream(launch):
            data.fill(1)

    state.exec(work)


scaling = bench.register(scale)
scaling.add_string_axis("Type", ["float32"])
scaling.add_int64_power_of_two_axis("Elements", [22, 24])
bench.register(fill).add_int64_axis("Bytes", [0, 64_000_000])
bench.run_all_benchmarks(sys.argv)
