"""The mean of paired differences, tested again and again as pairs come in."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from scipy.special import stdtrit

FEWEST_PAIRS = 3
# Launches often fall into two modes, and fewer pairs than this can all agree by chance.
_FIRST_LOOK = 5
# Each look has this many times the pairs of the one before. Looks closer together would see
# nearly the same data, yet each would take its share of the error rate.
_GROWTH = 1.4
# Large changes stop early at any rate, so most of it is kept for the last look.
_LAST_SHARE = 0.7
# One pair in this many is set aside at each end if that narrows the interval this many times. Wild
# launches then cannot hide a change, and tame data keeps the full power of the mean.
# With many pairs their errors are well known, and a smaller gain is no longer luck.
_TRIM_ONE_IN, _WILD, _LUCK = (7, 4, 3), 2.5, 30
_FEWEST_KEPT, _WIDTH_RATE = 4, 0.01
# A pair is of another kind if it is this many median distances from the median: five deviations.
_APART = 7.5
# Any machine gives a few such pairs, on either side: one in this many, up to this number.
_STRAY_ONE_IN, _MOST_STRAYS = 15, 3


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
    """The numbers of pairs after which a test may stop: 5, 7, 10, 14, 20, ... and `most`."""
    counts = [_FIRST_LOOK]
    while counts[-1] < most:
        counts.append(round(counts[-1] * _GROWTH))
    return (*counts[:-1], most)


def share_of(pairs: int, most: int) -> float:
    """The part of the error rate that a test after this many pairs may spend.

    The parts of all looks add up to 1. A test that the clock cuts short never reaches the last
    look, and takes its part.
    """
    early = looks(most)[:-1]
    if not early:
        return 1.0
    return (1 - _LAST_SHARE) / len(early) if pairs in early else _LAST_SHARE


def estimate(differences: Sequence[float], least_noise: float) -> Estimate:
    """The mean of two or more differences.

    Assumes that pairs are independent and, where nothing changed, symmetric about zero.
    `least_noise` keeps a few values that happen to be equal from passing for certainty.
    """
    ordered = sorted(differences)
    least_error = least_noise / math.sqrt(len(ordered))
    best, gain = _trimmed(ordered, 0, least_error), min(_WILD, 1 + _LUCK / len(ordered))
    for trim in (len(ordered) // one_in for one_in in _TRIM_ONE_IN):
        if len(ordered) - 2 * trim >= _FEWEST_KEPT:
            trimmed = _trimmed(ordered, trim, least_error)
            if best.reach(_WIDTH_RATE) > gain * trimmed.reach(_WIDTH_RATE):
                best = trimmed
    return best


def plain_estimate(differences: Sequence[float], least_noise: float) -> Estimate:
    """The same with no pair set aside."""
    return _trimmed(sorted(differences), 0, least_noise / math.sqrt(len(differences)))


def split_off(differences: Sequence[float], least: float) -> list[float]:
    """The pairs that lie far from the rest, by at least `least`, if nearly all lie to one side.

    They are given as distances. Noise that hits both variants alike would throw pairs both ways.
    """
    middle = median(differences)
    distances = [difference - middle for difference in differences]
    far = max(least, _APART * median(map(abs, distances)))
    below, above = ([d for d in distances if sign * d > far] for sign in (-1, 1))
    few, many = sorted((below, above), key=len)
    strays = min(len(differences) // _STRAY_ONE_IN, _MOST_STRAYS)
    return many if len(many) > 3 * len(few) + strays else []


def _trimmed(ordered: list[float], trim: int, least_error: float) -> Estimate:
    """With Tukey and McLaughlin's standard error."""
    middle = ordered[trim : len(ordered) - trim]
    winsorised, kept = [middle[0]] * trim + middle + [middle[-1]] * trim, len(middle)
    centre = math.fsum(winsorised) / len(ordered)
    squares = math.fsum((value - centre) ** 2 for value in winsorised)
    error = max(math.sqrt(squares / (kept * (kept - 1))), least_error)
    return Estimate(math.fsum(middle) / kept, error, kept - 1)
