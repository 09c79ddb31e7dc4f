"""Student's t for whole degrees of freedom. Loading scipy for it would add 0.25 s to a command."""

import math
from functools import cache


def two_sided_p(t: float, degrees_of_freedom: int) -> float:
    """The chance that |T| exceeds `t`, by the finite series in its angle. Exact down to 1e-12."""
    angle, odd = math.atan(t / math.sqrt(degrees_of_freedom)), degrees_of_freedom % 2
    cosine = math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for k in range(1 + odd, degrees_of_freedom, 2):
        total += term
        term *= cosine * cosine * k / (k + 1)
    inside = math.sin(angle) * total
    return 1 - (2 / math.pi * (angle + inside) if odd else inside)


@cache
def critical_t(alpha: float, degrees_of_freedom: int) -> float:
    """The value that |T| exceeds with the chance `alpha`, by bisection."""
    low, high = 0.0, 1 / alpha
    while not math.isclose(low, high):
        middle = (low + high) / 2
        if two_sided_p(middle, degrees_of_freedom) > alpha:
            low = middle
        else:
            high = middle
    return high
