"""The estimator of pairs: the mean of their differences, tested again and again as they come in.

Assumes that pairs are independent and, where nothing changed, symmetric about zero. All of its
constants are here. `benchmarks/paired_rule.py` scores them.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from steadybench.model.metrics import median
from steadybench.stats.noise import ROUNDING
from steadybench.stats.student_t import critical_t

FEWEST_PAIRS = 3  # fewer say nothing of their own scatter
# The most that false alarms may reach, over all looks: in one row, and anywhere in a comparison.
_ROW_ALPHA, _RUN_ALPHA = 0.007, 0.04
INTERVAL_ALPHA = 0.01  # intervals are at 99%
# Launches often fall into two modes, and fewer pairs than this can all agree by chance.
FIRST_LOOK = 5
# Large changes stop early at any rate, so most of the error rate is kept for the last look.
_LAST_SHARE = 0.7
# Stopping as `unchanged` needs this many pairs. They miss a slow kind of launch that comes three
# times in ten with a chance of 3%.
PAIRS_TO_CLEAR = 10
# Pairs scatter by at least this share of the threshold, so that equal values prove no certainty.
_LEAST_NOISE = 0.1
# Trimming must narrow the interval this many times, so that tame data keeps the power of the mean.
# With many pairs their errors are well known, and a gain of 1 + _LUCK / pairs is no longer luck.
_TRIMMING_GAIN, _LUCK = 2.5, 30
# Noise throws wild pairs both ways. One side is slow now and then if it has this many times the
# other's, and more than the one pair in _STRAY_ONE_IN that any machine gives.
_LOPSIDED, _STRAY_ONE_IN = 3, 15


class SampleMean(NamedTuple):
    mean: float
    error: float  # the standard error of the mean
    degrees_of_freedom: int

    def half_width(self, alpha: float) -> float:
        """Of the interval that misses the true mean with the chance `alpha`."""
        return critical_t(alpha, self.degrees_of_freedom) * self.error


@cache
def looks(most: int) -> tuple[int, ...]:
    """The numbers of pairs after which a test may stop: 5, 7, 10, 14, 20, ... and `most`.

    Two looks double the pairs. Closer ones would see nearly the same data, yet each would take its
    share of the error rate.
    """
    counts = [FIRST_LOOK]
    while counts[-1] < most:
        counts.append(round(counts[-1] * math.sqrt(2)))
    return (*counts[:-1], most)


def alpha_at(pairs: int, most: int, rows: int) -> float:
    """The error rate that one of `rows` tests may spend after this many pairs (Bonferroni).

    A test that stops between two looks never reaches the last, and takes its part.
    """
    whole, early = min(_ROW_ALPHA, _RUN_ALPHA / max(rows, 1)), looks(most)[:-1]
    if not early:
        return whole
    return whole * ((1 - _LAST_SHARE) / len(early) if pairs in early else _LAST_SHARE)


def estimate(differences: Sequence[float], least_noise: float) -> SampleMean:
    """The mean of two or more differences; of their middle half, if the rest are wild."""
    whole, trim = trimmed_mean(differences, 0, least_noise), len(differences) // 4
    if len(differences) <= FIRST_LOOK:
        return whole
    trimmed = trimmed_mean(differences, trim, least_noise)
    gain = min(_TRIMMING_GAIN, 1 + _LUCK / len(differences))
    is_wild = whole.half_width(INTERVAL_ALPHA) > gain * trimmed.half_width(INTERVAL_ALPHA)
    return trimmed if is_wild else whole


def estimate_change(
    differences: Sequence[float], threshold: float, floor_share: float = 1.0, *, may_trim: bool
) -> tuple[SampleMean, list[float]]:
    """Like `estimate`, but trimming never hides a slow kind of launch that one side has.

    The list has the distances of such pairs from the others.
    """
    least_noise = max(floor_share * _LEAST_NOISE * threshold, ROUNDING)
    whole, found = trimmed_mean(differences, 0, least_noise), estimate(differences, least_noise)
    if not may_trim or found == whole:
        return whole, []
    middle = median(differences)
    far = max(2 * threshold, found.half_width(INTERVAL_ALPHA) * math.sqrt(len(differences)))
    sides = ([d - middle for d in differences if side * (d - middle) > far] for side in (-1, 1))
    few, many = sorted(sides, key=len)
    is_lopsided = len(many) > _LOPSIDED * len(few) + len(differences) // _STRAY_ONE_IN
    return (whole, many) if is_lopsided and abs(found.mean) < threshold else (found, [])


def trimmed_mean(differences: Sequence[float], trim: int, least_noise: float) -> SampleMean:
    """Without `trim` values at each end, and with Tukey and McLaughlin's standard error."""
    pairs = len(differences)
    middle = sorted(differences)[trim : pairs - trim]
    winsorised, kept = [middle[0]] * trim + middle + [middle[-1]] * trim, len(middle)
    centre = math.fsum(winsorised) / pairs
    squares = math.fsum((value - centre) ** 2 for value in winsorised)
    error = max(math.sqrt(squares / (kept * (kept - 1))), least_noise / math.sqrt(pairs))
    return SampleMean(math.fsum(middle) / kept, error, kept - 1)
