"""For versus.py: a function, a copy of it, and that copy with 5% more work."""

import runpy
from functools import partial
from pathlib import Path

from steadybench import bench

SIZES = {"loop": 1000, "count": 200, "calls": 100, "encode": 20}


@bench.case(name=SIZES.keys())
def twins(name):
    first, second = (runpy.run_path(Path(__file__).with_name("twins.py"))[name] for _ in "12")
    n = SIZES[name]
    calls = {"base": (first, n), "two copies": (second, n), "5% more work": (second, n + n // 20)}
    return bench.versus({label: partial(*call) for label, call in calls.items()})
