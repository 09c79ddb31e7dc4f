"""The mean of paired differences, tested again and again as pairs come in."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from scipy.special import stdtrit

FEWEST_PAIRS = 3
# Each look has this many times the pairs of the one before. Looks closer together would see
# nearly the same data, yet each would take its share of the error rate.
_GROWTH = 1.4
# One pair in this many is set aside at each end, so that a wild launch cannot hide a change.
_TRIM_ONE_IN = 7


class Estimate(NamedTuple):
    mean: float
    error: float  # the standard error of the mean
    freedom: int

    def reach(self, rate: float) -> float:
        """Half the width of the interval that misses the true mean at this rate."""
        return critical(self.freedom, rate) * self.error


@lru_cache(maxsize=4096)
def critical(freedom: int, rate: float) -> float:
    """The value that Student's t exceeds, on either side, at this rate."""
    return -float(stdtrit(freedom, rate / 2))


@lru_cache(maxsize=64)
def looks(most: int) -> tuple[int, ...]:
    """The numbers of pairs after which a test may stop: 3, 4, 5, 7, 10, 14, 20, ... and `most`."""
    counts = [FEWEST_PAIRS, 4, 5]
    while counts[-1] < most:
        counts.append(round(counts[-1] * _GROWTH))
    return (*(count for count in counts if count < most), most)


def kept_of(pairs: int) -> int:
    return pairs - 2 * (pairs // _TRIM_ONE_IN)


def estimate(differences: Sequence[float], least_noise: float) -> Estimate:
    """The trimmed mean of two or more differences, with Tukey and McLaughlin's standard error.

    Assumes that pairs are independent and, where nothing changed, symmetric about zero.
    `least_noise` keeps a few values that happen to be equal from passing for certainty.
    """
    pairs, kept = len(differences), kept_of(len(differences))
    trim = (pairs - kept) // 2
    middle = sorted(differences)[trim : pairs - trim]
    winsorised = [middle[0]] * trim + middle + [middle[-1]] * trim
    centre = math.fsum(winsorised) / pairs
    squares = math.fsum((value - centre) ** 2 for value in winsorised)
    error = max(math.sqrt(squares / (kept * (kept - 1))), least_noise / math.sqrt(pairs))
    return Estimate(math.fsum(middle) / kept, error, kept - 1)
