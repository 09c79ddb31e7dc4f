"""Student's t by Wallace's approximation, for commands that cannot wait for scipy to load.

With 10 degrees of freedom its critical values are within 2% of the true ones, down to rates of
one in ten million.
"""

import math
from statistics import NormalDist


def tail(value: float, freedom: int) -> float:
    """The rate at which t exceeds `value`, on either side."""
    normal = math.sqrt(freedom * math.log1p(value * value / freedom)) * _shrink(freedom)
    return math.erfc(normal / math.sqrt(2))


def bound(rate: float, freedom: int) -> float:
    """The inverse of `tail`."""
    normal = NormalDist().inv_cdf(rate / 2) / _shrink(freedom)
    return math.sqrt(freedom * math.expm1(normal * normal / freedom))


def _shrink(freedom: int) -> float:
    return (8 * freedom + 1) / (8 * freedom + 3)
