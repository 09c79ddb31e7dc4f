"""The difference between two sides' few launches, where these were not made in pairs.

Assumes that both scatter alike. `benchmarks/causes.py` scores it on recorded traces.
"""

import math
from collections.abc import Sequence

from steadybench.stats.paired import FIRST_LOOK, SampleMean, trimmed_mean

# The assumed scatter weighs as much as this many degrees of freedom of the launches' own,
# unless they scatter so many times more that it was plainly wrong.
_WEIGHT_OF_ASSUMED, _REFUTED = 3, 3


def difference(base: Sequence[float], new: Sequence[float], assumed: float) -> SampleMean:
    """Student's, moderated by an `assumed` standard deviation, so that one launch a side will do.

    Of five launches or more, the highest and the lowest fifth are trimmed.
    """
    sides = [_mean_of(base), _mean_of(new)]
    freedom = sum(side.degrees_of_freedom for side in sides)
    squares = sum(s.error**2 * s.degrees_of_freedom * (s.degrees_of_freedom + 1) for s in sides)
    if not freedom or squares <= freedom * (_REFUTED * assumed) ** 2:
        squares, freedom = squares + _WEIGHT_OF_ASSUMED * assumed**2, freedom + _WEIGHT_OF_ASSUMED
    variance = squares / freedom * sum(1 / (side.degrees_of_freedom + 1) for side in sides)
    return SampleMean(sides[1].mean - sides[0].mean, math.sqrt(variance), freedom)


def level_of(values: Sequence[float]) -> float:
    """The mean that `difference` takes of one side."""
    return _mean_of(values).mean


def _mean_of(values: Sequence[float]) -> SampleMean:
    if len({*values}) == 1:
        return SampleMean(values[0], 0.0, len(values) - 1)
    return trimmed_mean(values, len(values) // FIRST_LOOK, 0.0)
